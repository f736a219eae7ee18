"""From a decoded path to an alignment: the reader's attempts at words, and which of them are the reading."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.alignment import BROKEN_OFF, AlignedWord, Alignment, SpokenPhone, UnsaidPhone
from baseline_mfcc.hmm.arcs import FALSE_START, FILLER, HESITATION, TALK, Tag
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.lexicon.plans import Slot, WordPlan

FRAMES_PER_S = round(1 / FRAME_S)
DOUBTFUL_MISFIT = 0.3  # where confidence is one half
POOR_MISFIT = 0.2  # of a right reading that is poorly recorded
ASSUMED_WORDS = 3
SAME_WORD_EXCESS = 0.1  # the most by which a word that surely was said fits worse than its reader's usual
# What an attempt adds to a reading, beside its confidence; and more if it is the last at its word.
ATTEMPT_WORTH, LAST_ATTEMPT_WORTH = 0.5, 0.15
# What a break between two attempts of a reading costs, each kind up to 1.
SKIPPED_WORD_COST, PASSED_ATTEMPT_COST, OTHER_SPEECH_COST_PER_S = 0.15, 0.1, 0.5
MOST_PASSED_ATTEMPTS = 1000
LONGEST_PHONE = 70  # frames; a longer one is most likely a background noise that resembles it


class Segment(NamedTuple):
    """One pass through a unit, from frame `start` up to `end`."""

    word: int
    tag: Tag
    start: int
    end: int
    shortfall: float  # how far its states score below each frame's best state, summed over its frames
    spread: float  # and how far the mean of all states does

    @property
    def misfit(self) -> float:
        """0 for the best states throughout, and about 0.35 for the words of another sentence.

        That holds for Gaussians and for networks alike, however sharp their scores, and for good and poor recordings.
        """
        return self.shortfall / max(self.spread, 1e-6)


class BestPath(NamedTuple):
    segments: list[Segment]
    pdfs: np.ndarray  # for each frame
    log_likelihood: float


def confidence(misfit: float) -> float:
    return 0.5 ** ((misfit / DOUBTFUL_MISFIT) ** 2)


def joined(segments: Sequence[Segment]) -> Segment:
    first, last = segments[0], segments[-1]
    if len(segments) == 1:
        return first
    shortfall = sum([segment.shortfall for segment in segments])
    spread = sum([segment.spread for segment in segments])
    return Segment(first.word, first.tag, first.start, last.end, shortfall, spread)


@dataclass(slots=True)
class Attempt:
    """One go at a word."""

    word: int
    other_speech: int  # frames of it since the recording began
    segments: list[Segment] = field(default_factory=list)
    broken_off: bool = False

    def whole(self) -> Segment:
        return joined(self.segments)

    def is_noise(self) -> bool:
        return any(segment.word >= 0 and segment.end - segment.start > LONGEST_PHONE for segment in self.segments)

    def worth(self) -> float:
        return ATTEMPT_WORTH + (0 if self.is_noise() else confidence(self.whole().misfit))


def attempts_in(segments: Sequence[Segment]) -> list[Attempt]:
    attempts: list[Attempt] = []
    previous, other_speech = None, 0
    for segment in segments:
        if segment.word == HESITATION:
            continue
        if segment.word in (FILLER, TALK):
            other_speech += segment.end - segment.start
        elif segment.word == FALSE_START and previous and previous.word >= 0:
            attempts[-1].segments.append(segment)
            attempts[-1].broken_off = True
        elif segment.word >= 0:
            if not (previous and _continues(previous, segment)):
                attempts.append(Attempt(segment.word, other_speech))
            attempts[-1].segments.append(segment)
        previous = segment
    return attempts


def _continues(previous: Segment, segment: Segment) -> bool:
    before, after = previous.tag, segment.tag
    if previous.word != segment.word or before.form != after.form:
        return False
    return (after.slot, after.phone, after.unit) > (before.slot, before.phone, before.unit)


def usual_misfit(words: Sequence[Segment]) -> float:
    """How badly this reader's words fit as a rule, up to POOR_MISFIT.

    A few words say little, so some poor ones are counted with them: that errs towards finding the prompt's words.
    """
    misfits = [word.misfit for word in words] + [POOR_MISFIT] * ASSUMED_WORDS
    return min(statistics.median(misfits), POOR_MISFIT)


def the_reading(attempts: Sequence[Attempt]) -> list[int]:
    """The indexes of the attempts that are the reading: the run in the prompt's order that is worth most.

    Of two attempts that fit alike the later counts. A word that is merely heard in talk around the reading does not.
    """
    words = np.array([attempt.word for attempt in attempts])
    if not attempts or (np.diff(words) == 1).all():
        return list(range(len(attempts)))
    other_speech_s = np.array([attempt.other_speech for attempt in attempts]) * FRAME_S
    last_attempts = {attempt.word: index for index, attempt in enumerate(attempts)}
    totals, links = np.zeros(len(attempts)), [-1] * len(attempts)
    for index, attempt in enumerate(attempts):
        earlier = np.arange(max(0, index - MOST_PASSED_ATTEMPTS), index)
        earlier = earlier[words[earlier] < attempt.word]
        costs = (
            np.minimum(SKIPPED_WORD_COST * (attempt.word - words[earlier] - 1), 1)
            + np.minimum(PASSED_ATTEMPT_COST * (index - earlier - 1), 1)
            + np.minimum(OTHER_SPEECH_COST_PER_S * (other_speech_s[index] - other_speech_s[earlier]), 1)
        )
        gains = totals[earlier] - costs
        if len(gains) and gains.max() > 0:
            totals[index], links[index] = gains.max(), int(earlier[gains.argmax()])
        totals[index] += attempt.worth()
        totals[index] += LAST_ATTEMPT_WORTH if last_attempts[attempt.word] == index else 0
    chosen = [int(totals.argmax())]
    while links[chosen[-1]] >= 0:
        chosen.append(links[chosen[-1]])
    return chosen[::-1]


def alignment_of(plan: Sequence[WordPlan], segments: Sequence[Segment], frames: int) -> Alignment:
    attempts = attempts_in(segments)
    finished = [attempt for attempt in attempts if not attempt.broken_off]
    reading = {finished[index].word: finished[index] for index in the_reading(finished)}
    extras = [_interval(segment, "") for segment in segments if segment.word in (FILLER, TALK)]
    others = [attempt for attempt in attempts if reading.get(attempt.word) is not attempt and not attempt.is_noise()]
    if others:
        worst_misfit = usual_misfit([attempt.whole() for attempt in reading.values()]) + SAME_WORD_EXCESS
        for attempt in others:
            extras.append(_interval(attempt.whole(), _label(plan[attempt.word].text, attempt, worst_misfit)))
    words = [_word(word, reading[index].segments if index in reading else []) for index, word in enumerate(plan)]
    return Alignment(words, frames * FRAME_S, _merged(sorted(extras)))


def _interval(segment: Segment, label: str) -> Interval:
    return Interval(segment.start / FRAMES_PER_S, segment.end / FRAMES_PER_S, label)


def _label(text: str, attempt: Attempt, worst_misfit: float) -> str:
    """What to call an attempt that is not part of the reading. One that fits badly was some other word."""
    if attempt.broken_off:
        return text + BROKEN_OFF
    return text if attempt.whole().misfit < worst_misfit else ""


def _merged(extras: Sequence[Interval]) -> list[Interval]:
    """Unlabelled speech that runs on is one interval."""
    merged: list[Interval] = []
    for extra in extras:
        if merged and merged[-1].end == extra.start and not merged[-1].label and not extra.label:
            merged[-1] = merged[-1]._replace(end=extra.end)
        else:
            merged.append(extra)
    return merged


def _word(plan: WordPlan, segments: Sequence[Segment]) -> AlignedWord:
    form = plan.forms[segments[0].tag.form if segments else 0]
    units: list[list[Segment]] = []  # of each phone
    for segment in segments:
        if segment.tag.unit:
            units[-1].append(segment)
        else:
            units.append([segment])
    said: list[list[SpokenPhone]] = [[] for _ in form]
    for parts in units:
        index = parts[0].tag.slot
        said[index].append(_spoken(form[index], parts))

    word = AlignedWord(plan.text, [])
    for slot, phones in zip(form, said, strict=True):
        if slot.phone:
            expected = _take_expected(slot.phone, phones) if phones else _unsaid(slot.phone, slot, bool(segments))
            expected.stress = slot.stress
            expected.accepted_forms, expected.listed_errors = _first_phones(slot)
            word.phones.append(expected)
        word.inserted += phones
    return word


def _spoken(slot: Slot, parts: Sequence[Segment]) -> SpokenPhone:
    whole = joined(parts)
    choice = slot.choices[whole.tag.choice]
    name = choice.phones[whole.tag.phone]
    phone = SpokenPhone(name, name, whole.start / FRAMES_PER_S, whole.end / FRAMES_PER_S)
    phone.release = parts[-1].start / FRAMES_PER_S if len(parts) > 1 else None
    phone.rule, phone.accepted = choice.rule, choice.accepted
    phone.confidence = confidence(whole.misfit)
    return phone


def _take_expected(expected: str, phones: list[SpokenPhone]) -> SpokenPhone:
    """Of the phones said for one, remove the one that stands for it: itself if it is there, else the first."""
    names = [phone.said for phone in phones]
    main = phones.pop(names.index(expected) if expected in names else 0)
    if phones and main.said == expected:  # the error is the added phone's
        main.accepted = True
    main.phone = expected
    return main


def _unsaid(expected: str, slot: Slot, word_was_said: bool) -> UnsaidPhone:
    deletions = [choice for choice in slot.choices if not choice.phones]
    if not (word_was_said and deletions):
        return UnsaidPhone(expected)
    cheapest = min(deletions, key=lambda choice: choice.cost)
    return UnsaidPhone(expected, rule=cheapest.rule, accepted=cheapest.accepted)


@lru_cache(maxsize=4000)
def _first_phones(slot: Slot) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Those of the slot's accepted choices, and those of the others."""
    accepted = [choice.phones[0] for choice in slot.choices if choice.phones and choice.accepted]
    errors = [choice.phones[0] for choice in slot.choices if choice.phones and not choice.accepted]
    return tuple(dict.fromkeys(accepted)), tuple(dict.fromkeys(errors))
