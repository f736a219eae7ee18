"""Everything that is measured about one reading of a prompt, before any score is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from aspiration import bundled
from aspiration.align.goodness import Rivals
from aspiration.align.tokens import Speech, find_plosives
from aspiration.align.variant_decoding import decode_consistently
from aspiration.assess.prosody import Norms, Prosody, length, measure_prosody
from aspiration.detectors.base import Detector
from aspiration.measurements import Measurements, measure
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.alignment import AlignedPhone, Alignment
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.streams import PosteriorStreams, phone_averages
from baseline_mfcc.hmm.user_alignments import project
from baseline_mfcc.lexicon.phones import aspiration_pair, is_vowel
from baseline_mfcc.lexicon.plans import WordPlan
from baseline_mfcc.lexicon.variants import Accent
from baseline_mfcc.lexicon.words import Lexicon, Word

# A logistic regression on errors planted in held-out LibriSpeech (clean and degraded) and Sanskrit speakers.
DOUBT_WEIGHTS = {
    "constant": -2.6,
    "best_rival": 0.08,
    "nearest_rivals": 0.16,
    "better_rivals": 0.59,
    "log_frames": -0.47,
    "frame_gap": -1.08,
    "usual_frame_gap": 1.37,
}
NEAREST_RIVALS = 5
POOREST_USUAL_GAP = -0.45  # a worse fit throughout is no longer put down to the recording


class PhoneEvidence(NamedTuple):
    """Margins are log-likelihood ratios at the model's scale: above 0, the expected phone fits better."""

    margin: float  # of the best accepted form over the best other phone
    rival: str  # that other phone
    alike: str | None  # the best other vowel for a vowel, or consonant for a consonant, if it fits better
    presence: float  # of the best accepted form over no phone at all
    frame_gap: float
    doubt: float  # the log odds that it was some other phone
    rivals: np.ndarray  # every label's fit less the best accepted form's
    positions: np.ndarray  # each articulator's mean


@dataclass(frozen=True)
class Reading:
    speech: Speech
    phones: dict[int, PhoneEvidence]  # by the `id` of each spoken AlignedPhone
    measurements: Measurements
    log_ratios: np.ndarray  # for each plosive
    prosody: Prosody
    streams: np.ndarray  # each articulator's position in each frame
    speech_share: float  # of frames in which some phone fits better than silence

    @property
    def alignment(self) -> Alignment:
        return self.speech.alignment

    def of(self, phone: AlignedPhone) -> PhoneEvidence | None:
        return self.phones.get(id(phone))


def _doubts(others: np.ndarray, frame_gaps: np.ndarray, lengths_s: np.ndarray) -> np.ndarray:
    """A raw margin grows with a phone's length and with a poor recording, so it is one cue among several."""
    if not len(others):
        return np.zeros(0)
    nearest = np.sort(np.maximum(others, -50), axis=1)[:, -NEAREST_RIVALS:]
    cues = {
        "constant": 1,
        "best_rival": np.arcsinh(nearest[:, -1]),
        "nearest_rivals": np.arcsinh(nearest.mean(axis=1)),
        "better_rivals": np.log1p((others > 0).sum(axis=1)),
        "log_frames": np.log(100 * lengths_s),
        "frame_gap": frame_gaps,
        "usual_frame_gap": max(float(np.median(frame_gaps)), POOREST_USUAL_GAP),
    }
    return np.asarray(sum(DOUBT_WEIGHTS[name] * cue for name, cue in cues.items()))


