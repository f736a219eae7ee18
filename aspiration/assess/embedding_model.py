"""What an encoder's embedding of a phone says about it, as a few numbers for the score networks."""

from typing import NamedTuple

import numpy as np

from aspiration.nets.fitting import softmax

TEMPERATURE = 6  # a linear discriminant in so many dimensions is far too sure of itself


class EmbeddingModel(NamedTuple):
    """Linear maps of an embedding, each with a last row of offsets. Phones are numbered as in the vocabulary."""

    projection: np.ndarray  # onto its main components, and onto predictions of the sentence's scores
    discriminants: np.ndarray  # onto each phone's log-likelihood, as good speakers say it
    regressions: np.ndarray  # onto the experts' score, had each phone been the expected one

    def mapped(self, embeddings: np.ndarray) -> np.ndarray:
        """The maps side by side; zeros stay zeros. Being linear, they may come before the mean over frames."""
        maps = np.hstack(self)
        return (embeddings.astype(np.float32) @ maps[:-1] + maps[-1]) * embeddings.any(axis=1, keepdims=True)

    def cues(self, mapped: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """A row for each phone. One that was not said has an embedding of zeros, and gets zeros."""
        points, rows = mapped.astype(np.float32), np.arange(len(mapped))
        edges = np.cumsum([self.projection.shape[1], self.discriminants.shape[1]])
        projected, fits, scores = np.split(points.copy(), edges, axis=1)
        fits /= TEMPERATURE
        own, chances = fits[rows, expected], softmax(fits / 2)[rows, expected]
        fits[rows, expected] = -np.inf
        goodness = [
            np.arcsinh((own - np.logaddexp.reduce(fits, axis=1)) / 2) / 1.5,
            2 * chances - 1,
            np.log1p((fits > own[:, None]).sum(axis=1)),
        ]
        return np.column_stack([projected, *goodness, scores[rows, expected]]) * points.any(axis=1, keepdims=True)
