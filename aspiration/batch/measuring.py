"""A corpus into tokens.csv, a Kaldi archive of the same features, and TextGrids."""

from functools import partial

import numpy as np

from aspiration.acoustics.ap_features import FEATURES
from aspiration.align.aligner import Aligner
from aspiration.batch.aligning import TextGrids, textgrid_name
from aspiration.measurements import COLUMNS, measure
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key
from baseline_mfcc.kaldi.binary import append_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.files import BYTE_ORDER_MARK, atomic, table_rows
from baseline_mfcc.runtime.outputs import Output
from baseline_mfcc.runtime.steps import Steps, Stepwise


def _measure(aligner: Aligner, grids: TextGrids, utterance: Utterance) -> Steps[tuple[str, np.ndarray]]:
    samples, alignment = yield from aligner.aligning(utterance)
    yield
    measured = measure(aligner.speech(samples, alignment))
    yield
    alignment.write_textgrid(grids.path(utterance), measured.tiers())
    features = np.column_stack([measured.column(name) for name in FEATURES])
    return table_rows(measured.rows(utterance)), features


def measure_corpus(corpus: Corpus, aligner: Aligner, output: Output, jobs: Jobs) -> int:
    """Returns how many plosives were measured. An utterance with none still gets its TextGrid."""
    names = ["tokens.csv", "tokens.ark", "tokens.scp", "failed.tsv", *map(textgrid_name, corpus.usable())]
    folder = output.draft(names)
    grids = TextGrids(folder, output.scratch)
    work = Stepwise(partial(_measure, aligner, grids))
    count = 0
    with (
        atomic(folder / "tokens.csv") as table,
        atomic(folder / "tokens.scp") as scp,
        atomic(folder / "tokens.ark", "wb") as ark,
    ):
        table.write(BYTE_ORDER_MARK + table_rows([COLUMNS]))
        for utterance, (rows, features) in corpus.process(work, jobs, "Measuring"):
            table.write(rows)
            count += len(features)
            if len(features):
                key = table_key(utterance.id)
                offset = append_matrix(ark, key, features)
                scp.write(f"{key} {output.folder / 'tokens.ark'}:{offset}\n")
    grids.join(corpus)
    return count
