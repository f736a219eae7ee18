"""What the tables say about phones."""

from collections.abc import Container
from functools import cache
from typing import NamedTuple

from baseline_mfcc.lexicon.languages import Language as Language
from baseline_mfcc.lexicon.languages import language as language
from baseline_mfcc.runtime.tables import table

SILENCE = "sil"
PLOSIVE_CLASSES = ("unvoiced_stop", "unvoiced_affricate", "voiced_stop", "voiced_affricate")
UNRELIABLY_SPELLED = ("p", "pʰ")  # फ is often /f/, so their spelling does not say what a native would do


class Phone(NamedTuple):
    kind: str = ""  # the broad class
    place: str = ""
    aspirated: bool = False
    partner: str = ""
    fallback: str = ""


@cache
def known_phones() -> dict[str, Phone]:
    return {
        row["phone"]: Phone(row["class"], row["place"], row["aspirated"] == "yes", row["partner"], row["fallback"])
        for row in table("phones.tsv")
    }


def typed_phone(text: str) -> str:
    """A phone as a keyboard gives it, in the table's own characters."""
    phone = text.replace("g", "ɡ").replace(":", "ː").replace("\u0361", "")
    breathy = phone.replace("ʰ", "ʱ")
    return breathy if phone not in known_phones() and breathy in known_phones() else phone


def describe(phone: str) -> Phone:
    """A phone's row. A symbol from a user's lexicon that is not in the table has an empty one."""
    return known_phones().get(phone) or Phone()


def is_vowel(phone: str) -> bool:
    return describe(phone).kind == "vowel"


def is_plosive(phone: str) -> bool:
    return describe(phone).kind in PLOSIVE_CLASSES


def aspiration_pair(phone: str) -> tuple[str, ...]:
    """The unaspirated and the aspirated form, in that order whichever is given; or the phone alone."""
    row = describe(phone)
    if not row.partner:
        return (phone,)
    return (row.partner, phone) if row.aspirated else (phone, row.partner)


def nearest(phone: str, available: Container[str]) -> str | None:
    """The phone itself, or the first along its fallbacks that is available."""
    seen = set()
    while phone and phone not in seen:
        if phone in available:
            return phone
        seen.add(phone)
        phone = describe(phone).fallback
    return None
