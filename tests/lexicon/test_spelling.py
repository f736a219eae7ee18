"""The spelling rules of each language, and the way back from phones to letters."""

import pytest

from baseline_mfcc.hmm.phone_sets import with_fallbacks
from baseline_mfcc.lexicon.letters import letter_spans, phone_name, roman
from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.lexicon.variants import load_accent
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import pairs
from tests.lexicon.agreement import agreement, compare


def readings(word, lang):
    return [" ".join(p.phones) for p in Lexicon(lang).words(word)[0].pronunciations]


@pytest.mark.parametrize(
    ("lang", "word", "expected"),
    [
        ("hi", "लोकसभा", "l oː k s ə bʱ aː"),
        ("hi", "गर्भवती", "ɡ ə r bʱ ə ʋ ə t̪ iː|ɡ ə r bʱ ʋ ə t̪ iː"),
        ("hi", "शांति", "ʃ aː n t̪ iː"),
        ("hi", "स्टूडेंट", "s ʈ uː ɖ eː n ʈ"),
        ("hi", "चाँद", "tʃ aː n d̪|tʃ ãː d̪"),
        ("hi", "मुंह", "m ʊ̃ ɦ"),
        ("mr", "बँक", "b ɛː ŋ k ə|b ɛː ŋ k"),
        ("mr", "पलंग", "p ə l ə ŋ ɡ ə|p ə l ə ŋ ɡ"),
        ("mr", "चोर", "ts oː r|tʃ oː r"),
        ("mr", "चिमणी", "tʃ ɪ m ɳ iː"),
        ("mr", "चिठ्ठी", "tʃ ɪ ʈ ʈʰ iː"),
        ("bn", "কথা", "k ɔː t̪ʰ aː"),
        ("bn", "ছবি", "tʃʰ oː b iː"),
        ("bn", "মধ্যে", "m oː d̪ d̪ʱ eː"),
        ("bn", "ব্যথা", "b æ t̪ʰ aː"),
        ("bn", "বিশ্ব", "b iː ʃ ʃ oː"),
        ("bn", "ক্ষমা", "kʰ ɔː m aː"),
        ("bn", "স্থান", "s t̪ʰ aː n"),
        ("bn", "দেখা", "d̪ eː kʰ aː|d̪ æ kʰ aː"),
    ],
)
def test_the_first_readings(lang, word, expected):
    expected = nfc(expected).split("|")
    assert readings(word, lang)[: len(expected)] == expected


@pytest.mark.parametrize("lang", ["hi", "mr"])
def test_agreement_with_wiktionary(lang, shared_data):
    assert agreement(list(compare(shared_data / "pronunciations", lang)), 2) >= 0.96


@pytest.mark.parametrize("lang", ["hi", "mr", "sa", "bn"])
def test_no_native_rule_hides_a_learners_error(lang):
    errors = "kʰ k|k kʰ|bʱ b|d̪ʱ d̪|t̪ ʈ|ʈ t̪|d̪ ɖ|ɡ k|b p|ɽ ɖ|r l|l r|n m" + "|s ʃ|ʃ s" * (lang != "bn")
    words = "খাতা কাটা ভাদা ধান গাবা বাড়ি রস লাশ" if lang == "bn" else "खाता काटा भादा धान गाबा बाड़ी रास लाश"
    plan = load_accent(lang).plan(Lexicon(lang).words(words))
    slots = [slot for word in plan for form in word.forms for slot in form]
    accepted = {f"{slot.phone} {' '.join(choice.phones)}" for slot in slots for choice in slot.choices}
    assert {error.split()[0] for error in errors.split("|")} <= {slot.phone for slot in slots}
    assert not accepted & set(errors.split("|"))


def test_an_older_model_serves_newer_phones():
    assert with_fallbacks({"tʃ": ("tʃ",)})["ts"] == ("tʃ",)


@pytest.mark.parametrize(
    ("lang", "word", "letters"),
    [
        ("hi", "धरती", "ध ध र त ी"),
        ("hi", "गर्इ", "ग ग र्इ"),
        ("hi", "भाई-जी", "भ ा ई ज ी"),
        ("hi", "ghar", "gh a r"),
        ("hi", "2", "- -"),
        ("bn", "থাক", "থ া ক"),
        ("en", "Thought", "Th ough t"),
        ("en", "box", "b o x x"),
    ],
)
def test_each_phone_has_its_letters(lang, word, letters):
    spans = letter_spans(word, readings(word, lang)[0].split(), lang)
    assert [word[span[0] : span[1]] if span else "-" for span in spans] == letters.split()


def test_phones_have_names():
    assert [phone_name("d̪ʱ", lang) for lang in ("hi", "bn")] == ["ध", "ধ"]
    assert phone_name("p˭", "en") == "p with no puff of air"
    assert roman(readings("थाली", "hi")[0].split(), "hi") == "thālī"
    assert pairs("phone_names.tsv").keys() == known_phones().keys()
    assert len({phone_name(phone, "en") for phone in known_phones()}) == len(known_phones())
