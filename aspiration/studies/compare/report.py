"""A comparison as tables and as report.html."""

from pathlib import Path
from typing import Any

import numpy as np

from aspiration.acoustics.ap_features import FEATURES, SWEPT_INSTANTS_MS
from aspiration.detectors.ap_gmm import ApGmm, sweeps
from aspiration.report.pages import COLOURS, new_figure, svg, write_page
from aspiration.report.tables import Table, number, percent, spaced
from aspiration.studies.compare import feature_statistics
from aspiration.studies.compare.figures import BASELINE, POSITIONS, Tokens, figures_of
from aspiration.studies.compare.trials import Trials
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

FEW_ASPIRATED = 30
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


def heading(results: dict[str, Any]) -> str:
    train, test = results["train"], results["test"]
    trial = (
        f"trained on {train}, tested on {test}"
        if test
        else f"{train}, {results['folds']} folds with speakers and prompts apart"
    )
    return f"{trial}; aligner: {results['aligner']}"


def accuracy_table(results: dict[str, Any], position: str) -> Table:
    rows = []
    for kind in PLOSIVE_CLASSES:
        for index, system in enumerate(results["systems"]):
            figures = figures_of(results, system, position, kind)
            test, bounds = figures.get("against_baseline"), figures["interval"]
            rows.append(
                [
                    "" if index else spaced(kind),
                    system,
                    f"{figures['tokens']} ({figures['aspirated']}{'*' * (figures['aspirated'] < FEW_ASPIRATED)})",
                    "too few" if figures["balanced_accuracy"] is None else percent(figures["balanced_accuracy"]),
                    " to ".join(map(percent, bounds)) if bounds else "-",
                    percent(figures["accuracy"]),
                    f"{percent(test['difference'], '+')}, p = {test['p']:.3f}" if test else "",
                ]
            )
    header = [
        "class",
        "system",
        "tokens (asp.)",
        "balanced %",
        "95% interval",
        "plain %",
        f"against {BASELINE}",
    ]
    note = f"* Under {FEW_ASPIRATED} aspirated tokens: too few to rely on." * any("*" in row[2] for row in rows)
    return Table(f"{POSITIONS[position]}: {heading(results)}", header, rows, note)


def _place_table(results: dict[str, Any]) -> Table:
    rows = []
    for kind in PLOSIVE_CLASSES:
        by_system = [results["systems"][system][kind].get("by_place", {}) for system in results["systems"]]
        for place, counts in max(by_system, key=len).items():
            accuracies = [percent(places.get(place, {}).get("balanced_accuracy")) for places in by_system]
            rows.append([spaced(kind), place, f"{counts['tokens']} ({counts['aspirated']})", *accuracies])
    return Table(
        "Word-initial balanced accuracy within each place",
        ["class", "place", "tokens (asp.)", *results["systems"]],
        rows,
    )


def _ablation_table(results: dict[str, Any]) -> Table:
    whole = [results["systems"][ApGmm.name][kind]["balanced_accuracy"] for kind in PLOSIVE_CLASSES]
    rows = [["none", *map(percent, whole)]]
    for feature, title in zip(FEATURES, FEATURE_TITLES, strict=True):
        without = [results["ablation"][kind].get(feature) for kind in PLOSIVE_CLASSES]
        rows.append(
            [
                title,
                *(percent(None if a is None or b is None else a - b, "+") for a, b in zip(without, whole, strict=True)),
            ]
        )
    note = "The change in ap-gmm's word-initial balanced accuracy, in points, when it is trained without one feature."
    return Table("Feature ablation", ["left out", *map(spaced, PLOSIVE_CLASSES)], rows, note)


