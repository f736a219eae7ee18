"""What every command that works through a corpus does before and after."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import typer

from aspiration import bundled
from aspiration.align.imported import open_alignments
from aspiration.align.loading import open_model
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Corpus, Failure, write_failures
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.stock import StockModel
from baseline_mfcc.hmm.user_alignments import UserAlignments
from baseline_mfcc.kaldi.jobs import Jobs, available_cores
from baseline_mfcc.lexicon.phones import language
from baseline_mfcc.lexicon.words import Entries, Lexicon, read_lexicon
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.outputs import Output, open_output
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.train.sources import Source, request_for

FAILURES_SHOWN = 3


def make_jobs(nj: int | None, cmd: str, out: Path | None = None) -> Jobs:
    return Jobs(nj or available_cores(), cmd, out.absolute() / ".aspiration/jobs" if out else Path())


def entries(path: Path | None) -> Entries:
    return read_lexicon(path) if path else {}


def read_source(lang: str, path: Path | str, lexicon: Path | None = None, allow_commands: bool = False) -> Source:
    words = Lexicon.from_file(lang, lexicon)
    return Source(read_corpus(path, allow_commands), words)


def read_sources(named: Sequence[str], lexicon: Path | None = None, allow_commands: bool = False) -> list[Source]:
    """Corpora given as `language:path`."""
    sources = []
    for name in named:
        lang, colon, path = name.partition(":")
        if not colon:
            raise InputError(f"{name} has no language. Write it as in hi:{name}.")
        sources.append(read_source(lang, path, lexicon, allow_commands))
    return sources


def conclude(failures: Sequence[Failure], total: int, max_failed: float, where: Path | None) -> None:
    """Say what failed, and exit with 1 if too much did."""
    reasons = dict(reversed(failures))
    if reasons and where:
        log.warning("%d of %d utterances failed; see %s", len(reasons), total, where)
        for utt in sorted(reasons)[:FAILURES_SHOWN]:
            log.warning("  %s: %s", utt, reasons[utt])
    if len(reasons) > max_failed * total:
        log.error("That is more than --max-failed allows (%g%%).", 100 * max_failed)
        raise typer.Exit(1)


@dataclass
class Run:
    corpus: Corpus
    lang: str
    output: Output
    jobs: Jobs
    published: bool = False

    def model(self, folder: Path | None, lexicon: Path | None, phone_map: str | None) -> tuple[Model, Lexicon]:
        model = open_model(folder or bundled.FOLDER, self.lang, phone_map)
        words = model.lexicon(self.lang, entries(lexicon))
        if isinstance(model, StockModel):
            model.prepare(self.corpus, words, self.output.scratch, self.jobs)
        return model, words

    def alignments(self, path: Path, phone_map: str | None) -> UserAlignments:
        return open_alignments(path, self.corpus, self.lang, phone_map)

    def publish(self) -> None:
        """Add failed.tsv and put the results in place. Call it before saying that they are there."""
        if not self.published:
            folder = self.output.draft(["failed.tsv"])
            write_failures(folder, self.corpus.failures)
            self.output.publish()
            self.published = True


@contextmanager
def corpus_run(
    command: str,
    path: Path | Corpus,
    lang: str,
    out: Path,
    nj: int | None,
    cmd: str,
    max_failed: float,
    overwrite: bool = False,
    allow_commands: bool = False,
) -> Iterator[Run]:
    """The block writes under `run.output.draft(...)`. Its results are published when it ends."""
    code = language(lang).code
    corpus = path if isinstance(path, Corpus) else read_corpus(path, allow_commands)
    with open_output(out, command, request_for([(corpus, code)], overwrite, max_failed)) as output:
        run = Run(corpus, lang, output, make_jobs(nj, cmd, out))
        yield run
        run.publish()
    conclude(corpus.failures, corpus.size, max_failed, out / "failed.tsv")
