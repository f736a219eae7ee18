"""Prompts as people write them."""

import itertools
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import UtteranceError


def readings(prompt, lang):
    """Every way to say the prompt, the likeliest first."""
    words = [[" ".join(p.phones) for p in word.pronunciations] for word in Lexicon(lang).words(prompt)]
    return [" ".join(said) for said in itertools.islice(itertools.product(*words), 500)]


def cases(lang, table):
    return [(lang, typed, said.split("|")) for typed, said in table.items()]


ENGLISH = {
    "$5.50": "five dollars fifty|five dollars and fifty cents|five fifty",
    "$1": "one dollar",
    "$0.05": "five cents",
    "$2 million": "two million dollars",
    "$2.5bn": "two point five billion dollars",
    "$5 dollars": "five dollars",
    "£5": "five pounds",
    "5€": "five euros",
    "Rs. 50": "fifty rupees|rupees fifty",
    "Rs.50/-": "fifty rupees",
    "₹1,50,000": "one lakh fifty thousand rupees|one hundred and fifty thousand rupees",
    "5:00": "five o'clock|five",
    "10:05": "ten oh five|five past ten",
    "17:45": "seventeen forty five|five forty five|quarter to six",
    "at 5 am": "at five A.M.",
    "15.08.1947": "fifteenth August nineteen forty seven|the fifteenth of August nineteen forty seven",
    "08/15/1947": "fifteenth August nineteen forty seven|August fifteenth nineteen forty seven",
    "15 August": "fifteen August|fifteenth August|the fifteenth of August",
    "1990s": "nineteen nineties",
    "mid-1990s": "mid nineteen nineties",
    "$5-$10": "five dollars to ten dollars",
    "5:00-6:30": "five o'clock to six thirty",
    "'80s": "eighties",
    "9123456789": "nine one two three four five six seven eight nine",
    "007": "zero zero seven|double oh seven",
    "105": "one hundred five|a hundred and five|one oh five",
    "-5": "minus five",
    ".5": "point five|zero point five",
    "1/2": "one half|half|one by two",
    "1½": "one and a half",
    "3/8": "three eighths",
    "1,000th": "one thousandth|thousandth",
    "10-15": "ten to fifteen",
    "1kg": "one kilogram",
    "No. 5": "number five",
    "Henry VIII": "Henry eight|Henry the eighth",
    "the US": "the U.S.|the us",
    "LET US GO": "let us go",
    "OTP": "O.T.P.",
    "NASA": "nasa",
    "Don`t": "don't",
    "don´t": "don't",
    "[laugh] so <unk> {NS} !SIL [door slams]": "so",
}
HINDI = {
    "1ला": "पहला",
    "2रा": "दूसरा",
    "5वीं": "पाँचवीं",
    "१००": "सौ|एक सौ",
    "₹1,50,000": "एक लाख पचास हज़ार रुपये|डेढ़ लाख रुपये",
    "रु. 50": "पचास रुपये",
    "5:30": "पाँच तीस|साढ़े पाँच",
    "1:30": "एक तीस|डेढ़",
    "१५.०८.१९४७": "पंद्रह अगस्त उन्नीस सौ सैंतालीस",
    "1/2": "आधा|एक बटा दो",
    "डॉ०": "डॉक्टर",
    "उ०प्र०": "उत्तर प्रदेश",
    "ghar": "घर",
    "bhai": "भाई",
    "Khan": "ख़ान|खान",
    "मेरा ghar": "मेरा घर",
    "tal": "तल|ताल|टल|टाल",
    "chal": "चल|छल|छाल",
    "pani": "पानी",
}
OTHERS = [
    *cases("mr", {"१००": "शंभर", "101": "एकशे एक", "1ला": "पहिला"}),
    *cases("bn", {"১০০": "একশো", "১ম": "প্রথম", "২৫": "পঁচিশ", "bhai": "ভাই"}),
]


@pytest.mark.parametrize(("lang", "typed", "said"), [*cases("en", ENGLISH), *cases("hi", HINDI), *OTHERS])
def test_the_usual_reading_is_first_and_the_others_are_accepted(lang, typed, said):
    found = readings(typed, lang)
    assert found[0] == readings(said[0], lang)[0]
    assert all(set(readings(other, lang)) & set(found) for other in said[1:])


DEVANAGARI = {"अत:": "अतः", "दु:ख": "दुःख", "अंत:करण": "अंतःकरण", "है|वह": "है वह", "हैl": "है", "गर्इ": "गई"}
DEVANAGARI |= {"आॅफिस": "ऑफिस", "अाॅफिस": "ऑफिस", "हेै": "है", "कीि": "की", "क्ष्ा": "क्ष", "श्ोर": "शेर", "अे": "ए"}
DEVANAGARI |= {"िकताब": "किताब", "हंै": "हैं", "हॉं": "हाँ", "बडा़": "बड़ा", "अ॒ग्निमी॑ळे": "अग्निमीळे"}
DEVANAGARI |= {"bhārat kā peṛ": "भारत का पेड़", "ṭhīk hai": "ठीक है"}
SANSKRIT = {"राम: ॥ १२ ॥": "रामः", "सोSहम्": "सोऽहम्", "ओ३म्": "ओम्", "rāmaḥ kṛṣṇa": "रामः कृष्ण", "हꣳस": "हंस"}


