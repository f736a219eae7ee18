"""Networks that predict experts' scores for phones, words and sentences from all the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from aspiration.assess.expert_features import NEURAL, Features
from baseline_mfcc.network.fitting import sigmoid
from baseline_mfcc.network.layers import Network, ensemble_arrays, read_ensemble

SENTENCE_SCORES = ("accuracy", "fluency", "prosody", "overall")
SUMMARISED = ("gop", "variants", "articulators")  # each phone also sees these sources' means around it
NEIGHBOURHOOD = 41  # phones: about a sentence


class Prediction(NamedTuple):
    """From 0 to 1."""

    phones: np.ndarray
    words: np.ndarray
    sentence: np.ndarray  # SENTENCE_SCORES

    @classmethod
    def mean(cls, predictions: Sequence[Self]) -> Self:
        return cls(*(np.mean(level, axis=0) for level in zip(*predictions, strict=True)))


def local_means(rows: np.ndarray, centre: np.ndarray, width: int) -> np.ndarray:
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
    first = np.clip(centre - width // 2, 0, max(0, len(rows) - width))
    last = np.minimum(first + width, len(rows))
    return (sums[last] - sums[first]) / (last - first)[:, None]


def word_means(rows: np.ndarray, word_lengths: Sequence[int]) -> np.ndarray:
    return np.add.reduceat(rows, np.cumsum([0, *word_lengths[:-1]]), axis=0) / np.array(word_lengths)[:, None]


def network_inputs(features: Features, word_lengths: Sequence[int]) -> np.ndarray:
    own = [features[source] for source in sorted(features)]
    summarised = [features[source] for source in (*SUMMARISED, NEURAL) if source in features]
    around = local_means(np.hstack(summarised), np.arange(len(own[0])), NEIGHBOURHOOD)
    in_word = np.repeat(word_means(features["gop"], word_lengths), word_lengths, axis=0)
    return np.hstack([*own, 2 * around, in_word]).astype(np.float32)


@dataclass(frozen=True)
class ExpertModel:
    """Each network gives every phone a vote on its own score, its word's and the sentence's."""

    networks: list[Network]
    sources: list[str]
    projection: np.ndarray | None  # of wav2vec2's embeddings, with a last row of offsets

    def prepared(self, features: Features) -> Features:
        kept = {source: features[source] for source in self.sources}
        if self.projection is not None:
            kept[NEURAL] = kept[NEURAL].astype(np.float32) @ self.projection[:-1] + self.projection[-1]
        return kept

    def predict(self, features: Features, word_lengths: Sequence[int]) -> Prediction:
        inputs = network_inputs(self.prepared(features), word_lengths)[None]
        votes = np.mean([network(inputs)[0] for network in self.networks], axis=0)
        words = word_means(votes[:, 1:2], word_lengths)[:, 0]
        return Prediction(sigmoid(votes[:, 0]), sigmoid(words), sigmoid(votes[:, 2:].mean(axis=0)))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = ensemble_arrays(self.networks) | {"sources": np.array(self.sources)}
        return arrays if self.projection is None else arrays | {"projection": self.projection}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(read_ensemble(arrays), arrays["sources"].tolist(), arrays.get("projection"))
