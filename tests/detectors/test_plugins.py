"""The manual's own detector, by each way in."""

import json
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import aspiration
from aspiration import bundled
from aspiration.cli.main import app
from aspiration.detectors import registry

MANUAL = (Path(__file__).parents[2] / "docs/benchmarking.md").read_text(encoding="utf-8")
SOURCE = re.search(r"^```python\n(.*?class LagVot.*?)^```", MANUAL, re.S | re.M)[1]
PROMPT = "थोडा थीरकाना थूकदान ढेला"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    path = tmp_path / "my detectors/lag-vot.py"
    path.parent.mkdir()
    path.write_text(SOURCE, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def corpus(demo, subset, tmp_path_factory):
    return subset(demo, tmp_path_factory.mktemp("plugins") / "corpus", 12, 2)


def test_a_file_joins_compare_and_runs_again_when_edited(run, file, corpus, tmp_path):
    command = ["compare", corpus, "--lang", "hi", "--speaker-folds", 2, "--out", tmp_path / "out", "--nj", 2]
    command += ["--detector", f"{file}:LagVot", "--max-failed", "1"]
    run(*command)
    results = json.loads((tmp_path / "out/results.json").read_text(encoding="utf-8"))
    assert results["systems"]["lag-vot"]["unvoiced_stop"]["tokens"] > 10
    assert any(pair["second"] == "lag-vot" for pair in results["pairs"])
    detector = registry.trainable(f"{file}:LagVot")
    assert registry.code_version(detector) != registry.code_version(detector)


@pytest.mark.parametrize("way", ["file", "listed"])
def test_it_is_learned_and_scores(way, file, corpus, demo, tmp_path, monkeypatch):
    name, audio = f"{file}:LagVot", demo / "audio/m1-02.opus"
    if way == "listed":
        monkeypatch.setitem(registry.TRAINED, "lag-vot", registry.trainable(name))
        name = "lag-vot"
    model = shutil.copytree(bundled.FOLDER, tmp_path / "model", ignore=shutil.ignore_patterns("encoder*"))
    with pytest.raises(aspiration.InputError, match="has not learned"):
        aspiration.score(audio, PROMPT, "hi", model=model, detector=name)
    app(
        ["learn", "detector", f"hi:{corpus}", "--name", name, "--model", str(model), "--nj", "1"], standalone_mode=False
    )
    assert (model / "detector-lag-vot.npz").exists()
    record = aspiration.score(audio, PROMPT, "hi", model=model, detector=name)
    assert 0 < record["words"][0]["phones"][0]["aspiration"]["probability"] <= 1


def test_a_cluster_worker_can_unpickle_a_files_detector(file):
    task = pickle.dumps(registry.trainable(f"{file}:LagVot")(7))
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).threshold)"
    assert subprocess.run([sys.executable, "-c", code], input=task, capture_output=True).stdout.strip() == b"7"


def test_an_entry_point_joins_by_its_name_and_by_default(file, monkeypatch):
    shutil.copy(file, file.parent / "installed_detectors.py")
    record = file.parent / "mine-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: mine\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[aspiration.detectors]\nlag-vot = installed_detectors:LagVot\n")
    monkeypatch.syspath_prepend(file.parent)
    assert registry.trainable("lag-vot") in registry.compared_detectors(None)
    assert registry.trainable("lag-vot") not in registry.compared_detectors(["none"])


def test_a_module_is_found_in_the_working_directory(file, monkeypatch):
    file.rename(file.parent / "local_detectors.py")
    monkeypatch.chdir(file.parent)
    assert registry.trainable("local_detectors:LagVot").name == "lag-vot"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import numpy", "import numpie", r"lag-vot.py, line \d+: No module named 'numpie'"),
        ("def fit(", "def fit((", "SyntaxError"),
        ("class LagVot", "class Other", "no class 'LagVot'"),
        ("(TokenDetector)", "", "Subclass"),
        ("def judge", "def guess", "lacks judge"),
        ('"lag-vot"', '"../x"', "needs a name"),
        ('"lag-vot"', '"contour"', "taken"),
    ],
)
def test_a_faulty_detector_is_refused_with_the_cause(file, old, new, cause):
    file.write_text(SOURCE.replace(old, new), encoding="utf-8")
    with pytest.raises(aspiration.InputError, match=cause):
        registry.trainable(f"{file}:LagVot")


@pytest.mark.parametrize(
    ("name", "cause"), [("no.py:X", "does not exist"), ("lagvot", "file.py:Class"), (":", "Write")]
)
def test_a_wrong_name_is_refused(name, cause):
    with pytest.raises(aspiration.InputError, match=cause):
        registry.trainable(name)
