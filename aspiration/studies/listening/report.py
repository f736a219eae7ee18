"""A listening test's result, laid out as Patil and Rao's Table 9."""

from typing import Any

from aspiration.report.tables import Table, number, percent, spaced


def _cell(figures: dict[str, Any]) -> str:
    return f"{percent(figures['agreement'])} ({number(figures['kappa'])})" if figures["count"] else "-"


def agreement_table(results: dict[str, Any]) -> Table:
    rows = []
    for kind, figures in results["classes"].items():
        listeners, systems = figures["listeners"], figures["systems"].values()
        agreed = round(listeners["count"] * (listeners["agreement"] or 0))
        rows.append([spaced(kind), str(listeners["count"]), _cell(listeners), str(agreed), *map(_cell, systems)])
    whole = results["classes"]["all"]
    missing = results["clips"] - whole["listeners"]["count"]
    note = "Detectors are set against the consensus: the clips that both listeners label alike."
    note += f"\n{missing} of {results['clips']} clips lack a listener's label and are left out." * bool(missing)
    header = ["class", "clips", "listeners", "consensus", *whole["systems"]]
    return Table("Agreement in % (Cohen's kappa)", header, rows, note)
