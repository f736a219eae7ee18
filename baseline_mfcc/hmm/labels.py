"""Labelled intervals from any aligner as an Alignment."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.corpus.textgrid import PAUSE_LABELS, Interval, find_tier, read_tiers
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, SpokenPhone
from baseline_mfcc.lexicon.phone_maps import CLOSURE_MARK, PhoneMap, translate
from baseline_mfcc.lexicon.words import Pronunciation
from baseline_mfcc.runtime.errors import UtteranceError

Labels = tuple[list[Interval], list[Interval]]  # words (perhaps none) and phones
AFFRICATE_OF_CLOSURE = {"t": "tʃ", "d": "dʒ"}
OVERSHOOT_S = 0.1


def textgrid_labels(path: Path) -> Labels:
    return tier_labels(read_tiers(path), path)


def tier_labels(tiers: Mapping[str, list[Interval]], path: Path) -> Labels:
    if (phones := find_tier(tiers, "phone", "phoneme", "segment")) is None:
        raise UtteranceError(f"{path} has no tier named phones. Rename the tier that holds them.")
    return find_tier(tiers, "word") or [], phones


def labels_beside(utterance: Utterance) -> Labels:
    """The TextGrid, or TIMIT's label files, beside an utterance's audio."""
    grid = Path(utterance.audio).with_suffix(".TextGrid")
    return textgrid_labels(grid) if grid.exists() else (read_labels(utterance, ".wrd"), read_labels(utterance, ".phn"))


@lru_cache(maxsize=1024)
def _phone_and_stress(name: str) -> tuple[str, int]:
    (phone,), (stress,) = Pronunciation.from_marked([name.removesuffix(CLOSURE_MARK)])
    return phone, stress


def to_phones(labels: Sequence[Interval], mapping: PhoneMap) -> list[SpokenPhone]:
    """Pauses are dropped, and a closure is joined to its release."""
    phones: list[SpokenPhone] = []
    closure = None
    for start, end, label in labels:
        name = translate(label, mapping) or ""
        if closure and name in (closure, AFFRICATE_OF_CLOSURE.get(closure)):
            phones[-1].phone = phones[-1].said = name
            phones[-1].release, phones[-1].end = start, end
        elif name:
            phone, stress = _phone_and_stress(name)
            phones.append(SpokenPhone(phone, phone, start, end, stress))
        closure = name[:-1] if name.endswith(CLOSURE_MARK) else None
    return phones


def to_alignment(
    words: Sequence[Interval], labels: Sequence[Interval], mapping: PhoneMap, duration: float
) -> Alignment:
    """Each phone joins the word that holds its middle, or else the one before."""
    phones = to_phones(labels, mapping)
    words = [word for word in words if word.label.lower() not in PAUSE_LABELS]
    if not phones:
        raise UtteranceError("Its alignment has no phones. Align it again.")
    if phones[-1].end > duration + OVERSHOOT_S:
        raise UtteranceError(
            f"Its alignment ends at {phones[-1].end} s, but its audio at {duration:.2f} s. "
            "Give times from the utterance's start, for this very recording."
        )
    aligned, starts = [AlignedWord(word.label, []) for word in words], [word.start for word in words]
    for phone in phones:
        middle = (phone.start + phone.end) / 2
        aligned[max(0, bisect_right(starts, middle) - 1)].phones.append(phone)
    return Alignment(aligned, duration)
