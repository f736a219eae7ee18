"""Scores for words and sentences, and the record that users get."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aspiration.assess import prosody as prosodic
from aspiration.assess.examiner import Reading
from aspiration.assess.expert_model import SENTENCE_SCORES, Prediction
from aspiration.assess.prosody import Match, Norms, Stress
from aspiration.assess.verdicts import WRONG_SCORE, Verdict
from baseline_mfcc.hmm.alignment import AlignedPhone, AlignedWord
from baseline_mfcc.runtime.tables import pairs

FORMAT = 1
Record = dict[str, Any]
LEAST_SPEECH_SHARE = 0.02
# The mean frame gap at which a reading is surely of the prompt, and at which it surely is not.
MATCHING_GAP, MISMATCHED_GAP = -0.55, -0.85
# A short word has few phones, and one wrong sound must not make it another word.
WORST_GAP, USUAL_GAP, PRIOR_PHONES = -1.7, -0.3, 3
HALF_READ = 0.7
STRESS_DOUBT = 0.15  # stress is called wrong when the expected syllable is less likely than this
WORST_PHONE_WEIGHT = 0.2  # in a word's score
NO_SPEECH = "No speech was heard. Check the microphone, and read the prompt aloud."
OTHER_WORDS = "This does not sound like the prompt. Read the words as they are shown."
INCOMPLETE = "Only {said} of the prompt's {count} words were heard. Read all of it."


def _time(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds, 3)


def _phone_record(verdict: Verdict) -> Record:
    phone, said = verdict.phone, verdict.heard is not None
    record: Record = {"phone": phone.phone, "heard": verdict.heard}
    record |= {"start": _time(phone.start if said else None), "end": _time(phone.end if said else None)}
    record["score"] = round(verdict.score)
    optional = {"aspiration": verdict.aspiration, "advice": verdict.advice, "articulator": verdict.articulator}
    optional["rule"] = phone.rule if verdict.heard == phone.said != phone.phone else None
    return record | {name: value for name, value in optional.items() if value}


def _added(word: AlignedWord) -> list[AlignedPhone]:
    return [phone for phone in word.inserted if not phone.accepted]


def _word_record(word: AlignedWord, verdicts: Sequence[Verdict], score: float, stress: Stress | None) -> Record:
    start, end = word.span() or (None, None)
    wrong = _added(word) or any(verdict.heard != verdict.phone.phone for verdict in verdicts)
    record: Record = {
        "text": word.text,
        "start": _time(start),
        "end": _time(end),
        "score": round(score),
        "error": "omission" if start is None else "mispronunciation" if wrong or score < WRONG_SCORE else None,
        "phones": list(map(_phone_record, verdicts)),
        "inserted": [
            {
                "phone": p.phone,
                "start": _time(p.start),
                "end": _time(p.end),
                "rule": p.rule,
                "advice": pairs("advice.tsv")["inserted"],
            }
            for p in _added(word)
        ],
    }
    if stress:
        heard = stress.heard if stress.probability < STRESS_DOUBT else stress.expected
        record["stress"] = {"expected": stress.expected, "heard": heard, "probability": round(stress.probability, 3)}
    return record


def _word_score(word: AlignedWord, verdicts: Sequence[Verdict]) -> float:
    scores = [verdict.score for verdict in verdicts] + [WRONG_SCORE] * len(_added(word))
    return (1 - WORST_PHONE_WEIGHT) * sum(scores) / len(scores) + WORST_PHONE_WEIGHT * min(scores)


def prompt_match(reading: Reading) -> float:
    """From 0 for other words to 1 for the prompt's, blind to aspiration."""
    gaps = [max(found.frame_gap, WORST_GAP) for found in reading.phones.values()]
    mean = (sum(gaps) + PRIOR_PHONES * USUAL_GAP) / (len(gaps) + PRIOR_PHONES)
    return float(np.clip((mean - MISMATCHED_GAP) / (MATCHING_GAP - MISMATCHED_GAP), 0, 1)) * bool(gaps)


def _reason(reading: Reading, completeness: float, matching: float) -> str | None:
    words = reading.alignment.words
    other_speech = sum(end - start for start, end, label in reading.alignment.extras if not label)
    if reading.speech_share < LEAST_SPEECH_SHARE and not completeness:
        return NO_SPEECH
    if matching < 0.5 or (completeness < HALF_READ and other_speech > reading.prosody.speaking_s / 2):
        return OTHER_WORDS
    said = sum(bool(word.span()) for word in words)
    return INCOMPLETE.format(said=said, count=len(words)) if completeness < HALF_READ else None


def make_record(
    reading: Reading,
    verdicts: list[list[Verdict]],
    norms: Norms,
    stress: dict[int, Stress],
    experts: Prediction | None,
    match: Match | None,
) -> Record:
    """With `experts`, their predicted scores stand; otherwise scores follow from the phones' by fixed rules."""
    words, flat = reading.alignment.words, [verdict for word in verdicts for verdict in word]
    said = np.array([bool(word.span()) for word in words])
    sizes = np.array([len(word.phones) for word in words])
    if experts:
        for verdict, score in zip(flat, (100 * experts.phones).tolist(), strict=True):
            named = verdict.heard != verdict.phone.phone and not verdict.phone.accepted
            verdict.score = min(score, WRONG_SCORE) if named else score
        word_scores = 100 * experts.words * said
        scores = dict(zip(SENTENCE_SCORES, (100 * experts.sentence).tolist(), strict=True))
    else:
        word_scores = np.array(list(map(_word_score, words, verdicts))) * said
        scores = {
            "accuracy": float(word_scores @ sizes / max(sizes @ said, 1)),
            "fluency": prosodic.fluency_score(reading.prosody, norms, len(reading.alignment.extras)),
            "prosody": prosodic.prosody_score(reading.prosody, norms),
        }
    if match:
        scores["prosody"] = match.score
    completeness, matching = float(said.mean()), prompt_match(reading)
    reason = _reason(reading, completeness, matching)
    if not experts:
        # Delivery can lower a score but not raise it: fluent wrong sounds are still wrong.
        delivery = 0.8 + (scores["fluency"] + scores["prosody"]) / 1000
        scores["overall"] = scores["accuracy"] * delivery * min(1, 0.5 + matching) * completeness
    if reason:
        scores["overall"] = min(scores["overall"], WRONG_SCORE)
    scores = {name: value * bool(completeness) for name, value in scores.items()}
    errors = sum(verdict.heard != verdict.phone.phone for verdict in flat) + sum(len(_added(word)) for word in words)
    scores |= {"completeness": 100 * completeness, "articulation": 100 * max(0, 1 - errors / len(flat))}
    order = ("overall", "accuracy", "completeness", "fluency", "prosody", "articulation")
    figures = reading.prosody.figures() | ({"pitch_error_st": match[0], "duration_error": match[1]} if match else {})
    records = list(map(_word_record, words, verdicts, word_scores.tolist(), map(stress.get, range(len(words)))))
    for syllable in reading.prosody.syllables:
        records[syllable.word].setdefault("syllables", []).append(list(map(_time, syllable.span)))
    return {
        "format": FORMAT,
        "scores": {name: round(scores[name]) for name in order},
        "reason": reason,
        "words": records,
        "inserted_words": [{"text": label or None, "start": a, "end": b} for a, b, label in reading.alignment.extras],
        "prosody": {name: round(value, 3) for name, value in figures.items()},
    }
