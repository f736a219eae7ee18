"""A comparison's figures as tables, for the terminal and the report."""

import itertools
from typing import Any

from aspiration.acoustics.ap_features import FEATURES
from aspiration.report.tables import Table, percent, spaced
from aspiration.studies.compare.figures import ALL_CLASSES, FEW_ASPIRATED, POSITIONS, figures_of, is_clear, pair_of
from aspiration.studies.compare.summary import with_interval
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

FEATURE_TITLES = (
    "lag-VOT (ms)",
    "H1-H2 (dB)",
    "A1-A3 (dB)",
    "SNR (dB)",
    "pre-onset (dB)",
    "F1-F3 sync",
    "low-band slope (dB)",
    "B3 (dB)",
)
THIN_NOTE = f"* Under {FEW_ASPIRATED} aspirated tokens: too few to rely on."
CLEAR_NOTE = "! The interval leaves out zero."


def heading(results: dict[str, Any]) -> str:
    train, also = results["train"], results["also"]
    if results["test"]:
        trial = f"trained on {', '.join([train, *also])}, tested on {results['test']}"
    else:
        trial = f"{train}, {results['folds']} folds with speakers and prompts apart"
        trial += f", also trained on {', '.join(also)}" if also else ""
    return f"{trial}; aligner: {results['aligner']}"


def _classes(position: str) -> tuple[str, ...]:
    return (ALL_CLASSES, *PLOSIVE_CLASSES) if position == "initial" else PLOSIVE_CLASSES


def _counts(figures: dict[str, Any]) -> str:
    return f"{figures['tokens']} ({figures['aspirated']}{'*' * figures['thin']})"


def _difference(difference: dict[str, Any] | None) -> str:
    if not difference or not difference["interval"]:
        return "-"
    return with_interval(difference) + (" *" if difference["thin"] else " !" if is_clear(difference) else "")


def _table(title: str, header: list[str], rows: list[list[str]], *notes: str) -> Table:
    """With a note for each mark that the rows hold."""
    cells = "".join(cell for row in rows for cell in row)
    marks = [note for note in (CLEAR_NOTE, THIN_NOTE) if note[0] in cells]
    return Table(title, header, rows, " ".join([*notes, *marks]))


def accuracy_table(results: dict[str, Any], position: str) -> Table:
    rows = []
    for kind, system in itertools.product(_classes(position), results["systems"]):
        figures = figures_of(results, system, position, kind)
        balanced = "too few" if figures["balanced_accuracy"] is None else percent(figures["balanced_accuracy"])
        interval = " to ".join(map(percent, figures["interval"])) if figures["interval"] else "-"
        rows.append([spaced(kind), system, _counts(figures), balanced, interval, percent(figures["accuracy"])])
    header = ["class", "system", "tokens (asp.)", "balanced %", "95% interval", "plain %"]
    return _table(f"{POSITIONS[position]}: {heading(results)}", header, rows)


def pair_table(results: dict[str, Any], position: str) -> Table:
    rows = []
    for first, second in itertools.combinations(results["systems"], 2):
        differences = [_difference(pair_of(results, first, second, position, kind)) for kind in _classes(position)]
        rows.append([f"{first} minus {second}", *differences])
    header = ["pair", *map(spaced, _classes(position))]
    note = "Points of balanced accuracy on the same tokens (95% interval)."
    return _table(f"{POSITIONS[position]}, differences", header, rows, note)


def place_table(results: dict[str, Any]) -> Table:
    rows = []
    for kind in PLOSIVE_CLASSES:
        by_system = [entry[kind].get("by_place", {}) for entry in results["systems"].values()]
        for place, counts in max(by_system, key=len).items():
            accuracies = [percent(places.get(place, {}).get("balanced_accuracy")) for places in by_system]
            rows.append([spaced(kind), place, _counts(counts), *accuracies])
    header = ["class", "place", "tokens (asp.)", *results["systems"]]
    return _table("Word-initial balanced accuracy within each place", header, rows)


def ablation_table(results: dict[str, Any]) -> Table:
    rows = []
    for feature, title in zip(FEATURES, FEATURE_TITLES, strict=True):
        changes = [_difference(results["ablation"][kind].get(feature)) for kind in PLOSIVE_CLASSES]
        rows.append([title.partition(" (")[0], *changes])
    note = "The change in ap-gmm's word-initial balanced accuracy without that feature, in points (95% interval)."
    return _table("Feature ablation", ["left out", *map(spaced, PLOSIVE_CLASSES)], rows, note)


def printed_tables(results: dict[str, Any]) -> list[Table]:
    word_initial = [accuracy_table(results, "initial"), pair_table(results, "initial"), ablation_table(results)]
    return [*word_initial, accuracy_table(results, "other_positions")]
