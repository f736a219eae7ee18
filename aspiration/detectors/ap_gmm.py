"""Patil and Rao's AP-GMM: full-covariance mixtures over acoustic-phonetic features, for each class."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, Self

import numpy as np

from aspiration.acoustics import ap_features, separability
from aspiration.acoustics.ap_features import CLASS_FEATURES, FEATURES, PAPER_INSTANTS_MS, SWEPT_INSTANTS_MS
from aspiration.acoustics.landmarks import paper_landmarks
from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import Observations, TokenDetector, balancing_weights, concatenate, select
from aspiration.detectors.mixtures import MixturePair
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

INITIAL_WEIGHT = 5  # the paper learns from word-initial plosives alone; here the others help
FEWEST_TOKENS = 4  # on each side of a class
UNMEASURED = -1  # in place of a class: there is no vowel onset to measure from


class ClassModel(NamedTuple):
    instants: np.ndarray  # for shape and for noise, as indices into SWEPT_INSTANTS_MS
    columns: np.ndarray  # indices into FEATURES
    mixtures: MixturePair


def _has_both_sides(aspirated: np.ndarray) -> bool:
    return min(aspirated.sum(), (~aspirated).sum()) >= FEWEST_TOKENS


def sweeps(observations: Observations, aspirated: np.ndarray) -> dict[str, dict[str, list[float]]]:
    """The separability curves of unvoiced and of voiced stops, where both sides have tokens."""
    curves = {}
    for kind in "unvoiced_stop", "voiced_stop":
        rows = observations["class"] == PLOSIVE_CLASSES.index(kind)
        if _has_both_sides(aspirated[rows]):
            curves[kind] = separability.sweep(observations["features"][rows], aspirated[rows], kind == "voiced_stop")
    return curves


def _instants(kind: str, curves: Mapping[str, Mapping[str, list[float]]]) -> np.ndarray:
    """The sweep's best, or the paper's where there was too little to sweep. Affricates take the stops'."""
    if curve := curves.get(kind.replace("affricate", "stop")):
        return np.array([separability.best_instant(curve[group]) for group in ("shape", "noise")])
    return np.array([SWEPT_INSTANTS_MS.index(ms) for ms in PAPER_INSTANTS_MS[kind.startswith("voiced")]])


class _Examples(NamedTuple):
    """One class's training tokens."""

    observations: Observations
    aspirated: np.ndarray
    weights: np.ndarray
    instants: np.ndarray


def _examples_by_class(observations: Observations, plosives: Sequence[Plosive]) -> dict[str, _Examples]:
    observations = select(observations, np.array([plosive.counts for plosive in plosives], bool))
    plosives = [plosive for plosive in plosives if plosive.counts]
    if not plosives:
        return {}
    aspirated = np.array([plosive.aspirated for plosive in plosives], bool)
    weights = balancing_weights(plosives) * [INITIAL_WEIGHT if plosive.initial else 1 for plosive in plosives]
    curves = sweeps(observations, aspirated)
    examples = {}
    for number, kind in enumerate(PLOSIVE_CLASSES):
        rows = observations["class"] == number
        if _has_both_sides(aspirated[rows]):
            own = select(observations, rows)
            examples[kind] = _Examples(own, aspirated[rows], weights[rows], _instants(kind, curves))
    return examples


class ApGmm(TokenDetector):
    name = "ap-gmm"
    as_published = True
    class_features: ClassVar[Mapping[str, Sequence[str]]] = CLASS_FEATURES

    def __init__(self, classes: Mapping[str, ClassModel]) -> None:
        self.classes = dict(classes)

    @staticmethod
    def observe(speech: Speech) -> Observations:
        batches = []
        for batch in speech.batches():
            landmarks = paper_landmarks(batch.excerpts, batch.tree_onsets)
            features = ap_features.measure(batch.excerpts, landmarks, np.array(SWEPT_INSTANTS_MS))
            seconds = np.column_stack([batch.excerpts.seconds(times) for times in landmarks])
            batches.append({"features": features, "landmarks_s": seconds})
        classes = [PLOSIVE_CLASSES.index(p.kind) if p.opens else UNMEASURED for p in speech.plosives]
        places = [plosive.place for plosive in speech.plosives]
        return concatenate(batches) | {"class": np.array(classes), "place": np.array(places)}

    @staticmethod
    def points(observations: Observations, instants: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """What the mixtures see of each token."""
        return ap_features.at_instants(observations["features"], *instants)[:, columns].astype(float)

    @classmethod
    def _fit_class(cls, examples: _Examples, features: Sequence[str]) -> ClassModel:
        columns = np.array([FEATURES.index(name) for name in features], int)
        points = cls.points(examples.observations, examples.instants, columns)
        mixtures = MixturePair.fit(points, examples.observations["place"], examples.aspirated, examples.weights)
        return ClassModel(examples.instants, columns, mixtures)

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], effort: int = 1) -> Self:
        by_class = _examples_by_class(observations, plosives)
        return cls({kind: cls._fit_class(examples, cls.class_features[kind]) for kind, examples in by_class.items()})

    @classmethod
    def fit_ablations(cls, observations: Observations, plosives: Sequence[Plosive]) -> dict[str, Self]:
        """For each feature, a detector without it, of the classes that have it."""
        ablated: dict[str, dict[str, ClassModel]] = {feature: {} for feature in FEATURES}
        for kind, examples in _examples_by_class(observations, plosives).items():
            for left_out in cls.class_features[kind]:
                kept = [name for name in cls.class_features[kind] if name != left_out]
                ablated[left_out][kind] = cls._fit_class(examples, kept)
        return {feature: cls(classes) for feature, classes in ablated.items()}

    def judge(self, observations: Observations) -> np.ndarray:
        ratios = np.where(observations["class"] == UNMEASURED, 0, np.nan)
        for kind, (instants, columns, mixtures) in self.classes.items():
            rows = observations["class"] == PLOSIVE_CLASSES.index(kind)
            own = select(observations, rows)
            ratios[rows] = mixtures.log_ratios(self.points(own, instants, columns), own["place"])
        return ratios

    def arrays(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = {}
        for kind, (instants, columns, mixtures) in self.classes.items():
            arrays |= {f"{kind}.instants": instants, f"{kind}.columns": columns, **mixtures.arrays(kind)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        classes = {}
        for kind in PLOSIVE_CLASSES:
            if f"{kind}.instants" in arrays:
                mixtures = MixturePair.from_arrays(arrays, kind)
                classes[kind] = ClassModel(arrays[f"{kind}.instants"], arrays[f"{kind}.columns"], mixtures)
        return cls(classes)
