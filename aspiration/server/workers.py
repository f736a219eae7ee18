"""Bounds on the server's work: how many requests wait, which threads they get, and what is dropped."""

import asyncio
import gc
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request

from baseline_mfcc.kaldi.jobs import available_cores

T = TypeVar("T")
MOST_THREADS = 4  # more would only wait for the interpreter's lock
CLIENT_LEFT = 499  # nginx's status for an answer that no one reads


class Places:
    """A count of requests in progress. Only the event loop touches it."""

    def __init__(self, count: int) -> None:
        self.free = count

    @contextmanager
    def taken(self) -> Iterator[None]:
        if not self.free:
            raise HTTPException(503, "The server is busy. Try again in a moment.", {"Retry-After": "1"})
        self.free -= 1
        try:
            yield
        finally:
            self.free += 1


def _collecting(work: Callable[[], T]) -> T:
    try:
        return work()
    finally:
        gc.collect()  # PyAV's resampler leaves a cycle that holds far more memory than the collector can see


class Workers:
    """Long recordings have threads and places of their own, so a short one never waits behind them."""

    def __init__(self, requests: int) -> None:
        threads = min(available_cores(), MOST_THREADS)
        self.places = Places(requests)
        self._long_places = Places(max(1, requests * 3 // 4))
        self._short_threads = ThreadPoolExecutor(threads)
        self._long_threads = ThreadPoolExecutor(max(1, threads - 1))

    async def short(self, work: Callable[[], T]) -> T:
        return await asyncio.wrap_future(self._short_threads.submit(_collecting, work))

    async def long(self, work: Callable[[], T]) -> T:
        with self._long_places.taken():
            return await asyncio.wrap_future(self._long_threads.submit(_collecting, work))


async def _departure(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


async def unless_abandoned(request: Request, work: Awaitable[T]) -> T:
    """For a request whose body has been read. If its client leaves, work that no thread has begun is dropped."""
    working = asyncio.ensure_future(work)
    leaving = asyncio.ensure_future(_departure(request))
    try:
        await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not working.done():
            raise HTTPException(CLIENT_LEFT, "The client left.")
        return working.result()
    finally:
        working.cancel()
        leaving.cancel()
