"""Networks that predict experts' scores for phones, words and sentences from all the evidence."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple, Self

import numpy as np

from aspiration.assess.embedding_model import EmbeddingModel
from aspiration.assess.expert_features import (
    EMBEDDINGS,
    LONGEST_PAUSE,
    Features,
    Vocabulary,
    expected_phones,
    only_words_read,
)
from aspiration.nets.fitting import sigmoid
from aspiration.nets.layers import Network, ensemble_arrays, read_ensemble

SENTENCE_SCORES: Final = ("accuracy", "fluency", "prosody", "overall")
SUMMARISED = ("gop", "variants", "articulators")  # each phone also sees these sources' means around it
NEIGHBOURHOOD = 41  # phones: about a sentence
NO_PAUSE_WEIGHTS = np.zeros((2, len(SENTENCE_SCORES)))
# Files of format 1 do not hold their vocabulary: it was this.
FORMAT_1_VOCABULARY = Vocabulary(
    "aɪ aʊ b d dʒ eɪ f h i j k l m n oʊ p s t tʃ u v w z æ ð ŋ ɑ ɔ ɔɪ ə ɚ ɛ ɡ ɪ ɹ ʃ ʊ ʌ ʒ θ".split(),  # noqa: SIM905
    np.array([-2.6, 0.08, 0.16, 0.59, -0.47, -1.08, 1.37]),
    hears_longest_pause=True,
)


class Prediction(NamedTuple):
    """From 0 to 1."""

    phones: np.ndarray
    words: np.ndarray
    sentence: np.ndarray  # SENTENCE_SCORES


def embedding_source(sources: Iterable[str]) -> str | None:
    return next((source for source in sources if source in EMBEDDINGS), None)


def local_means(rows: np.ndarray, centre: np.ndarray, width: int) -> np.ndarray:
    sums = np.vstack([np.zeros(rows.shape[1]), rows.cumsum(axis=0)])
    first = np.clip(centre - width // 2, 0, max(0, len(rows) - width))
    last = np.minimum(first + width, len(rows))
    return (sums[last] - sums[first]) / (last - first)[:, None]


def word_means(rows: np.ndarray, word_lengths: Sequence[int]) -> np.ndarray:
    return np.add.reduceat(rows, np.cumsum([0, *word_lengths[:-1]]), axis=0) / np.array(word_lengths)[:, None]


def network_inputs(features: Features, word_lengths: Sequence[int]) -> np.ndarray:
    own = [features[source] for source in sorted(features)]
    summarised = [features[source] for source in (*SUMMARISED, *EMBEDDINGS) if source in features]
    around = local_means(np.hstack(summarised), np.arange(len(own[0])), NEIGHBOURHOOD)
    in_word = np.repeat(word_means(features["gop"], word_lengths), word_lengths, axis=0)
    return np.hstack([*own, 2 * around, in_word]).astype(np.float32)


@dataclass(frozen=True)
class ExpertModel:
    """Each network gives every phone a vote on its own score, its word's and the sentence's."""

    networks: list[Network]
    sources: list[str]
    embeddings: EmbeddingModel | None
    vocabulary: Vocabulary
    pause_weights: np.ndarray  # from the longest pause's log length, and from 1, to a change in each sentence score

    def mapped(self, features: Features) -> Features:
        """Features that hold whole embeddings, as `predict` takes them."""
        if self.embeddings and (source := embedding_source(self.sources)):
            return features | {source: self.embeddings.mapped(features[source])}
        return features

    def inputs(self, features: Features, word_lengths: Sequence[int]) -> np.ndarray:
        kept = {source: features[source] for source in self.sources}
        if self.embeddings and (source := embedding_source(self.sources)):
            kept[source] = self.embeddings.cues(kept[source], expected_phones(features))
        return network_inputs(kept, word_lengths)

    def predict(self, features: Features, word_lengths: Sequence[int]) -> Prediction:
        """Of what was read: a word that was left out gets 0, and is no part of the sentence."""
        phones, words = np.zeros(sum(word_lengths)), np.zeros(len(word_lengths))
        features, read = only_words_read(features, word_lengths)
        if not read.any():
            return Prediction(phones, words, np.zeros(len(SENTENCE_SCORES)))
        lengths = np.compress(read, word_lengths).tolist()
        inputs = self.inputs(features, lengths)[None]
        votes = np.mean([network(inputs)[0] for network in self.networks], axis=0)
        phones[np.repeat(read, word_lengths)] = sigmoid(votes[:, 0])
        words[read] = sigmoid(word_means(votes[:, 1:2], lengths)[:, 0])
        sentence = sigmoid(votes[:, 2:].mean(axis=0)) + [features[LONGEST_PAUSE][0, 0], 1] @ self.pause_weights
        return Prediction(phones, words, sentence.clip(0, 1))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = ensemble_arrays(self.networks) | {"sources": np.array(self.sources)}
        arrays |= {"phones": np.array(self.vocabulary.phones), "pause_weights": self.pause_weights}
        return arrays | self.embeddings._asdict() if self.embeddings else arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        sources = arrays["sources"].tolist()
        maps = (arrays[name] for name in EmbeddingModel._fields)
        embeddings = EmbeddingModel(*maps) if embedding_source(sources) else None
        if "phones" not in arrays:
            return cls(read_ensemble(arrays), sources, embeddings, FORMAT_1_VOCABULARY, NO_PAUSE_WEIGHTS)
        return cls(
            read_ensemble(arrays), sources, embeddings, Vocabulary(arrays["phones"].tolist()), arrays["pause_weights"]
        )
