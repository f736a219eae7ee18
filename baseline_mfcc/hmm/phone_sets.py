"""Which of a model's units stand for each phone."""

from collections import Counter
from collections.abc import Iterable

from baseline_mfcc.lexicon.phones import SILENCE, describe, known_phones, nearest
from baseline_mfcc.lexicon.words import Word
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.tables import pairs

BILINGUAL_SETS = ("english-47", "english-52", "hindi-48")
FEWEST_EXAMPLES = 5  # a rarer phone borrows its fallback's model
Units = dict[str, tuple[str, ...]]


def bilingual_units(name: str) -> dict[str, list[tuple[str, ...]]]:
    """For every phone that one of Bhat et al.'s sets can serve, its units as (language, unit)."""
    listed = {
        phone: [tuple(unit.split(":")) for unit in units.split()]
        for phone, units in pairs(f"phone_sets/{name}.tsv").items()
    }
    return listed | {phone: listed[stand_in] for phone in known_phones() if (stand_in := nearest(phone, listed))}


def choose_units(phone_set: str, words: Iterable[Word], extra: Iterable[str] = ()) -> Units:
    """The units of every phone that a model trained on `words` can serve. `extra` phones must be served."""
    counts = Counter(phone for word in words for p in word.pronunciations for phone in p.phones)
    needed = (counts.keys() | set(extra)) - {SILENCE}
    if phone_set == "broad":
        if unknown := sorted(needed - known_phones().keys()):
            raise InputError(
                f"These phones have no broad class: {' '.join(unknown)}. "
                "Write the lexicon in the IPA of lang/phones.tsv, or use --phones full."
            )
        classes = pairs("broad_classes.tsv")
        return {SILENCE: (SILENCE,)} | {p: tuple(classes[describe(p).kind].split()) for p in known_phones()}
    if phone_set in BILINGUAL_SETS:
        return {phone: tuple(unit for _, unit in units) for phone, units in bilingual_units(phone_set).items()}
    merged = pairs("phone_sets/pooled.tsv") if phone_set == "pooled" else {}
    for phone, unit in merged.items():
        counts[unit] += counts[phone]
    frequent = {phone for phone, count in counts.items() if count >= FEWEST_EXAMPLES}
    units: Units = {SILENCE: (SILENCE,)}
    for phone in sorted(needed | known_phones().keys()):
        own = merged.get(phone, phone)
        if stand_in := nearest(own, frequent) or nearest(own, +counts) or _last_resort(own, needed, counts):
            units[phone] = (merged.get(stand_in, stand_in),)
    return units


def with_fallbacks(units: Units) -> Units:
    """A stored model's units, extended to the phones that it does not list but whose fallbacks it does."""
    stand_ins = {phone: nearest(phone, units) for phone in known_phones() if phone not in units}
    return units | {phone: units[stand_in] for phone, stand_in in stand_ins.items() if stand_in}


def _last_resort(phone: str, needed: set[str], counts: Counter[str]) -> str | None:
    """The commonest phone of the same broad class, so that any prompt can be aligned."""
    kind = describe(phone).kind
    alike = [other for other, count in counts.most_common() if count and kind and describe(other).kind == kind]
    return alike[0] if alike else phone if phone in needed else None


def inventory(units: Units) -> list[str]:
    return sorted({unit for sequence in units.values() for unit in sequence} - {SILENCE})
