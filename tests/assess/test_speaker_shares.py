"""The paper's assessment, on records whose answer is known."""

import csv

from aspiration.assess.records import OTHER_WORDS
from aspiration.assess.standings import SCORES, Speaker
from aspiration.report.standings import speaker_tables, write_speakers
from baseline_mfcc.lexicon.phones import describe


def record(phone, log_ratio, *, initial=True, heard=None, reason=None, lang="hi"):
    expected = lang == "en" or describe(phone).aspirated
    aspiration = {"class": describe(phone).kind, "expected": expected, "initial": initial, "log_ratio": log_ratio}
    word = {
        "error": None,
        "inserted": [],
        "phones": [{"phone": phone, "heard": heard or phone, "aspiration": aspiration}],
    }
    return {"lang": lang, "reason": reason, "scores": dict.fromkeys(SCORES, 50), "words": [word]}


def speaker(*records):
    found = Speaker("s")
    for one in records:
        found.add(one)
    return found


def test_shares_are_apart_and_by_class(tmp_path):
    learner = speaker(record("kʰ", 0.01), record("kʰ", -2), record("bʱ", -2), record("k", -2), record("tʃ", 2))
    write_speakers(tmp_path / "speakers.csv", [learner])
    (row,) = csv.DictReader((tmp_path / "speakers.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (row["aspirated_share"], row["aspirated_targets"], row["unaspirated_share"]) == ("0.3333", "3", "0.5")
    kinds = "unvoiced_stop", "voiced_stop", "voiced_affricate"
    assert [row[f"{kind}_aspirated_share"] for kind in kinds] == ["0.5", "0.0", ""]
    assert "33% of 3 *" in str(speaker_tables([learner])[0])


def test_exactly_40_percent_is_not_below_the_line():
    assert not speaker(*(record("kʰ", ratio) for ratio in (1, 1, -1, -1, -1))).below_line


def test_what_is_not_a_target():
    ignored = speaker(record("pʰ", -2), record("kʰ", -2, initial=False), record("kʰ", -2, reason=OTHER_WORDS))
    assert ignored.share(True) == (0, 0) and not ignored.below_line and ignored.off_prompt == 1
    assert speaker(record("p", 2, lang="en")).share(True) == (1, 1)


def test_a_habit_outranks_one_slip():
    learner = speaker(record("ʈʰ", -2, heard="ʈ"), *[record("kʰ", -2, heard="k")] * 4, record("kʰ", 2), record("b", -2))
    assert learner.weak_sounds(5) == [("kʰ", 4, 5, "k"), ("ʈʰ", 1, 1, "ʈ")]
