"""Accuracy with its uncertainty, calibration and agreement."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aspiration.nets.fitting import sigmoid

RESAMPLES = 1000
CALIBRATION_BINS = 10
UNSURE_WIDTH = 0.1  # of the standard deviation of natives' scores, as in Patil and Rao's section 5.2.2


def balanced_accuracy(correct: np.ndarray, positive: np.ndarray) -> float | None:
    """The mean of the two sides' accuracies; None if one is empty."""
    return (
        float(correct[positive].mean() + correct[~positive].mean()) / 2 if 0 < positive.sum() < len(positive) else None
    )


def bootstrap(correct: np.ndarray, positive: np.ndarray, speakers: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Balanced accuracies when speakers and words are both drawn again. The same tokens get the same draws."""
    rng = np.random.default_rng(0)
    groups = [np.unique(names, return_inverse=True)[1] for names in (speakers, words)]
    sides = np.column_stack([correct & positive, correct & ~positive, positive, ~positive]).astype(float)
    draws = []
    for _ in range(RESAMPLES):
        by_speaker, by_word = (
            np.bincount(rng.integers(g.max() + 1, size=g.max() + 1), minlength=g.max() + 1)[g] for g in groups
        )
        draws.append((by_speaker * by_word) @ sides)
    sums = np.array([draw for draw in draws if draw[2:].all()]).reshape(-1, 4)
    return (sums[:, :2] / sums[:, 2:]).mean(axis=1)


def interval(draws: np.ndarray) -> list[float] | None:
    return np.percentile(draws, [2.5, 97.5]).tolist() if len(draws) else None


def paired_test(
    first: np.ndarray, second: np.ndarray, positive: np.ndarray, speakers: np.ndarray, words: np.ndarray
) -> dict[str, Any] | None:
    """How much the first system's balanced accuracy exceeds the second's on the same tokens; p is two-sided."""
    one, other = (balanced_accuracy(correct, positive) for correct in (first, second))
    if one is None or other is None:
        return None
    differences = bootstrap(first, positive, speakers, words) - bootstrap(second, positive, speakers, words)
    tail = min((differences <= 0).sum(), (differences >= 0).sum())
    p_value = min(1.0, 2 * float(tail + 1) / (len(differences) + 1))
    return {"difference": one - other, "interval": interval(differences), "p": p_value}


def equal_prior_weights(positive: np.ndarray) -> np.ndarray:
    return np.where(positive, 0.5 / max(positive.sum(), 1), 0.5 / max((~positive).sum(), 1))


def calibration_error(log_ratios: np.ndarray, positive: np.ndarray) -> float:
    """Expected calibration error of the probabilities, at equal priors."""
    probabilities = sigmoid(log_ratios)
    bins = np.minimum(probabilities * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, equal_prior_weights(positive) * (probabilities - positive))).sum())


def unsure_limit(log_ratios: np.ndarray, positive: np.ndarray) -> float:
    """Half the band's width, from natives' ratios of the target over its opposite."""
    return float(UNSURE_WIDTH / 2 * np.where(positive, log_ratios, -log_ratios).std())


def agreement(first: Sequence[str], second: Sequence[str]) -> dict[str, Any]:
    """The share of items that two raters label alike, and Cohen's kappa (None where it is undefined)."""
    if not len(first):
        return {"count": 0, "agreement": None, "kappa": None}
    a, b = np.array(first), np.array(second)
    observed = float((a == b).mean())
    chance = float(sum((a == label).mean() * (b == label).mean() for label in set(first)))
    return {
        "count": len(a),
        "agreement": observed,
        "kappa": (observed - chance) / (1 - chance) if chance < 1 else None,
    }


def detection(found: np.ndarray, wrong: np.ndarray) -> dict[str, float | None]:
    """Precision, recall and F1 of finding errors."""
    hits, flagged, errors = int((found & wrong).sum()), int(found.sum()), int(wrong.sum())
    return {
        "precision": hits / flagged if flagged else None,
        "recall": hits / errors if errors else None,
        "f1": 2 * hits / (flagged + errors) if errors else None,
    }
