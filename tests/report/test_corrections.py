"""Errors in a learner's words."""

import pytest

from aspiration.assess.scores import OTHER_WORDS
from aspiration.assess.standings import Confusion
from aspiration.report.corrections import corrections, finding


@pytest.mark.parametrize(
    ("confusion", "lang", "text"),
    [
        (("d̪ʱ", "replaced", "d̪"), "hi", "ध sounded like द"),
        (("d̪ʱ", "replaced", "d̪"), "bn", "ধ sounded like দ"),
        (("r", "deleted"), "hi", "र was left out"),
        (("s", "added_before", "ɪ"), "hi", "इ was added before स"),
        (("p", "replaced", "p˭"), "en", "p had no puff of air"),
        (("ð", "replaced", "d̪"), "en", "th (as in “this”) sounded like a dental d"),
    ],
)
def test_a_finding_uses_the_learners_letters(confusion, lang, text):
    assert finding(Confusion(*confusion), lang) == text


def test_a_repeated_error_comes_first_and_a_doubtful_sound_is_none(planted):
    record = planted("u", "s", {1: "t̪", 2: "k"}).record
    record["words"].append(record["words"][2])
    record["words"][0]["phones"][0] |= {"verdict": "doubtful", "score": 55}
    found = [(one.fault.finding, one.fault.roman, one.places) for one in corrections(record, "hi")]
    assert found == [("ख sounded like क", "kh like k", [(2, 0), (4, 0)]), ("थ sounded like त", "th like t", [(1, 0)])]


def test_other_words_get_no_advice(planted):
    assert corrections(planted("u", "s", {1: "t̪"}, reason=OTHER_WORDS).record, "hi") == []
