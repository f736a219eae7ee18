"""Exporting clips, and reading listeners' labels back."""

import csv
import json

import pytest
from sklearn.metrics import cohen_kappa_score

from aspiration.studies.listening.agreement import KEY_COLUMNS, LABELS, read_labels
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import write_table


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))


def test_export_is_blind_seeded_and_keeps_a_filled_sheet(run, demo, subset, tmp_path):
    corpus, out = subset(demo, tmp_path / "corpus", 4, 1), tmp_path / "test"
    export = ["listening-test", "export", corpus, "--lang", "hi", "--out", out, "--nj", 1]
    run(*export)
    run("measure", corpus, "--lang", "hi", "--out", tmp_path / "measured", "--nj", 1)
    tokens = rows_of(tmp_path / "measured/tokens.csv")
    wanted = {(t["utt"], t["word"]): t for t in tokens if t["position"] == "initial" and t["phone"] not in ("p", "pʰ")}
    key = rows_of(out / "key.csv")
    order = [(row["utt"], row["word"]) for row in key]
    assert sorted(order) == sorted(wanted) and order != list(wanted)
    assert rows_of(out / "labels.csv") == [{"clip": row["clip"], "label": ""} for row in key]
    for row in key:
        token, start, end = wanted[row["utt"], row["word"]], float(row["start"]), float(row["end"])
        assert start <= float(token["start"]) and end == pytest.approx(float(token["vowel_onset"]) + 0.04, abs=1e-3)
        assert ((out / "clips" / row["clip"]).stat().st_size - 44) / 2 / RATE == pytest.approx(end - start, abs=1e-3)
        assert {row["contour"], row["ap-gmm"], row["mfcc-hmm"]} <= set(LABELS)

    sheet = tmp_path / "sheet.csv"
    write_table(sheet, ["clip", "label"], ([row["clip"], row["target"]] for row in key))
    agree = ["listening-test", "agree", out, sheet, sheet]
    run(*export)
    assert "its sheets need its key.csv" in run(*export, "--seed", 1, status=2).stderr
    assert rows_of(out / "key.csv") == key
    run(*agree)
    run(*export, "--seed", 1, "--overwrite")
    assert "this test has no clip" in run(*agree, status=2).stderr

    run(*export, "--limit", 5, "--overwrite")
    assert [(row["utt"], row["word"]) for row in rows_of(out / "key.csv")] == order[:5]
    assert len(list((out / "clips").iterdir())) == 5
    (out / "labels.csv").write_text("clip,label\nclip-1.wav,aspirated\n")
    assert "edited since" in run(*export, status=2).stderr
    assert (out / "labels.csv").read_text().endswith("aspirated\n") and (out / "key.csv").exists()


def test_agreement_matches_scikit_learn(run, tmp_path):
    first, second, system = ([LABELS[int(n)] for n in digits] for digits in ("000011112", "000111122", "001011110"))
    clips = [f"clip-{n}.wav" for n in range(10)]
    key = (
        [clip, "u", "s", "w", "k", "unvoiced_stop", "", 0, 1, v]
        for clip, v in zip(clips, [*system, "unsure"], strict=True)
    )
    write_table(tmp_path / "key.csv", [*KEY_COLUMNS, "ap-gmm"], key)
    write_table(tmp_path / "a.csv", ["clip", "label"], zip(clips, [*first, "unsure"], strict=True))
    write_table(tmp_path / "b.csv", ["clip", "label"], reversed(list(zip(clips, [*second, ""], strict=True))))
    agree = ["listening-test", "agree", tmp_path, tmp_path / "a.csv", tmp_path / "b.csv"]
    classes = json.loads(run(*agree, "--json").stdout)["classes"]
    assert classes["unvoiced_stop"]["listeners"] == pytest.approx(
        {"count": 9, "agreement": 7 / 9, "kappa": cohen_kappa_score(first, second)}
    )
    consensus = [(a, verdict) for a, b, verdict in zip(first, second, system, strict=True) if a == b]
    assert classes["unvoiced_stop"]["systems"]["ap-gmm"] == pytest.approx(
        {"count": 7, "agreement": 5 / 7, "kappa": cohen_kappa_score(*zip(*consensus, strict=True))}
    )
    assert classes["voiced_stop"]["listeners"]["kappa"] is None
    assert "1 of 10 clips lack" in run(*agree).stdout


def test_a_spreadsheets_sheet_is_read(tmp_path):
    (tmp_path / "a.csv").write_text(
        "Aligner A\r\nLabel;Clip;note\r\n Aspirated ;clip-1;\r\n;;\r\n", encoding="utf-8-sig"
    )
    assert read_labels(tmp_path / "a.csv", {"clip-1.wav"}) == {"clip-1.wav": "aspirated"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("clip-1.wav,u", "line 2: 'u' is not a label"),
        ("clip-9.wav,unsure", "line 2: this test has no clip"),
        ("clip-1.wav,unsure\nclip-1.wav,aspirated", "line 3: clip-1.wav is aspirated here"),
        ("clip-1.wav,", "has no labels"),
    ],
)
def test_a_bad_sheet_is_named_with_its_line(tmp_path, rows, message):
    (tmp_path / "a.csv").write_text(f"clip,label\n{rows}\n")
    with pytest.raises(InputError, match=message):
        read_labels(tmp_path / "a.csv", {"clip-1.wav"})
