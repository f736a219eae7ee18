"""Local jobs, and what faults leave behind."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import KaldiError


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


def test_a_killed_job_shows_its_log_and_stops_the_others(tmp_path):
    with pytest.raises(KaldiError, match=r"killed by signal 9. See .*log/b\.log.*\n  last words"):
        Jobs(2).run({"a": "sleep 600 | cat", "b": "echo last words; kill -9 $$"}, tmp_path)
    assert wait_for(lambda: not working_in(tmp_path))


def faulty(number):
    if number == 5:
        os.kill(os.getpid(), signal.SIGKILL)
    if number == 20:
        bytearray(1 << 60)
    return 60 // (number - 30)


def reason_of(number, reason):
    return reason


def test_a_fault_costs_only_its_own_item():
    results = list(Jobs(2).map(faulty, range(70), "test", reason_of))
    reasons = {number: result for number, result in enumerate(results) if isinstance(result, str)}
    assert list(reasons) == [5, 20, 30]
    assert "was killed" in reasons[5] and "not enough memory" in reasons[20] and "ZeroDivisionError" in reasons[30]
    assert all(results[number] == faulty(number) for number in range(70) if number not in reasons)
    assert list(Jobs(1).map(faulty, [20, 30, 31], "test", reason_of)) == [reasons[20], reasons[30], 60]


def test_a_worker_that_is_killed_once_costs_nothing(tmp_path):
    def killed_once(number):
        if number == 3 and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(Jobs(2).map(killed_once, range(40), "test", reason_of)) == list(range(40))


def test_a_full_disk_is_no_items_fault():
    def write(text):
        Path("/dev/full").write_text(text)

    with pytest.raises(OSError, match="No space left"):
        list(Jobs(1).map(write, ["a"], "test", reason_of))


def test_a_pool_kills_only_its_own_children():
    bystander = multiprocessing.get_context("fork").Process(target=time.sleep, args=(600,), daemon=True)
    bystander.start()
    try:
        with pytest.raises(KaldiError, match="smaller --nj"):
            list(Jobs(2).map(faulty, range(19), "test"))
        bystander.join(0.3)
        assert multiprocessing.active_children() == [bystander]
    finally:
        bystander.kill()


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
