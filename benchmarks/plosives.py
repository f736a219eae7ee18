"""What paper_features.py and praat_features.py share, so that they differ only in how they measure."""

import multiprocessing
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.corpus.textgrid import Interval, read_tiers
from baseline_mfcc.lexicon.phones import describe, is_plosive
from baseline_mfcc.runtime.files import write_table

# From a recording and its plosives to a row for each: its lag-VOT, then the other features.
Measure = Callable[[str, list[Interval]], Sequence[Sequence[float]]]


def _rows(measure: Measure, grids: Path, utterance: Utterance) -> list[list[object]]:
    grid = grids / f"{utterance.id}.TextGrid"
    phones = read_tiers(grid)["phones"] if grid.exists() else []
    plosives = [phone for phone in phones if is_plosive(phone.label)]
    following = {phone.start: describe(phone.label).kind for phone in phones}
    measured = measure(utterance.audio, plosives) if plosives else []
    return [[p.label, following.get(p.end), *values] for p, values in zip(plosives, measured, strict=True)]


def main(measure: Measure) -> None:
    """usage: CORPUS TEXTGRIDS CSV"""
    corpus, grids, table = map(Path, sys.argv[1:])
    with multiprocessing.get_context("fork").Pool() as pool:
        rows = [
            row for own in pool.map(partial(_rows, measure, grids), read_corpus(corpus).utterances, 8) for row in own
        ]
    write_table(table, ["phone", "before", "vot"], rows)
