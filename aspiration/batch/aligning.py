"""A corpus into TextGrids and phones.ctm."""

from functools import partial
from pathlib import Path

from aspiration.align.aligner import Aligner
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.files import atomic
from baseline_mfcc.runtime.outputs import Output


def textgrid_name(utterance: Utterance) -> str:
    return f"{utterance.id}.TextGrid"


def _align(aligner: Aligner, folder: Path, utterance: Utterance) -> str:
    _, alignment = aligner.align(utterance)
    alignment.write_textgrid(folder / textgrid_name(utterance))
    return alignment.ctm(utterance.id)


def align_corpus(corpus: Corpus, aligner: Aligner, output: Output, jobs: Jobs) -> int:
    """Returns how many utterances aligned."""
    output.claim(["phones.ctm", "failed.tsv", *map(textgrid_name, corpus.usable())])
    with atomic(output.folder / "phones.ctm") as ctm:
        for _, lines in corpus.process(partial(_align, aligner, output.folder), jobs, "Aligning"):
            ctm.write(lines)
    return len(corpus.usable())
