"""What wav2vec2's embedding of a phone says about it, as a few numbers for the score networks."""

from typing import NamedTuple

import numpy as np

from aspiration.nets.fitting import softmax

TEMPERATURE = 6  # a linear discriminant in so many dimensions is far too sure of itself


class EmbeddingModel(NamedTuple):
    """Linear maps of an embedding, each with a last row of offsets. Phones are numbered by `phone_numbers`."""

    projection: np.ndarray  # onto its main components, and onto predictions of the sentence's scores
    discriminants: np.ndarray  # onto each phone's log-likelihood, as good speakers say it
    regressions: np.ndarray  # onto the experts' score, had each phone been the expected one

    def __call__(self, embeddings: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """A row for each phone. One that was not said has an embedding of zeros, and gets zeros."""
        points, rows = embeddings.astype(np.float32), np.arange(len(embeddings))
        projected, fits, scores = (points @ matrix[:-1] + matrix[-1] for matrix in self)
        fits /= TEMPERATURE
        own, chances = fits[rows, expected], softmax(fits / 2)[rows, expected]
        fits[rows, expected] = -np.inf
        goodness = [
            np.arcsinh((own - np.logaddexp.reduce(fits, axis=1)) / 2) / 1.5,
            2 * chances - 1,
            np.log1p((fits > own[:, None]).sum(axis=1)),
        ]
        return np.column_stack([projected, *goodness, scores[rows, expected]]) * points.any(axis=1, keepdims=True)