class Examiner:
    """Decodes which variant of a prompt was said, and gathers the evidence about it."""

    def __init__(self, model: Model, lexicon: Lexicon, accent: Accent, detector: Detector, norms: Norms) -> None:
        self.model, self.lexicon, self.accent, self.detector, self.norms = model, lexicon, accent, detector, norms
        self.rivals = Rivals(model, sorted(lexicon.phones() | accent.phones()))
        self.streams = PosteriorStreams(self.rivals.labels)
        self._landmarks = bundled.landmarks(model.folder)
        self._phonemic = lexicon.language.aspiration == "phonemic"
        # A phone that only a rule brings in is heard only where that rule puts it.
        own = {self.rivals.index(phone) for phone in lexicon.phones()}
        self._foreign = np.array([index not in own for index in range(len(self.rivals.labels))])
        self._vowels = np.array(list(map(is_vowel, self.rivals.labels)))
        self._accepted: dict[tuple[str, ...], list[int]] = {}

    def examine(
        self, samples: np.ndarray, words: Sequence[Word], utt: str = "", given: Alignment | None = None
    ) -> Reading:
        """`samples` come from `features.normalise`. `given` is a user's alignment, to use in place of decoding."""
        evidence, plan = self.model.listen(samples, utt), self.accent.plan(words)
        if given:
            alignment = project(given, words)
        else:
            alignment = decode_consistently(plan, self.model, evidence, Disfluency()).alignment
            alignment.reclaim_squeezed_phones()
            alignment.fit_to(len(samples) / RATE)
        plosives = find_plosives(alignment, self.lexicon.language)
        judged = plosives if self._phonemic else [p for p in plosives if p.aspirated is not None]
        speech = Speech(samples, alignment, judged, self._landmarks)
        states, pauses = self.rivals.state_scores(evidence), self.rivals.pause_scores(evidence)
        del evidence  # with `states` below: for half an hour of speech, each is over 100 MB
        streams = np.concatenate([self.streams.positions(states[at : at + 4000]) for at in range(0, len(states), 4000)])
        phones = self._phones(alignment, plan, states, pauses, streams)
        speech_share = float(np.mean(states.reshape(len(states), -1).max(axis=1) > pauses + 1))
        del states
        log_ratios = np.nan_to_num(self.detector.log_ratios(speech))
        prosody = measure_prosody(samples, alignment, self.norms)
        return Reading(speech, phones, measure(speech, brief=True), log_ratios, prosody, streams, speech_share)

    def _phones(
        self,
        alignment: Alignment,
        plan: Sequence[WordPlan],
        states: np.ndarray,
        pauses: np.ndarray,
        streams: np.ndarray,
    ) -> dict[int, PhoneEvidence]:
        spoken, accepted = list(alignment.spoken()), {}
        for word, planned in zip(alignment.words, plan, strict=True):
            expected = [phone.phone for phone in word.phones]
            forms = ([slot for slot in form if slot.phone] for form in planned.forms)
            for phone, slot in zip(
                word.phones, next(f for f in forms if [s.phone for s in f] == expected), strict=True
            ):
                accepted[id(phone)] = tuple(c.phones[0] for c in slot.choices if c.accepted and c.phones)
        fits, frame_gaps = self.rivals.goodness(alignment, states, pauses)
        right = np.zeros((len(spoken), len(self.rivals.labels)), bool)
        foreign = np.tile(self._foreign, (len(spoken), 1))
        for row, phone in enumerate(spoken):
            right[row, self._labels((*accepted.get(id(phone), ()), phone.phone))] = True
            foreign[row, self._labels((phone.said or "",))] = False
        fits -= np.where(right, fits[:, :-1], -1e3).max(axis=1, keepdims=True)
        others = np.where(right | foreign, -1e3, fits[:, :-1])
        rivals = [self.rivals.labels[index] for index in others.argmax(axis=1)]
        vowels = np.array([is_vowel(phone.phone) for phone in spoken], bool)
        of_its_kind = np.where(vowels[:, None] == self._vowels, others, -1e3)
        alike = [self.rivals.labels[row.argmax()] if row.max() > 0 else None for row in of_its_kind]
        doubts = _doubts(others, frame_gaps, np.array([length(phone) for phone in spoken])).tolist()
        columns = (
            (-others.max(axis=1)).tolist(),
            rivals,
            alike,
            (-fits[:, -1]).tolist(),
            frame_gaps.tolist(),
            doubts,
            others,
        )
        found = map(PhoneEvidence, *columns, phone_averages(streams, alignment))
        return dict(zip(map(id, spoken), found, strict=True))

    def _labels(self, phones: tuple[str, ...]) -> list[int]:
        """Aspiration is the detector's business, so either form of a plosive counts."""
        if phones not in self._accepted:
            forms = [form for phone in phones for form in (aspiration_pair(phone) if self._phonemic else [phone])]
            self._accepted[phones] = [index for form in forms if (index := self.rivals.index(form)) is not None]
        return self._accepted[phones]
