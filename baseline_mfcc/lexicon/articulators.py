"""Where the articulators are for each phone."""

from functools import cache

import numpy as np

from baseline_mfcc.runtime.tables import pairs, table


@cache
def stream_classes() -> dict[str, list[str]]:
    return {stream: classes.split() for stream, classes in pairs("articulator_classes.tsv").items()}


@cache
def _positions() -> dict[str, np.ndarray]:
    def ends(cell: str) -> list[int]:
        return [int(cell.split("/")[0]), int(cell.split("/")[-1])]

    return {row["phone"]: np.array([ends(row[s]) for s in stream_classes()]).T for row in table("articulators.tsv")}


def positions(phone: str) -> np.ndarray | None:
    """Each stream's class at the phone's start and at its end, shaped (2, streams). None for an unknown symbol."""
    return _positions().get(phone)


def by_state(phone: str) -> np.ndarray:
    """For each of an HMM's three states. A movement happens in the last; an unknown symbol rests in class 0."""
    ends = positions(phone)
    return np.zeros((3, len(stream_classes())), int) if ends is None else ends[[0, 0, 1]]
