"""Accuracy with its uncertainty, calibration and agreement."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from aspiration.nets.fitting import sigmoid

RESAMPLES, RESAMPLE_BLOCK = 1000, 100
CALIBRATION_BINS = 10
UNSURE_WIDTH = 0.1  # of the standard deviation of natives' scores, as in Patil and Rao's section 5.2.2


def balanced_accuracy(correct: np.ndarray, positive: np.ndarray) -> float | None:
    """The mean of the two sides' accuracies; None if one is empty."""
    return (
        float(correct[positive].mean() + correct[~positive].mean()) / 2 if 0 < positive.sum() < len(positive) else None
    )


def _draw_counts(groups: int, rng: np.random.Generator) -> np.ndarray:
    """How often each group is drawn in each of a block of resamples: (groups, resamples)."""
    draws = rng.integers(groups, size=(RESAMPLE_BLOCK, groups)) * RESAMPLE_BLOCK + np.arange(RESAMPLE_BLOCK)[:, None]
    return np.bincount(draws.ravel(), minlength=groups * RESAMPLE_BLOCK).reshape(groups, -1).astype(np.float32)


def bootstrap(correct: np.ndarray, positive: np.ndarray, speakers: np.ndarray, words: np.ndarray) -> np.ndarray:
    """Balanced accuracies when speakers and words are both drawn again. The same tokens get the same draws.

    `correct` may have a row for each of several systems, and then so has the result.
    """
    rng = np.random.default_rng(0)
    speaker_ids, word_ids = (np.unique(names, return_inverse=True)[1] for names in (speakers, words))
    sides = np.array([positive, ~positive], np.float32)
    hits = correct[..., None, :] * sides
    blocks = []
    for _ in range(RESAMPLES // RESAMPLE_BLOCK):
        weights = (
            _draw_counts(speaker_ids.max() + 1, rng)[speaker_ids] * _draw_counts(word_ids.max() + 1, rng)[word_ids]
        )
        totals = (sides @ weights).astype(float)
        has_both_sides = totals.all(axis=0)
        recalls = (hits @ weights)[..., has_both_sides] / totals[:, has_both_sides]
        blocks.append(recalls.mean(axis=-2))
    return np.concatenate(blocks, axis=-1)


def interval(draws: np.ndarray) -> list[float] | None:
    return np.percentile(draws, [2.5, 97.5]).tolist() if len(draws) else None


def paired_test(difference: float, resampled: np.ndarray) -> dict[str, Any]:
    """From two systems' difference on the same tokens, and that of their `bootstrap`s. p is two-sided."""
    tail = min((resampled <= 0).sum(), (resampled >= 0).sum())
    p_value = min(1.0, 2 * float(tail + 1) / (len(resampled) + 1))
    return {"difference": difference, "interval": interval(resampled), "p": p_value}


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
