"""What was heard for each phone, how good it was, and what to do about it."""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from aspiration.align.tokens import Plosive
from aspiration.assess.examiner import PhoneEvidence, Reading
from aspiration.detectors.base import verdict_of
from baseline_mfcc.hmm.alignment import AlignedPhone
from baseline_mfcc.lexicon.articulators import by_state, positions, stream_classes
from baseline_mfcc.lexicon.phones import aspiration_pair, is_plosive
from baseline_mfcc.runtime.tables import pairs, table

# The log odds at which a phone that no rule proposed is reported as heard. An L1's rules make others less likely.
NAMING_DOUBT, NAMING_DOUBT_WITH_L1 = 0.0, 0.7
GOOD, FAIR = 70, 50  # the least scores that are shown as such
WRONG_SCORE = 45  # the most that a phone heard as another can score
# A plosive with no vowel after it shows little aspiration, so it is judged only on this much evidence.
UNRELEASED_LIMIT = 2.5
ENGLISH_LIMIT = 1.0
UNASPIRATED_MARK = "˭"
LEAST_DEVIATION = 0.3  # of a stream's range, before advice names it


@dataclass(slots=True)
class Verdict:
    phone: AlignedPhone
    heard: str | None
    score: float
    aspiration: dict[str, Any] | None = None
    advice: str | None = None
    articulator: str | None = None  # the stream that the advice is about


def logistic(value: float) -> float:
    return 0.5 + 0.5 * math.tanh(value / 2)


def judge_phone(phone: AlignedPhone, evidence: PhoneEvidence | None, may_vanish: bool, naming_doubt: float) -> Verdict:
    if evidence is None:
        return Verdict(phone, phone.phone, 100) if phone.accepted else Verdict(phone, None, 0)
    score, doubted = 100 * logistic(-evidence.doubt), evidence.doubt > naming_doubt
    if doubted and may_vanish and evidence.presence < min(0, evidence.margin):
        return Verdict(phone, None, 0)
    if doubted and evidence.alike:
        heard = evidence.alike
    elif not phone.accepted and phone.said:
        heard = phone.said
    else:
        return Verdict(phone, phone.phone, score)
    return Verdict(phone, heard, min(score, WRONG_SCORE))


def judge_aspiration(
    verdict: Verdict, plosive: Plosive, log_ratio: float, unsure: float, phonemic: bool, enforce: bool
) -> None:
    """Add the detector's finding. Unless `enforce`, it is reported but costs nothing."""
    limit = unsure if plosive.opens else max(unsure, UNRELEASED_LIMIT)
    name = verdict_of(log_ratio, limit)
    verdict.aspiration = {
        "class": plosive.kind,
        "expected": plosive.aspirated,
        "probability": round(logistic(log_ratio), 4),
        "verdict": name,
        "log_ratio": round(log_ratio, 3),
        "initial": plosive.initial,
    }
    accepted_fricative_or_flap = verdict.phone.accepted and not is_plosive(verdict.phone.said or "")
    if plosive.aspirated is None or not enforce or accepted_fricative_or_flap:
        return
    lenience = (0 if phonemic else ENGLISH_LIMIT) + (0 if plosive.opens else UNRELEASED_LIMIT)
    toward_target = (log_ratio if plosive.aspirated else -log_ratio) + lenience
    if phonemic:
        verdict.score = min(verdict.score, 100 * logistic(toward_target))
    if name != "unsure" and toward_target < 0 and verdict.heard == plosive.phone:
        if phonemic:
            verdict.heard = aspiration_pair(plosive.phone)[log_ratio > 0]
        elif plosive.aspirated:
            verdict.heard, verdict.score = plosive.phone + UNASPIRATED_MARK, min(verdict.score, WRONG_SCORE)
        if verdict.heard != plosive.phone:
            case = "needs_aspiration" if plosive.aspirated else "too_aspirated"
            verdict.advice = pairs("advice.tsv")[f"{'voiced' if plosive.voiced else 'unvoiced'}_{case}"]


def deviations(phone: str, measured: np.ndarray) -> np.ndarray:
    """How far each articulator was from where the phone wants it, as a share of its range."""
    ends = positions(phone)
    if ends is None:
        return np.zeros(len(measured))
    ranges = [len(classes) - 1 for classes in stream_classes().values()]
    return np.nan_to_num(measured - measured.clip(ends.min(axis=0), ends.max(axis=0))) / ranges


def advise(verdict: Verdict, evidence: PhoneEvidence | None) -> None:
    """Name an articulator only if the phone that was heard and the stream itself agree that it was off."""
    expected, heard = verdict.phone.phone, verdict.heard
    if verdict.advice or heard == expected:
        return
    if heard is None or evidence is None:
        verdict.advice = pairs("advice.tsv")["deleted"]
        return
    verdict.advice = pairs("advice.tsv").get(f"{expected}>{heard}")
    if positions(expected) is None or positions(heard) is None:
        return
    measured = deviations(expected, evidence.positions)
    agreed = np.abs(measured) * (measured * (by_state(heard) - by_state(expected)).mean(axis=0) > 0)
    if agreed.max() >= LEAST_DEVIATION:
        row = table("articulator_classes.tsv")[stream := int(agreed.argmax())]
        verdict.articulator = row["stream"]
        verdict.advice = verdict.advice or row["too_high" if measured[stream] > 0 else "too_low"]


def judge(reading: Reading, unsure: float, phonemic: bool, enforce_aspiration: bool, l1: bool) -> list[list[Verdict]]:
    """For each expected phone of each word."""
    naming_doubt = NAMING_DOUBT_WITH_L1 if l1 else NAMING_DOUBT
    plosives = {(p.word_index, p.phone_index) for p in reading.speech.plosives}
    words = [
        [
            judge_phone(phone, reading.of(phone), len(word.phones) > 1 and (w, i) not in plosives, naming_doubt)
            for i, phone in enumerate(word.phones)
        ]
        for w, word in enumerate(reading.alignment.words)
    ]
    for verdicts in words:
        for first, second in itertools.pairwise(verdicts):
            # Where one half of a geminate ends is arbitrary, so one good half vouches for both.
            if aspiration_pair(first.phone.phone) == aspiration_pair(second.phone.phone):
                if first.heard == first.phone.phone or second.heard == second.phone.phone:
                    first.heard, second.heard = first.phone.phone, second.phone.phone
                first.score = second.score = max(first.score, second.score)
    measures = reading.measurements.values.round(4).tolist()
    for plosive, log_ratio, values in zip(reading.speech.plosives, reading.log_ratios.tolist(), measures, strict=True):
        verdict = words[plosive.word_index][plosive.phone_index]
        judge_aspiration(verdict, plosive, log_ratio, unsure, phonemic, enforce_aspiration)
        verdict.aspiration = (verdict.aspiration or {}) | {
            n: v if v == v else None for n, v in zip(reading.measurements.names, values, strict=True)
        }
    for word, verdicts in zip(reading.alignment.words, words, strict=True):
        for verdict in verdicts if word.span() else ():
            advise(verdict, reading.of(verdict.phone))
    return words
