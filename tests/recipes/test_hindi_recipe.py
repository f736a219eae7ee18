"""./run.sh, in the environment that runs the tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "run.sh"


def recipe(cwd, *arguments):
    env = {**os.environ, "ASPIRATION_VENV": sys.prefix}
    return subprocess.run([SCRIPT, *map(str, arguments)], cwd=cwd, env=env, capture_output=True, encoding="utf-8")


def test_the_demo_says_that_it_is_synthetic(demo, tmp_path):
    result = recipe(tmp_path, "--stop-stage=0")
    assert result.returncode == 0 and "synthetic" in result.stdout and "./run.sh --corpus" in result.stdout
    assert result.stderr.count("== Stage") == 1
    assert sum(path.stat().st_size for path in demo.rglob("*")) < 3e6


@pytest.mark.parametrize("arguments", [["--stage", "two"], ["--corpse", "x"], ["--nj"], ["--corpus", "nowhere"]])
def test_a_wrong_call_exits_with_2(tmp_path, arguments):
    result = recipe(tmp_path, *arguments)
    assert result.returncode == 2 and "Error: " in result.stderr


def test_a_slice_of_real_hindi(shared_data, subset, tmp_path):
    corpus = subset(shared_data / "hindi-read", tmp_path / "my slice", 50, 2)
    result = recipe(tmp_path, "--corpus", corpus, "--detector", "none")
    assert result.returncode == 0, result.stderr
    out = tmp_path / "exp/my slice"
    assert all((out / name).exists() for name in ("mono/final.mdl", "align/phones.ctm", "measure/tokens.csv"))
    systems = json.loads((out / "compare/results.json").read_text(encoding="utf-8"))["systems"]
    for name in "ap-gmm", "mfcc-hmm":
        assert name in result.stdout and systems[name]["unvoiced_stop"]["tokens"] > 50
