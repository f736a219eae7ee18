"""A user's own alignments, with the bundled model at hand to place the boundaries that a CTC aligner leaves open."""

from functools import partial
from pathlib import Path

from aspiration import bundled
from aspiration.align.hybrid import HybridModel
from baseline_mfcc.corpus.records import Corpus
from baseline_mfcc.hmm.user_alignments import UserAlignments


def open_alignments(path: Path, corpus: Corpus, lang: str, phone_map: str | None = None) -> UserAlignments:
    return UserAlignments(path, corpus, lang, phone_map, load_gap_model=partial(HybridModel, bundled.FOLDER))
