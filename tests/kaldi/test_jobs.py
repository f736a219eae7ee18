"""Launchers, and what faults leave behind."""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError, KaldiError
from baseline_mfcc.runtime.outputs import open_output


def command(*arguments):
    return [sys.executable, "-m", "aspiration", *map(str, arguments)]


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


def working_in(folder):
    """The processes whose working directory lies in `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            found += [link.parent.name] * link.readlink().is_relative_to(folder)
        except OSError:
            continue
    return found


@pytest.fixture
def slurm():
    answer = shutil.which("srun") and subprocess.run(["timeout", "10", "sinfo"], capture_output=True)
    if not answer or answer.returncode:
        pytest.skip("needs Slurm: export SLURM_CONF=$(.ci/start-slurm DIR)")


def assert_equals_a_local_run(run, corpus, folder, cmd, cwd=None):
    results = []
    for launcher in "local", cmd:
        out, common = folder / str(len(results)), [corpus, "--lang", "hi", "--nj", 2, "--cmd", launcher]
        run("train", *common, "--out", out / "m", "--phones", "broad", cwd=cwd)
        run("measure", *common, "--out", out / "t", "--model", out / "m", cwd=cwd)
        results.append([(out / name).read_bytes() for name in ("m/final.mdl", "t/tokens.csv", "t/f1-01.TextGrid")])
    assert results[0] == results[1]


def test_slurm_equals_a_local_run(slurm, run, tiny, tmp_path):
    assert_equals_a_local_run(run, tiny, tmp_path, "slurm --job-name=test")
    Jobs(1, "slurm").run({"where": "echo job $SLURM_JOB_ID"}, tmp_path)
    assert (tmp_path / "log/where.log").read_text().split()[-1].isdecimal()


def test_run_pl_equals_a_local_run(egs, run, tiny, tmp_path):
    assert_equals_a_local_run(run, tiny, tmp_path / "a b", str(egs / "utils/run.pl"))


def test_slurm_pl_finds_the_users_configuration(egs, slurm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("conf").mkdir()
    Path("conf/slurm.conf").write_text("command sbatch --export=PATH --ntasks-per-node=1\n")
    assert list(Jobs(2, str(egs / "utils/slurm.pl"), tmp_path / "jobs").map(abs, [-1, -2, 3], "test")) == [1, 2, 3]


@pytest.mark.parametrize("cmd", ["no-such-launcher.pl", "slurm '", ""])
def test_a_wrong_launcher_is_named(tmp_path, cmd):
    with pytest.raises(InputError, match="--cmd"):
        Jobs(1, cmd).run({"a": "true"}, tmp_path)


def test_a_killed_job_shows_its_log_and_stops_the_others(tmp_path):
    with pytest.raises(KaldiError, match=r"killed by signal 9. See .*log/b\.log.*\n  last words"):
        Jobs(2).run({"a": "sleep 600 | cat", "b": "echo last words; kill -9 $$"}, tmp_path)
    assert wait_for(lambda: not working_in(tmp_path))


def test_a_full_disk_is_named(tmp_path):
    with pytest.raises(KaldiError, match="No space left"):
        Jobs(1).run({"a": "echo data >/dev/full"}, tmp_path)


@pytest.mark.parametrize(
    ("sign", "how"), [("data/.mfcc*", signal.SIGKILL), ("log/align.3*", signal.SIGKILL), ("log/acc.9*", signal.SIGTERM)]
)
def test_a_killed_run_leaves_no_process_and_no_model_and_reruns_alike(run, small, mono, tmp_path, sign, how):
    arguments = ["train", small, "--lang", "hi", "--out", tmp_path, "--gaussians", 300, "--nj", 2]
    process = subprocess.Popen(command(*arguments), cwd=tmp_path, stderr=subprocess.DEVNULL)
    wait_for(lambda: list((tmp_path / ".aspiration/draft").glob(sign)))
    process.send_signal(how)
    process.wait()
    wait_for(lambda: not working_in(tmp_path))
    assert not (tmp_path / "model.json").exists()
    run(*arguments)
    assert (tmp_path / "final.mdl").read_bytes() == (mono / "final.mdl").read_bytes()
    assert not list(tmp_path.rglob("*.partial"))


def test_a_write_that_fails_leaves_no_table(run, tiny, mono, tmp_path):
    arguments = ["train", tiny, "--lang", "hi", "--out", tmp_path, "--phones", "broad"]
    result = subprocess.run(
        command(*arguments),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)),
    )
    assert result.returncode == 1 and "mfcc.ark" in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.rglob("*mfcc*"))
    assert "trained on 4" in run(*arguments).stdout


def test_a_second_run_on_one_folder_is_turned_away(run, tiny, mono, tmp_path):
    with open_output(tmp_path, "align"):
        said = run("align", tiny, "--lang", "hi", "--model", mono, "--out", tmp_path, status=2).stderr
    assert "Another run" in said


def test_users_files_survive(run, tiny, mono, tmp_path):
    arguments = ["align", tiny, "--lang", "hi", "--model", mono, "--out", tmp_path]
    (tmp_path / "notes.txt").write_text("mine")
    run(*arguments)
    (tmp_path / "f1-01.TextGrid").write_text("corrected in Praat")
    assert "edited since" in run(*arguments, status=2).stderr
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert (tmp_path / "f1-01.TextGrid").read_text() == "corrected in Praat"


def without_kaldi(cache):
    path = [folder for folder in os.environ["PATH"].split(":") if not Path(folder, "gmm-align-compiled").exists()]
    return {"KALDI_ROOT": "", "PATH": ":".join(path), "ASPIRATION_CACHE": str(cache)}


def test_no_kaldi_and_no_channel_says_what_to_do(run, tmp_path):
    env = without_kaldi(tmp_path) | {"ASPIRATION_CONDA_CHANNEL": (tmp_path / "nowhere").as_uri()}
    assert "set KALDI_ROOT" in run("kaldi", env=env, status=1).stderr
    assert "Build that Kaldi" in run("kaldi", env={"KALDI_ROOT": str(tmp_path)}, status=1).stderr


@pytest.mark.skipif(not os.environ.get("ASPIRATION_TEST_INSTALL"), reason="downloads: set ASPIRATION_TEST_INSTALL=1")
def test_two_installs_at_once(tmp_path):
    env = os.environ | without_kaldi(tmp_path)
    processes = [subprocess.Popen(command("kaldi"), env=env, stdout=-1, stderr=-1, text=True) for _ in range(2)]
    (first, first_log), (second, second_log) = (process.communicate() for process in processes)
    assert first == second and (first_log + second_log).count("Installing") == 1
    assert subprocess.run([Path(first.strip(), "gmm-info"), "--help"], capture_output=True).returncode == 0
