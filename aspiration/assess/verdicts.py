"""From one phone's evidence to its verdict. Its mark, score, `heard` and advice all follow from that."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from aspiration.assess.cues import DELETION
from aspiration.assess.evidence import Aspiration, PhoneEvidence, Suspicion
from aspiration.assess.record_types import Grade
from aspiration.assess.verdict_model import Limits
from baseline_mfcc.hmm.alignment import UnsaidPhone
from baseline_mfcc.lexicon.phones import describe, is_plosive

# Each grade's lowest and highest score.
SCORE_BANDS: dict[Grade, tuple[int, int]] = {"right": (80, 100), "doubtful": (50, 79), "wrong": (0, 49)}
SURE = 3.0  # log odds past a limit at which a score reaches its end
PREDICTED = 1.5  # log odds added to an error that the learner's first language predicts
GUESSED = 5.0  # and taken from one in a word whose pronunciation may be the thing that is wrong
UNRELIABLE_ASPIRATE = 2.0  # and from a plain प heard for फ, which natives say as anything from /pʰ/ to a faint /f/
LONE_PLACE = 2.5  # and from dental for retroflex in a word said alone, which has no vowel before it to show the place
LONE_BREATHY = 1.2  # and from a plain stop for a breathy one there, whose murmur may be no more than a soft start
ASSIMILATED = 1.5  # and from a plosive's voicing or aspiration before an obstruent, where natives lose both
DULL_MICROPHONE = 1.3  # and from ʃ heard for s, which is how a microphone with no treble hears it
# For each unit by which the contour detector falls short of this ratio. It hears breathy voice better than the encoder.
CONTOUR_DISSENT, CONTOUR_AGREES = 0.6, 1.0
UNRELEASED_LIMIT = 2.5  # a plosive with no vowel after it shows little aspiration, so its ratio must be this large


@dataclass(frozen=True)
class Verdict:
    evidence: PhoneEvidence
    grade: Grade
    score: float
    error: Suspicion | None = None  # only if it is wrong
    expert_score: float | None = None

    @property
    def heard(self) -> str | None:
        return self.error.heard if self.error else self.evidence.phone.phone


def aspiration_heard(found: Aspiration) -> Literal["aspirated", "unaspirated", "unsure"]:
    limit = found.unsure if found.plosive.opens else max(found.unsure, UNRELEASED_LIMIT)
    return "aspirated" if found.log_ratio > limit else "unaspirated" if found.log_ratio < -limit else "unsure"


def _has_other_aspiration(evidence: PhoneEvidence) -> bool:
    """Whether the detector clearly heard the aspiration that the prompt does not want."""
    found, phone = evidence.aspiration, evidence.phone
    if not found or found.plosive.aspirated is None:
        return False
    if phone.accepted and not is_plosive(phone.said or ""):  # natives' /f/ for फ, and their flaps
        return False
    return aspiration_heard(found) == ("unaspirated" if found.plosive.aspirated else "aspirated")


def can_be_sure(evidence: PhoneEvidence, suspicion: Suspicion) -> bool:
    if suspicion.kind == "aspiration" and evidence.aspiration:
        return _has_other_aspiration(evidence)
    if evidence.narrowband and suspicion.heard:
        # One fricative differs from another above a telephone's band.
        return not describe(evidence.phone.phone).kind == describe(suspicion.heard).kind == "unvoiced_fricative"
    return True


def _caution(evidence: PhoneEvidence, suspicion: Suspicion) -> float:
    """Log odds taken off where natives are known to be misheard."""
    caution, found = GUESSED * evidence.guessed, evidence.aspiration
    if suspicion.kind == "sibilant" and evidence.phone.phone == "s" and evidence.phonemic:
        caution += DULL_MICROPHONE
    if suspicion.kind == "place" and evidence.phonemic and evidence.lone:
        caution += LONE_PLACE
    if suspicion.kind in ("aspiration", "voicing") and found and evidence.phonemic:
        caution += ASSIMILATED * bool(found.plosive.before and not found.plosive.opens)
    if suspicion.kind == "aspiration" and evidence.lone and evidence.phone.phone.endswith("ʱ"):
        caution += LONE_BREATHY
    if suspicion.kind == "aspiration" and found and found.contour is not None:
        toward_error = -found.contour if found.plosive.aspirated else found.contour
        caution += CONTOUR_DISSENT * max(0, CONTOUR_AGREES - toward_error)
        caution += UNRELIABLE_ASPIRATE * (evidence.phone.phone == "pʰ")
    return caution


def weighed_odds(evidence: PhoneEvidence, suspicion: Suspicion) -> float:
    odds = suspicion.log_odds + PREDICTED * (suspicion.source == "rule") - _caution(evidence, suspicion)
    if evidence.twin is not None and suspicion.kind != "aspiration":
        # Where one half of a geminate ends is arbitrary, so both halves must be under suspicion.
        odds = min(odds, max((other.log_odds for other in evidence.twin), default=-math.inf))
    return odds


def worst_error(evidence: PhoneEvidence) -> tuple[Suspicion | None, float]:
    """The likeliest error among those that this recording could prove, and its log odds."""
    provable = [suspicion for suspicion in evidence.suspicions if can_be_sure(evidence, suspicion)]
    worst = max(provable, key=lambda suspicion: weighed_odds(evidence, suspicion), default=None)
    return worst, weighed_odds(evidence, worst) if worst else -math.inf


def _score(odds: float, limits: Limits) -> float:
    if math.isinf(limits.wrong):
        return 100.0
    anchors = [limits.doubtful - SURE, limits.doubtful, limits.wrong, limits.wrong + SURE]
    return float(np.interp(odds, anchors, [100, SCORE_BANDS["right"][0], SCORE_BANDS["doubtful"][0], 5]))


def _graded(evidence: PhoneEvidence, grade: Grade, score: float, error: Suspicion | None = None) -> Verdict:
    lowest, highest = SCORE_BANDS[grade]
    return Verdict(evidence, grade, min(max(score, lowest), highest), error)


def judge(evidence: PhoneEvidence, limits: Limits) -> Verdict:
    phone = evidence.phone
    if isinstance(phone, UnsaidPhone):
        if phone.accepted:
            return Verdict(evidence, "right", 100)
        if phone.rule and evidence.guessed:
            return _graded(evidence, "doubtful", 0)
        return Verdict(
            evidence, "wrong", 0, Suspicion(None, DELETION, math.inf, "rule" if phone.rule else "search", phone.rule)
        )
    error, odds = worst_error(evidence)
    if odds > limits.wrong:
        return _graded(evidence, "wrong", _score(odds, limits), error)
    odds = max((weighed_odds(evidence, suspicion) for suspicion in evidence.suspicions), default=-math.inf)
    listened_for = any(suspicion.kind == "aspiration" for suspicion in evidence.suspicions)
    doubted = odds > limits.doubtful or (listened_for and _has_other_aspiration(evidence))
    return _graded(evidence, "doubtful" if doubted else "right", _score(odds, limits))


def withheld(verdict: Verdict) -> Verdict:
    """For a sound that was aligned with some other word: nothing can be said about it."""
    if verdict.evidence.phone.start is None:
        return verdict
    return replace(verdict, grade="doubtful", score=SCORE_BANDS["doubtful"][0], error=None)
