"""Edit alignment of phone sequences."""

from collections.abc import Sequence
from typing import NamedTuple

WINDOW = 1500  # longer sequences are aligned piecewise, so that memory stays flat
GAP = "\0"


class Counts(NamedTuple):
    correct: int = 0
    substituted: int = 0
    inserted: int = 0
    deleted: int = 0

    @property
    def length(self) -> int:
        return self.correct + self.substituted + self.deleted

    @property
    def percent_correct(self) -> float:
        return 100 * self.correct / max(self.length, 1)

    @property
    def percent_accurate(self) -> float:
        return 100 * (self.correct - self.inserted) / max(self.length, 1)


def pair_up(reference: Sequence[str], other: Sequence[str]) -> list[tuple[int | None, int | None]]:
    """Indices into both sequences, in order; None where one has no counterpart."""
    import kaldialign

    pairs: list[tuple[int | None, int | None]] = []
    at = other_at = 0
    while at < len(reference) or other_at < len(other):
        steps = kaldialign.align(reference[at : at + WINDOW], other[other_at : other_at + WINDOW], GAP)
        whole = at + WINDOW >= len(reference) and other_at + WINDOW >= len(other)
        for first, second in steps if whole else steps[: WINDOW // 2]:
            pairs.append((None if first == GAP else at, None if second == GAP else other_at))
            at, other_at = at + (first != GAP), other_at + (second != GAP)
    return pairs


def operations(reference: Sequence[str], other: Sequence[str]) -> list[tuple[str, str, str]]:
    """Each step as the two symbols (`***` for none) and Kaldi's letter for it: C, S, I or D."""
    steps = []
    for i, j in pair_up(reference, other):
        first, second = "***" if i is None else reference[i], "***" if j is None else other[j]
        steps.append((first, second, "I" if i is None else "D" if j is None else "CS"[first != second]))
    return steps


def count_edits(reference: Sequence[str], other: Sequence[str]) -> Counts:
    letters = [letter for _, _, letter in operations(reference, other)]
    return Counts(*map(letters.count, "CSID"))


def total(counts: Sequence[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))
