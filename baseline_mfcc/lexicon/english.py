"""English words to phones with stress marks, from the dictionary and the model in gruut-lang-en."""

import base64
import sqlite3
import unicodedata
from contextlib import closing
from functools import cache
from importlib.resources import files
from typing import Any

SIBILANTS = ("s", "z", "ʃ", "ʒ", "tʃ", "dʒ")
UNVOICED = ("p", "t", "k", "f", "θ")
LONGEST_ACRONYM = 5


@cache
def dictionary() -> dict[str, str]:
    """Each word's pronunciations, joined by `|`. The file has no index, so it is read once, whole."""
    uri = f"file:{files('gruut_lang_en') / 'lexicon.db'}?immutable=1"
    with closing(sqlite3.connect(uri, uri=True)) as database:
        entries: dict[str, str] = {}
        for word, phones in database.execute("select word, phonemes from word_phonemes"):
            entries[word] = f"{entries[word]}|{phones}" if word in entries else phones
        return entries


def _listed(word: str) -> list[list[str]]:
    return [entry.replace("\u0361", "").split() for entry in dictionary().get(word, "").split("|") if entry]


def pronounce(word: str) -> list[list[str]]:
    """Every pronunciation of a word in Latin letters. A stressed vowel starts with ˈ or ˌ."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if not unicodedata.combining(c))
    if listed := _listed(plain):
        return listed
    if plain.endswith("'s") and plain[:-2]:
        return [phones + _plural_ending(phones[-1]) for phones in pronounce(word[:-2])]
    letters = plain.replace("'", "")
    if not (letters.isascii() and letters.isalpha()):
        raise ValueError(next((c for c in letters if not (c.isascii() and c.isalpha())), "'"))
    guessed = _guess(plain)
    if not guessed or not set(letters) & set("aeiouy"):
        return [spell(letters)]
    return [guessed, spell(letters)] if word.isupper() and len(word) <= LONGEST_ACRONYM else [guessed]


def spell(letters: str) -> list[str]:
    return [phone for letter in letters.lower() for phone in (["ˈeɪ"] if letter == "a" else _listed(letter)[0])]


def _plural_ending(last: str) -> list[str]:
    return ["ɪ", "z"] if last in SIBILANTS else ["s"] if last in UNVOICED else ["z"]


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
