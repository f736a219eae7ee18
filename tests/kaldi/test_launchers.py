"""Jobs through Slurm, and through launchers with the interface of Kaldi's run.pl."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from baseline_mfcc.kaldi import install
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_text

# For machines without Kaldi's utils/. Like its launchers, this joins its arguments into one line for a shell.
LAUNCHER = """#!/bin/bash
if [[ $1 == --config ]]; then options=$(sed -n 's/^command sbatch//p' "$2") && shift 2 || exit; fi
log=$1 && shift
{prefix} bash -c "$*" >"$log" 2>&1
"""
PREFIXES = {"run.pl": "", "slurm.pl": "srun ${options:?no configuration}"}
# Four steps, none of which can end before all have begun.
SIDE_BY_SIDE = """
from pathlib import Path
from baseline_mfcc.kaldi.jobs import Jobs
wait = "timeout 20 bash -c 'until [[ -e 1 && -e 2 && -e 3 && -e 4 ]]; do sleep 0.05; done'"
Jobs(4, "slurm").run({name: f"touch {name}; {wait}" for name in "1234"}, Path.cwd())
"""


@pytest.fixture
def slurm():
    if not os.environ.get("SLURM_CONF"):
        pytest.skip("needs Slurm: export SLURM_CONF=$(.ci/start-slurm DIR)")


@pytest.fixture
def launcher(egs, tmp_path):
    def find(name):
        if egs:
            return str(egs / "utils" / name)
        (tmp_path / name).write_text(LAUNCHER.format(prefix=PREFIXES[name]))
        (tmp_path / name).chmod(0o755)
        return str(tmp_path / name)

    return find


@pytest.fixture(scope="module")
def results_with(run, tiny):
    def results(cmd, out):
        common = [tiny, "--lang", "hi", "--nj", 2, "--cmd", cmd]
        run("train", *common, "--out", out / "m", "--phones", "broad", "--quick")
        run("measure", *common, "--out", out / "t", "--model", out / "m")
        return [(out / name).read_bytes() for name in ("m/final.mdl", "t/tokens.csv", "t/f1-01.TextGrid")]

    return results


@pytest.fixture(scope="module")
def local_results(results_with, tmp_path_factory):
    return results_with("local", tmp_path_factory.mktemp("local"))


def test_slurm_equals_a_local_run(slurm, results_with, local_results, tmp_path):
    assert results_with("slurm --job-name=test", tmp_path) == local_results
    Jobs(1, "slurm").run({"where": "echo job $SLURM_JOB_ID"}, tmp_path)
    assert (tmp_path / "log/where.log").read_text().split()[-1].isdecimal()


@pytest.mark.parametrize("memory", ["--mem-per-cpu=100M", "--mem=1G"])
def test_steps_of_one_allocation_run_side_by_side(slurm, tmp_path, memory):
    command = ["salloc", "--ntasks=4", memory, sys.executable, "-c", SIDE_BY_SIDE]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_run_pl_equals_a_local_run(launcher, results_with, local_results, tmp_path):
    assert results_with(launcher("run.pl"), tmp_path / "a b") == local_results


def test_slurm_pl_finds_the_users_configuration_and_keeps_the_settings(slurm, launcher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KALDI_ROOT", kaldi_root := str(install.bin_folders()[0].parent))
    monkeypatch.setenv("ASPIRATION_WHISPER", awkward := "/a b/$(touch ran)")
    monkeypatch.setenv("HF_TOKEN", "secret")
    Path("conf").mkdir()
    Path("conf/slurm.conf").write_text("command sbatch --export=PATH --ntasks-per-node=1\n")
    expected = {"KALDI_ROOT": kaldi_root, "LC_ALL": "C", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    jobs = Jobs(1, launcher("slurm.pl"), tmp_path / "jobs")

    names = [*expected, "ASPIRATION_WHISPER", "HF_TOKEN"]
    assert list(jobs.map(os.getenv, names, "test")) == [*expected.values(), awkward, None]
    jobs.run({"settings": f"printenv {' '.join(expected)} >settings"}, tmp_path)
    assert Path("settings").read_text().splitlines() == list(expected.values())


def test_a_launched_jobs_error_reads_as_a_local_ones(launcher, tmp_path):
    with pytest.raises(InputError, match=r"^Cannot read .*absent"):
        list(Jobs(1, launcher("run.pl"), tmp_path).map(read_text, [tmp_path / "absent"], "test"))


def test_a_launched_job_imports_what_its_caller_can(launcher, tmp_path, monkeypatch):
    (tmp_path / "users_own.py").write_text("def times(a, b):\n    return a * b\n")
    monkeypatch.syspath_prepend(tmp_path)
    from users_own import times

    assert list(Jobs(1, launcher("run.pl"), tmp_path / "jobs").map(partial(times, 2), [4], "test")) == [8]


@pytest.mark.parametrize("cmd", ["no-such-launcher.pl", "slurm '", ""])
def test_a_wrong_launcher_is_named(tmp_path, cmd):
    with pytest.raises(InputError, match="--cmd"):
        Jobs(1, cmd).run({"a": "true"}, tmp_path)
