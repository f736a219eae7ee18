"""Parallel jobs, on this machine or through a cluster launcher."""

import gc
import os
import pickle
import shlex
import shutil
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import Popen
from typing import Any, TypeVar

from baseline_mfcc.kaldi import install, shell
from baseline_mfcc.runtime.errors import InputError, KaldiError
from baseline_mfcc.runtime.progress import track

T = TypeVar("T")
R = TypeVar("R")
POLL_SECONDS = 0.002
LARGEST_BATCH = 16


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
                    command, logs = self._launched(command, cwd / "log" / f"{name}.log")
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

    def _launched(self, command: str, log_path: Path) -> tuple[str, list[Path]]:
        if self.cmd == "local":
            return command, [log_path]
        try:
            launcher, *options = shlex.split(self.cmd)
        except ValueError:
            raise InputError(f"--cmd `{self.cmd}` is empty or has an unclosed quote. Correct it.") from None
        program = shutil.which("srun" if launcher == "slurm" else launcher)
        if not program:
            raise InputError(f"--cmd {self.cmd}: the launcher is not on PATH. Give its path, or use --cmd local.")
        prefix = [os.path.abspath(program), *options]
        if launcher == "slurm":
            return shlex.join([*prefix, "--ntasks=1", "bash", "-o", "pipefail", "-c", command]), [log_path]
        # Kaldi's launchers requote their arguments, so they are handed a script by its relative name.
        script = log_path.with_suffix(".sh")
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text(f"set -o pipefail\n{command}\n", encoding="utf-8")
        launch = shlex.join(
            [prefix[0], *_with_config(launcher, options), f"log/{log_path.name}", "bash", f"log/{script.name}"]
        )
        return launch, [log_path.with_suffix(".launch.log"), log_path]

    def map(self, function: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
        """`function` of each item, in order. With a launcher, `function` must be picklable."""
        if self.cmd != "local":
            results = self._map_launched(function, items)
        elif self.count > 1 and len(items) > 1:
            results = self._map_forked(function, items)
        else:
            results = map(function, items)
        return track(results, label, len(items))

    def _map_forked(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        import multiprocessing
        from concurrent.futures import Future, ProcessPoolExecutor
        from concurrent.futures.process import BrokenProcessPool

        size = max(1, min(LARGEST_BATCH, len(items) // (8 * self.count)))
        context = multiprocessing.get_context("fork")
        workers = min(self.count, len(items))
        pool = ProcessPoolExecutor(workers, context, _start_worker, (function, items, os.getpid()))
        # Only a few batches are in flight, so memory does not grow with the corpus.
        pending: deque[Future[list[R]]] = deque()
        # A worker that collected this process's garbage would wait for FFmpeg threads that the fork left behind.
        gc.freeze()
        try:
            for first in range(0, len(items), size):
                pending.append(pool.submit(_run_batch, first, first + size))
                if len(pending) > 4 * workers:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        except BrokenProcessPool:
            raise KaldiError("A worker was killed, perhaps for lack of memory. Rerun with a smaller --nj.") from None
        finally:
            gc.unfreeze()
            if pending:
                for worker in multiprocessing.active_children():
                    worker.kill()
            pool.shutdown(cancel_futures=True)

    def _map_launched(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        self.folder.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="jobs.", dir=self.folder)).absolute()
        size = max(1, -(-len(items) // self.count))
        commands = {}
        for job, first in enumerate(range(0, len(items), size), 1):
            (folder / f"{job}.task").write_bytes(pickle.dumps((os.getcwd(), function, items[first : first + size])))
            commands[f"job.{job}"] = shlex.join([sys.executable, "-m", "baseline_mfcc.kaldi.worker", f"{job}.task"])
        self.run(commands, folder, {**os.environ, "OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"})
        for job in range(1, len(commands) + 1):
            with (folder / f"{job}.results").open("rb") as results:
                while results.peek(1):
                    yield pickle.load(results)
        shutil.rmtree(folder)


def _with_config(launcher: str, options: list[str]) -> list[str]:
    """Kaldi's launchers look for conf/queue.conf and the like from their working directory, which is not the user's."""
    default = Path("conf", Path(launcher).stem + ".conf")
    if "--config" not in options and default.is_file():
        options = ["--config", str(default), *options]
    before = ["", *options]
    return [os.path.abspath(word) if flag == "--config" else word for flag, word in zip(before, options, strict=False)]


_work: tuple[Callable[[Any], Any], Sequence[Any]]


def _start_worker(function: Callable[[Any], Any], items: Sequence[Any], parent: int) -> None:
    import signal

    from threadpoolctl import threadpool_limits

    global _work
    _work = function, items
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def _run_batch(first: int, last: int) -> list[Any]:
    function, items = _work
    return [function(item) for item in items[first:last]]
