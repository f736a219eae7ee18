"""A comparison as report.html."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from aspiration.acoustics.ap_features import FEATURES
from aspiration.report.pages import write_page
from aspiration.report.tables import Table, number
from aspiration.studies.compare import feature_statistics, plots, tables
from aspiration.studies.compare.feature_statistics import SIGNIFICANCE
from aspiration.studies.compare.figures import POSITIONS
from aspiration.studies.compare.trials import Trials
from baseline_mfcc.corpus.records import Failure

TERMS = {
    "class": "Plosives are stops or affricates, voiced or unvoiced. The first rows pool the tokens that every "
    "system judged. प and फ are left out, as फ is often /f/.",
    "system": "ap-gmm: acoustic-phonetic features at the burst and the vowel onset, under Gaussian mixtures. "
    "mfcc-hmm: a forced choice between the HMMs of the two forms. mfcc-gmm: ap-gmm with MFCCs in place of its "
    "features. ap-mfcc-gmm: ap-gmm with both. Any others are detectors beyond the paper.",
    "tokens (asp.)": "How many plosives were tested and, in brackets, how many of them are spelled as aspirated.",
    "balanced %": "The mean of the accuracy on aspirated and on unaspirated tokens. Guessing scores 50.",
    "95% interval": "Where the figure falls in 95% of 1,000 trials that draw the speakers and the words again.",
    "plain %": "The share of all tokens that were judged as they are spelled. Unaspirated ones dominate it.",
    "pair": "Two systems on the same tokens. An interval that includes zero means that the difference may be "
    "chance. Each interval stands alone: among twenty equal pairs, about one would seem to differ.",
    "place": "Where the mouth closes. Within one place, a system gains nothing by recognising the place.",
    "left out": "ap-gmm is trained again without this feature. A fall means that the feature helps.",
    "lag-VOT (ms)": "The time from the burst to the vowel's onset.",
    "H1-H2 (dB)": "The first harmonic's level over the second's. It rises with breathy voice.",
    "A1-A3 (dB)": "The strongest harmonic near the first formant over the strongest near the third: spectral tilt.",
    "SNR (dB)": "The vowel's power over the noise between its harmonics.",
    "pre-onset (dB)": "High over low frequencies just before the vowel. It falls where aspiration follows frication.",
    "F1-F3 sync": "How alike the envelopes of the first and third formants are. Breath noise lowers it.",
    "low-band slope (dB)": "Energy in 400 to 2000 Hz over that in 60 to 400 Hz.",
    "B3 (dB)": "Energy in 2 to 5 kHz over that of the whole spectrum.",
}


def _statistics_table(title: str, trials: Trials, groups: dict[str, np.ndarray], against: str) -> Table:
    rows = []
    for row in feature_statistics.by_phone(trials.tokens, groups):
        cells = [row.phone, row.group, str(row.tokens)]
        for name, mean, deviation, p_value in zip(FEATURES, row.means, row.deviations, row.p_values, strict=True):
            digits = 2 if name == "f1_f3_sync" else 1
            mark = " †" if p_value < SIGNIFICANCE else ""
            cells.append(f"{number(mean, digits)} ({number(deviation, digits)}){mark}")
        rows.append(cells)
    note = f"Word-initial mean (standard deviation). † differs from {against} (t-test, p < {SIGNIFICANCE})."
    header = ["phone", "group", "tokens", *tables.FEATURE_TITLES]
    return Table(title, header, rows, note if rows else "The corpus does not give its speakers' sexes.")


def _statistics_tables(results: dict[str, Any], trials: Trials) -> list[Table]:
    sexes = np.array([utterance.sex for utterance in trials.tokens.utterances])
    by_sex = {"men": trials.tested & (sexes == "m"), "women": trials.tested & (sexes == "f")}
    tested = {results["test"] or results["train"]: trials.tested}
    found = [
        _statistics_table("Features by phone", trials, tested, "the unaspirated phone"),
        _statistics_table("Features by sex", trials, by_sex, "men"),
    ]
    if results["test"]:
        corpora = {"training": ~trials.tested, "test": trials.tested}
        found.append(_statistics_table("Features by corpus", trials, corpora, "the training speech"))
    return found


def write_report(path: Path, results: dict[str, Any], trials: Trials, failures: Sequence[Failure]) -> None:
    by_position = [
        table(results, position) for position in POSITIONS for table in (tables.accuracy_table, tables.pair_table)
    ]
    details = [tables.place_table(results), tables.ablation_table(results)]
    trained_on = ~trials.tested if results["test"] else trials.tested
    write_page(
        path,
        "tables.html",
        title="Aspiration detectors compared",
        subtitle=tables.heading(results),
        summary=results["summary"],
        tables=[*by_position[:2], *details, *by_position[2:], *_statistics_tables(results, trials)],
        terms=TERMS,
        failures=failures,
        plots={
            "Separability": plots.separability_panels(trials, trained_on),
            "Word-initial likelihood ratios": plots.ratio_panels(trials),
        },
    )
