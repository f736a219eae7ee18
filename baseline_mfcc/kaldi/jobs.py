"""Parallel jobs, on this machine or through a cluster launcher."""

import errno
import math
import os
import pickle
import shlex
import shutil
import sys
import tempfile
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from subprocess import Popen
from typing import TypeVar

from baseline_mfcc.kaldi import install, launchers, shell
from baseline_mfcc.runtime.errors import AspirationError
from baseline_mfcc.runtime.progress import track
from baseline_mfcc.runtime.steps import Steps, Stepwise, in_step, steps_of

T = TypeVar("T")
R = TypeVar("R")
POLL_SECONDS = 0.002
OUT_OF_MEMORY = "There was not enough memory for it. Cut it into shorter parts, or rerun with a smaller --nj."
DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)  # these would meet every item alike


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Jobs:
    """How many jobs run at once, and where.

    `cmd` is `local`, `slurm` with any options of `srun`, or a launcher with the interface of Kaldi's
    run.pl. A launcher's jobs exchange files and keep their logs under `folder`, which every node must see.
    """

    count: int = field(default_factory=available_cores)
    cmd: str = "local"
    folder: Path = Path()

    def run(self, commands: Mapping[str, str], cwd: Path, env: dict[str, str] | None = None) -> None:
        """Run shell commands in `cwd` with Kaldi on PATH. Each logs to `cwd`/log/<its key>.log."""
        env = env or install.environment()
        waiting = deque(commands.items())
        running: dict[Popen[bytes], list[Path]] = {}
        try:
            while waiting or running:
                while waiting and len(running) < self.count:
                    name, command = waiting.popleft()
                    command, logs = launchers.wrap(self.cmd, command, cwd / "log" / f"{name}.log", env)
                    running[shell.start(command, logs[0], cwd, env)] = logs
                finished = [process for process in running if process.poll() is not None]
                for process in finished:
                    shell.stop(process)
                    if process.returncode:
                        raise shell.failure(process.returncode, running[process])
                    del running[process]
                if not finished:
                    time.sleep(POLL_SECONDS)
        finally:
            for process in running:
                shell.stop(process)

    def map(
        self, function: Callable[[T], R], items: Sequence[T], label: str, on_fault: Callable[[T, str], R] | None = None
    ) -> Iterator[R]:
        """`function` of each item, in order. With a launcher, the functions must be picklable.

        With `on_fault`, an item that meets an unforeseen error, runs out of memory or kills its worker gets
        `on_fault(item, reason)` as its result, and the rest go on.
        """
        if on_fault:
            function = Stepwise(partial(_guarded, function, on_fault))
        if self.cmd != "local":
            results = self._map_launched(function, items)
        elif self.count > 1 and len(items) > 1:
            from baseline_mfcc.kaldi.pool import map_forked

            results = map_forked(function, items, self.count, on_fault)
        else:
            results = in_step(function, items)
        return track(results, label, len(items))

    def _map_launched(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        self.folder.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="jobs.", dir=self.folder)).absolute()
        size = max(1, math.ceil(len(items) / self.count))
        commands = {}
        for job, first in enumerate(range(0, len(items), size), 1):
            task = os.getcwd(), function, items[first : first + size]
            (folder / f"{job}.task").write_bytes(pickle.dumps(task))
            commands[f"job.{job}"] = shlex.join([sys.executable, "-m", "baseline_mfcc.kaldi.worker", f"{job}.task"])
        # The task may name classes from any module that this process can import.
        import_path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path)
        self.run(commands, folder, {**os.environ, **install.JOB_SETTINGS, "PYTHONPATH": import_path})
        for job in range(1, len(commands) + 1):
            with (folder / f"{job}.results").open("rb") as results:
                while results.peek(1):
                    result, error = pickle.load(results)
                    if error:
                        raise error
                    yield result
        shutil.rmtree(folder)


def _guarded(function: Callable[[T], R], on_fault: Callable[[T, str], R], item: T) -> Steps[R]:
    try:
        return (yield from steps_of(function, item))
    except AspirationError:
        raise
    except MemoryError:
        reason = OUT_OF_MEMORY
    except Exception as error:
        if isinstance(error, OSError) and error.errno in DISK_ERRORS:
            raise
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        reason = f"Unexpected {type(error).__name__} in {place}: {error}. Please report it, with this recording."
    return on_fault(item, reason)
