"""Each speaker's standing, summed from records one at a time: Patil and Rao's section 5.2.1, and weak sounds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from aspiration.assess.records import NO_SPEECH, OTHER_WORDS, Record
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES, UNRELIABLY_SPELLED, language

NON_NATIVE_SHARE = 0.4  # of aspirated targets achieved; the paper takes less as a strong sign of a non-native accent
SCORES = ("overall", "accuracy", "completeness", "fluency", "prosody", "articulation")


class Share(NamedTuple):
    achieved: int
    targets: int

    @property
    def value(self) -> float | None:
        return self.achieved / self.targets if self.targets else None


class WeakSound(NamedTuple):
    phone: str
    errors: int
    attempts: int
    heard: str | None  # the commonest error; None is a deletion


def is_target(phone: str, aspirated: bool | None, initial: bool, lang: str) -> bool:
    """Whether the paper's assessment counts this plosive."""
    return (
        initial
        and aspirated is not None
        and not (phone in UNRELIABLY_SPELLED and language(lang).aspiration == "phonemic")
    )


def reads_prompt(record: Record) -> bool:
    """The sounds of silence or of another sentence say nothing about the speaker."""
    return record["reason"] not in (NO_SPEECH, OTHER_WORDS)


@dataclass
class Speaker:
    name: str
    recordings: int = 0
    off_prompt: int = 0
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    _scores: Counter[str] = field(default_factory=Counter)
    _attempts: Counter[str] = field(default_factory=Counter)
    _errors: dict[str, Counter[str | None]] = field(default_factory=lambda: defaultdict(Counter))
    _plosives: Counter[tuple[str, bool, bool]] = field(default_factory=Counter)  # by class, target and success

    def add(self, record: Record) -> None:
        self.recordings += 1
        self._scores.update(record["scores"])
        if not reads_prompt(record):
            self.off_prompt += 1
            return
        for word in record["words"]:
            self.insertions += len(word["inserted"])
            for phone in word["phones"] if word["error"] != "omission" else ():
                self._add_phone(phone, record["lang"])

    def _add_phone(self, phone: Record, lang: str) -> None:
        self._attempts[phone["phone"]] += 1
        if phone["heard"] != phone["phone"]:
            self._errors[phone["phone"]][phone["heard"]] += 1
            self.deletions += phone["heard"] is None
            self.substitutions += phone["heard"] is not None
        found = phone.get("aspiration")
        if found and is_target(phone["phone"], found["expected"], found["initial"], lang):
            # A forced choice, as in the paper: "unsure" is not an outcome here.
            self._plosives[found["class"], found["expected"], (found["log_ratio"] > 0) == found["expected"]] += 1

    def mean(self, score: str) -> float:
        return self._scores[score] / self.recordings

    def share(self, aspirated: bool, kinds: Sequence[str] = PLOSIVE_CLASSES) -> Share:
        achieved, missed = (sum(self._plosives[kind, aspirated, met] for kind in kinds) for met in (True, False))
        return Share(achieved, achieved + missed)

    @property
    def below_line(self) -> bool:
        share = self.share(True).value
        return share is not None and share < NON_NATIVE_SHARE

    def weak_sounds(self, most: int) -> list[WeakSound]:
        sounds = [
            WeakSound(phone, heard.total(), self._attempts[phone], heard.most_common(1)[0][0])
            for phone, heard in self._errors.items()
        ]
        # The added attempts keep one slip in a rare sound from outranking a habit.
        return sorted(sounds, key=lambda sound: (-sound.errors / (sound.attempts + 3), sound.phone))[:most]


def ranked(speakers: Iterable[Speaker]) -> list[Speaker]:
    return sorted(speakers, key=lambda speaker: (-speaker.mean("overall"), speaker.name))
