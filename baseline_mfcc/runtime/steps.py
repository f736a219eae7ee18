"""Work on an item as steps, so that several short items can take each step together.

A step's code and weights then stay in the processor's caches, which makes aligning a tenth quicker.
"""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
Steps = Generator[None, None, R]  # yields between its steps, and returns its result
MOST_TOGETHER = 16
# A first step that reads a long recording uses this up, so no two long ones are in memory at once.
FIRST_STEPS_S = 0.02


@dataclass(frozen=True)
class Stepwise(Generic[T, R]):
    """A function whose steps `in_step` can take one at a time."""

    steps: Callable[[T], Steps[R]]

    def __call__(self, item: T) -> R:
        return finished(self.steps(item))


def steps_of(work: Callable[[T], R], item: T) -> Steps[R]:
    """A plain function is one step."""
    if isinstance(work, Stepwise):
        return (yield from work.steps(item))
    return work(item)


def finished(steps: Steps[R]) -> R:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


def in_step(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """The result for each item, in order."""
    waiting = iter(items)
    while results := _next_group(work, waiting):
        yield from results


def _next_group(work: Callable[[T], R], waiting: Iterator[T]) -> list[R]:
    results: dict[int, R] = {}

    def kept(number: int, item: T) -> Steps[None]:
        results[number] = yield from steps_of(work, item)

    group, deadline = [], time.monotonic() + FIRST_STEPS_S
    for number, item in enumerate(waiting):
        group.append(kept(number, item))
        next(group[-1], None)
        if len(group) == MOST_TOGETHER or time.monotonic() > deadline:
            break
    while len(results) < len(group):
        for steps in group:
            next(steps, None)
    return [results[number] for number in range(len(group))]
