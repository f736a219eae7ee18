"""What kind of error it is to say one phone for another."""

from functools import cache

from baseline_mfcc.lexicon.phones import describe, is_vowel, known_phones
from baseline_mfcc.runtime.tables import pairs

NEAR, NEAR_VOWEL, FAR = "near", "near_vowel", "far"


@cache
def learner_confusions() -> dict[tuple[str, str], str]:
    """The kind of each pair of phones that learners confuse."""
    kinds = {}
    for kind, listed in pairs("confusions.tsv").items():
        for pair in listed.split():
            first, second = pair.split("/")
            kinds[first, second] = kinds[second, first] = kind
    return kinds


@cache
def confused_with(phone: str) -> tuple[str, ...]:
    return tuple(other for other in known_phones() if (phone, other) in learner_confusions())


def confusion_kind(phone: str, heard: str) -> str:
    if kind := learner_confusions().get((phone, heard)):
        return kind
    if is_vowel(phone) and is_vowel(heard):
        return NEAR_VOWEL
    expected, other = describe(phone), describe(heard)
    return NEAR if (expected.kind, expected.aspirated) == (other.kind, other.aspirated) else FAR
