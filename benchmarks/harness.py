"""Time whole processes, and lay corpora out as every tool can read them."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from aspiration.report.tables import Table
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.files import write_lines

ASPIRATION = [sys.executable, "-m", "aspiration"]
HINDI, LENIENT = "hindi-read", ("--max-failed", "0.1")


def fresh(path: Path) -> Path:
    shutil.rmtree(path, ignore_errors=True)
    return path


class Timing(NamedTuple):
    seconds: float
    megabytes: float  # of the largest single process
    printed: str


def timed(*command: object, cwd: Path | None = None, env: dict[str, str] | None = None, log: Path) -> Timing:
    figures = log.with_suffix(".time")
    with log.open("a") as errors:
        stopwatch = [sys.executable, "-S", Path(__file__).with_name("stopwatch.py").absolute(), figures]
        arguments = list(map(str, [*stopwatch, *command]))
        done = subprocess.run(arguments, cwd=cwd, env=env, stdout=subprocess.PIPE, stderr=errors, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed. See {log}.\n{done.stdout[-1000:]}")
    seconds, megabytes = map(float, figures.read_text().split())
    return Timing(seconds, megabytes, done.stdout)


def best_of(runs: int, run: Callable[[], Timing | None]) -> Timing | None:
    return min(filter(None, (run() for _ in range(runs))), default=None)


@dataclass
class Bench:
    data: Path
    work: Path
    kaldi_scripts: Path | None
    mfa: Path | None
    rows: list[list[str]] = field(default_factory=list)

    def run(self, *command: object, cwd: Path | None = None, env: dict[str, str] | None = None) -> Timing:
        return timed(*command, cwd=cwd, env=env, log=self.work / "errors.log")

    def ours(self, *arguments: object) -> Timing:
        return self.run(*ASPIRATION, *arguments)

    def report(
        self, job: str, tool: str, timing: Timing | None, ours: Timing | None = None, accuracy: str = ""
    ) -> None:
        """`ours` makes this a peer's row. A peer with no timing is absent."""
        figures = ["absent: skipped", "", ""]
        if timing:
            ratio = f"{timing.seconds / ours.seconds:.1f}x" if ours else ""
            figures = [f"{timing.seconds:.3g}", f"{timing.megabytes:.0f}", ratio]
        self.rows.append([job, tool, *figures, accuracy])
        print(*self.rows[-1], sep=" | ", file=sys.stderr, flush=True)

    def table(self) -> Table:
        return Table("", ["job", "tool", "seconds", "MB", "our lead", "accuracy or rate"], self.rows)

    def wavs(
        self, name: str, lang: str, count: int | None = None, every: int = 1, first: int = 0
    ) -> tuple[Path, float]:
        """A corpus as WAV, repeated or cut to `count` utterances, and its length in seconds.

        data/ is a Kaldi data directory, audio/ a folder with transcripts, and lexicon.txt has its words.
        """
        utterances, lexicon = read_corpus(self.data / name).utterances[first::every], Lexicon(lang)
        count = count or len(utterances)
        folder, rows, seconds, entries = self.work / f"{name}-{first}-{every}-{count}", [], 0.0, set()
        for number in range(count):
            utterance, copy = utterances[number % len(utterances)], number // len(utterances)
            source = self.work / "wav" / name / f"{utterance.id}.wav"
            if not source.exists():
                source.parent.mkdir(parents=True, exist_ok=True)
                source.write_bytes(audio.wav_bytes(audio.load(utterance)))
            speaker, words = f"{utterance.speaker[:24]}c{copy:02d}", lexicon.words(utterance.text)
            path, text = folder / "audio" / speaker / f"{speaker}-{number:06d}.wav", " ".join(w.text for w in words)
            if not path.exists():
                write_lines(path.with_suffix(".lab"), [text])
                path.hardlink_to(source)
            rows.append((path.stem, str(path), text, speaker))
            entries |= {f"{word.text}\t{' '.join(p.phones)}" for word in words for p in word.pronunciations}
            seconds += source.stat().st_size / 2 / audio.RATE
        for column, table in enumerate(("wav.scp", "text", "utt2spk"), 1):
            write_lines(folder / "data" / table, (f"{row[0]} {row[column]}" for row in sorted(rows)))
        write_lines(folder / "lexicon.txt", sorted(entries))
        return folder, seconds
