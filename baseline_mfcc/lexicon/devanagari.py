"""Devanagari spelling to phones."""

import re
from dataclasses import dataclass
from functools import cache

from baseline_mfcc.lexicon.phones import Language, describe, is_plosive, is_vowel, known_phones
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import pairs, table

VIRAMA, NUKTA, ANUSVARA, CANDRABINDU, VISARGA, AVAGRAHA = "्", "़", "ं", "ँ", "ः", "ऽ"
IGNORED = re.compile(f"[{AVAGRAHA}\u0951-\u0954\u0971]")  # elision and Vedic accent marks
# Keyboards let people build a vowel from two signs. These look the same as the single ones.
BUILT_VOWELS = {"ाे": "ो", "ाै": "ौ", "ाॅ": "ॉ", "अा": "आ", "अो": "ओ", "अौ": "औ", "अॉ": "ऑ", "आे": "ओ"}
BUILT_VOWELS |= {"आै": "औ", "एे": "ऐ", "अॅ": "ॲ", "ऩ": "न", "ऱ": "र", "ऴ": "ळ", "ॅं": "ँ", "ॉं": "ाँ"}
SCHWA = "ə"
GLIDES = ("j", "r", "ʋ")


@dataclass
class Sound:
    phone: str
    inherent: bool = False  # a schwa that is not written, so may be dropped
    anusvara: bool = False  # a nasal written as a dot


@cache
def _letters(code: str) -> dict[str, tuple[str, list[str]]]:
    own = pairs(f"{code}/letters.tsv")
    rows = table("devanagari.tsv")
    return {row["letter"]: (row["kind"], own.get(row["letter"], row["phones"]).split()) for row in rows}


def phones(language: Language) -> set[str]:
    spelled = {phone for _, reading in _letters(language.code).values() for phone in reading}
    return spelled | set(map(_nasalised, spelled)) | {"h"}


def pronounce(word: str, language: Language) -> list[str]:
    """The phones of one Devanagari word. Raises ValueError with a character that has no reading there."""
    if known := pairs(f"{language.code}/exceptions.tsv").get(word):
        return known.split()
    word = IGNORED.sub("", word)
    for built, single in BUILT_VOWELS.items():
        word = word.replace(built, single)
    word = re.sub("([ंँ])([ा-ौ])", r"\2\1", word)  # a nasal dot typed before its vowel sign
    word = re.sub("([ा-ौ])़", r"़\1", word)  # a nukta typed after it
    word = re.sub(r"([़ा-्ंँ])\1+", r"\1", word)
    sounds = _resolve_marks(_spell_out(word, language.code), language)
    if language.schwa != "keep":
        _delete_schwas(sounds, keep_after_cluster=language.schwa == "keep_after_cluster")
    return [sound.phone for sound in sounds]


def _spell_out(word: str, code: str) -> list[Sound]:
    letters, sounds = _letters(code), list[Sound]()
    for letter in re.findall(f"ज्ञ|.{NUKTA}?", word):
        letter = letter if letter in letters else letter[0]
        kind, phones = letters.get(letter, ("", []))
        if kind == "sign" or letter == VIRAMA:
            if not (sounds and sounds[-1].inherent):
                raise ValueError(letter)
            sounds.pop()
        elif letter in (ANUSVARA, CANDRABINDU, VISARGA) and sounds:
            phones = [letter]
        elif not kind:
            raise ValueError(letter)
        sounds += map(Sound, phones)
        if kind == "consonant":
            sounds.append(Sound(SCHWA, inherent=True))
    return sounds


def _resolve_marks(spelled: list[Sound], language: Language) -> list[Sound]:
    sounds: list[Sound] = []
    for sound, after in zip(spelled, [*(sound.phone for sound in spelled[1:]), ""], strict=False):
        if sound.phone not in (ANUSVARA, CANDRABINDU, VISARGA):
            sounds.append(sound)
            continue
        vowel = sounds[-1]
        vowel.inherent = False
        if sound.phone == VISARGA:
            # Hindi and Marathi drop it inside a word, as in दुःख.
            sounds += [Sound("h")] if language.schwa == "keep" or not after else []
        elif sound.phone == CANDRABINDU:
            vowel.phone = _nasalised(vowel.phone)
        elif nasal := _anusvara(vowel.phone, after, language):
            sounds.append(Sound(nasal, anusvara=True))
        elif language.schwa == "delete" or after:  # Marathi's final dot only keeps the schwa
            vowel.phone = _nasalised(vowel.phone)
    return sounds


def _anusvara(vowel: str, after: str, language: Language) -> str | None:
    """The nasal consonant that the dot stands for, or None where it marks a nasal vowel."""
    if not after or is_vowel(after):
        return "m" if language.schwa == "keep" or (vowel == SCHWA and language.schwa == "delete") else None
    long_in_hindi = language.schwa == "delete" and vowel.endswith("ː")
    if is_plosive(after):
        if long_in_hindi and describe(after).kind.startswith("unvoiced"):
            return None  # आंख and पांच are आँख and पाँच
        return pairs("nasals.tsv")[describe(after).place]
    if long_in_hindi or (language.schwa == "keep_after_cluster" and after != "m"):
        return None
    return "m" if language.schwa == "keep" or describe(after).place == "labial" else "n"


def _nasalised(vowel: str) -> str:
    nasal = nfc(f"{vowel[0]}\u0303{vowel[1:]}")
    return nasal if nasal in known_phones() else vowel


def _delete_schwas(sounds: list[Sound], keep_after_cluster: bool) -> None:
    """Drop the final schwa, then from right to left each one in the context VC_CV."""

    def vowel(index: int) -> bool:
        return 0 <= index < len(sounds) and is_vowel(sounds[index].phone)

    last = len(sounds) - 1
    if sounds and sounds[last].inherent and any(map(vowel, range(last))):
        cluster = not vowel(last - 2) and not sounds[last - 2].anusvara
        if not (cluster and (keep_after_cluster or sounds[last - 1].phone in GLIDES)):
            sounds.pop()
    for index in range(len(sounds) - 3, 1, -1):
        before = index - 3 if sounds[index - 2].anusvara else index - 2
        if sounds[index].inherent and vowel(before) and not vowel(index + 1) and vowel(index + 2):
            del sounds[index]
