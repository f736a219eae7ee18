"""Patil and Rao's AP-GMM: full-covariance mixtures over acoustic-phonetic features, for each class."""

import warnings
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from aspiration import bundled
from aspiration.acoustics import ap_features, separability
from aspiration.acoustics.ap_features import CLASS_FEATURES, FEATURES, SWEPT_INSTANTS_MS
from aspiration.acoustics.landmarks import paper_landmarks
from aspiration.detectors.base import Observations, TokenDetector, concatenate
from aspiration.tokens import Plosive, Speech
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

COMPONENTS = 6
TOKENS_PER_PARAMETER = 5  # a class with fewer gets fewer components
FEWEST_TOKENS = 4  # on each side of a class
VARIANCE_FLOOR = 0.1  # of each feature's variance in its class
UNMEASURED = -1  # in place of a class: there is no vowel onset to measure from


class Mixture(NamedTuple):
    log_weights: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray  # Cholesky factors of the precisions

    @classmethod
    def fit(cls, points: np.ndarray, components: int, scale: np.ndarray) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        learner = GaussianMixture(components, reg_covar=VARIANCE_FLOOR, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            learner.fit(points / scale)
        return cls(np.log(learner.weights_), learner.means_ * scale, learner.precisions_cholesky_ / scale[:, None])

    def log_likelihoods(self, points: np.ndarray) -> np.ndarray:
        whitened = (points - self.means[:, None]) @ self.whiteners
        constants = self.log_weights + np.log(np.diagonal(self.whiteners, axis1=1, axis2=2)).sum(axis=1)
        return np.logaddexp.reduce(constants[:, None] - 0.5 * (whitened**2).sum(axis=2), axis=0)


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

    def __init__(self, classes: Mapping[str, ClassModel]) -> None:
        self.classes = dict(classes)

    @staticmethod
    def observe(speech: Speech) -> Observations:
        tree, instants = bundled.onset_tree(), np.array(SWEPT_INSTANTS_MS)
        batches = [
            {"features": ap_features.measure(excerpts.samples, paper_landmarks(excerpts, tree), instants)}
            for excerpts in speech.batches()
        ]
        classes = [PLOSIVE_CLASSES.index(p.kind) if p.opens else UNMEASURED for p in speech.plosives]
        return concatenate(batches) | {"class": np.array(classes)}

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], without: str = "") -> Self:
        """`without` leaves one feature out, for an ablation."""
        counted = np.array([p.counts for p in plosives], bool)
        observations = {key: values[counted] for key, values in observations.items()}
        aspirated = np.array([p.aspirated for p in plosives], bool)[counted]
        curves, classes = sweeps(observations, aspirated), {}
        for number, kind in enumerate(PLOSIVE_CLASSES):
            if curve := curves.get(kind.replace("affricate", "stop")):
                instants = [separability.best_instant(curve[group]) for group in ("shape", "noise")]
            else:
                instants = list(map(SWEPT_INSTANTS_MS.index, ap_features.PAPER_INSTANTS_MS[kind.startswith("voiced")]))
            rows = observations["class"] == number
            columns = np.array([FEATURES.index(name) for name in CLASS_FEATURES[kind] if name != without])
            points = ap_features.at_instants(observations["features"][rows], *instants)[:, columns].astype(float)
            sides = points[~aspirated[rows]], points[aspirated[rows]]
            if (fewest := min(map(len, sides))) >= FEWEST_TOKENS:
                parameters = len(columns) * (len(columns) + 3) // 2 + 1
                components = int(np.clip(fewest // (TOKENS_PER_PARAMETER * parameters), 1, COMPONENTS))
                mixtures = (Mixture.fit(side, components, points.std(axis=0) + 1e-3) for side in sides)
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
        arrays = {}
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
