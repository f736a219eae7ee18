"""Corpora with their lexicons, as stages that may be skipped take them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.corpus.conversions import archive_entry
from baseline_mfcc.corpus.records import Corpus, Failure, write_failures
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.files import read_json
from baseline_mfcc.runtime.outputs import Request


class Source(NamedTuple):
    """A corpus, and the lexicon of its language."""

    corpus: Corpus
    lexicon: Lexicon


def request_for(
    corpora: Sequence[tuple[Corpus, Lexicon | str]], overwrite: bool = False, max_failed: float = Request.max_failed
) -> Request:
    """What `open_output` must know of a run on these corpora, each with its lexicon or its language's code."""
    places, ids = [], []
    for corpus, words in corpora:
        places.append((words if isinstance(words, str) else words.language.code, corpus.path))
        ids += sorted({utterance.id for utterance in corpus.utterances} | {utt for utt, _ in corpus.failures})
    return Request(places, ids, overwrite, max_failed)


def fingerprint(sources: Sequence[Source]) -> list[object] | None:
    """What the features depend on; None if audio comes from commands, whose output may have changed."""
    if any(utterance.audio.endswith("|") for corpus, _ in sources for utterance in corpus.utterances):
        return None

    return [
        [lexicon.language, lexicon.entries, corpus.failures]
        + [(utterance, _version(utterance.audio)) for utterance in corpus.utterances]
        for corpus, lexicon in sources
    ]


def _version(source: str) -> tuple[int, int, int] | None:
    path = archive_entry(source)[0]
    if not os.path.exists(path):
        return None
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def all_failures(sources: Sequence[Source]) -> list[Failure]:
    return [failure for corpus, _ in sources for failure in corpus.failures]


def restore_failures(sources: Sequence[Source], stored: Path, folder: Path) -> None:
    """Give the corpora the failures that a stage found, whether or not it was skipped, and write failed.tsv."""
    for (corpus, _), failures in zip(sources, read_json(stored), strict=True):
        corpus.failures = [Failure(*failure) for failure in failures]
    write_failures(folder, all_failures(sources))
