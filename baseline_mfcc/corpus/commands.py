"""Run the wav.scp commands that a user allowed: each once, and none for longer than this process lives."""

import atexit
import fcntl
import hashlib
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import IO

from baseline_mfcc.kaldi import install, shell
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import atomic, write_text

LARGEST_OUTPUT = 1 << 32  # what a WAV file can hold
SAID_BYTES = 200
BROKEN_PIPE = 128 + signal.SIGPIPE  # a later program of the pipeline had read all that it wanted


def refusal(command: str) -> str:
    return (
        f"The command `{command}` is not a plain conversion of one local file, so it was not run. "
        "Read it, and if you trust it, give --allow-commands."
    )


@dataclass(frozen=True)
class CommandRunner:
    """Keeps each command's output in `spool`, for the other jobs and the later passes of the run."""

    spool: Path | None = None

    @classmethod
    def spooling(cls) -> "CommandRunner":
        return cls(Path(tempfile.mkdtemp(dir=_spool_root())))

    @contextmanager
    def output(self, command: str) -> Iterator[IO[bytes]]:
        if self.spool is None or not self.spool.is_dir():  # as on a cluster node with a /tmp of its own
            with tempfile.TemporaryFile() as file:
                _run(command, file)
                file.seek(0)
                yield file
            return
        kept = self.spool / hashlib.sha1(command.encode()).hexdigest()
        failure = kept.with_suffix(".failed")
        with kept.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not kept.exists() and not failure.exists():
                try:
                    with atomic(kept, "wb") as output:
                        _run(command, output)
                except UtteranceError as error:
                    write_text(failure, str(error))
        if failure.exists():
            raise UtteranceError(failure.read_text(encoding="utf-8"))
        with kept.open("rb") as kept_output:
            yield kept_output


@cache
def _spool_root() -> str:
    """A folder that goes when this process ends. After a SIGKILL, its sweeper's input closes."""
    root = tempfile.mkdtemp(prefix="aspiration-commands.")
    sweeper = subprocess.Popen(
        ["sh", "-c", 'read -r _; rm -rf "$0"', root],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(_sweep, root, sweeper)
    return root


def _sweep(root: str, sweeper: subprocess.Popen[bytes]) -> None:
    shutil.rmtree(root, ignore_errors=True)
    sweeper.kill()
    sweeper.communicate()


def _run(command: str, output: IO[bytes]) -> None:
    with tempfile.TemporaryFile() as errors:
        with subprocess.Popen(
            ["bash", "-o", "pipefail", "-c", shell.WATCHED.format(command=command.removesuffix("|"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            env=install.environment(),
            start_new_session=True,
        ) as process:
            assert process.stdout
            while block := process.stdout.read(1 << 20):
                output.write(block)
                if output.tell() > LARGEST_OUTPUT:
                    raise UtteranceError(f"The command `{command}` writes over 4 GB. Cut the recording into parts.")
            status = process.wait()  # before its input closes, which ends it and all that it started
        if status in (0, BROKEN_PIPE) and output.tell():
            return
        errors.seek(max(0, errors.tell() - SAID_BYTES))
        said = errors.read().decode(errors="replace").strip() or "no output"
    raise UtteranceError(f"The command `{command}` ended with status {status} ({said}). Correct it.")
