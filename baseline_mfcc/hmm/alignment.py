"""Where each word and phone was said, and what was said for it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from baseline_mfcc.corpus.records import table_key
from baseline_mfcc.corpus.textgrid import Interval, write_textgrid
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.lexicon.words import Pronunciation

SQUEEZED_S, LONGEST_PHONE_S = 0.045, 0.2
BROKEN_OFF = "-"  # ends the label of a word that was begun and not finished


@dataclass(slots=True)
class SpokenPhone:
    phone: str  # as the prompt expects it
    said: str  # the variant that fitted best
    start: float
    end: float
    stress: int = 0
    release: float | None = None  # where the closure ends, if the model has a unit for that
    rule: str = ""
    accepted: bool = True
    accepted_forms: tuple[str, ...] = ()  # the first phone of each accepted way to say it
    listed_errors: tuple[str, ...] = ()  # and of each way that the plan lists as an error
    confidence: float | None = None  # from 0 to 1, how well its frames fit it; None in a user's own alignment

    @property
    def seconds(self) -> float:
        return self.end - self.start


@dataclass(slots=True)
class UnsaidPhone:
    """An expected phone that was left out, alone or with its word."""

    phone: str
    stress: int = 0
    rule: str = ""
    accepted: bool = False
    accepted_forms: tuple[str, ...] = ()
    listed_errors: tuple[str, ...] = ()
    said: None = None
    start: None = None
    end: None = None


AlignedPhone = SpokenPhone | UnsaidPhone


@dataclass(slots=True)
class AlignedWord:
    text: str
    phones: list[AlignedPhone]
    inserted: list[SpokenPhone] = field(default_factory=list)

    def spoken(self) -> list[SpokenPhone]:
        """Expected and added phones that were said, in order."""
        spoken = [phone for phone in [*self.phones, *self.inserted] if isinstance(phone, SpokenPhone)]
        return sorted(spoken, key=lambda phone: phone.start) if self.inserted else spoken

    def pronunciation(self) -> Pronunciation:
        return Pronunciation(tuple(p.phone for p in self.phones), tuple(p.stress for p in self.phones))

    def span(self) -> tuple[float, float] | None:
        spoken = self.spoken()
        return (spoken[0].start, spoken[-1].end) if spoken else None


@dataclass(slots=True)
class Alignment:
    words: list[AlignedWord]
    duration: float
    extras: list[Interval] = field(default_factory=list)  # repeated words, and unlabelled speech outside the prompt

    def spoken(self) -> Iterator[SpokenPhone]:
        return (phone for word in self.words for phone in word.spoken())

    def fit_to(self, duration: float) -> None:
        """End at the audio's exact length rather than at a whole frame."""
        for phone in self.spoken():
            if phone.end > min(duration, self.duration - 0.001):
                phone.end = int(duration * 1000) / 1000
        self.duration = duration

    def reclaim_squeezed_phones(self) -> None:
        """Give a short stretch of unlabelled speech to a phone beside it that was left almost no time.

        A very wrong sound at a word's edge fits better as other speech, and the expected phone then hides in a
        few frames of its neighbour.
        """
        squeezed = [p for p in self.spoken() if p.seconds < SQUEEZED_S]
        starting, ending, kept = {p.start: p for p in squeezed}, {p.end: p for p in squeezed}, []
        for extra in self.extras:
            beside = [phone for phone in (starting.get(extra.end), ending.get(extra.start)) if phone]
            if extra.label or not beside or extra.end - extra.start > LONGEST_PHONE_S:
                kept.append(extra)
                continue
            phone = min(beside, key=lambda phone: round(phone.seconds, 3))
            phone.start, phone.end = min(phone.start, extra.start), max(phone.end, extra.end)
        self.extras = kept

    def tiers(self) -> dict[str, list[Interval]]:
        return {
            "words": [Interval(*span, word.text) for word in self.words if (span := word.span())],
            "phones": [Interval(p.start, p.end, p.phone) for p in self.spoken()],
        }

    def write_textgrid(self, path: Path, more_tiers: dict[str, list[Interval]] | None = None) -> None:
        write_textgrid(path, self.duration, self.tiers() | (more_tiers or {}))

    def ctm(self, utt: str) -> str:
        key, lines = table_key(utt), []
        for phone in self.spoken():
            confidence = "" if phone.confidence is None else f" {phone.confidence:.2f}"
            lines.append(f"{key} 1 {phone.start:.3f} {phone.seconds:.3f} {phone.phone}{confidence}\n")
        return "".join(lines)


def frame_span(phone: SpokenPhone, frames: int) -> tuple[int, int]:
    first = min(round(phone.start / FRAME_S), frames - 1)
    return first, min(max(round(phone.end / FRAME_S), first + 1), frames)
