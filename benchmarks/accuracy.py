"""The accuracy that is printed beside each time."""

import csv
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from harness import Bench, fresh
from sklearn.metrics import roc_auc_score

from aspiration.assess.record_types import Record
from baseline_mfcc.corpus.textgrid import read_tiers
from baseline_mfcc.hmm.alignment_files import read_ctm


def phone_errors(bench: Bench, model: Path, lang: str, tests: dict[str, Path]) -> str:
    """Every model goes through the same null-grammar decoding."""
    rates = []
    for name, test in tests.items():
        out = fresh(bench.work / "decode")
        bench.ours("decode", test / "data", "--lang", lang, "--model", model, "--out", out, "--max-failed", "0.1")
        rates.append(f"{json.loads((out / 'results.json').read_text())['phone_error_rate']:.1f}% {name}")
    return f"phone errors {', '.join(rates)}"


def onsets(grids: Path, reference_ctm: Path) -> str:
    """How many utterances aligned, and how many of their phone onsets lie within 20 ms of one in the reference."""
    reference, near, paths = read_ctm(reference_ctm), [], list(grids.rglob("*.TextGrid"))
    for path in paths:
        if theirs := [interval.start for interval in reference.get(path.stem, [])]:
            own = np.array([interval.start for interval in read_tiers(path)["phones"]])
            near += (np.abs(own[:, None] - theirs).min(axis=1) < 0.0205).tolist()
    return f"{len(paths)} aligned; {np.mean(near):.0%} of onsets within 20 ms of Kaldi's"


def vot_separation(tokens: Path, column: str) -> str:
    with tokens.open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    stops = [row for row in rows if row["phone"].rstrip("ʰ") in ("k", "ʈ", "t̪") and row["before"] == "vowel"]
    area = roc_auc_score(["ʰ" in row["phone"] for row in stops], [float(row[column]) for row in stops])
    return f"{len(rows)} plosives; VOT tells aspirates at AUC {area:.2f}"


def verdicts(records: Sequence[Record]) -> str:
    """Of natives' readings, the mean overall score and the share of words marked wrong."""
    marked = np.mean([bool(word["error"]) for record in records for word in record["words"]])
    return f"overall {np.mean([record['scores']['overall'] for record in records]):.0f}, {marked:.1%} of words marked"


def scored(folder: Path) -> str:
    with (folder / "scores.jsonl").open(encoding="utf-8") as lines:
        return verdicts(list(map(json.loads, lines)))
