"""Patil and Rao's separability sweep (their section 4.3), which picks the instants to analyse."""

import numpy as np

from aspiration.acoustics.ap_features import (
    CLASS_FEATURES,
    FEATURES,
    NOISE_FEATURES,
    SHAPE_FEATURES,
    SWEPT_INSTANTS_MS,
)

# An earlier window reaches back into the burst, and the paper does not trust it.
EARLIEST_TRUSTED_MS = 8


def separability(values: np.ndarray, aspirated: np.ndarray) -> float:
    """The reciprocal of the error that the overlap of the two classes' histograms implies. 2 is chance."""
    smaller = int(min(aspirated.sum(), (~aspirated).sum()))
    edges = np.quantile(values, np.linspace(0, 1, int(np.clip(np.sqrt(smaller), 2, 20)) + 1)[1:-1])
    bins = np.searchsorted(edges, values)
    shares = [np.bincount(bins[side], minlength=len(edges) + 1) / side.sum() for side in (aspirated, ~aspirated)]
    return 1 / max(float(np.minimum(*shares).sum()) / 2, 0.5 / len(values))


def sweep(values: np.ndarray, aspirated: np.ndarray, voiced: bool) -> dict[str, list[float]]:
    """Mean separability of the spectral-shape features and of the noise features at each swept instant."""
    used = CLASS_FEATURES["voiced_stop" if voiced else "unvoiced_stop"]
    curves = {}
    for name, members in ("shape", SHAPE_FEATURES), ("noise", NOISE_FEATURES):
        columns = [FEATURES.index(feature) for feature in members if feature in used]
        by_instant = [[separability(values[:, i, c], aspirated) for c in columns] for i in range(values.shape[1])]
        curves[name] = np.mean(by_instant, axis=1).tolist()
    return curves


def best_instant(curve: list[float]) -> int:
    """An index into SWEPT_INSTANTS_MS."""
    first = SWEPT_INSTANTS_MS.index(EARLIEST_TRUSTED_MS)
    return first + int(np.argmax(curve[first:]))
