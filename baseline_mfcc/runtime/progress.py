"""Progress on standard error, through `logging` so that library users stay in control."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")
log = logging.getLogger("aspiration")
SECONDS_BETWEEN_REPORTS = 3.0


def track(items: Iterable[T], label: str, total: int) -> Iterator[T]:
    """Yield the items, and say every few seconds how many are done."""
    reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            log.info("%s: %d of %d", label, done, total)
