"""The classifier of Patil and Rao's AP-GMM: a full-covariance mixture for each side of one class of plosives."""

import warnings
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

COMPONENTS = 6
TOKENS_PER_DIMENSION = 4  # for each component; a class with fewer aspirates gets fewer components
RELEVANCE = 100  # how many tokens the shared mixture counts for
PLACE_RELEVANCE = 20  # a place with this many tokens gets half of its offset
VARIANCE_FLOOR = 0.25  # of each feature's variance in its class


class Mixture(NamedTuple):
    log_weights: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray  # Cholesky factors of the precisions

    def log_likelihoods(self, points: np.ndarray) -> np.ndarray:
        whitened = (points - self.means[:, None]) @ self.whiteners
        constants = self.log_weights + np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return np.logaddexp.reduce(constants[:, None] - 0.5 * (whitened**2).sum(axis=2), axis=0)


def _side_means(values: np.ndarray, aspirated: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The unaspirated tokens' mean, then the aspirated ones'."""
    return np.array([np.average(values[side], 0, weights[side]) for side in (~aspirated, aspirated)])


def _within_sides(values: np.ndarray, aspirated: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return values - _side_means(values, aspirated, weights)[aspirated.astype(int)]


def fit_mixtures(points: np.ndarray, aspirated: np.ndarray, weights: np.ndarray) -> list[Mixture]:
    """The unaspirated and the aspirated mixture, each MAP-adapted from one that both sides share.

    Aspirates are few. Fitted alone, their mixture would differ from the other by chance as much as by aspiration.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    scale = points.std(axis=0) + 1e-3
    centres = _side_means(points / scale, aspirated, weights)
    residuals = _within_sides(points / scale, aspirated, weights)
    fewest, dimensions = min(aspirated.sum(), (~aspirated).sum()), points.shape[1]
    components = int(np.clip(fewest // (TOKENS_PER_DIMENSION * dimensions), 1, COMPONENTS))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        shared = GaussianMixture(components, reg_covar=VARIANCE_FLOOR, random_state=0).fit(residuals)
    posteriors = shared.predict_proba(residuals)

    mixtures = []
    for side, centre in zip((~aspirated, aspirated), centres, strict=True):
        shares = posteriors[side] * (weights[side] / weights[side].mean())[:, None]
        counts = shares.sum(axis=0)
        means = (shares.T @ residuals[side] + RELEVANCE * shared.means_) / (counts + RELEVANCE)[:, None]
        spread = residuals[side] - means[:, None]
        scatter = (spread * shares.T[..., None]).swapaxes(1, 2) @ spread
        scatter += counts[:, None, None] * VARIANCE_FLOOR * np.eye(dimensions) + RELEVANCE * shared.covariances_
        covariances = scatter / (counts + RELEVANCE)[:, None, None]
        whiteners = np.linalg.cholesky(np.linalg.inv(covariances))
        mass = counts + RELEVANCE * components * shared.weights_
        mixtures.append(Mixture(np.log(mass / mass.sum()), (means + centre) * scale, whiteners / scale[:, None]))
    return mixtures


def _place_offsets(points: np.ndarray, at_place: np.ndarray, aspirated: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(places, features), by ridge regression within each side: a place's share of aspirates has no say in it."""
    indicators = _within_sides(at_place.astype(float), aspirated, weights)
    weighted = indicators.T * (weights / weights.mean())
    gram = weighted @ indicators + PLACE_RELEVANCE * np.eye(len(weighted))
    return np.linalg.solve(gram, weighted @ _within_sides(points, aspirated, weights))


class MixturePair(NamedTuple):
    """Each place of articulation shifts both mixtures alike, as a velar's lag is longer than a retroflex's."""

    unaspirated: Mixture
    aspirated: Mixture
    places: np.ndarray
    offsets: np.ndarray  # (places, features)

    @classmethod
    def fit(cls, points: np.ndarray, places: np.ndarray, aspirated: np.ndarray, weights: np.ndarray) -> Self:
        known = np.unique(places)
        at_place = places[:, None] == known
        offsets = _place_offsets(points, at_place, aspirated, weights)
        without, with_aspiration = fit_mixtures(points - at_place @ offsets, aspirated, weights)
        return cls(without, with_aspiration, known, offsets)

    def log_ratios(self, points: np.ndarray, places: np.ndarray) -> np.ndarray:
        points = points - (places[:, None] == self.places) @ self.offsets
        return self.aspirated.log_likelihoods(points) - self.unaspirated.log_likelihoods(points)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        arrays = {f"{prefix}.places": self.places, f"{prefix}.offsets": self.offsets}
        for side, mixture in enumerate((self.unaspirated, self.aspirated)):
            arrays |= {f"{prefix}.{side}.{field}": values for field, values in mixture._asdict().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        without, with_aspiration = (
            Mixture(*(arrays[f"{prefix}.{side}.{field}"] for field in Mixture._fields)) for side in (0, 1)
        )
        # Version 0.1 stored no offsets.
        places = arrays.get(f"{prefix}.places", np.array([], str))
        offsets = arrays.get(f"{prefix}.offsets", np.zeros((0, without.means.shape[1])))
        return cls(without, with_aspiration, places, offsets)