def _statistics_table(title: str, trials: Trials, groups: dict[str, np.ndarray], against: str) -> Table:
    rows = [
        [row.phone, row.group, str(row.tokens)]
        + [
            f"{number(mean, 1 + (name == 'f1_f3_sync'))} ({number(deviation, 1 + (name == 'f1_f3_sync'))})"
            + " *" * bool(p < feature_statistics.SIGNIFICANCE)
            for name, mean, deviation, p in zip(FEATURES, row.means, row.deviations, row.p_values, strict=True)
        ]
        for row in feature_statistics.by_phone(trials.tokens, groups)
    ]
    note = (
        f"Word-initial mean (standard deviation). * differs from {against} (t-test, p < "
        f"{feature_statistics.SIGNIFICANCE})."
    )
    return Table(
        title,
        ["phone", "group", "tokens", *FEATURE_TITLES],
        rows,
        note if rows else "The corpus does not give its speakers' sexes.",
    )


def _statistics_tables(results: dict[str, Any], trials: Trials) -> list[Table]:
    sexes = np.array([utterance.sex for utterance in trials.tokens.utterances])
    by_sex = {"men": trials.tested & (sexes == "m"), "women": trials.tested & (sexes == "f")}
    tested = {results["test"] or results["train"]: trials.tested}
    tables = [
        _statistics_table("Features by phone", trials, tested, "the unaspirated phone"),
        _statistics_table("Features by sex", trials, by_sex, "men"),
    ]
    if results["test"]:
        corpora = {f"{results['train']} (train)": ~trials.tested, f"{results['test']} (test)": trials.tested}
        tables.append(_statistics_table("Features by corpus", trials, corpora, "the training corpus"))
    return tables


def _separability_plot(results: dict[str, Any], trials: Trials) -> str:
    rows = np.flatnonzero(trials.tokens.field("counts") & (trials.tested != bool(results["test"])))
    curves = sweeps(trials.tokens.clean(ApGmm, rows), trials.tokens.field("aspirated")[rows].astype(bool))
    figure, axes = new_figure(1, 2, height=3)
    for axis, kind in zip(axes[0], ("unvoiced_stop", "voiced_stop"), strict=True):
        for (name, curve), colour, marker in zip(curves.get(kind, {}).items(), COLOURS, "os", strict=False):
            axis.plot(SWEPT_INSTANTS_MS, curve, color=colour, marker=marker, label=f"{name} features")
            axis.legend(frameon=False)
        axis.set(
            title=f"{spaced(kind)}s",
            xlabel="ms after the vowel onset",
            ylabel="separability (2 is chance)",
            xticks=SWEPT_INSTANTS_MS,
        )
    return svg(figure)


def _histograms(trials: Trials) -> str:
    tokens = Tokens(trials)
    figure, axes = new_figure(len(trials.log_ratios), len(PLOSIVE_CLASSES), height=2.1)
    for row, (system, log_ratios) in zip(axes, trials.log_ratios.items(), strict=True):
        for axis, kind in zip(row, PLOSIVE_CLASSES, strict=True):
            rows = tokens.groups["initial", kind] & ~np.isnan(log_ratios)
            reach = max(float(np.percentile(np.abs(log_ratios[rows]), 98)), 0.1) if rows.any() else 1
            for side, colour, label in zip((False, True), COLOURS, ("unaspirated", "aspirated"), strict=False):
                values = log_ratios[rows & (tokens.aspirated == side)].clip(-reach, reach)
                shares = np.full(len(values), 1 / max(len(values), 1))
                axis.hist(
                    values,
                    np.linspace(-reach, reach, 25),
                    weights=shares,
                    color=colour,
                    alpha=0.6,
                    label=label,
                )
            axis.axvline(0, color="black", linewidth=0.8)
            axis.set_title(f"{system}: {spaced(kind)}s", fontsize=9)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=2, frameon=False)
    figure.supxlabel("log-likelihood ratio, aspirated over unaspirated", fontsize=10)
    figure.supylabel("share of tokens", fontsize=10)
    return svg(figure)


def write_report(path: Path, results: dict[str, Any], trials: Trials) -> None:
    accuracy = [accuracy_table(results, position) for position in POSITIONS]
    write_page(
        path,
        "tables.html",
        title="Aspiration detectors compared",
        subtitle=heading(results),
        tables=[
            *accuracy,
            _place_table(results),
            _ablation_table(results),
            *_statistics_tables(results, trials),
        ],
        plots={
            "Separability": _separability_plot(results, trials),
            "Word-initial likelihood ratios": _histograms(trials),
        },
    )
