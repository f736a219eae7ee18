"""Who won a comparison and how surely, in words."""

from typing import Any

from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.controls import MfccGmm
from aspiration.report.tables import percent, spaced
from aspiration.studies.compare.figures import ALL_CLASSES, FEW_ASPIRATED, is_clear, pair_of
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES


def signed(share: float) -> str:
    return percent(round(share, 3) + 0.0, "+")  # adding zero turns -0.0 into 0.0


def with_interval(difference: dict[str, Any]) -> str:
    low, high = difference["interval"]
    return f"{signed(difference['difference'])} ({signed(low)} to {signed(high)})"


def _listed(names: list[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]] if len(names) > 1 else names)


def _winner(results: dict[str, Any]) -> str:
    overall = {name: entry[ALL_CLASSES] for name, entry in results["systems"].items()}
    ranked = [name for name, figures in overall.items() if figures["balanced_accuracy"] is not None]
    ranked.sort(key=lambda name: -overall[name]["balanced_accuracy"])
    leads = [lead for name in ranked[1:] if (lead := pair_of(results, ranked[0], name, "initial", ALL_CLASSES))]
    if not leads:
        return "No winner: there are too few word-initial plosives to compare two systems on."
    best, narrowest = overall[ranked[0]], leads[0]
    unsure = [lead["second"] for lead in leads if not is_clear(lead)]
    if best["thin"]:
        outcome = f"scores highest, but {best['aspirated']} aspirates are too few to name a winner"
    elif unsure:
        outcome = f"scores highest, but its lead over {_listed(unsure)} may be chance"
    else:
        outcome = "wins, clearly ahead of every other system"
    low, high = narrowest["interval"]
    speakers = f"{best['speakers']} speaker{'s' * (best['speakers'] > 1)}"
    return (
        f"{ranked[0]} {outcome}: {percent(best['balanced_accuracy'])}% balanced accuracy on {best['tokens']} "
        f"word-initial plosives of {speakers}, {percent(abs(narrowest['difference']))} points above "
        f"{narrowest['second']} (95% interval {signed(low)} to {signed(high)})."
    )


def _features(results: dict[str, Any]) -> str:
    """The question of the paper, from the two systems that differ in nothing but their features."""
    findings, thin = [], []
    for kind in PLOSIVE_CLASSES:
        pair, name = pair_of(results, ApGmm.name, MfccGmm.name, "initial", kind), f"{spaced(kind)}s"
        if pair is None or pair["thin"]:
            thin.append(name)
        else:
            outcome = "not clearly different" if not is_clear(pair) else "better" if pair["difference"] > 0 else "worse"
            findings.append(f"{outcome} on {name}, {with_interval(pair)}")
    sentences = []
    if findings:
        sentences.append(
            "Against MFCCs at the same landmarks under the same GMM, the acoustic-phonetic features are "
            f"{'; '.join(findings)}."
        )
    if thin:
        sentences.append(f"Under {FEW_ASPIRATED} aspirates were tested among {_listed(thin)}: too few to tell.")
    return " ".join(sentences)


def summary(results: dict[str, Any]) -> str:
    return f"{_winner(results)} {_features(results)}"
