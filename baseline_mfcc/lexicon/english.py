"""English words to phones with stress marks, from the dictionary and the model in gruut-lang-en."""

import base64
import re
import sqlite3
import unicodedata
from collections.abc import Iterable
from contextlib import closing
from functools import cache
from importlib.resources import files
from typing import Any

from baseline_mfcc.lexicon.forms import Form, Said, either, in_sequence, joined
from baseline_mfcc.lexicon.languages import ENGLISH, language

SIBILANTS = ("s", "z", "ʃ", "ʒ", "tʃ", "dʒ")
UNVOICED = ("p", "t", "k", "f", "θ")
LONGEST_ACRONYM = 6
LIGATURES = str.maketrans({"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i"})
LETTER_NAMES: dict[str, list[Form]] = {
    "a": [("ˈeɪ",)],
    "h": [("ˈeɪ", "tʃ"), ("h", "ˈeɪ", "tʃ")],
    "z": [("z", "ˈi"), ("z", "ˈɛ", "d")],
}


@cache
def dictionary() -> dict[str, str]:
    """Each word's pronunciations, joined by `|`. The file has no index, so it is read once, whole."""
    uri = f"file:{files('gruut_lang_en') / 'lexicon.db'}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        entries: dict[str, str] = {}
        for word, phones in database.execute("select word, phonemes from word_phonemes"):
            entries[word] = f"{entries[word]}|{phones}" if word in entries else phones
        return entries


def _listed(word: str) -> list[Form]:
    entries = language(ENGLISH).pairs("exceptions.tsv").get(word) or dictionary().get(word, "")
    return [tuple(entry.replace("\u0361", "").split()) for entry in entries.split("|") if entry]


def _plain(word: str) -> str:
    decomposed = unicodedata.normalize("NFKD", word.casefold()).translate(LIGATURES)
    return "".join(c for c in decomposed if not unicodedata.combining(c))


def listed(word: str) -> list[Form]:
    return _listed(_plain(word))


def is_listed(word: str) -> bool:
    return bool(listed(word))


def pronounce(word: str, all_capitals: bool = False) -> Said:
    """A word in Latin letters. In a prompt of `all_capitals`, they are no sign of an acronym.

    Raises ValueError with a character that has no reading.
    """
    plain = _plain(word)
    letters = plain.replace("'", "")
    if not (letters.isascii() and letters.isalpha()):
        raise ValueError(next((c for c in letters if not (c.isascii() and c.isalpha())), "'"))
    known = Said(_listed(plain))
    if re.fullmatch("[A-Z]{2,}'?s", word) or (plain.endswith("'s") and not known.forms):
        return either(plural(pronounce(word[:-1].rstrip("'"), all_capitals)), known)
    is_acronym = word.isupper() and letters == plain and len(letters) <= LONGEST_ACRONYM
    if known.forms:
        return either(known, spell(letters)) if is_acronym and not all_capitals else known
    if not set(letters) & set("aeiouy"):
        return spell(letters)
    if len(humps := re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", word)) > 1 and "".join(humps) == word:
        by_humps = joined(map(pronounce, humps))  # as in YouTube
        return either(by_humps._replace(guessed=True), _guessed(plain))
    if is_acronym and len(letters) <= 4 and not all_capitals:
        return either(spell(letters), _guessed(plain))._replace(guessed=True)
    stem = Said(_listed(plain[:-1]) if plain.endswith("s") and len(plain) > 3 else [], guessed=True)
    may_be_spelled = is_acronym or len(letters) <= 4
    return either(plural(stem), _guessed(plain), *[spell(letters)] * may_be_spelled)._replace(guessed=True)


def spell(letters: str) -> Said:
    return Said(in_sequence((LETTER_NAMES.get(letter) or _listed(letter)[:1] for letter in _plain(letters)), 4))


def plural(said: Said) -> Said:
    def ending(last: str) -> Form:
        return ("ɪ", "z") if last in SIBILANTS else ("s",) if last in UNVOICED else ("z",)

    def in_plural(forms: Iterable[Form]) -> list[Form]:
        return [form + ending(form[-1]) for form in forms]

    return Said(in_plural(said.forms), said.guessed, frozenset(in_plural(said.guesses)))


def _guessed(word: str) -> Said:
    phones = tuple(_guess(word))
    return Said([phones] if phones else spell(word.replace("'", "")).forms, guessed=True)


@cache
def _tagger() -> Any:
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(str(files("gruut_lang_en") / "g2p" / "model.crf"))
    return tagger


def _guess(word: str) -> list[str]:
    """The model labels each letter from the three on each side. Its names are in base 64."""
    coded = [base64.b64encode(letter.encode()).decode() for letter in word]
    rows = []
    for at in range(len(word)):
        near = range(max(-3, -at), min(4, len(word) - at))
        row = [f"grapheme{f'{step:+d}' if step else ''}:{coded[at + step]}" for step in near]
        rows.append(["bias", *row, *["begin"] * (at == 0), *["end"] * (at == len(word) - 1)])
    labels = [base64.b64decode(label).decode().replace("\u0361", "") for label in _tagger().tag(rows)]
    return [phone for label in labels for phone in label.split("|") if phone != "_"]
