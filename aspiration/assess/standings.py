"""Each speaker's standing, summed from records one at a time: scores, reading, aspiration targets and habits."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from aspiration.assess.record_types import InsertedPhone, PhoneRecord, Record, WordRecord
from aspiration.assess.scores import NO_SPEECH, OTHER_WORDS
from baseline_mfcc.lexicon.languages import language
from baseline_mfcc.lexicon.letters import UNASPIRATED_MARK
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES, UNRELIABLY_SPELLED

NON_NATIVE_SHARE = 0.4  # of aspirated targets achieved; the paper takes less as a strong sign of a non-native accent
SCORES = ("overall", "accuracy", "completeness", "fluency", "prosody", "articulation")
MISCUES = ("substitution", "omission", "insertion", "repetition", "self_correction")
Z_95 = 1.96
LEAST_HABIT = 2  # errors of one kind; a single one may be a slip of the speaker's or of the scorer's
LEAST_HABIT_SHARE = 0.1  # of attempts, at the interval's low end; over many recordings, false alarms repeat too


class Interval(NamedTuple):
    low: float
    high: float


def wilson_interval(count: int, total: int) -> Interval:
    """The 95% interval of a share. Unlike the normal approximation, it holds for 0 of 4."""
    if not total:
        return Interval(0.0, 1.0)
    centre = count + Z_95**2 / 2
    reach = Z_95 * math.sqrt(count * (total - count) / total + Z_95**2 / 4)
    widened = total + Z_95**2
    return Interval(max(0.0, (centre - reach) / widened), min(1.0, (centre + reach) / widened))


class Share(NamedTuple):
    """Aspiration targets. One that leant the wrong way without being marked wrong is doubtful, and not counted."""

    achieved: int
    targets: int
    doubtful: int = 0

    @property
    def value(self) -> float | None:
        return self.achieved / self.targets if self.targets else None

    @property
    def interval(self) -> Interval:
        return wilson_interval(self.achieved, self.targets)

    @property
    def tokens(self) -> int:
        return self.targets + self.doubtful


class Confusion(NamedTuple):
    """One way of getting a phone wrong. `heard` is what stood in its place, or what was added beside it."""

    phone: str
    kind: Literal["replaced", "deleted", "added_before", "added_after"]
    heard: str = ""


class Error(NamedTuple):
    confusion: Confusion
    position: int  # of the expected phone, in its word
    rule: str | None
    advice: str | None


@dataclass
class Habit:
    """A speaker's errors of one kind, out of all her attempts at the phone."""

    confusion: Confusion
    attempts: int = 0
    words: Counter[str] = field(default_factory=Counter)
    rule: str | None = None
    advice: str | None = None

    @property
    def errors(self) -> int:
        return self.words.total()

    @property
    def interval(self) -> Interval:
        return wilson_interval(self.errors, self.attempts)


def is_target(phone: str, aspirated: bool | None, initial: bool, lang: str) -> bool:
    """Whether the paper's assessment counts this plosive. `aspirated` is None where either form is right."""
    if not initial or aspirated is None:
        return False
    return not (phone in UNRELIABLY_SPELLED and language(lang).aspiration == "phonemic")


def reads_prompt(record: Record) -> bool:
    """The sounds of silence or of another sentence say nothing about the speaker."""
    return record["reason"] not in (NO_SPEECH, OTHER_WORDS)


def was_said(word: WordRecord) -> bool:
    """Nor do the sounds of a word that was skipped, or read as another word."""
    return word["error"] not in ("omission", "substitution")


def _addition(added: InsertedPhone, phones: Sequence[PhoneRecord]) -> Error:
    """An added phone belongs to the phone that follows it or, at the word's end, to the last."""
    starts = [phone["start"] for phone in phones]
    later = [index for index, start in enumerate(starts) if start is not None and start > added["start"]]
    position = later[0] if later else len(phones) - 1
    confusion = Confusion(phones[position]["phone"], "added_before" if later else "added_after", added["phone"])
    return Error(confusion, position, added.get("rule"), added.get("advice"))


def errors_in(word: WordRecord) -> Iterator[Error]:
    """What was marked wrong in a word of a record. A doubtful phone is no error."""
    if not was_said(word):
        return
    for position, phone in enumerate(word["phones"]):
        if phone["verdict"] != "wrong":
            continue
        if phone["heard"] is None:
            confusion = Confusion(phone["phone"], "deleted")
        else:
            confusion = Confusion(phone["phone"], "replaced", phone["heard"])
        yield Error(confusion, position, phone.get("rule"), phone.get("advice"))
    for added in word["inserted"]:
        yield _addition(added, word["phones"])


