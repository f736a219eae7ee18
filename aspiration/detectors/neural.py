"""The `neural` detector: logistic regression on wav2vec2's frames around the vowel onset."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from aspiration.acoustics import wav2vec2
from aspiration.detectors.base import Observations, TokenDetector, balancing_weights
from aspiration.tokens import Plosive, Speech

LAYERS = (5,)
SPANS_S = ((-0.06, 0), (0, 0.06))
REGULARISATION = 0.001


class Neural(TokenDetector):
    name = "neural"

    def __init__(self, weights: np.ndarray) -> None:
        self.weights = weights

    @staticmethod
    def observe(speech: Speech) -> Observations:
        frames = wav2vec2.embed(speech.samples, LAYERS)
        means = [[wav2vec2.mean_over(frames, p.end + a, p.end + b) for a, b in SPANS_S] for p in speech.plosives]
        return {"embedding": np.array(means, np.float16).reshape(len(means), -1)}

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], effort: int = 1) -> Self:
        from sklearn.linear_model import LogisticRegression

        points = observations["embedding"].astype(np.float32)
        mean, spread = points.mean(axis=0), points.std(axis=0) + 1e-4
        learner = LogisticRegression(C=REGULARISATION, max_iter=200)
        learner.fit((points - mean) / spread, [p.aspirated for p in plosives], balancing_weights(plosives))
        slopes = learner.coef_[0] / spread
        return cls(np.append(slopes, learner.intercept_[0] - slopes @ mean))

    def judge(self, observations: Observations) -> np.ndarray:
        return observations["embedding"].astype(np.float32) @ self.weights[:-1] + self.weights[-1]

    def arrays(self) -> dict[str, np.ndarray]:
        return {"weights": self.weights}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(arrays["weights"])
