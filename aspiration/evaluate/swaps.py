"""One planted error in a word: swap one of its sounds in the prompt, as a misspelt letter would."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from aspiration.align.confusions import confused_with, confusion_kind
from baseline_mfcc.lexicon.phones import describe
from baseline_mfcc.lexicon.words import Pronunciation, Word

CONSONANT_KINDS = ("aspiration", "place", "voicing", "sibilant", "liquid", "nasal")
VOWEL_KINDS = ("length", "nasal_vowel", "vowel")
# Natives say these as ʃ, n and l, or do not write them, so no reader would call the swap an error.
NEVER_SWAPPED = ("ɳ", "ŋ", "ɭ")


class Swap(NamedTuple):
    """The prompt gets `prompted` at `at` in the word's first pronunciation, where the audio has `said`."""

    at: int
    said: str | None  # None: the prompt gets one more phone there
    prompted: str
    kind: str


def learner_swaps(word: Word, inventory: Container[str], kinds: Container[str]) -> list[Swap]:
    swaps = []
    for index, phone in enumerate(word.pronunciations[0].phones):
        for other in confused_with(phone):
            kind = confusion_kind(phone, other)
            if other in inventory and kind in kinds and phone not in NEVER_SWAPPED and other not in NEVER_SWAPPED:
                swaps.append(Swap(index, phone, other, kind))
    return swaps


def stray_swap(word: Word, inventory: Sequence[str], rng: np.random.Generator) -> Swap:
    """Any vowel for a vowel or consonant for a consonant, more often one of its own class; or one phone more."""
    phones = word.pronunciations[0].phones
    index, draw = int(rng.integers(len(phones))), rng.random()
    others = [other for other in inventory if other not in phones[max(0, index - 1) : index + 1]]
    if draw < 0.25:
        return Swap(index, None, str(rng.choice(others)), "deletion")
    own = describe(phones[index]).kind
    alike = [other for other in others if describe(other).kind == own]
    consonants = [other for other in others if describe(other).kind != "vowel"]
    prompted = str(rng.choice((alike if draw < 0.7 or own == "vowel" else consonants) or others))
    return Swap(index, phones[index], prompted, confusion_kind(prompted, phones[index]))


def swapped(word: Word, swap: Swap) -> Word:
    """In each of its pronunciations that has that sound."""
    first = word.pronunciations[0]
    target = first.phones[swap.at]
    earlier = first.phones[: swap.at].count(target)
    pronunciations = []
    for phones, stress in word.pronunciations:
        places = [index for index, phone in enumerate(phones) if phone == target]
        if len(places) == first.phones.count(target):
            at = places[earlier]
            rest = at if swap.said is None else at + 1
            level = 0 if swap.said is None else stress[at]
            changed = (*phones[:at], swap.prompted, *phones[rest:]), (*stress[:at], level, *stress[rest:])
            pronunciations.append(Pronunciation(*changed))
    return word._replace(pronunciations=tuple(pronunciations))
