"""The report's plots. Each panel is a figure of its own, so that they reflow on a phone and on paper."""

from typing import Any

import numpy as np

from aspiration.acoustics.ap_features import SWEPT_INSTANTS_MS
from aspiration.detectors.ap_gmm import ApGmm, sweeps
from aspiration.report.pages import COLOURS, new_figure, svg
from aspiration.report.tables import spaced
from aspiration.studies.compare.figures import make_groups
from aspiration.studies.compare.trials import Trials
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES

PANEL_INCHES = 3.6, 2.5
HISTOGRAM_BINS = 24


def _panel(title: str, x_label: str, y_label: str) -> tuple[Any, Any]:
    figure, axes = new_figure(1, 1, *PANEL_INCHES)
    # Fixed margins: finding them anew would take most of the report's time.
    figure.set_layout_engine(None)
    figure.subplots_adjust(left=0.18, right=0.97, bottom=0.2, top=0.88)
    axis = axes[0, 0]
    axis.set_title(title, fontsize=10, y=1, parse_math=False)
    axis.set(xlabel=x_label, ylabel=y_label)
    axis.locator_params(nbins=4)
    return figure, axis


def separability_panels(trials: Trials, rows: np.ndarray) -> list[str]:
    """Patil and Rao's Figures 4 and 5."""
    rows = np.flatnonzero(rows & trials.tokens.field("counts"))
    aspirated = trials.tokens.field("aspirated")[rows].astype(bool)
    panels = []
    for kind, curves in sweeps(trials.tokens.clean(ApGmm, rows), aspirated).items():
        figure, axis = _panel(f"{spaced(kind)}s", "ms after the vowel onset", "separability (2 is chance)")
        for (name, curve), colour, marker in zip(curves.items(), COLOURS, "os", strict=False):
            axis.plot(SWEPT_INSTANTS_MS, curve, color=colour, marker=marker, label=f"{name} features")
        axis.set_xticks(SWEPT_INSTANTS_MS)
        axis.legend(frameon=False, fontsize=9)
        panels.append(svg(figure))
    return panels


def _histogram(title: str, log_ratios: np.ndarray, aspirated: np.ndarray) -> str:
    figure, axis = _panel(title, "log-likelihood ratio for aspiration", "share of tokens")
    reach = max(float(np.percentile(np.abs(log_ratios), 98)), 0.1)
    edges = np.linspace(-reach, reach, HISTOGRAM_BINS + 1)
    for side, colour, label in zip((~aspirated, aspirated), COLOURS, ("unaspirated", "aspirated"), strict=False):
        counts, _ = np.histogram(log_ratios[side].clip(-reach, reach), edges)
        axis.stairs(counts / max(side.sum(), 1), edges, fill=True, color=colour, alpha=0.6, label=label)
    axis.axvline(0, color="black", linewidth=0.8)
    axis.margins(y=0.3)  # room for the legend
    axis.legend(frameon=False, fontsize=9, loc="upper center", ncols=2, borderpad=0)
    return svg(figure)


def ratio_panels(trials: Trials) -> list[str]:
    """Their Figure 7, for each class and system."""
    groups, panels = make_groups(trials), []
    for kind in PLOSIVE_CLASSES:
        group = groups["initial", kind]
        for system in trials.log_ratios:
            ratios = group.log_ratios[system]
            judged = np.isfinite(ratios)
            if judged.any():
                title = f"{system}: {spaced(kind)}s"
                panels.append(_histogram(title, ratios[judged], group.labels.aspirated[judged]))
    return panels
