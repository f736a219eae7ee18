"""Miscues and words correct per minute, counted as a reading teacher counts them.

A word left out or replaced by another is an error. An added word, a repetition and a self-correction are noted, and
cost only their time. An accent or a wrong sound is no miscue.
"""

import bisect
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from typing_extensions import TypedDict  # pydantic takes no other before Python 3.12

from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.alignment import BROKEN_OFF, AlignedWord, Alignment

Miscue = Literal["substitution", "omission", "insertion", "repetition", "self_correction"]
SHORTEST_WORD_S = 0.12  # other speech that is shorter is a click or a breath
NOTICING_S = 0.15  # a reader who notices a wrong word stops for at least this long before the right one
USUAL_PHONE_S = 0.09


class MiscueCounts(TypedDict):
    substitution: int
    omission: int
    insertion: int
    repetition: int
    self_correction: int


class ReadingCounts(TypedDict):
    words_attempted: int
    words_correct: int
    seconds: float
    wcpm: float
    miscues: MiscueCounts


@dataclass(frozen=True)
class Miscues:
    """`by_word` has each prompt word's miscue; an insertion is noted on the word after it.

    Words from `reading["words_attempted"]` on were not attempted, and have none.
    """

    by_word: list[Miscue | None]
    reading: ReadingCounts


def find_miscues(alignment: Alignment, timed: bool = False, other_sounds: Collection[int] = ()) -> Miscues:
    """With `timed`, the reading ends where the reader stopped.

    `other_sounds` are the indexes of words that were aligned, but whose phones were mostly other sounds.
    """
    words = alignment.words
    spans = {index: span for index, word in enumerate(words) if (span := word.span())}
    attempted = max(spans, default=-1) + 1 if timed else len(words)
    phone_s = _phone_seconds(words)
    by_word: list[Miscue | None] = [None] * len(words)
    times = [time for span in spans.values() for time in span]

    unsaid_from = 0
    for index, extras in zip([*spans, attempted], _extras_before(spans, alignment.extras), strict=True):
        unsaid = range(unsaid_from, index)
        if unsaid:
            # Whatever was said in a missing word's place stands for it, even if it sounded like a word nearby.
            replaced = _replaced(words[unsaid.start : unsaid.stop], _seconds(extras) / phone_s)
            for place, missing in enumerate(unsaid):
                by_word[missing] = "substitution" if place < replaced else "omission"
            if replaced and index not in spans:
                times.append(extras[0].end)
            extras = []
        if index in spans:
            if not unsaid_from:  # talk before the reading is no part of it
                extras = [extra for extra in extras if extra.label]
            by_word[index] = "substitution" if index in other_sounds else _detour(extras, spans[index][0])
        elif words and not unsaid and any(map(_is_repeat, extras)):
            by_word[index - 1] = by_word[index - 1] or "repetition"
        unsaid_from = index + 1
    return Miscues(by_word, _counts(by_word, attempted, max(times) - min(times) if times else 0.0))


def _extras_before(spans: dict[int, tuple[float, float]], extras: Sequence[Interval]) -> list[list[Interval]]:
    """The speech outside the prompt before each word that was said, and then after the last."""
    starts = [start for start, _ in spans.values()]
    groups: list[list[Interval]] = [[] for _ in range(len(starts) + 1)]
    for extra in extras:
        if extra.label or extra.end - extra.start >= SHORTEST_WORD_S:
            groups[bisect.bisect(starts, (extra.start + extra.end) / 2)].append(extra)
    return groups


def _is_repeat(extra: Interval) -> bool:
    return bool(extra.label) and not extra.label.endswith(BROKEN_OFF)


def _seconds(extras: Sequence[Interval]) -> float:
    return sum(extra.end - extra.start for extra in extras)


def _phone_seconds(words: Sequence[AlignedWord]) -> float:
    lengths = [phone.seconds for word in words for phone in word.spoken()]
    return sum(lengths) / len(lengths) if lengths else USUAL_PHONE_S


def _replaced(unsaid: Sequence[AlignedWord], phones_heard: float) -> int:
    """How many of a run of unsaid words the other speech in their place is long enough to stand for."""
    count = 0
    for word in unsaid:
        if phones_heard <= (len(word.phones) / 2 if count else 0):
            break
        phones_heard -= len(word.phones)
        count += 1
    return count


def _detour(extras: Sequence[Interval], word_start: float) -> Miscue | None:
    """What the speech just before a rightly read word was."""
    if not extras:
        return None
    if all(map(_is_repeat, extras)):
        return "repetition"
    went_back = any(extra.label for extra in extras)
    if went_back or word_start - extras[-1].end >= NOTICING_S:
        return "self_correction"
    return "insertion"


def _counts(by_word: Sequence[Miscue | None], attempted: int, seconds: float) -> ReadingCounts:
    """The clock runs from the first word to the last, as a teacher's does."""
    kinds = Counter(by_word)
    correct = attempted - kinds["substitution"] - kinds["omission"]
    return {
        "words_attempted": attempted,
        "words_correct": correct,
        "seconds": round(seconds, 2),
        "wcpm": round(60 * correct / seconds, 1) if seconds else 0.0,
        "miscues": {
            "substitution": kinds["substitution"],
            "omission": kinds["omission"],
            "insertion": kinds["insertion"],
            "repetition": kinds["repetition"],
            "self_correction": kinds["self_correction"],
        },
    }
