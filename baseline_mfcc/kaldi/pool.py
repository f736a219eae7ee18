"""Forked workers that map a function over a list, and outlast an item that kills one of them."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.context import ForkContext, ForkProcess
from typing import Any, TypeVar

from baseline_mfcc.runtime.errors import KaldiError
from baseline_mfcc.runtime.steps import in_step

T = TypeVar("T")
R = TypeVar("R")
LARGEST_BATCH = 16
BATCHES_IN_FLIGHT = 4  # for each worker: few, so that memory does not grow with the corpus
KILLED = "The process working on it was killed, perhaps for lack of memory. If it is long, cut it into shorter parts."


def map_forked(
    function: Callable[[T], R], items: Sequence[T], workers: int, on_fault: Callable[[T, str], R] | None
) -> Iterator[R]:
    """`function` of each item, in order.

    When a worker dies, the items then under way are redone one at a time. One that kills its worker even so gets
    `on_fault(item, reason)` as its result.
    """
    size = max(1, min(LARGEST_BATCH, len(items) // (8 * workers)))
    done = 0
    careful_until = 0
    while done < len(items):
        careful = done < careful_until
        if careful:
            results = _map_in_pool(function, items[done:careful_until], workers=1, size=1)
        else:
            results = _map_in_pool(function, items[done:], workers, size)
        try:
            for result in results:
                done += 1
                yield result
        except BrokenProcessPool:
            if not on_fault:
                raise KaldiError(
                    "A worker was killed, perhaps for lack of memory. Rerun with a smaller --nj."
                ) from None
            if careful:
                yield on_fault(items[done], KILLED)
                done += 1
            else:
                careful_until = done + size * (BATCHES_IN_FLIGHT * workers + 1)
        finally:
            results.close()


class _RecordingContext(ForkContext):
    """Knows which children are the pool's: the program that imports us may have others."""

    def __init__(self) -> None:
        self.processes: list[ForkProcess] = []

    def Process(self, *arguments: Any, **options: Any) -> ForkProcess:  # type: ignore[override]
        self.processes.append(ForkProcess(*arguments, **options))
        return self.processes[-1]


def _map_in_pool(function: Callable[[T], R], items: Sequence[T], workers: int, size: int) -> Generator[R, None, None]:
    context = _RecordingContext()
    pool = ProcessPoolExecutor(min(workers, len(items)), context, _start_worker, (function, items, os.getpid()))
    # A lone worker gets one item at a time, so that its death can be laid to that item.
    most_pending = BATCHES_IN_FLIGHT * workers if workers > 1 else 0
    pending: deque[Future[list[R]]] = deque()
    finished = False
    # A worker that collected this process's garbage would wait for FFmpeg threads that the fork left behind.
    gc.freeze()
    try:
        for first in range(0, len(items), size):
            pending.append(pool.submit(_run_batch, first, first + size))
            if len(pending) > most_pending:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
        finished = True
    finally:
        gc.unfreeze()
        for process in context.processes:
            if not finished and process.is_alive():
                process.kill()
        pool.shutdown(cancel_futures=True)


_work: tuple[Callable[[Any], Any], Sequence[Any]]


def _start_worker(function: Callable[[Any], Any], items: Sequence[Any], parent: int) -> None:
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
    return list(in_step(function, items[first:last]))