@pytest.mark.parametrize(
    ("lang", "typed", "clean"),
    [*cases("hi", DEVANAGARI), *cases("sa", SANSKRIT), *cases("bn", {"দু:খ": "দুঃখ", "ভাই৷": "ভাই", "অাম": "আম"})],
)
def test_what_looks_the_same_is_read_the_same(lang, typed, clean):
    assert readings(typed, lang) == readings(clean[0], lang)


@pytest.mark.parametrize(
    ("typed", "phones"),
    [
        ("Ms.", "m ɪ z"),
        ("DVDs", "d i v i d i z"),
        ("lakh", "l ɑ k"),
        ("Lakshmi", "l ə k ʃ m i"),
        ("Priya", "p ɹ ɪ j ɑ"),
    ],
)
def test_english_letters_and_indian_words(typed, phones):
    assert readings(typed, "en")[0] == phones


def test_a_phone_number_with_a_hyphen_may_be_read_digit_by_digit():
    assert readings("9876543210", "en")[0] in readings("98765-43210", "en")


def test_an_unlisted_indian_name_has_an_indian_reading():
    assert "k ə v ɪ t ɑ" in readings("Kavita", "en")


@pytest.mark.parametrize("typed", ["ghar", "bhai", "Khan", "dhokla", "Bhatinder"])
def test_no_reading_of_roman_hindi_drops_the_breath(typed):
    assert not {reading.split()[0] for reading in readings(typed, "hi")} & {"k", "ɡ", "b", "d̪", "ɖ"}


def test_a_colon_after_an_ordinary_word_parts_it_from_the_next():
    assert readings("नाम:राम", "hi")[0] == readings("नाम राम", "hi")[0]


def test_guesses_are_marked():
    assert [word.guessed for word in Lexicon("en").words("the blorpish ₹2,00,000")] == [False, True, False]
    assert [word.guessed for word in Lexicon("hi").words("घर ghar thālī")] == [False, True, False]


@pytest.mark.parametrize("name", ["Stella", "Stella's", "Stella-Rose"])
def test_a_listed_names_indian_readings_are_guesses(name):
    word = Lexicon("en").words(f"call {name}")[1]
    vouched = [p.phones[:5] for p in word.pronunciations if not word.guessed_phones(p)]
    assert set(vouched) == {("s", "t", "ɛ", "l", "ə")}
    indian = next(p for p in word.guesses if p.phones[:6] == ("s", "t", "eɪ", "l", "l", "ɑ"))
    assert sorted(indian.phones[index] for index in word.guessed_phones(indian)) == ["eɪ", "l", "ɑ"]


def test_a_noun_and_a_verb_keep_their_own_stress():
    for word in Lexicon("en").words("permit insult"):
        assert len({pronunciation.stress for pronunciation in word.pronunciations}) == 2


def test_marks_that_are_not_speech_take_their_text_phone_entries_with_them():
    (word,) = Lexicon("en").words("[noise] GO", [["SPN"], ["G", "OW1"]])
    assert word.pronunciations[0].phones == ("ɡ", "oʊ")


@pytest.mark.parametrize(
    ("lang", "prompt", "message"),
    [("hi", "ভাই", "--lang bn"), ("hi", "the cat sat on the mat", "--lang en"), ("bn", "যাচ্ছ\ufffd", "replacement")],
)
def test_a_prompt_that_cannot_be_right_is_refused(lang, prompt, message):
    with pytest.raises(UtteranceError, match=message):
        readings(prompt, lang)


@pytest.mark.parametrize("unit", ["[a ", "<", "क:", "1.", "-", "$1 ", "॥1", "a'"])
def test_a_long_prompt_of_marks_takes_no_longer_than_words(unit):
    lexicon, started = Lexicon("hi"), time.process_time()
    try:
        assert lexicon.words("क " + unit * 10000)
    except UtteranceError as error:
        assert str(error).startswith(("The prompt", "The word"))
    assert time.process_time() - started < 3


PIECES = [*"0159०৫.,:/-+#$₹%&@' ½²aAsXIṛāकाि्ं:কা্", "th", "Rs", "million", "am", "00", "[", "]", "kg", "ला"]


@pytest.mark.parametrize("lang", ["en", "hi", "mr", "sa", "bn"])
@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join))
def test_any_text_gives_the_languages_phones_or_a_message(lang, text):
    lexicon = Lexicon(lang)
    try:
        words = lexicon.words(text)
    except UtteranceError as error:
        assert str(error).startswith(("The prompt", "The word"))
        return
    said = [pronunciation.phones for word in words for pronunciation in word.pronunciations]
    assert all(said)
    assert {phone for phones in said for phone in phones} <= lexicon.phones() <= known_phones().keys()
