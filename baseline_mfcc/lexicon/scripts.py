"""The letters of India's scripts. Unicode lays them all out alike, so Devanagari's table serves for each."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from baseline_mfcc.lexicon.languages import Language
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import table

INHERENT = "a"  # the vowel that a consonant has when none is written
BLOCKS = {"devanagari": 0x900, "bengali": 0x980, "gurmukhi": 0xA00, "gujarati": 0xA80, "odia": 0xB00}
BLOCKS |= {"tamil": 0xB80, "telugu": 0xC00, "kannada": 0xC80, "malayalam": 0xD00}
IGNORED = re.compile("[ऽ\u0951-\u0954\u0971]")  # elision and Vedic accent marks
# Keyboards let people build a vowel from two signs. These look the same as the single ones.
BUILT_VOWELS = {"ाे": "ो", "ाै": "ौ", "ाॅ": "ॉ", "अा": "आ", "अो": "ओ", "अौ": "औ", "अॉ": "ऑ", "आे": "ओ"}
BUILT_VOWELS |= {"आै": "औ", "एे": "ऐ", "अॅ": "ॲ", "ऩ": "न", "ऱ": "र", "ऴ": "ळ", "ॅं": "ँ", "ॉं": "ाँ"}


class Letter(NamedTuple):
    kind: str
    readings: tuple[tuple[str, ...], ...]

    @property
    def has_vowel(self) -> bool:
        return self.kind in ("consonant", "subjoined")

    @property
    def replaces_vowel(self) -> bool:
        return self.kind in ("sign", "subjoined")

    def may_follow(self, kind: str) -> bool:
        if self.replaces_vowel:
            return kind in ("consonant", "subjoined")
        return bool(kind) or self.kind != "mark"


@cache
def letters(language: Language) -> dict[str, Letter]:
    found = {}
    for row in table("devanagari.tsv"):
        if letter := _transposed(row["letter"], language.script):
            found[letter] = Letter(row["kind"], _readings(row["phones"]))
    for row in language.table("letters.tsv"):
        found[row["letter"]] = Letter(row.get("kind") or found[row["letter"]].kind, _readings(row["phones"]))
    return found


def _readings(cell: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(reading.split()) for reading in cell.split("|"))


def _transposed(devanagari: str, script: str) -> str:
    """The same letters in another script, or nothing if it lacks one."""
    moved = "".join(chr(ord(letter) - BLOCKS["devanagari"] + BLOCKS[script]) for letter in devanagari)
    return nfc(moved) if all(unicodedata.category(letter)[0] in "LM" for letter in moved) else ""


def respell(word: str) -> str:
    word = IGNORED.sub("", word)
    for built, single in BUILT_VOWELS.items():
        word = word.replace(built, single)
    word = re.sub("([ंँ])([ा-ौ])", r"\2\1", word)  # a nasal dot typed before its vowel sign
    word = re.sub("([ा-ौ])़", r"़\1", word)  # a nukta typed after it
    word = re.sub("(ঁ)([া-ৌ])", r"\2\1", word).replace("অা", "আ")
    return re.sub(r"([़ा-्ंँ])\1+", r"\1", word)
