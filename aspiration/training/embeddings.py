"""Learn the linear maps from wav2vec2's embeddings of phones."""

import numpy as np

from aspiration.assess.embedding_model import EmbeddingModel
from aspiration.evaluate.judgements import DOUBTED_BELOW

# How many of the main components each map reads.
SHOWN, FOR_SCORES, FOR_PHONES = 24, 256, 768
WITHIN_PHONE_FLOOR = 0.1  # added to each component's variance
SHARED_SHRINKAGE, OWN_SHRINKAGE = 5000, 600  # in phones
SCORE_GAIN = 8  # brings predicted scores to the size of the networks' other inputs


def _ridge(points: np.ndarray, targets: np.ndarray, shrinkage: float) -> np.ndarray:
    return np.linalg.solve(points.T @ points + shrinkage * np.eye(points.shape[1]), points.T @ targets)


def _discriminants(points: np.ndarray, phones: np.ndarray, count: int) -> np.ndarray:
    members = (phones == np.arange(count)[:, None]).astype(np.float32)
    means = members @ points / (members.sum(axis=1, keepdims=True) + 1)
    spread = points - means[phones]
    covariance = spread.T @ spread / max(len(points), 1) + WITHIN_PHONE_FLOOR * np.eye(points.shape[1])
    slopes = np.linalg.solve(covariance, means.T)
    return np.vstack([slopes, -0.5 * (means.T * slopes).sum(axis=0)])


def _regressions(points: np.ndarray, phones: np.ndarray, scores: np.ndarray, count: int) -> np.ndarray:
    """Each phone's is one that all share, plus a correction from its own examples."""
    targets = scores - scores.sum() / max(len(scores), 1)
    shared = _ridge(points, targets, SHARED_SHRINKAGE)
    residues = targets - points @ shared
    own = [_ridge(points[phones == n], residues[phones == n], OWN_SHRINKAGE) for n in range(count)]
    return shared[:, None] + np.transpose(own)


class EmbeddingLearner:
    """`targets` has each phone's score and then its sentence's, NaN where there is none."""

    def __init__(self, embeddings: np.ndarray, phones: np.ndarray, targets: np.ndarray, phone_count: int = 40) -> None:
        self._count = phone_count
        self._phones, self._targets, self._said = phones, targets, embeddings.any(axis=1)
        points = embeddings.astype(np.float32)
        self._mean, spread = points.mean(axis=0), points.std(axis=0) + 1e-4
        points -= self._mean
        points /= spread
        variances, axes = np.linalg.eigh(points.T @ points / len(points))
        self._sizes = np.sqrt(np.maximum(variances[::-1][:FOR_PHONES], 1e-3))
        axes = axes[:, ::-1][:, :FOR_PHONES].copy()
        self._points, self._axes = points @ axes, axes / spread[:, None]

    def fit(self, rows: np.ndarray) -> EmbeddingModel:
        """From the phones marked in `rows`."""
        points, phones, targets = (values[rows & self._said] for values in (self._points, self._phones, self._targets))
        good, scored = targets[:, 0] >= DOUBTED_BELOW, ~np.isnan(targets[:, 0])
        # Half whitened, so that shrinkage bears hardest on the weak components without silencing them.
        gains = 1 / np.sqrt(self._sizes[:FOR_SCORES] * self._sizes[:FOR_SCORES].mean())
        evened, known = points[:, :FOR_SCORES] * gains, ~np.isnan(targets[:, 1:])
        usual = np.nansum(targets[:, 1:], axis=0) / np.maximum(known.sum(axis=0), 1)
        sentences = _ridge(evened, np.nan_to_num(targets[:, 1:] - usual), len(points) + 1)
        regressions = _regressions(evened[scored], phones[scored], targets[scored, 0], self._count)
        sentences, regressions = (SCORE_GAIN * gains[:, None] * slopes for slopes in (sentences, regressions))
        shown = 0.5 * np.eye(FOR_SCORES, SHOWN) / self._sizes[:SHOWN]
        discriminants = _discriminants(points[good], phones[good], self._count)
        return EmbeddingModel(
            self._of_embeddings(np.hstack([shown, 2 * sentences])),
            self._of_embeddings(discriminants[:-1], discriminants[-1]),
            self._of_embeddings(regressions),
        )

    def _of_embeddings(self, slopes: np.ndarray, offsets: np.ndarray | float = 0) -> np.ndarray:
        slopes = self._axes[:, : len(slopes)] @ slopes
        return np.vstack([slopes, offsets - self._mean @ slopes]).astype(np.float32)
