"""The detectors' interface."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from aspiration.align.tokens import Plosive, Speech

# Arrays with a row for each plosive. They hold nothing that depends on the prompt's aspiration.
Observations = dict[str, np.ndarray]
CELL_EXPONENT = 0.7  # below 1, so that the commonest places do not drown the rest


class Detector(ABC):
    name: ClassVar[str]

    @abstractmethod
    def log_ratios(self, speech: Speech) -> np.ndarray:
        """For each plosive, log p(audio | aspirated) - log p(audio | unaspirated)."""


class TokenDetector(Detector):
    """A detector that learns from plosives one by one, so that `compare` observes once for all its folds."""

    copies: ClassVar[int] = 0  # how many altered copies of each recording it wants to learn from too
    as_published: ClassVar[bool] = False  # its ratios are not rescaled
    most_utterances: ClassVar[int | None] = None  # of each corpus, when a bundled one is learned

    @staticmethod
    @abstractmethod
    def observe(speech: Speech) -> Observations: ...

    @classmethod
    @abstractmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], effort: int = 1) -> Self:
        """Learn from plosives whose `aspirated` is known. It may take `effort` times as long to do better."""

    @abstractmethod
    def judge(self, observations: Observations) -> np.ndarray:
        """Log-likelihood ratios; NaN for a class that it had too few tokens to learn."""

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self: ...

    def log_ratios(self, speech: Speech) -> np.ndarray:
        return self.judge(self.observe(speech)) if speech.plosives else np.zeros(0)


@dataclass(frozen=True)
class Calibrated(Detector):
    """A detector with what was learned about its ratios on speakers that it had not heard."""

    detector: Detector
    scale: float
    unsure: float  # half the width of the band around 0 in which it gives no verdict

    def log_ratios(self, speech: Speech) -> np.ndarray:
        return self.scale * self.detector.log_ratios(speech)


def concatenate(parts: Sequence[Observations]) -> Observations:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


def select(observations: Observations, rows: np.ndarray | slice) -> Observations:
    return {key: values[rows] for key, values in observations.items()}


def _numbered(keys: Sequence[Hashable]) -> np.ndarray:
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    return np.array([numbers[key] for key in keys])


def balancing_weights(plosives: Sequence[Plosive]) -> np.ndarray:
    """Weights under which neither word, class, place nor position predicts aspiration. Their mean is 1.

    A few words hold most of a corpus's aspirates, and a learner's error is just where the word misleads.
    """
    aspirated = np.array([bool(plosive.aspirated) for plosive in plosives])
    words = _numbered([(plosive.word, plosive.phone_index) for plosive in plosives])
    weights = np.bincount(words)[words] ** -0.5
    by_place = _numbered([(p.kind, p.place, p.opens, p.initial) for p in plosives])
    by_class = _numbered([(p.kind, p.opens) for p in plosives])
    for cells in by_place, by_class:
        # Give a cell's aspirated and unaspirated tokens the same total, which grows with the geometric mean
        # of their counts. Two more tokens on each side keep a cell that has only one side from vanishing.
        sides = 2 * cells + aspirated
        totals = np.bincount(sides, weights, 2 * cells.max() + 2) + 2 * weights.mean()
        own, opposite = totals[sides], totals[sides ^ 1]
        weights = weights * np.sqrt(own * opposite) ** CELL_EXPONENT / own
    return weights / weights.mean()


def verdict_of(log_ratio: float, unsure: float) -> str:
    return "aspirated" if log_ratio > unsure else "unaspirated" if log_ratio < -unsure else "unsure"
