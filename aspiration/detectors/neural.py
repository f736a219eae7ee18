"""The `neural` and `whisper` detectors: ridge regression on an encoder's frames around the burst and the vowel."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np

from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import Observations, TokenDetector, balancing_weights
from aspiration.nets import encoders

AROUND_BOUNDARY_S, AFTER_BURST_S = ((-0.06, 0), (0, 0.06)), ((0, 0.04), (0.04, 0.1))
SHRINKAGE = 2.0  # for each dimension
MOST_TOKENS = 4000  # the lightest beyond this are left out, as the cost grows with its cube
LOGIT_SCALE = 5.0  # a fit to targets of -1 and 1 is about this much flatter than the log odds


def _ridge(points: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Slopes, then the intercept. Solved in the dual, as there are fewer tokens than dimensions."""
    mean, spread, roots = weights @ points / weights.sum(), points.std(axis=0) + 1e-4, np.sqrt(weights)
    points -= mean
    points /= spread
    points *= roots[:, None]
    gram = points @ points.T
    gram[np.diag_indices(len(gram))] += SHRINKAGE * points.shape[1]
    slopes = points.T @ np.linalg.solve(gram, targets * roots) / spread
    return np.append(slopes, -slopes @ mean)


class Probe(TokenDetector):
    """One regression for unvoiced plosives and one for voiced. Those with no vowel after them get no verdict."""

    encoder: ClassVar[encoders.Encoder]
    most_utterances = 600

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights

    @classmethod
    def observe(cls, speech: Speech) -> Observations:
        frames = cls.encoder.embed(speech.samples)
        bursts = np.concatenate([batch.excerpts.seconds(batch.landmarks.burst) for batch in speech.batches()])
        means = [
            [cls.encoder.mean_over(frames, p.end + a, p.end + b) for a, b in AROUND_BOUNDARY_S]
            + [cls.encoder.mean_over(frames, burst + a, burst + b) for a, b in AFTER_BURST_S]
            for p, burst in zip(speech.plosives, bursts, strict=True)
        ]
        flags = {name: np.array([getattr(p, name) for p in speech.plosives]) for name in ("voiced", "opens")}
        return {"embedding": np.array(means, np.float16).reshape(len(means), -1), **flags}

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], effort: int = 1) -> Self:
        targets = np.array([1 if p.aspirated else -1 for p in plosives], np.float32)
        weights, embeddings = balancing_weights(plosives).astype(np.float32), observations["embedding"]
        fitted = np.full((2, embeddings.shape[1] + 1), np.nan, np.float32)
        for voiced in 0, 1:
            rows = np.flatnonzero(observations["opens"] & (observations["voiced"] == voiced))
            rows = rows[np.argsort(-weights[rows], kind="stable")[: MOST_TOKENS * effort]]
            if len(set(targets[rows])) == 2:
                fitted[voiced] = _ridge(embeddings[rows].astype(np.float32), targets[rows], weights[rows])
        return cls(LOGIT_SCALE * fitted)

    def judge(self, observations: Observations) -> np.ndarray:
        both = observations["embedding"].astype(np.float32) @ self.weights[:, :-1].T + self.weights[:, -1]
        return np.where(observations["opens"], np.where(observations["voiced"], both[:, 1], both[:, 0]), 0).astype(
            float
        )

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(arrays["weights"])


class Neural(Probe):
    name = "neural"
    encoder = encoders.Wav2vec2((2, 4, 5))


class WhisperProbe(Probe):
    """On whisper as published, not as adapted for `score`, so that `compare` tests nothing on what trained it."""

    name = "whisper"
    encoder = encoders.Whisper((3, 4, 5))
