"""Goodness of pronunciation (Hu et al., 2015) in the layout of Kaldi's compute-gop, from any model.

A phone's log phone posterior (LPP) for a label is the mean over its frames of the log of that label's posterior.
Its features are its own id, the LPP of every id, then its own LPP less each of those (the log posterior ratios, LPR).
Its score is its own LPP less the highest.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key, write_failures
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment, frame_span
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import align_prompt
from baseline_mfcc.kaldi.binary import append_posterior, append_vector
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.files import atomic, write_lines

SKIPPED = ("<eps>", SILENCE)  # ids 0 and 1, as with --skip-phones-string=0:1
SKIPPED_LPP = -10.0
SMALLEST_POSTERIOR = np.finfo(np.float32).tiny  # where Kaldi would write minus infinity


class PhoneTable:
    """A model's phones without their positions and stress, as in phones-pure.txt of Kaldi's recipe."""

    def __init__(self, model: Model) -> None:
        self._model = model
        phone_of = {unit: model.label(unit) or SILENCE for unit in model.all_units()}
        self.phones = [*SKIPPED, *sorted(set(phone_of.values()) - {SILENCE})]
        self.unit_ids = {unit: self.phones.index(phone) for unit, phone in phone_of.items()}
        self._owns = np.zeros((model.pdf_count, len(self.phones)))
        for unit, number in self.unit_ids.items():
            self._owns[model.pdfs_of(unit), number] = 1

    def log_posteriors(self, evidence: Evidence, first: int, last: int) -> np.ndarray:
        """(frames, phones). Where a model has no priors, as a GMM has none, its pdfs are taken as equally likely."""
        logits = evidence.scores(first, last, np.arange(len(self._owns))).astype(np.float64)
        if self._model.log_priors is not None:
            logits += self._model.log_priors
        posteriors = np.exp(logits - logits.max(axis=1, keepdims=True))
        posteriors /= posteriors.sum(axis=1, keepdims=True)
        return np.log(np.maximum(posteriors @ self._owns, SMALLEST_POSTERIOR))

    def features(self, evidence: Evidence, alignment: Alignment) -> np.ndarray:
        """A row for each phone that the alignment has times for: its id, the LPPs and the LPRs."""
        rows = []
        for phone in alignment.spoken():
            own = self.unit_ids[self._model.units(phone.phone)[-1]]
            lpp = self.log_posteriors(evidence, *frame_span(phone, evidence.frames)).mean(axis=0)
            lpp[: len(SKIPPED)] = SKIPPED_LPP
            rows.append([own, *lpp, *(lpp[own] - lpp)])
        return np.array(rows, np.float32).reshape(-1, 1 + 2 * len(self.phones))


def gop_scores(rows: np.ndarray) -> list[tuple[int, float]]:
    """Each phone's id and score, from its features. The score is the lowest of its LPRs."""
    ratios = rows[:, 1 + rows.shape[1] // 2 :]
    return list(zip(rows[:, 0].astype(int).tolist(), ratios.min(axis=1).tolist(), strict=True))


def _utterance_features(table: PhoneTable, model: Model, lexicon: Lexicon, utterance: Utterance) -> np.ndarray:
    plan = exact_plan(lexicon.words(utterance.text, utterance.phones))
    evidence = model.listen(features.normalise(audio.load(utterance)), utterance.id)
    return table.features(evidence, align_prompt(plan, model, evidence).alignment)


def write_gop(corpus: Corpus, model: Model, lexicon: Lexicon, folder: Path, published: Path, jobs: Jobs) -> int:
    """Write feat.ark, gop.ark, their scp files, phones-pure.txt and failed.tsv. Returns the number of utterances.

    Each prompt is force-aligned, so `utt.N` is its Nth expected phone, from 0. The scp files name the archives by
    their absolute paths in `published`, which is where `folder` will be moved.
    """
    table, published = PhoneTable(model), published.absolute()
    corpus = replace(corpus, failures=list(corpus.failures))  # what will not force-align may still be scored
    feature_lines, score_lines = [], []
    with atomic(folder / "feat.ark", "wb") as feature_ark, atomic(folder / "gop.ark", "wb") as score_ark:
        for utterance, rows in corpus.process(partial(_utterance_features, table, model, lexicon), jobs, "Goodness"):
            key = table_key(utterance.id)
            offset = append_posterior(score_ark, key, gop_scores(rows))
            score_lines.append(f"{key} {published / 'gop.ark'}:{offset}")
            for index, row in enumerate(rows):
                offset = append_vector(feature_ark, f"{key}.{index}", row)
                feature_lines.append(f"{key}.{index} {published / 'feat.ark'}:{offset}")
    write_lines(folder / "feat.scp", feature_lines)
    write_lines(folder / "gop.scp", score_lines)
    write_lines(folder / "phones-pure.txt", (f"{phone} {number}" for number, phone in enumerate(table.phones)))
    write_failures(folder, corpus.failures)
    return len(score_lines)
