"""What every corpus reader returns."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from baseline_mfcc.corpus.commands import CommandRunner
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import write_table
from baseline_mfcc.runtime.steps import Steps, Stepwise, steps_of

R = TypeVar("R")
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Recording(NamedTuple):
    """A recording whose TextGrid marks utterances in it. Their results go back into one TextGrid."""

    id: str
    seconds: float
    speakers: int


@dataclass(frozen=True, slots=True)
class Utterance:
    id: str
    speaker: str
    text: str
    audio: str  # as in wav.scp: a path, `archive:offset`, or a command that ends in "|"
    start: float = 0.0
    end: float | None = None  # None: the recording's end
    sex: str = ""  # "f", "m" or unknown
    phones: tuple[tuple[str, ...], ...] | None = None  # for each word, where the corpus prescribes them
    channel: int | str | None = None  # from 0, or a call's side, "A" or "B"; None: the one with the speech
    part_of: Recording | None = None
    runner: CommandRunner | None = field(default=None, compare=False, repr=False)  # if commands are allowed


class Failure(NamedTuple):
    utt: str
    reason: str


@dataclass
class Corpus:
    """Utterances, and those that were found to be unusable so far."""

    path: Path
    layout: str
    utterances: list[Utterance] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    _failed_speakers: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.path.resolve().name

    @property
    def size(self) -> int:
        return len({utterance.id for utterance in self.utterances} | {utt for utt, _ in self.failures})

    def fail(self, utt: str, reason: str, speaker: str | None = None) -> None:
        self.failures.append(Failure(printable(utt), printable(reason)))
        if speaker:
            self._failed_speakers[printable(utt)] = printable(speaker)

    def speakers(self) -> dict[str, str]:
        """By utterance, with those that failed while the corpus was read, wherever the layout tells."""
        return self._failed_speakers | {utterance.id: utterance.speaker for utterance in self.utterances}

    def usable(self) -> list[Utterance]:
        failed = {utt for utt, _ in self.failures}
        return [utterance for utterance in self.utterances if utterance.id not in failed]

    def process(
        self,
        function: Callable[[Utterance], R],
        jobs: Jobs,
        label: str,
        only: Sequence[Utterance] | None = None,
    ) -> Iterator[tuple[Utterance, R]]:
        """Each usable utterance with `function` of it. Those that raise UtteranceError join `failures`."""
        utterances = self.usable() if only is None else only
        results = jobs.map(Stepwise(partial(_attempt, function)), utterances, label, _failure)
        for utterance, result in zip(utterances, results, strict=True):
            if isinstance(result, Failure):
                self.failures.append(result)
            else:
                yield utterance, result


def _attempt(function: Callable[[Utterance], R], utterance: Utterance) -> Steps[R | Failure]:
    try:
        return (yield from steps_of(function, utterance))
    except UtteranceError as error:
        return _failure(utterance, str(error))


def _failure(utterance: Utterance, reason: str) -> Failure:
    return Failure(utterance.id, printable(reason))


def printable(text: str) -> str:
    """With escapes for control characters, and for the bytes of a file name that is not UTF-8."""
    return UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def table_key(utt: str) -> str:
    """An id for Kaldi's tables and CTM files, whose columns white space would split."""
    return "%20".join(utt.split())


def write_failures(folder: Path, failures: Sequence[Failure]) -> None:
    rows = {utt: " ".join(reason.split()) for utt, reason in reversed(failures)}
    write_table(folder / "failed.tsv", Failure._fields, sorted(rows.items()))


def evenly(utterances: Sequence[Utterance], most: int) -> list[Utterance]:
    """About `most` of them."""
    return list(utterances[:: max(1, round(len(utterances) / most))])


def seeded(utt: str) -> np.random.Generator:
    """The same draws for an utterance, whichever job it falls to."""
    return np.random.default_rng(zlib.crc32(utt.encode()))
