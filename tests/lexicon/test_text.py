"""Text to phones."""

import time
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from baseline_mfcc.lexicon.edits import Counts, count_edits, pair_up
from baseline_mfcc.lexicon.phone_maps import choose_phone_map, translate
from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.lexicon.tokens import MOST_WORDS
from baseline_mfcc.lexicon.words import Lexicon, read_lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.tables import pairs


def phones(prompt, lang="hi"):
    return " ".join(phone for word in Lexicon(lang).words(prompt) for phone in word.pronunciations[0].phones)


@pytest.mark.parametrize(
    ("lang", "word", "expected"),
    [
        ("hi", "थाली", "t̪ʰ aː l iː"),
        ("hi", "कमल", "k ə m ə l"),
        ("hi", "कमला", "k ə m l aː"),
        ("hi", "समझना", "s ə m ə dʒʱ n aː"),
        ("hi", "अंक", "ə ŋ k"),
        ("hi", "आँख", "ãː kʰ"),
        ("hi", "ज़रा", "z ə r aː"),
        ("hi", "पत्थर", "p ə t̪ t̪ʰ ə r"),
        ("mr", "घर", "ɡʱ ə r"),
        ("sa", "कमल", "k ə m ə l ə"),
        ("sa", "रामः", "r aː m ə h"),
        ("en", "Cat's", "k æ t s"),
        ("en", "2", "t u"),
    ],
)
def test_known_words(lang, word, expected):
    assert phones(word, lang) == unicodedata.normalize("NFC", expected)


@pytest.mark.parametrize(
    ("lang", "typed", "plain"),
    [
        ("hi", "\ufeff“थाली”, ताली।\r\n", "थाली ताली"),
        ("hi", "थाली।ताली॥", "थाली ताली"),
        ("hi", "\u095bरा", "ज\u093cरा"),
        ("hi", "क्\u200dया क्\u200cया", "क्या क्या"),
        ("hi", "२५ 25", "पच्चीस पच्चीस"),
        ("en", "don’t", "don't"),
        ("en", "cafe\u0301", "café"),
        ("en", "$21", "twenty one dollars"),
    ],
)
def test_ways_of_typing_one_prompt(lang, typed, plain):
    assert phones(typed, lang) == phones(plain, lang)


def test_english_in_a_hindi_prompt_takes_hindi_phones():
    assert phones("मेरा ticket").split()[4] == "ʈ"


def test_the_word_list_starts_with_its_plosives():
    assert all(phones(word).split()[0] == plosive for word, plosive in pairs("hi/word_list.tsv").items())


@pytest.mark.parametrize(
    ("lang", "prompt", "message"),
    [("en", "थाली", "--lang hi"), ("hi", "plate", "--lang en"), ("hi", "थाली ท", "--lexicon"), ("hi", "।", "no words")],
)
def test_an_unusable_prompt_says_what_to_do(lang, prompt, message):
    with pytest.raises(UtteranceError, match=message):
        phones(prompt, lang)


@pytest.mark.parametrize("prompt", ["क " * (MOST_WORDS + 1), "क" * 10**7, "क" * 500], ids=["words", "text", "word"])
def test_limits_refuse_at_once(prompt):
    started = time.process_time()
    with pytest.raises(UtteranceError, match="limit"):
        phones(prompt)
    assert time.process_time() - started < 1


@pytest.mark.parametrize("lang", ["hi", "mr", "sa", "en"])
@given(
    st.text(st.characters(min_codepoint=0x900, max_codepoint=0x97F) | st.sampled_from("abXY 019.,'$%-&"), max_size=9)
)
def test_any_text_gives_known_phones_or_a_message(lang, text):
    try:
        assert set(phones(text, lang).split()) <= known_phones().keys()
    except UtteranceError as error:
        assert str(error).startswith(("The prompt", "The word"))


def test_a_lexicon_overrides_the_rules(tmp_path):
    (tmp_path / "lexicon").write_text("\ufeffकमल 0.5 k a\r\nकमल(2)\tk o\r\n", encoding="utf-8")
    (word,) = Lexicon("hi", read_lexicon(tmp_path / "lexicon")).words("कमल")
    assert [p.phones for p in word.pronunciations] == [("k", "a"), ("k", "o")]


def test_phone_maps(tmp_path):
    mapping = choose_phone_map(labels := ["K_B", "AE1_I", "AH0", "SIL", "SPN_S"], "en", None, "x")
    assert [translate(label, mapping) for label in labels] == ["k", "ˈæ", "ə", "", ""]
    with pytest.raises(InputError, match="lacks: KH9"):
        choose_phone_map(["K", "KH9"], "en", None, "x")
    (tmp_path / "map").write_text("KH9\tkʰ\n", encoding="utf-8")
    assert translate("KH9_E", choose_phone_map(["KH9_E"], "hi", str(tmp_path / "map"), "x")) == "kʰ"


def test_a_phone_map_from_a_spreadsheet(tmp_path):
    (tmp_path / "map.csv").write_text('Phone;Label;Remark\n"kʰ";"KH";velar\n-;HUM;\n', encoding="utf-8")
    assert choose_phone_map(["KH"], "hi", str(tmp_path / "map.csv"), "x") == {"KH": "kʰ", "HUM": ""}


def test_edit_counts():
    assert count_edits(list("abcdef"), list("axcefg")) == Counts(correct=4, substituted=1, inserted=1, deleted=1)


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_pairing_uses_every_symbol_once(first, second):
    steps = pair_up(first, second)
    assert [i for i, _ in steps if i is not None] == list(range(len(first)))
    assert [j for _, j in steps if j is not None] == list(range(len(second)))
