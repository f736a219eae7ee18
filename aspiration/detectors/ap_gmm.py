"""Patil and Rao's AP-GMM: full-covariance mixtures over acoustic-phonetic features, for each class."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from aspiration.acoustics import ap_features, separability
from aspiration.acoustics.ap_features import CLASS_FEATURES, FEATURES, SWEPT_INSTANTS_MS
from aspiration.acoustics.landmarks import paper_landmarks
from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import Observations, TokenDetector, balancing_weights, concatenate, select
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

COMPONENTS = 6
TOKENS_PER_DIMENSION = 4  # for each component; a class with fewer aspirates gets fewer components
RELEVANCE = 100  # how many tokens the shared mixture counts for
INITIAL_WEIGHT = 5  # the paper learns from word-initial plosives alone; here the others help
FEWEST_TOKENS = 4  # on each side of a class
VARIANCE_FLOOR = 0.1  # of each feature's variance in its class
UNMEASURED = -1  # in place of a class: there is no vowel onset to measure from


class Mixture(NamedTuple):
    log_weights: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray  # Cholesky factors of the precisions

    def log_likelihoods(self, points: np.ndarray) -> np.ndarray:
        whitened = (points - self.means[:, None]) @ self.whiteners
        constants = self.log_weights + np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return np.logaddexp.reduce(constants[:, None] - 0.5 * (whitened**2).sum(axis=2), axis=0)


def fit_mixtures(points: np.ndarray, aspirated: np.ndarray, weights: np.ndarray) -> list[Mixture]:
    """The unaspirated and the aspirated mixture, each adapted from one that both sides share.

    Aspirates are few. Fitted alone, their mixture would differ from the other by chance as much as by aspiration.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    scale, sides = points.std(axis=0) + 1e-3, (~aspirated, aspirated)
    centres = np.array([np.average(points[side] / scale, 0, weights[side]) for side in sides])
    offsets = points / scale - centres[aspirated.astype(int)]
    fewest, dimensions = min(side.sum() for side in sides), points.shape[1]
    components = int(np.clip(fewest // (TOKENS_PER_DIMENSION * dimensions), 1, COMPONENTS))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        shared = GaussianMixture(components, reg_covar=VARIANCE_FLOOR, random_state=0).fit(offsets)
    mixtures = []
    for side, centre in zip(sides, centres, strict=True):
        shares = shared.predict_proba(offsets[side]) * (weights[side] / weights[side].mean())[:, None]
        counts = shares.sum(axis=0)
        means = (shares.T @ offsets[side] + RELEVANCE * shared.means_) / (counts + RELEVANCE)[:, None]
        spread = offsets[side] - means[:, None]
        scatter = np.einsum("nk,kni,knj->kij", shares, spread, spread)
        scatter += counts[:, None, None] * VARIANCE_FLOOR * np.eye(dimensions) + RELEVANCE * shared.covariances_
        whiteners = np.linalg.cholesky(np.linalg.inv(scatter / (counts + RELEVANCE)[:, None, None]))
        mass = counts + RELEVANCE * components * shared.weights_
        mixtures.append(Mixture(np.log(mass / mass.sum()), (means + centre) * scale, whiteners / scale[:, None]))
    return mixtures


class ClassModel(NamedTuple):
    instants: np.ndarray  # for shape and for noise, as indices into SWEPT_INSTANTS_MS
    columns: np.ndarray  # indices into FEATURES
    unaspirated: Mixture
    aspirated: Mixture


def sweeps(observations: Observations, aspirated: np.ndarray) -> dict[str, dict[str, list[float]]]:
    """The separability curves of unvoiced and of voiced stops, where both sides have tokens."""
    curves = {}
    for kind in "unvoiced_stop", "voiced_stop":
        rows = observations["class"] == PLOSIVE_CLASSES.index(kind)
        if min(aspirated[rows].sum(), (~aspirated[rows]).sum()) >= FEWEST_TOKENS:
            curves[kind] = separability.sweep(observations["features"][rows], aspirated[rows], kind == "voiced_stop")
    return curves


class ApGmm(TokenDetector):
    name = "ap-gmm"
    as_published = True

    def __init__(self, classes: Mapping[str, ClassModel]) -> None:
        self.classes = dict(classes)

    @staticmethod
    def observe(speech: Speech) -> Observations:
        instants = np.array(SWEPT_INSTANTS_MS)
        batches = [
            {"features": ap_features.measure(b.excerpts, paper_landmarks(b.excerpts, b.tree_onsets), instants)}
            for b in speech.batches()
        ]
        classes = [PLOSIVE_CLASSES.index(p.kind) if p.opens else UNMEASURED for p in speech.plosives]
        return concatenate(batches) | {"class": np.array(classes)}

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], effort: int = 1, without: str = "") -> Self:
        """`without` leaves one feature out, for an ablation."""
        observations = select(observations, np.array([p.counts for p in plosives], bool))
        if not (plosives := [p for p in plosives if p.counts]):
            return cls({})
        aspirated = np.array([p.aspirated for p in plosives], bool)
        weights = balancing_weights(plosives) * [INITIAL_WEIGHT if p.initial else 1 for p in plosives]
        curves, classes = sweeps(observations, aspirated), {}
        for number, kind in enumerate(PLOSIVE_CLASSES):
            if curve := curves.get(kind.replace("affricate", "stop")):
                instants = [separability.best_instant(curve[group]) for group in ("shape", "noise")]
            else:
                instants = list(map(SWEPT_INSTANTS_MS.index, ap_features.PAPER_INSTANTS_MS[kind.startswith("voiced")]))
            rows = observations["class"] == number
            columns = np.array([FEATURES.index(name) for name in CLASS_FEATURES[kind] if name != without])
            points = ap_features.at_instants(observations["features"][rows], *instants)[:, columns].astype(float)
            if min(aspirated[rows].sum(), (~aspirated[rows]).sum()) >= FEWEST_TOKENS:
                mixtures = fit_mixtures(points, aspirated[rows], weights[rows])
                classes[kind] = ClassModel(np.array(instants), columns, *mixtures)
        return cls(classes)

    def judge(self, observations: Observations) -> np.ndarray:
        ratios = np.where(observations["class"] == UNMEASURED, 0, np.nan)
        for kind, (instants, columns, unaspirated, aspirated) in self.classes.items():
            rows = observations["class"] == PLOSIVE_CLASSES.index(kind)
            points = ap_features.at_instants(observations["features"][rows], *instants)[:, columns]
            ratios[rows] = aspirated.log_likelihoods(points) - unaspirated.log_likelihoods(points)
        return ratios

    def arrays(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for kind, (instants, columns, *sides) in self.classes.items():
            arrays |= {f"{kind}.instants": instants, f"{kind}.columns": columns}
            for side, mixture in enumerate(sides):
                arrays |= {f"{kind}.{side}.{field}": values for field, values in mixture._asdict().items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        def read(kind: str) -> ClassModel:
            sides = (Mixture(*(arrays[f"{kind}.{side}.{field}"] for field in Mixture._fields)) for side in (0, 1))
            return ClassModel(arrays[f"{kind}.instants"], arrays[f"{kind}.columns"], *sides)

        return cls({kind: read(kind) for kind in PLOSIVE_CLASSES if f"{kind}.instants" in arrays})
