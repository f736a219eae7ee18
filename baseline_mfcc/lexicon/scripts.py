"""The letters of India's scripts. Unicode lays them all out alike, so Devanagari's table serves for each."""

import difflib
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon.languages import Language
from baseline_mfcc.lexicon.phones import typed_phone
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import table

INHERENT = "a"  # the vowel that a consonant has when none is written
KINDS = ("consonant", "vowel", "sign", "subjoined", "mark", "plain", "silent")
BLOCKS = {"devanagari": 0x900, "bengali": 0x980, "gurmukhi": 0xA00, "gujarati": 0xA80, "odia": 0xB00}
BLOCKS |= {"tamil": 0xB80, "telugu": 0xC00, "kannada": 0xC80, "malayalam": 0xD00}
SHARED_SLOTS = 0x70  # past these, each script has letters of its own
# Elision, Vedic accents and the dotted circle that carries a stray sign.
UNSPOKEN = re.compile("[ऽঽઽ\u0951-\u0954\u0971\u1cd0-\u1ce8\u1ced\u1cf4\u1cf8\u1cf9\ua8e0-\ua8f1\u0300-\u0331◌]")
# Ways of typing Devanagari that look like the clean spelling, in the order in which they are undone.
MISTYPED = [
    ("[\ua8f2-\ua8f7\u1ce9-\u1cec]", "ं"),  # Vedic anusvaras
    ("[\u1cf2\u1cf3\u1cf5\u1cf6]", "ः"),  # Vedic visargas
    ("^ि((?:[क-ह]़?्)*[क-ह]़?)", r"\1ि"),  # typed where it is drawn, before its consonant
    ("([ँं]+)([ा-ौ]+)", r"\2\1"),
    ("([ँंा-्]+)़", r"़\1"),
    ("्+", "्"),
    ("्ो", "े"),  # a half letter made whole with the stem of a sign
    ("्ौ", "ै"),
    ("्ॉ", "ॅ"),
    ("्ा|्(?=[ि-ै])", ""),
    (r"([़ँ-ःा-ौ])\1+", r"\1"),
    ("ेै|ैे", "ै"),  # one sign hides another
    ("िी|ीि", "ी"),
    ("ुू|ूु", "ू"),
    ("[ाो]ै|ैा|[ाेैो]ौ|ौ[ेैो]", "ौ"),
    ("[ाो]े|ेा|[ाे]ो", "ो"),
    ("ाॅ|ॅा|ाॉ", "ॉ"),
    ("ॉ[ँं]", "ाँ"),
    ("ॅ[ँं]|ँं|ंँ", "ँ"),
    ("र्[इई]", "ई"),  # the hook of ई looks like a र्
]
BUILT_VOWELS = {"अा": "आ", "अि": "इ", "अी": "ई", "अु": "उ", "अू": "ऊ", "अृ": "ऋ", "अे": "ए", "अै": "ऐ", "अो": "ओ"}
BUILT_VOWELS |= {"अौ": "औ", "अॉ": "ऑ", "अॅ": "ऍ", "आे": "ओ", "आै": "औ", "आॅ": "ऑ", "आो": "ओ", "आौ": "औ", "आॉ": "ऑ"}
BUILT_VOWELS |= {"एे": "ऐ", "एै": "ऐ", "एॅ": "ऍ", "आा": "आ", "उु": "ऊ", "इी": "ई", "ऑं": "आँ", "ओे": "ओ", "ऐे": "ऐ"}
BUILT_VOWELS |= {"ऩ": "न", "ऱ": "र", "ऴ": "ळ"}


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
        """`kind` is empty at the start of a word."""
        if self.replaces_vowel:
            return kind in ("consonant", "subjoined")
        return bool(kind) or self.kind != "mark"


def is_indic(language: Language) -> bool:
    return language.script in BLOCKS


def script_of(character: str) -> str:
    """As in Unicode's names: latin, devanagari, thai."""
    return unicodedata.name(character, "unknown").split()[0].lower().replace("oriya", "odia")


@cache
def letters(language: Language) -> dict[str, Letter]:
    if not is_indic(language) and (close := difflib.get_close_matches(language.script, BLOCKS, 1, 0.8)):
        raise InputError(f"{language.folder}: the script `{language.script}` is unknown. Write {close[0]}.")
    found = {}
    for row in table("devanagari.tsv") if is_indic(language) else []:
        if letter := transposed(row["letter"], "devanagari", language.script):
            found[letter] = Letter(row["kind"], readings(row["phones"]))
    for row in language.table("letters.tsv"):
        letter = row["letter"].lower()
        place = f"{Path(language.folder, 'letters.tsv')}, line {row['line']}"
        usual_kind = found[letter].kind if letter in found else "" if is_indic(language) else "plain"
        kind = row.get("kind", "").lower() or usual_kind
        if not letter or kind not in KINDS:
            raise InputError(
                f"{place}: the letter `{letter}` needs a kind. Write one of {', '.join(KINDS)} in a column `kind`."
            )
        if kind in ("consonant", "vowel") and not row["phones"]:
            raise InputError(f"{place}: the letter `{letter}` has no phones. Add them, or make its kind silent.")
        found[letter] = Letter(kind, readings(row["phones"]))
    return found


def readings(cell: str) -> tuple[tuple[str, ...], ...]:
    """The phones in a table's cell, where `|` separates readings."""
    return tuple(tuple(map(typed_phone, reading.split())) for reading in cell.split("|"))


def transposed(text: str, source: str, target: str) -> str:
    """The same letters in another of India's scripts, or nothing if it lacks one."""
    if source == target:
        return text
    slots = [ord(letter) - BLOCKS[source] for letter in text]
    if not all(0 <= slot < SHARED_SLOTS for slot in slots):
        return ""
    moved = "".join(chr(BLOCKS[target] + slot) for slot in slots)
    return nfc(moved) if all(unicodedata.category(letter)[0] in "LM" for letter in moved) else ""


def respell(word: str, script: str) -> str:
    """The clean spelling of a word as people type it."""
    if script not in BLOCKS:
        return word.lower()
    word = UNSPOKEN.sub("", word)
    fixed = transposed(word, script, "devanagari")
    for mistyped, meant in MISTYPED:
        fixed = re.sub(mistyped, meant, fixed)
    for built, single in BUILT_VOWELS.items():
        fixed = fixed.replace(built, single)
    return transposed(fixed, "devanagari", script) or word
