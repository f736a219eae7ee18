"""The figures of a comparison: Patil and Rao's Table 8, with counts, intervals and paired tests."""

from typing import Any

import numpy as np

from aspiration.acoustics.ap_features import CLASS_FEATURES
from aspiration.evaluate import metrics
from aspiration.studies.compare.trials import Trials
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

FORMAT = 1
BASELINE = "mfcc-hmm"
# Word-initial figures stand at the top of each system's entry, and the others under these keys.
POSITIONS = {
    "initial": "Word-initial",
    "other_positions": "Elsewhere in the word",
    "before_no_vowel": "Before a pause or an obstruent",
}


class Tokens:
    """The tested tokens' labels, as arrays."""

    def __init__(self, trials: Trials) -> None:
        field = trials.tokens.field
        self.aspirated, self.words, self.places = (
            field("aspirated").astype(bool),
            field("word"),
            field("place"),
        )
        self.speakers = np.array([utterance.speaker for utterance in trials.tokens.utterances])
        counted, opens, initial = trials.tested & field("counts"), field("opens"), field("initial")
        masks = dict(zip(POSITIONS, (opens & initial, opens & ~initial, ~opens), strict=True))
        self.groups = {
            (p, kind): counted & mask & (field("kind") == kind) for p, mask in masks.items() for kind in PLOSIVE_CLASSES
        }

    def correct(self, log_ratios: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return (log_ratios[rows] > 0) == self.aspirated[rows]

    def balanced(self, log_ratios: np.ndarray, rows: np.ndarray) -> float | None:
        rows = rows & ~np.isnan(log_ratios)
        return metrics.balanced_accuracy(self.correct(log_ratios, rows), self.aspirated[rows])

    def figures(self, log_ratios: np.ndarray, group: np.ndarray) -> dict[str, Any]:
        rows = group & ~np.isnan(log_ratios)
        correct, aspirated, balanced = (
            self.correct(log_ratios, rows),
            self.aspirated[rows],
            self.balanced(log_ratios, rows),
        )
        figures = {
            "balanced_accuracy": balanced,
            "accuracy": float(correct.mean()) if rows.any() else None,
            "tokens": int(rows.sum()),
            "aspirated": int(aspirated.sum()),
            "untested": int((group & ~rows).sum()),
            "interval": None,
        }
        if balanced is None:
            return figures
        ratios = log_ratios[rows]
        return figures | {
            "interval": metrics.interval(metrics.bootstrap(correct, aspirated, self.speakers[rows], self.words[rows])),
            "calibration_error": metrics.calibration_error(ratios, aspirated),
            "unsure": float(np.mean(np.abs(ratios) <= metrics.unsure_limit(ratios, aspirated))),
            "by_place": {
                str(place): {
                    "balanced_accuracy": self.balanced(log_ratios, rows & (self.places == place)),
                    "tokens": int((self.places[rows] == place).sum()),
                    "aspirated": int(aspirated[self.places[rows] == place].sum()),
                }
                for place in np.unique(self.places[rows])
            },
        }

    def against(self, first: np.ndarray, second: np.ndarray, group: np.ndarray) -> dict[str, Any] | None:
        rows = group & ~np.isnan(first + second)
        labels = self.aspirated[rows], self.speakers[rows], self.words[rows]
        return metrics.paired_test(self.correct(first, rows), self.correct(second, rows), *labels)


def summarise(trials: Trials, description: dict[str, Any]) -> dict[str, Any]:
    """The content of results.json."""
    tokens, systems = Tokens(trials), dict[str, Any]()
    for name, log_ratios in trials.log_ratios.items():
        entry = systems[name] = {}
        for (position, kind), group in tokens.groups.items():
            figures = tokens.figures(log_ratios, group)
            if name != BASELINE:
                figures["against_baseline"] = tokens.against(log_ratios, trials.log_ratios[BASELINE], group)
            (entry if position == "initial" else entry.setdefault(position, {}))[kind] = figures
    ablation = {
        kind: {f: tokens.balanced(trials.ablations[f], tokens.groups["initial", kind]) for f in features}
        for kind, features in CLASS_FEATURES.items()
    }
    return {"format": FORMAT, **description, "folds": trials.folds, "systems": systems, "ablation": ablation}


def figures_of(results: dict[str, Any], system: str, position: str, kind: str) -> dict[str, Any]:
    entry = results["systems"][system]
    return (entry if position == "initial" else entry[position])[kind]
