"""A speaker's standing, on records whose answer is known."""

import csv

import pytest
from scipy.stats import binomtest

from aspiration.assess.scores import NO_SPEECH, OTHER_WORDS
from aspiration.assess.standings import SCORES, Confusion, Speaker, ranked, wilson_interval
from aspiration.report.standings import habit_text, speaker_tables, write_speakers
from baseline_mfcc.lexicon.phones import describe, is_plosive

RIGHT = object()


def phone(name, heard=RIGHT, *, log_ratio=0.0, verdict=None, rule=None, start=0.0, **aspiration):
    found = {"phone": name, "heard": name if heard is RIGHT else heard, "rule": rule, "start": start}
    found["verdict"] = verdict or ("right" if heard is RIGHT else "wrong")
    if is_plosive(name):
        row, leaning = describe(name), "aspirated" if log_ratio > 0 else "unaspirated"
        usual = {"class": row.kind, "expected": row.aspirated, "initial": True, "verdict": leaning}
        found["aspiration"] = usual | {"log_ratio": log_ratio} | aspiration
    return found


def record(*phones, reason=None, lang="hi", score=50, error=None, inserted=(), correct=1, seconds=1.0, omitted=0):
    word = {"text": "w", "error": error, "inserted": list(inserted), "phones": list(phones)}
    reading = {"words_attempted": correct + omitted, "words_correct": correct, "seconds": seconds}
    reading["miscues"] = {"omission": omitted}
    return {"lang": lang, "reason": reason, "scores": dict.fromkeys(SCORES, score), "words": [word], "reading": reading}


def speaker(*records, name="s"):
    found = Speaker(name)
    for one in records:
        found.add(one)
    return found


def rows_of(tmp_path, *speakers):
    write_speakers(tmp_path / "speakers.csv", ranked(speakers))
    return list(csv.DictReader((tmp_path / "speakers.csv").read_text(encoding="utf-8-sig").splitlines()))


ACHIEVED, MISSED = phone("kʰ", log_ratio=2), phone("kʰ", "k", log_ratio=-4)
DOUBTFUL = phone("kʰ", log_ratio=-1, verdict="doubtful")


@pytest.mark.parametrize(("count", "total"), [(0, 1), (0, 4), (1, 8), (5, 6), (6, 6), (120, 304)])
def test_the_interval_is_wilsons(count, total):
    assert wilson_interval(count, total) == pytest.approx(
        tuple(binomtest(count, total).proportion_ci(method="wilson")), abs=1e-4
    )


def test_shares_are_apart_and_by_class(tmp_path):
    others = phone("bʱ", "b", log_ratio=-4), phone("k", log_ratio=-2), phone("tʃ", "tʃʰ", log_ratio=4)
    (row,) = rows_of(tmp_path, speaker(record(ACHIEVED, MISSED, *others)))
    assert (row["aspirated_share"], row["aspirated_targets"], row["unaspirated_share"]) == ("0.3333", "3", "0.5")
    assert (row["aspirated_low"], row["aspirated_high"]) == ("0.0615", "0.7923")
    kinds = "unvoiced_stop", "voiced_stop", "voiced_affricate"
    assert [row[f"{kind}_aspirated_share"] for kind in kinds] == ["0.5", "0.0", ""]


@pytest.mark.parametrize(
    ("achieved", "missed", "starred"),
    [(0, 0, False), (1, 3, False), (2, 6, False), (0, 5, False), (0, 6, True), (6, 24, True), (10, 20, False)],
)
def test_the_star_needs_the_whole_interval_under_the_line(achieved, missed, starred):
    learner = speaker(record(*[ACHIEVED] * achieved, *[MISSED] * missed))
    assert learner.below_line == starred
    assert ("*" in str(speaker_tables([learner])[0])) == starred


def test_doubtful_tokens_are_no_errors():
    learner = speaker(record(ACHIEVED, *[DOUBTFUL] * 19))
    assert learner.share(True) == (1, 1, 19) and learner.share(True).tokens == 20
    assert "100% of 1 +19?" in str(speaker_tables([learner])[0])
    assert not learner.below_line and not learner.habits() and not learner.weak_sounds()


def test_what_is_not_a_target():
    ignored = speaker(
        record(phone("pʰ", "p", log_ratio=-4), phone("kʰ", "k", log_ratio=-4, initial=False)),
        record(MISSED, reason=OTHER_WORDS),
        record(MISSED, error="substitution"),
        record(*[phone("k", log_ratio=-4, expected=None)] * 10, lang="en"),
    )
    assert ignored.share(True) == (0, 0, 0) and not ignored.below_line
    assert speaker(record(phone("p", log_ratio=2, expected=True), lang="en")).share(True) == (1, 1, 0)


def test_a_habit_is_one_confusion_repeated(tmp_path):
    scattered = [phone("ʃ", heard) for heard in ("j", "s", "h", None)]
    learner = speaker(record(*[phone("ð", "d̪", rule="dental_dh")] * 5, phone("ð"), *scattered, *[phone("v", "w")] * 2))
    assert list(map(habit_text, learner.habits())) == ["ð as d̪ in 5 of 6", "v as w in 2 of 2"]
    assert rows_of(tmp_path, learner)[0]["habits"].startswith("ð as d̪ in 5 of 6 (44% to 97%, dental_dh); ")
    assert (learner.substitutions, learner.deletions) == (10, 1)


def test_a_rare_error_is_no_habit_however_many_recordings_repeat_it():
    assert not speaker(record(*[MISSED] * 6, *[ACHIEVED] * 100)).habits()


def test_english_aspiration_is_counted_where_it_is_due():
    missed, after_s = phone("p", "p˭", log_ratio=-4, expected=True), phone("p", log_ratio=-4, expected=False)
    (habit,) = speaker(record(*[missed] * 3, *[after_s] * 5, lang="en")).habits()
    assert habit_text(habit) == "p as p˭ in 3 of 3"


def test_an_added_sound_is_a_habit_of_the_sound_beside_it():
    phones = phone("s", start=0.1), phone("l", start=0.2)
    before, after = {"phone": "ɪ", "start": 0.0}, {"phone": "ʊ", "start": 0.3}
    learner = speaker(*[record(*phones, inserted=[before, after], error="mispronunciation")] * 2, record(*phones))
    assert {habit.confusion: (habit.errors, habit.attempts) for habit in learner.habits()} == {
        Confusion("s", "added_before", "ɪ"): (2, 3),
        Confusion("l", "added_after", "ʊ"): (2, 3),
    }


def test_other_words_and_silence_stay_out_of_the_means(tmp_path):
    good = speaker(
        record(score=90), record(score=5, reason=OTHER_WORDS), record(score=0, reason=NO_SPEECH), name="good"
    )
    rows = rows_of(tmp_path, Speaker("absent", failed=["a"]), speaker(record(score=60), name="fair"), good)
    assert [[row[name] for name in ("rank", "speaker", "overall", "off_prompt", "failed")] for row in rows] == [
        ["1", "good", "90.0", "2", "0"],
        ["2", "fair", "60.0", "0", "0"],
        ["", "absent", "", "0", "1"],
    ]


def test_words_correct_per_minute_are_pooled_over_time(tmp_path):
    (row,) = rows_of(tmp_path, speaker(record(correct=50, seconds=50), record(correct=0, omitted=4, seconds=10)))
    assert [row[name] for name in ("words_attempted", "words_correct", "wcpm", "miscues_omission")] == [
        "54",
        "50",
        "50.0",
        "4",
    ]
