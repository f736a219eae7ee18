"""Run one shell command so that it logs like a Kaldi job and never outlives this process."""

import os
import shlex
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from baseline_mfcc.runtime.errors import KaldiError

# The watcher holds the read end of a pipe that only this process can write to. However this process
# ends, even by SIGKILL, the pipe closes and the watcher ends the job's process group.
WATCHED = "exec 3<&0 </dev/null\n{{ read -r _ <&3; kill 0; }} >/dev/null 2>&1 &\n{command}"
LOG_LINES_SHOWN = 6


def quote(path: Path | str) -> str:
    return shlex.quote(str(path))


def start(command: str, log_path: Path, cwd: Path, env: dict[str, str]) -> subprocess.Popen[bytes]:
    log_path.parent.mkdir(parents=True, exist_ok=True)
    with log_path.open("w", encoding="utf-8") as log_file:
        print(f"# {command}\n# Started at {time.ctime()} in {cwd}\n#", file=log_file, flush=True)
        return subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", WATCHED.format(command=command)],
            stdin=subprocess.PIPE,
            stdout=log_file,
            stderr=log_file,
            cwd=cwd,
            env=env,
            start_new_session=True,
        )


def stop(process: subprocess.Popen[bytes]) -> None:
    """End the job if it still runs, and its watcher."""
    if process.stdin:
        process.stdin.close()
    process.wait()


def failure(status: int, logs: Sequence[Path]) -> KaldiError:
    """The error for a failed job, quoting the last of `logs` that exists."""
    log_path = [path for path in logs if path.exists()][-1]
    lines = [line for line in log_path.read_text(errors="replace").splitlines() if not line.startswith("#")]
    shown = [line for line in lines if "ERROR" in line or "Error" in line] or lines
    signal = -status if status < 0 else status - 128
    cause = f"was killed by signal {signal}" if 0 < signal < 32 else f"failed with status {status}"
    if any("bad_alloc" in line for line in lines):
        cause += ", for lack of memory"
    disk = os.statvfs(log_path)
    if disk.f_bavail * disk.f_frsize < 1 << 20:
        cause += ", and the disk is full"
    excerpt = "".join(f"\n  {line[:300]}" for line in shown[-LOG_LINES_SHOWN:])
    return KaldiError(f"A job {cause}. See {log_path}, then rerun to resume.{excerpt}")
