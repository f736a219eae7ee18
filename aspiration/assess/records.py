"""A scored reading, written out as the record that users get."""

import math
from collections.abc import Mapping

from aspiration.assess.advice import advise
from aspiration.assess.evidence import Aspiration
from aspiration.assess.prosody import Stress
from aspiration.assess.reading import Reading
from aspiration.assess.record_types import (
    AspirationRecord,
    InsertedPhone,
    InsertedWord,
    PhoneRecord,
    StressRecord,
    WordRecord,
)
from aspiration.assess.scores import Scored, WordScore
from aspiration.assess.verdicts import Verdict, aspiration_heard
from aspiration.nets.fitting import sigmoid
from baseline_mfcc.hmm.alignment import AlignedWord, SpokenPhone

STRESS_DOUBT = 0.15  # stress is called wrong when the expected syllable is less likely than this
Measures = Mapping[str, float | None]


def _time(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 3)


def _aspiration(found: Aspiration, measures: Measures) -> AspirationRecord:
    return {
        "class": found.plosive.kind,
        "expected": found.plosive.aspirated,
        "probability": round(float(sigmoid(found.log_ratio)), 4),
        "verdict": aspiration_heard(found),
        "log_ratio": round(found.log_ratio, 3),
        "initial": found.plosive.initial,
        "burst": measures["burst"],
        "vowel_onset": measures["vowel_onset"],
        "lag_vot_ms": measures["lag_vot_ms"],
        "h1_h2_db": measures["h1_h2_db"],
        "vot_ms": measures["vot_ms"],
    }


def _phone(verdict: Verdict, word: WordScore, measures: Mapping[tuple[int, int], Measures]) -> PhoneRecord:
    phone, said = verdict.evidence.phone, verdict.heard is not None
    record = PhoneRecord(
        phone=phone.phone,
        heard=verdict.heard,
        start=_time(phone.start if said else None),
        end=_time(phone.end if said else None),
        score=round(verdict.score),
        verdict=verdict.grade if word.grade else None,
    )
    if verdict.expert_score is not None:
        record["expert_score"] = round(verdict.expert_score)
    if found := verdict.evidence.aspiration:
        record["aspiration"] = _aspiration(found, measures[found.plosive.word_index, found.plosive.phone_index])
    if verdict.error and word.grade:
        record["decided_by"] = verdict.error.source
    if verdict.error and word.error == "mispronunciation":
        advice = advise(phone.phone, verdict.error)
        record["confusion"], record["advice"] = verdict.error.kind, advice.text
        if advice.articulator:
            record["articulator"] = advice.articulator
        if verdict.error.rule:
            record["rule"] = verdict.error.rule
    return record


def _added(word: WordScore) -> list[InsertedPhone]:
    added = []
    for verdict in word.verdicts.added:
        phone = verdict.evidence.phone
        if verdict.error and isinstance(phone, SpokenPhone):
            advice = advise(phone.phone, verdict.error).text
            start, end = round(phone.start, 3), round(phone.end, 3)
            added.append(InsertedPhone(phone=phone.phone, start=start, end=end, rule=phone.rule, advice=advice))
    return added


def stress_record(stress: Stress) -> StressRecord:
    heard = stress.heard if stress.probability < STRESS_DOUBT else stress.expected
    return StressRecord(expected=stress.expected, heard=heard, probability=round(stress.probability, 3))


def _word(
    aligned: AlignedWord, word: WordScore, stress: Stress | None, measures: Mapping[tuple[int, int], Measures]
) -> WordRecord:
    start, end = aligned.span() or (None, None)
    record = WordRecord(
        text=aligned.text,
        start=_time(start),
        end=_time(end),
        score=round(word.score),
        verdict=word.grade,
        error=word.error,
        phones=[_phone(verdict, word, measures) for verdict in word.verdicts.phones],
        inserted=_added(word),
    )
    if word.expert_score is not None:
        record["expert_score"] = round(word.expert_score)
    if stress and word.error != "substitution":
        record["stress"] = stress_record(stress)
    return record


def word_records(reading: Reading, scored: Scored, stress: Mapping[int, Stress]) -> list[WordRecord]:
    measures = {}
    for plosive, values in zip(
        reading.measurements.plosives, reading.measurements.values.round(4).tolist(), strict=True
    ):
        known = [None if math.isnan(value) else value for value in values]
        measures[plosive.word_index, plosive.phone_index] = dict(zip(reading.measurements.names, known, strict=True))
    records = [
        _word(aligned, word, stress.get(index), measures)
        for index, (aligned, word) in enumerate(zip(reading.alignment.words, scored.words, strict=True))
    ]
    for syllable in reading.prosody.syllables:
        records[syllable.word].setdefault("syllables", []).append([round(time, 3) for time in syllable.span])
    return records


def inserted_words(reading: Reading) -> list[InsertedWord]:
    return [InsertedWord(text=label or None, start=start, end=end) for start, end, label in reading.alignment.extras]
