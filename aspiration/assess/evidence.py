"""From audio to one row of evidence for each phone. verdicts.py judges the rows, and scores.py adds them up."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aspiration.align.aligner import Aligner
from aspiration.align.hybrid import HybridModel
from aspiration.align.tokens import Plosive, Speech
from aspiration.assess import cues
from aspiration.assess.english_errors import INSERTION, chosen_variant_odds, foreign_cue, scale_key, scaled
from aspiration.assess.fits import Fits, Fitter, Heard
from aspiration.assess.predicted_errors import NoDeletions, Predicted, predicted_errors
from aspiration.assess.record_types import Source
from aspiration.assess.verdict_model import MOST_LONE_WORDS, VerdictModel
from aspiration.detectors.base import Calibrated
from baseline_mfcc.hmm.alignment import AlignedPhone, AlignedWord, Alignment, SpokenPhone
from baseline_mfcc.hmm.listening import listen_between_pauses, silence_pauses
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.stock import StockModel
from baseline_mfcc.hmm.user_alignments import project
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.variants import Accent
from baseline_mfcc.lexicon.words import Lexicon, Word

UNASPIRATED_MARK = "˭"
LEAST_SPEECH_FRAMES = 8
FUSED_UNSURE = 0.4  # the fused ratio is calibrated, so this is a probability from 0.4 to 0.6
NATIVE_MISFIT, MOST_LENIENCE = 0.15, 0.4  # for each frame, at the model's scale
SWALLOWING_S, NO_EARLY_STOP = 1.5, 400.0
SOURCES: dict[str, Source] = {"aspiration": "aspiration", cues.DELETION: "presence"}


class Suspicion(NamedTuple):
    """One error that the phone may hold."""

    heard: str | None  # None: no phone at all
    kind: str  # of lang/confusions.tsv, or near, near_vowel, far, deletion or insertion
    log_odds: float
    source: Source
    rule: str = ""  # the one that predicts it


class Aspiration(NamedTuple):
    plosive: Plosive
    log_ratio: float  # of aspirated over unaspirated, from the audio alone
    unsure: float  # half the width of the band around 0 that gives no verdict
    contour: float | None = None  # that detector's own ratio, where it is a second opinion


@dataclass(frozen=True)
class PhoneEvidence:
    phone: AlignedPhone
    suspicions: tuple[Suspicion, ...] = ()
    aspiration: Aspiration | None = None
    twin: tuple[Suspicion, ...] | None = None  # the suspicions of the other half of its geminate
    guessed: bool = False  # the word's pronunciation was only guessed from its spelling
    narrowband: bool = False  # the recording has nothing above a telephone's band
    lone: bool = False  # the prompt is only a word or two
    phonemic: bool = False  # its language has the aspiration contrast

    def with_any_aspiration(self) -> "PhoneEvidence":
        """For a target accent in which either form is right."""
        if not self.aspiration:
            return self
        others = tuple(suspicion for suspicion in self.suspicions if suspicion.kind != "aspiration")
        either = self.aspiration._replace(plosive=replace(self.aspiration.plosive, aspirated=None))
        return replace(self, suspicions=others, aspiration=either)


class WordEvidence(NamedTuple):
    phones: list[PhoneEvidence]  # one for each expected phone
    added: list[PhoneEvidence]


@dataclass(frozen=True)
class Observation:
    """What is measured about a reading, before anything is weighed."""

    words: Sequence[Word]
    speech: Speech
    heard: Heard
    fits: Fits
    band: cues.Band
    plosive_rows: list[int]  # of `fits`, for each of the speech's plosives
    detected: np.ndarray  # the contour detector's log ratio for each of them

    def candidates(self) -> cues.Candidates:
        detected = np.zeros(len(self.fits.phones))
        detected[self.plosive_rows] = self.detected
        return cues.error_candidates(self.speech.alignment, self.fits, detected, self.band)

    def aspiration_cues(self) -> np.ndarray:
        return cues.aspiration_cues(self.speech.plosives, self.fits.aspiration[self.plosive_rows], self.detected)

    @property
    def has_speech(self) -> bool:
        return self.heard.speech_frames >= LEAST_SPEECH_FRAMES


def spoken_rows(alignment: Alignment) -> list[list[int | None]]:
    """For each word, where its expected phones and then its added ones stand among all that were spoken."""
    rows, first = [], 0
    for word in alignment.words:
        spoken = word.spoken()
        rows.append(
            [first + spoken.index(p) if isinstance(p, SpokenPhone) else None for p in word.phones + word.inserted]
        )
        first += len(spoken)
    return rows


class Examiner:
    """Decodes which variant of a prompt was said, and gathers the evidence about each phone.

    `predicts` says that the accent's errors are this learner's own likely ones: a first language's, or a user's list.
    """

    def __init__(self, model: Model, lexicon: Lexicon, accent: Accent, contour: Calibrated, predicts: bool) -> None:
        self.model, self.accent = model, accent
        self.phonemic = lexicon.language.aspiration == "phonemic"
        self.aligner = Aligner(model, lexicon, accent=accent if self.phonemic else NoDeletions(accent))
        self.fitter = Fitter(model, lexicon, accent)
        self._contour, self._predicts, self._inventory = contour, predicts, lexicon.phones()

    def hear(self, samples: np.ndarray, utt: str = "") -> Heard:
        """`samples` come from `features.normalise`."""
        model = self.model
        if isinstance(model, HybridModel):  # it passes over pauses by itself
            evidence = model.listen(samples)
        elif isinstance(model, StockModel):
            evidence = silence_pauses(model, samples, model.listen(samples, utt))
        else:
            evidence = listen_between_pauses(model, samples, model.listen)
        return self.fitter.hear(evidence)

    def observe(
        self, samples: np.ndarray, heard: Heard, words: Sequence[Word], given: Alignment | None = None
    ) -> Observation:
        """`given` is a user's alignment, to use in place of decoding."""
        alignment = project(given, words) if given else self.aligner.find(words, samples, self.model, heard.evidence)
        fits = self.fitter.fit(alignment, heard)
        if not given and (lenient := self._lenient_aligner(alignment, fits)):
            alignment = lenient.find(words, samples, self.model, heard.evidence)
            fits = self.fitter.fit(alignment, heard)
        speech = self.aligner.speech(samples, alignment)
        if not self.phonemic:
            speech = replace(speech, plosives=[plosive for plosive in speech.plosives if plosive.aspirated is not None])
        rows = spoken_rows(alignment)
        plosive_rows = [row for p in speech.plosives if (row := rows[p.word_index][p.phone_index]) is not None]
        detected = np.nan_to_num(self._contour.log_ratios(speech))
        return Observation(words, speech, heard, fits, cues.measure_band(samples), plosive_rows, detected)

    def _lenient_aligner(self, alignment: Alignment, fits: Fits) -> Aligner | None:
        """For a second search, if the first took for other speech some words of a reader who fits poorly throughout.

        A strong accent or a child's voice makes some words fit far worse than the rest, though they are the right ones.
        """
        if all(word.span() for word in alignment.words):
            return None
        usual = self.aligner.disfluency
        if any(phone.seconds > SWALLOWING_S for phone in fits.phones):
            # In a muddy recording a rare phone fits everything fairly well, and may swallow the words around it.
            return replace(self.aligner, disfluency=replace(usual, jump=None, stop_early=NO_EARLY_STOP))
        misfit = -fits.frame_gaps.mean() if fits.phones else MOST_LENIENCE
        if not alignment.extras or misfit <= NATIVE_MISFIT:
            return None
        more = min(2 * (misfit - NATIVE_MISFIT), MOST_LENIENCE)
        costs = replace(usual, filler_excess=usual.filler_excess + more, talk_excess=usual.talk_excess + more / 2)
        return replace(self.aligner, disfluency=costs)

    def weigh(self, seen: Observation, weights: VerdictModel, detector: Calibrated | None = None) -> list[WordEvidence]:
        """A `detector` replaces the fusion of the acoustic model and the contour detector."""
        aspirations = dict(zip(seen.plosive_rows, self._aspirations(seen, weights, detector), strict=True))
        suspicions = self._suspicions(seen, weights)
        for at, found in aspirations.items():
            if not self.phonemic and found.plosive.aspirated:
                log_odds = scaled(-found.log_ratio, weights.scales, "aspiration")
                suspicions[at].append(
                    Suspicion(found.plosive.phone + UNASPIRATED_MARK, "aspiration", log_odds, "aspiration")
                )
        words, lone = [], len(seen.words) <= MOST_LONE_WORDS
        alignment = seen.speech.alignment
        for word, aligned, rows in zip(seen.words, alignment.words, spoken_rows(alignment), strict=True):
            evidence = [
                PhoneEvidence(
                    phone, guessed=word.guessed, narrowband=seen.band.narrow, lone=lone, phonemic=self.phonemic
                )
                for phone in aligned.phones + aligned.inserted
            ]
            for index, row in enumerate(rows):
                if row is not None:
                    added = index >= len(aligned.phones)
                    own = _as_added(seen.fits, row, weights) if added else tuple(suspicions[row])
                    evidence[index] = replace(evidence[index], suspicions=own, aspiration=aspirations.get(row))
            # A guess may excuse a sound, but no learner is corrected towards one.
            for index in word.guessed_phones(aligned.pronunciation()):
                evidence[index] = replace(evidence[index], guessed=True, suspicions=())
            expected = with_twins(evidence[: len(aligned.phones)])
            for index in _open_aspiration(word, aligned):
                expected[index] = expected[index].with_any_aspiration()
            words.append(WordEvidence(expected, evidence[len(aligned.phones) :]))
        return words

    def _aspirations(self, seen: Observation, weights: VerdictModel, detector: Calibrated | None) -> list[Aspiration]:
        if detector:
            ratios, unsure = np.nan_to_num(detector.log_ratios(seen.speech)), detector.unsure
        elif self.phonemic:
            ratios, unsure = seen.aspiration_cues() @ weights.fusion, FUSED_UNSURE
        else:  # the acoustic model has one set of states for English /p/, aspirated or not
            ratios, unsure = seen.detected, self._contour.unsure
        second = seen.detected.tolist() if self.phonemic else [None] * len(ratios)
        found = zip(seen.speech.plosives, ratios.tolist(), second, strict=True)
        return [Aspiration(plosive, ratio, unsure, contour) for plosive, ratio, contour in found]

    def _suspicions(self, seen: Observation, weights: VerdictModel) -> dict[int, list[Suspicion]]:
        """By row of `seen.fits`."""
        candidates, fits = seen.candidates(), seen.fits
        odds = weights.error_odds(candidates.cues, candidates.kinds, len(seen.words) <= MOST_LONE_WORDS).tolist()
        suspicions, predicted = defaultdict(list), self._predicted(seen)
        for row, heard, kind, log_odds in zip(
            candidates.rows.tolist(), candidates.heard, candidates.kinds, odds, strict=True
        ):
            listed = self._predicts and any(fits.labels[index] == heard for index in fits.contests[row].listed)
            rule = predicted.get(row, {}).get(heard, "")
            if rule and not self.phonemic:
                foreign = heard is not None and heard not in self._inventory
                cue = foreign_cue(fits, row, heard) if heard and foreign else log_odds
                key = scale_key(fits.phones[row].phone, heard, kind)
                if not foreign and key not in weights.scales and heard == fits.phones[row].said:
                    cue = max(cue, chosen_variant_odds(fits, row))
                listed, log_odds = True, scaled(cue, weights.scales, key, foreign)
            source: Source = "rule" if listed else SOURCES.get(kind, "goodness")
            suspicions[row].append(Suspicion(heard, kind, log_odds, source, rule))
        return suspicions

    def _predicted(self, seen: Observation) -> dict[int, Predicted]:
        """By row of `seen.fits`."""
        if not self._predicts:
            return {}
        alignment = seen.speech.alignment
        predicted: dict[int, Predicted] = {}
        for plan, word, rows in zip(self.accent.plan(seen.words), alignment.words, spoken_rows(alignment), strict=True):
            own = zip(rows, predicted_errors(plan, word), strict=False)
            predicted |= {row: errors for row, errors in own if row is not None}
        return predicted


