"""check, align and decode."""

import json
import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.textgrid import read_tiers


@pytest.fixture(scope="module")
def awkward(tiny, tmp_path_factory):
    """One recording under awkward names and in awkward states, and three unusable utterances."""
    folder, utterance = tmp_path_factory.mktemp("awkward"), read_corpus(tiny).utterances[0]
    samples = audio.load(utterance)
    recordings = {
        "clean/a.wav": audio.wav_bytes(samples),
        'राम\'s $HOME; "x"/a.WAV': audio.wav_bytes(samples),
        "quiet/a.wav": audio.wav_bytes(samples / 70),
        "clipped/a.wav": audio.wav_bytes(samples * 4),
        "rate/a.wav": audio.wav_bytes(audio.resample(samples, audio.RATE, 44100), 44100),
        "bad/empty.wav": b"",
        "bad/silent.wav": audio.wav_bytes(np.zeros(32000)),
        "bad/brief.wav": audio.wav_bytes(samples[:4000]),
    }
    for name, data in recordings.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(data)
        (folder / name).with_suffix(".lab").write_text(utterance.text, encoding="utf-8")
    return folder


def test_check_counts_and_names_problems(run, tiny, awkward):
    assert "4 utterances, 4 usable" in run("check", tiny, "--lang", "hi").stdout
    said = run("check", awkward, "--lang", "hi", status=1).stdout
    assert all(part in said for part in ("5 usable", "is empty", "is silent", "too short", "clipped", "very quiet"))


def test_align_accounts_for_every_utterance(run, awkward, mono, tmp_path):
    run("align", awkward, "--lang", "hi", "--model", mono, "--out", tmp_path, status=1, env={"LC_ALL": "C"})
    failed = [line.split("\t")[0] for line in (tmp_path / "failed.tsv").read_text(encoding="utf-8").splitlines()]
    assert failed == ["utt", "bad/brief", "bad/empty", "bad/silent"]
    grids, clean = list(tmp_path.glob("*/a.TextGrid")), read_tiers(tmp_path / "clean/a.TextGrid")
    assert len(grids) == 5
    assert [word.label for word in clean["words"]] == (awkward / "clean/a.lab").read_text(encoding="utf-8").split()
    for grid in grids:
        shifts = [abs(a.end - b.end) for a, b in zip(read_tiers(grid)["phones"], clean["phones"], strict=True)]
        assert np.median(shifts) <= 0.011
    lines = (tmp_path / "phones.ctm").read_text(encoding="utf-8").splitlines()
    assert len(lines) == 5 * len(clean["phones"]) and {len(line.split()) for line in lines} == {6}


def test_awkward_names_train(run, awkward, tmp_path):
    said = run("train", awkward, "--lang", "hi", "--out", tmp_path, "--phones", "broad", "--max-failed", "50%").stdout
    assert "trained on 5 utterances" in said


def test_an_id_cannot_leave_the_output_folder(run, tiny, mono, tmp_path):
    corpus = shutil.copytree(tiny, tmp_path / "corpus")
    for table in corpus.iterdir():
        table.write_text(table.read_text(encoding="utf-8").replace("f1-01 ", "../up "), encoding="utf-8")
    run("align", corpus, "--lang", "hi", "--model", mono, "--out", tmp_path / "out", status=1)
    assert not (tmp_path / "up.TextGrid").exists() and "../up" in (tmp_path / "out/failed.tsv").read_text()


@pytest.mark.parametrize("kind", ["mono", "tri", "bundled"])
def test_decode_tunes_until_insertions_equal_deletions(request, run, kaldi, demo, subset, kind, tmp_path):
    model = [] if kind == "bundled" else ["--model", request.getfixturevalue(kind)]
    run("decode", subset(demo, tmp_path / "corpus", 2), "--lang", "hi", "--out", tmp_path / "out", *model)
    figures = json.loads((tmp_path / "out/results.json").read_text())
    length = figures["correct"] + figures["substituted"] + figures["deleted"]
    assert abs(figures["inserted"] - figures["deleted"]) <= 0.015 * length
    assert figures["percent_correct"] > 20
    assert len((tmp_path / "out/per_utt").read_text(encoding="utf-8").splitlines()) == 4 * 12
    paths = kaldi("gunzip -c lattices/lat.*.gz | lattice-best-path ark:- ark,t:-", tmp_path / "out")
    assert len(paths.splitlines()) == 12


def test_a_higher_penalty_gives_fewer_phones(run, tiny, mono, tmp_path):
    def count(penalty):
        run("decode", tiny, "--lang", "hi", "--model", mono, "--out", tmp_path, "--penalty", penalty)
        return len((tmp_path / "hypotheses.txt").read_text(encoding="utf-8").split())

    assert count(-3) > count(8)


def test_running_out_of_memory_is_an_error_with_a_next_step(tmp_path):
    with (tmp_path / "list.csv").open("wb") as listing:
        listing.truncate(8 << 30)  # sparse
    result = subprocess.run(
        [sys.executable, "-m", "aspiration", "check", tmp_path / "list.csv", "--lang", "hi"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30)),
    )
    assert result.returncode == 1 and "not enough memory" in result.stderr and "Traceback" not in result.stderr
