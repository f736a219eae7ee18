"""The library's calls over a whole corpus."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from aspiration.align.aligner import Aligner
from aspiration.align.imported import open_alignments
from aspiration.api.models import File, load_aligner
from aspiration.api.recordings import plosive_rows, timed_words
from aspiration.api.text import listed_words
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.hmm.stock import StockModel
from baseline_mfcc.kaldi.jobs import Jobs, available_cores
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.progress import log

Rows = list[dict[str, Any]]


class Results(Rows):
    """A list of dicts. `failed` gives the reason for each utterance that is not in it."""

    failed: dict[str, str]


def _jobs(nj: int | None) -> Jobs:
    if nj is not None and nj < 1:
        raise InputError(f"nj is {nj}. Give 1 or more jobs, or None for one a core.")
    return Jobs(nj or available_cores())


def _gather(
    corpus: Corpus, rows_of: Callable[[Utterance], Rows], jobs: Jobs, label: str, model: object, lexicon: Lexicon
) -> Results:
    with tempfile.TemporaryDirectory() as scratch:
        if isinstance(model, StockModel):  # it normalises and adapts by speaker
            model.prepare(corpus, lexicon, Path(scratch), jobs)
        results = Results(row for _, rows in corpus.process(rows_of, jobs, label) for row in rows)
    results.failed = dict(corpus.failures)
    if results.failed:
        first = "{}: {}".format(*corpus.failures[0])
        if not corpus.usable():
            raise InputError(f"No utterance of {corpus.path} is usable. {first}")
        log.warning("%d of %d utterances failed; see .failed. %s", len(results.failed), corpus.size, first)
    return results


def _heading(utterance: Utterance) -> dict[str, Any]:
    return {"id": utterance.id, "speaker": utterance.speaker, "prompt": utterance.text}


def align_corpus(
    corpus: File,
    lang: str,
    *,
    model: File | None = None,
    lexicon: File | None = None,
    nj: int | None = None,
    allow_commands: bool = False,
) -> Results:
    """For each utterance, its `id`, `speaker` and `prompt`, and `words` as `align` gives them."""
    aligner = load_aligner(lang, model, lexicon, blind=False)

    def rows_of(utterance: Utterance) -> Rows:
        return [_heading(utterance) | {"words": timed_words(aligner, utterance)}]

    listed = read_corpus(Path(corpus), allow_commands)
    return _gather(listed, rows_of, _jobs(nj), "Aligning", aligner.source, aligner.lexicon)


def measure_corpus(
    corpus: File,
    lang: str,
    *,
    model: File | None = None,
    lexicon: File | None = None,
    alignments: File | None = None,
    nj: int | None = None,
    allow_commands: bool = False,
) -> Results:
    """The rows of tokens.csv. `alignments` are your own: a Kaldi folder with ali.*.gz, a CTM, or TextGrids."""
    listed = read_corpus(Path(corpus), allow_commands)
    aligner = load_aligner(lang, model, lexicon, blind=True)
    if alignments:
        aligner = Aligner(open_alignments(Path(alignments), listed, lang, None), aligner.lexicon)
    return _gather(listed, partial(plosive_rows, aligner), _jobs(nj), "Measuring", aligner.source, aligner.lexicon)


def pronounce_corpus(corpus: File, lang: str, *, model: File | None = None, lexicon: File | None = None) -> Results:
    """For each utterance, its `id`, `speaker` and `prompt`, and `words` as `pronounce` gives them."""
    spelling = load_aligner(lang, model, lexicon, blind=False).lexicon

    def rows_of(utterance: Utterance) -> Rows:
        return [_heading(utterance) | {"words": listed_words(spelling.words(utterance.text, utterance.phones))}]

    listed = read_corpus(Path(corpus), allow_commands=True)  # no audio is read, so none is run
    return _gather(listed, rows_of, Jobs(1), "Pronouncing", None, spelling)


def score_corpus(
    corpus: File, lang: str, *, nj: int | None = None, allow_commands: bool = False, **options: Any
) -> Results:
    """The records of scores.jsonl. `options` are those of `Scorer`, and `timed`."""
    from aspiration.api.scoring import scorer_for

    for_call = {"timed": options.pop("timed")} if "timed" in options else {}
    scorer = scorer_for(lang, **options)

    def rows_of(utterance: Utterance) -> Rows:
        words = scorer.lexicon.words(utterance.text, utterance.phones)
        samples = audio.load(utterance)
        return [dict(scorer.assess(samples, utterance.text, words, utterance.id, utterance.speaker, **for_call).record)]

    listed = read_corpus(Path(corpus), allow_commands)
    return _gather(listed, rows_of, _jobs(nj), "Scoring", scorer.model, scorer.lexicon)