def _as_added(fits: Fits, row: int, weights: VerdictModel) -> tuple[Suspicion, ...]:
    """An added phone is an error as surely as it is there."""
    phone = fits.phones[row]
    log_odds = scaled(-float(fits.absence[row]), weights.scales, INSERTION)
    return () if phone.accepted else (Suspicion(phone.said, INSERTION, log_odds, "presence"),)


def _open_aspiration(word: Word, aligned: AlignedWord) -> list[int]:
    """The phones that another of the word's pronunciations has with the other aspiration, as Roman ch has च and छ."""
    found = aligned.pronunciation().phones
    plain = list(map(aspiration_pair, found))
    alike = [other.phones for other in word.pronunciations if list(map(aspiration_pair, other.phones)) == plain]
    return [index for index, phone in enumerate(found) if any(other[index] != phone for other in alike)]


def with_twins(phones: list[PhoneEvidence]) -> list[PhoneEvidence]:
    twinned = list(phones)
    for index, (first, second) in enumerate(pairwise(phones)):
        if aspiration_pair(first.phone.phone) == aspiration_pair(second.phone.phone):
            # The first half is never released, so it has no aspiration to judge.
            closed = tuple(suspicion for suspicion in first.suspicions if suspicion.kind != "aspiration")
            twinned[index] = replace(first, suspicions=closed, twin=second.suspicions)
            twinned[index + 1] = replace(second, twin=closed)
    return twinned