@dataclass
class Speaker:
    name: str
    recordings: int = 0  # that were scored, on the prompt or off it
    off_prompt: int = 0
    failed: list[str] = field(default_factory=list)  # the recordings that could not be scored
    substitutions: int = 0
    deletions: int = 0
    insertions: int = 0
    words_attempted: int = 0
    words_correct: int = 0
    miscues: Counter[str] = field(default_factory=Counter)
    _reading_s: float = 0
    _scores: Counter[str] = field(default_factory=Counter)
    _attempts: Counter[str] = field(default_factory=Counter)
    _aspirated_attempts: Counter[str] = field(default_factory=Counter)
    _habits: dict[Confusion, Habit] = field(default_factory=dict)
    _targets: dict[tuple[str, bool], Counter[str]] = field(default_factory=lambda: defaultdict(Counter))

    def add(self, record: Record, lang: str | None = None) -> None:
        """`lang` is needed for a user's language: its folder, which the record does not give."""
        self.recordings += 1
        if not reads_prompt(record):
            self.off_prompt += 1
            return
        self._scores.update(record["scores"])
        reading = record["reading"]
        self.words_attempted += reading["words_attempted"]
        self.words_correct += reading["words_correct"]
        self.miscues.update(reading["miscues"])
        self._reading_s += reading["seconds"]
        for word in filter(was_said, record["words"]):
            for phone in word["phones"]:
                self._attempts[phone["phone"]] += 1
                if "aspiration" in phone and phone["aspiration"]["expected"]:
                    self._aspirated_attempts[phone["phone"]] += 1
                self._add_target(phone, lang or record["lang"])
            for error in errors_in(word):
                self._add_error(error, word["text"])

    def _add_target(self, phone: PhoneRecord, lang: str) -> None:
        found = phone.get("aspiration")
        if not found or not is_target(phone["phone"], found["expected"], found["initial"], lang):
            return
        if (found["log_ratio"] > 0) == found["expected"]:
            outcome = "achieved"
        elif phone["verdict"] == "wrong" and found["verdict"] != "unsure":
            outcome = "missed"
        else:
            outcome = "doubtful"
        self._targets[found["class"], bool(found["expected"])][outcome] += 1

    def _add_error(self, error: Error, word: str) -> None:
        kind = error.confusion.kind
        self.substitutions += kind == "replaced"
        self.deletions += kind == "deleted"
        self.insertions += kind.startswith("added")
        habit = self._habits.setdefault(error.confusion, Habit(error.confusion))
        habit.words[word] += 1
        habit.rule = habit.rule or error.rule
        habit.advice = habit.advice or error.advice

    @property
    def readings(self) -> int:
        """The recordings that count."""
        return self.recordings - self.off_prompt

    def mean(self, score: str) -> float | None:
        return self._scores[score] / self.readings if self.readings else None

    @property
    def wcpm(self) -> float | None:
        """Words correct per minute, over all her reading time."""
        return 60 * self.words_correct / self._reading_s if self._reading_s else None

    def share(self, aspirated: bool, kinds: Sequence[str] = PLOSIVE_CLASSES) -> Share:
        outcomes = sum((self._targets[kind, aspirated] for kind in kinds), Counter[str]())
        return Share(outcomes["achieved"], outcomes["achieved"] + outcomes["missed"], outcomes["doubtful"])

    @property
    def below_line(self) -> bool:
        """Only when the whole interval is: 0 of 5 is not enough, and 0 of 6 is."""
        return self.share(True).interval.high < NON_NATIVE_SHARE

    def habits(self) -> list[Habit]:
        """Her repeated errors, ordered by the least share of attempts that they surely take."""
        repeated = [habit for habit in self._habits.values() if habit.errors >= LEAST_HABIT]
        for habit in repeated:
            # The p of "spin" is no chance to drop the aspiration of "pin".
            unaspirated = habit.confusion.heard.endswith(UNASPIRATED_MARK)
            attempts = self._aspirated_attempts if unaspirated else self._attempts
            habit.attempts = max(attempts[habit.confusion.phone], habit.errors)
        sure = [habit for habit in repeated if habit.interval.low >= LEAST_HABIT_SHARE]
        return sorted(sure, key=lambda habit: (-habit.interval.low, habit.confusion))

    def weak_sounds(self) -> list[str]:
        """The phones that she replaced or left out, in the same order, whatever was heard."""
        errors: Counter[str] = Counter()
        for confusion, habit in self._habits.items():
            if confusion.kind in ("replaced", "deleted"):
                errors[confusion.phone] += habit.errors
        return sorted(errors, key=lambda phone: (-wilson_interval(errors[phone], self._attempts[phone]).low, phone))


def classes_with_targets(speakers: Sequence[Speaker]) -> list[str]:
    sides = [(speaker, aspirated) for speaker in speakers for aspirated in (True, False)]
    return [kind for kind in PLOSIVE_CLASSES if any(speaker.share(side, [kind]).tokens for speaker, side in sides)]


def ranked(speakers: Iterable[Speaker]) -> list[Speaker]:
    """The best first, and those without a reading last."""
    return sorted(speakers, key=lambda speaker: (not speaker.readings, -(speaker.mean("overall") or 0), speaker.name))
