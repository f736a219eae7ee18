"""How well each spoken phone fits, against every other phone that could have been said in its place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aspiration.align.confusions import FAR, NEAR, NEAR_VOWEL, confusion_kind, learner_confusions
from aspiration.align.goodness import Rivals
from baseline_mfcc.hmm.alignment import Alignment, SpokenPhone
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.lexicon.phones import describe
from baseline_mfcc.lexicon.variants import Accent
from baseline_mfcc.lexicon.words import Lexicon

EXCLUDED = -1e3  # in place of the margin of a phone that is no rival
SPEECH_MARGIN = 3.0  # in nats: how far some phone must beat silence for a frame to be speech


class Heard(NamedTuple):
    """A recording as the acoustic model hears it, whatever its prompt."""

    evidence: Evidence
    states: np.ndarray  # `Rivals.state_scores`
    pauses: np.ndarray
    speech_frames: int


class Contest(NamedTuple):
    """The rivals of one expected phone, as indexes of `Fits.labels`."""

    right: list[int]  # its accepted forms
    likely: list[int]  # what learners say for it
    listed: list[int]  # those of them that the learner's first language predicts
    near: list[int]
    far: list[int]


@dataclass(frozen=True)
class Fits:
    """A row for each spoken phone. Margins are log-likelihood ratios at the model's scale."""

    labels: list[str]
    phones: list[SpokenPhone]
    contests: list[Contest]
    margins: np.ndarray  # of each label over the best accepted form; EXCLUDED for those that are no rival
    absence: np.ndarray  # the margin of no phone at all
    aspiration: np.ndarray  # of a plosive's aspirated form over its plain one, whichever is expected
    frame_gaps: np.ndarray  # the mean over its frames of the aligned state's score less the best state's


class Fitter:
    def __init__(self, model: Model, lexicon: Lexicon, accent: Accent) -> None:
        self.rivals = Rivals(model, sorted(lexicon.phones() | accent.phones()))
        self._speech_margin = SPEECH_MARGIN * model.scale
        self._phonemic = lexicon.language.aspiration == "phonemic"
        # A phone that only a rule brings in is heard only where that rule puts it.
        self._own = self._indexes(sorted(lexicon.phones()))
        self._contests: dict[tuple[str, tuple[str, ...], tuple[str, ...]], Contest] = {}

    def hear(self, evidence: Evidence) -> Heard:
        states, pauses = self.rivals.state_scores(evidence), self.rivals.pause_scores(evidence)
        best = states.reshape(len(states), -1).max(axis=1)
        return Heard(evidence, states, pauses, int((best > pauses + self._speech_margin).sum()))

    def fit(self, alignment: Alignment, heard: Heard) -> Fits:
        phones = list(alignment.spoken())
        contests = list(map(self._contest, phones))
        fits, frame_gaps = self.rivals.goodness(alignment, heard.states, heard.pauses)
        margins = np.full((len(phones), len(self.rivals.labels)), EXCLUDED, np.float32)
        absence, aspiration = np.zeros((2, len(phones)))
        for row, (phone, contest) in enumerate(zip(phones, contests, strict=True)):
            relative = fits[row] - (fits[row, contest.right].max() if contest.right else 0)
            rivals = contest.likely + contest.near + contest.far
            margins[row, rivals], absence[row] = relative[rivals], relative[-1]
            expected = describe(phone.phone)
            if self._phonemic and len(pair := self._indexes([phone.phone, expected.partner])) == 2:
                plain, aspirated = reversed(pair) if expected.aspirated else pair
                aspiration[row] = fits[row, aspirated] - fits[row, plain]
        return Fits(self.rivals.labels, phones, contests, margins, absence, aspiration, frame_gaps)

    def _indexes(self, phones: Sequence[str]) -> list[int]:
        indexes = dict.fromkeys(map(self.rivals.index, phones))
        return [index for index in indexes if index is not None]

    def _contest(self, phone: SpokenPhone) -> Contest:
        key = phone.phone, phone.accepted_forms, phone.listed_errors
        if key not in self._contests:
            self._contests[key] = self._make_contest(*key)
        return self._contests[key]

    def _make_contest(self, phone: str, accepted: tuple[str, ...], errors: tuple[str, ...]) -> Contest:
        # The search takes either aspiration as right, so as to be blind to it. The verdict does not.
        partner = describe(phone).partner if self._phonemic else ""
        right = self._indexes([phone, *(form for form in accepted if form != partner)])
        listed = [index for index in self._indexes(errors) if index not in right]
        contest = Contest(right, list(listed), listed, [], [])
        for index in self._own:
            if index in right or index in listed:
                continue
            kind = confusion_kind(phone, self.rivals.labels[index])
            if (phone, self.rivals.labels[index]) in learner_confusions():
                contest.likely.append(index)
            else:
                {NEAR: contest.near, NEAR_VOWEL: contest.near, FAR: contest.far}[kind].append(index)
        return contest
