"""The figures of a comparison: Patil and Rao's Table 8, with counts, intervals and paired tests."""

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from aspiration.acoustics.ap_features import CLASS_FEATURES
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.evaluate import metrics
from aspiration.studies.compare.trials import Trials
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

FORMAT = 2
FEW_ASPIRATED = 30  # a class with fewer is thin: its figures, and their intervals, cannot be relied on
ALL_CLASSES = "all_classes"
# Word-initial figures stand at the top of each system's entry, and the others under these keys.
POSITIONS = {
    "initial": "Word-initial",
    "other_positions": "Elsewhere in the word",
    "before_no_vowel": "Before a pause or an obstruent",
}


class Labels(NamedTuple):
    """For each token."""

    aspirated: np.ndarray
    speakers: np.ndarray
    words: np.ndarray
    places: np.ndarray


class Group:
    """Some tested tokens, and what each system made of them. A system's ratio is NaN where it gave none."""

    def __init__(self, labels: Labels, log_ratios: Mapping[str, np.ndarray], rows: np.ndarray) -> None:
        self.labels = Labels(*(column[rows] for column in labels))
        self.log_ratios = {name: ratios[rows] for name, ratios in log_ratios.items()}
        self._correct = {name: (ratios > 0) == self.labels.aspirated for name, ratios in self.log_ratios.items()}
        self._resampled: dict[bytes, dict[str, np.ndarray]] = {}

    def _judged(self, *systems: str) -> np.ndarray:
        return np.isnan([self.log_ratios[system] for system in systems]).sum(axis=0) == 0

    def _balanced(self, system: str, rows: np.ndarray) -> float | None:
        return metrics.balanced_accuracy(self._correct[system][rows], self.labels.aspirated[rows])

    def _counts(self, rows: np.ndarray) -> dict[str, Any]:
        aspirated = int(self.labels.aspirated[rows].sum())
        return {"tokens": int(rows.sum()), "aspirated": aspirated, "thin": aspirated < FEW_ASPIRATED}

    def _bootstrap(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """All systems at once, as most of them judged the same rows."""
        key = rows.tobytes()
        if key not in self._resampled:
            correct = np.array(list(self._correct.values()))[:, rows]
            aspirated, speakers, words, _ = (column[rows] for column in self.labels)
            draws = metrics.bootstrap(correct, aspirated, speakers, words)
            self._resampled[key] = dict(zip(self._correct, draws, strict=True))
        return self._resampled[key]

    def figures(self, system: str) -> dict[str, Any]:
        rows = self._judged(system)
        figures = {
            "balanced_accuracy": self._balanced(system, rows),
            "accuracy": float(self._correct[system][rows].mean()) if rows.any() else None,
            **self._counts(rows),
            "speakers": len(set(self.labels.speakers[rows])),
            "untested": int((~rows).sum()),
            "interval": None,
        }
        if figures["balanced_accuracy"] is None:
            return figures
        ratios, aspirated = self.log_ratios[system][rows], self.labels.aspirated[rows]
        by_place = {}
        for place in np.unique(self.labels.places[rows]).tolist():
            own = rows & (self.labels.places == place)
            by_place[place] = {"balanced_accuracy": self._balanced(system, own), **self._counts(own)}
        return figures | {
            "interval": metrics.interval(self._bootstrap(rows)[system]),
            "calibration_error": metrics.calibration_error(ratios, aspirated),
            "unsure": float(np.mean(np.abs(ratios) <= metrics.unsure_limit(ratios, aspirated))),
            "by_place": by_place,
        }

    def difference(self, first: str, second: str) -> dict[str, Any] | None:
        """The first's balanced accuracy less the second's, on the tokens that both judged."""
        rows = self._judged(first, second)
        one, other = self._balanced(first, rows), self._balanced(second, rows)
        if one is None or other is None:
            return None
        draws = self._bootstrap(rows)
        return metrics.paired_test(one - other, draws[first] - draws[second]) | self._counts(rows)


def make_groups(trials: Trials) -> dict[tuple[str, str], Group]:
    """By position and class."""
    field = trials.tokens.field
    speakers = np.array([utterance.speaker for utterance in trials.tokens.utterances])
    labels = Labels(field("aspirated").astype(bool), speakers, field("word"), field("place"))
    counted, opens, initial, kinds = trials.tested & field("counts"), field("opens"), field("initial"), field("kind")
    masks = dict(zip(POSITIONS, (opens & initial, opens & ~initial, ~opens), strict=True))
    log_ratios = trials.log_ratios | {f"without {feature}": ratios for feature, ratios in trials.ablations.items()}
    groups = {}
    for position, mask in masks.items():
        for kind in PLOSIVE_CLASSES:
            groups[position, kind] = Group(labels, log_ratios, counted & mask & (kinds == kind))

    # The systems are ranked on the same tokens: those judged by every system that judged any.
    common = counted & masks["initial"]
    for ratios in trials.log_ratios.values():
        if (common & ~np.isnan(ratios)).any():
            common &= ~np.isnan(ratios)
    return {("initial", ALL_CLASSES): Group(labels, trials.log_ratios, common), **groups}


def summarise(trials: Trials, description: dict[str, Any]) -> dict[str, Any]:
    """The figures of results.json."""
    groups = make_groups(trials)
    systems: dict[str, Any] = {name: {} for name in trials.log_ratios}
    pairs = []
    for (position, kind), group in groups.items():
        for name, entry in systems.items():
            figures = group.figures(name)
            if name != MfccHmm.name:
                figures["against_baseline"] = group.difference(name, MfccHmm.name)
            (entry if position == "initial" else entry.setdefault(position, {}))[kind] = figures
        for first, second in itertools.combinations(systems, 2):
            if difference := group.difference(first, second):
                pairs.append({"first": first, "second": second, "position": position, "class": kind, **difference})

    ablation: dict[str, Any] = {kind: {} for kind in CLASS_FEATURES}
    for kind, features in CLASS_FEATURES.items():
        for feature in features:
            ablation[kind][feature] = groups["initial", kind].difference(f"without {feature}", ApGmm.name)
    heading = {"format": FORMAT, **description, "folds": trials.folds}
    return heading | {"systems": systems, "pairs": pairs, "ablation": ablation}


def figures_of(results: dict[str, Any], system: str, position: str, kind: str) -> dict[str, Any]:
    entry = results["systems"][system]
    return (entry if position == "initial" else entry[position])[kind]


def pair_of(results: dict[str, Any], first: str, second: str, position: str, kind: str) -> dict[str, Any] | None:
    """The first less the second, in whichever order they are stored."""
    for pair in results["pairs"]:
        if (pair["position"], pair["class"]) != (position, kind) or not pair["interval"]:
            continue
        if (pair["first"], pair["second"]) == (first, second):
            return pair
        if (pair["first"], pair["second"]) == (second, first):
            low, high = pair["interval"]
            turned = {"difference": -pair["difference"], "interval": [-high, -low]}
            return pair | {"first": first, "second": second} | turned
    return None


def is_clear(difference: dict[str, Any]) -> bool:
    """Whether its interval leaves out zero, on enough aspirates for the interval to be trusted."""
    low, high = difference["interval"]
    return not difference["thin"] and (low > 0 or high < 0)
