import csv
import json
import re
from pathlib import Path

import pytest


def test_training_on_one_corpus_and_testing_on_another(run, demo, subset, tmp_path):
    women, everyone = subset(demo, tmp_path / "women", 24, 3), subset(demo, tmp_path / "all", 24)
    for name in "wav.scp", "text", "utt2spk":
        lines = (everyone / name).read_text(encoding="utf-8").splitlines(keepends=True)
        (everyone / name).write_text("".join(line for line in lines if line.startswith("m1")), encoding="utf-8")
    command = ["compare", women, "--lang", "hi", "--test", everyone, "--detector", "none", "--out", tmp_path / "out"]
    command += ["--aligner", "broad", "--max-failed", "0.2"]
    printed = run(*command).stdout
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert list(results["systems"]) == ["ap-gmm", "mfcc-hmm", "mfcc-gmm", "ap-mfcc-gmm"]
    stops = results["systems"]["ap-gmm"]["unvoiced_stop"]
    assert stops["interval"][0] <= stops["balanced_accuracy"] <= stops["interval"][1]
    assert stops["tokens"] == sum(place["tokens"] for place in stops["by_place"].values()) > 20
    assert "labial" not in stops["by_place"]
    assert f"{100 * stops['balanced_accuracy']:.1f}" in printed
    report = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert all(title in report for title in ("Features by corpus", "Feature ablation", "Separability", "<svg"))
    assert " ".join(printed.split()).startswith(results["summary"])
    assert report.index(results["summary"]) < report.index("<table")
    again = run(*command)
    assert "skipped" in again.stderr
    assert again.stdout == printed


def test_one_speaker_is_too_few(run, demo, subset, tmp_path):
    result = run("compare", subset(demo, tmp_path / "one", 4, 1), "--lang", "hi", "--out", tmp_path / "out", status=2)
    assert "Too few speakers" in result.stderr
    assert not (tmp_path / "out/results.json").exists()


def test_vot_from_the_alignments_that_come_with_a_corpus(run, shared_data, tmp_path):
    from baseline_mfcc.corpus.textgrid import read_tiers

    corpus = shared_data / "english-vot"
    run("measure", corpus, "--lang", "en", "--alignments", corpus, "--out", tmp_path)
    with (tmp_path / "tokens.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["vowel_onset"]]
    errors = []
    for grid in corpus.glob("voiceless/*.TextGrid"):
        ((start, end, _),) = read_tiers(grid)["vot"]
        row = min(
            (r for r in rows if r["utt"] == f"voiceless/{grid.stem}"), key=lambda r: abs(float(r["burst"]) - start)
        )
        errors.append(float(row["vot_ms"]) - 1000 * (end - start))
    assert sum(abs(error) <= 10 for error in errors) >= 0.9 * len(errors) > 30
    assert {"words", "phones", "release", "vot"} == read_tiers(tmp_path / f"voiceless/{grid.name}").keys()
    assert errors != pytest.approx([0] * len(errors), abs=0.2)  # the marks were not simply read back


def test_the_published_figures_hold_on_hindi_read(run, shared_data, tmp_path):
    """Each system's accuracy on stops is within three points of RESULTS, or better."""
    published = (Path(__file__).parents[2] / "recipes/hindi_aspiration/RESULTS").read_text(encoding="utf-8")
    table = published.partition("Word-initial: hindi-read, 10 folds")[2].partition("\n\n")[0]
    floors = re.findall(r"^((?:un)?voiced stop) +(\S+) +\d+ \(\d+\) +([\d.]+)", table, re.M)
    assert len(floors) == 10
    run("compare", shared_data / "hindi-read", "--lang", "hi", "--detector", "contour", "--out", tmp_path)
    systems = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["systems"]
    for kind, system, figure in floors:
        assert 100 * systems[system][kind.replace(" ", "_")]["balanced_accuracy"] > float(figure) - 3, (kind, system)
