"""Log-likelihoods of diagonal Gaussian mixtures, by matrix product."""

import itertools
from collections.abc import Sequence

import numpy as np

from baseline_mfcc.kaldi.model_files import Mixture

BLOCK_SCORES = 1 << 20  # computed at a time, to stay in the processor's cache
NEGLIGIBLE = -30.0  # nats below a mixture's best component; spares the slow denormal range of exp


class Gaussians:
    def __init__(self, mixtures: Sequence[Mixture]) -> None:
        self._sizes = np.array([len(mixture.constants) for mixture in mixtures])
        self._firsts = np.cumsum(self._sizes) - self._sizes
        constants, linear, precisions = (np.concatenate(part) for part in zip(*mixtures, strict=True))
        self._weights = np.column_stack([linear, -0.5 * precisions, constants]).astype(np.float32, order="C")

    def __len__(self) -> int:
        return len(self._sizes)

    @property
    def dimension(self) -> int:
        return self._weights.shape[1] // 2

    def log_likelihoods(self, features: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
        """Shaped (frames, pdfs).

        Mixtures are ordered by size, and rows grouped by component number, so that each step of the sum
        is one operation on a contiguous slice.
        """
        order = np.argsort(-self._sizes[pdfs], kind="stable")
        sizes, firsts = self._sizes[pdfs[order]], self._firsts[pdfs[order]]
        groups = [firsts[sizes > component] + component for component in range(sizes[0])]
        weights = self._weights.take(np.concatenate(groups), axis=0)
        ends = list(itertools.accumulate(map(len, groups)))
        terms = np.column_stack([features, features**2, np.ones(len(features), np.float32)])
        result = np.empty((len(pdfs), len(features)), np.float32)
        block = max(64, BLOCK_SCORES // len(weights))
        for first in range(0, len(features), block):
            scores = weights @ terms[first : first + block].T
            total, *others = slices = [scores[a:b] for a, b in zip([0, *ends], ends, strict=False)]
            best = total.copy()
            for rows in others:
                np.maximum(best[: len(rows)], rows, out=best[: len(rows)])
            for rows in slices:
                rows -= best[: len(rows)]
            np.exp(scores.clip(NEGLIGIBLE, 0, out=scores), out=scores)
            for rows in others:
                total[: len(rows)] += rows
            result[order, first : first + block] = best + np.log(total)
        return result.T
