"""Cut a recording at its pauses, so that a model hears the same speech however long the reader waited."""

from functools import cache
from typing import NamedTuple

import numpy as np

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.features import FilterBank

STEP = 320  # samples: 20 ms, the unit of every length below
BAND_EDGES_HZ = (150, 900, 2500, 7000)  # voicing, formants and frication, clear of mains hum
SMOOTHING = 3
STILL_STEPS = 18  # fluent speech never holds one level in every band for this long
STILL_RANGE_DB = 7.0
# A still sound may be a drawn-out phone if it is shorter than this, near the speech's level and above the room's.
LONGEST_HELD_SOUND, NEAR_SPEECH_DB, ABOVE_ROOM_DB = 100, 20.0, 6.0
FAINT_DB = 40.0  # below the speech's level: a breath or a rustle
MARGIN = 5  # of a pause, left with the speech on each side: a weak sound may hide there
LONGEST_SPEECH, SHORTEST_SPEECH = 600, 100
CUT_STEPS = 15  # speech is cut in the middle of its quietest run of this length
BLOCK = 2000


class Stretch(NamedTuple):
    """Samples from `start` up to `end`."""

    start: int
    end: int
    pause: bool


def speech_stretches(samples: np.ndarray) -> list[Stretch]:
    """Stretches that cover the recording in order: long pauses, and speech in pieces of at most 12 s.

    Each starts on a multiple of STEP. Steady noise alone is one pause.
    """
    if len(samples) < (STILL_STEPS + SMOOTHING) * STEP:
        return [Stretch(0, len(samples), False)]
    power = _band_power(samples)
    loudness = power.sum(axis=0)
    stretches, position = [], 0
    for start, end in [*_pauses(power), (len(loudness), len(loudness))]:
        while position < start:
            cut = _next_cut(loudness, position, start)
            stretches.append(Stretch(position * STEP, cut * STEP, False))
            position = cut
        if start < end:
            stretches.append(Stretch(start * STEP, end * STEP, True))
        position = end
    stretches[-1] = stretches[-1]._replace(end=len(samples))
    return stretches


def _band_power(samples: np.ndarray) -> np.ndarray:
    """Shaped (bands, steps)."""
    steps = samples[: len(samples) // STEP * STEP].reshape(-1, STEP)
    blocks = [_bands()(steps[first : first + BLOCK]) for first in range(0, len(steps), BLOCK)]
    return np.ascontiguousarray(np.concatenate(blocks).T)


@cache
def _bands() -> FilterBank:
    band_of_bin = np.searchsorted(BAND_EDGES_HZ, np.arange(STEP // 2 + 1) * RATE // STEP, "right") - 1
    return FilterBank(np.hanning(STEP), band_of_bin[:, None] == np.arange(len(BAND_EDGES_HZ) - 1))


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-20)


def _moving_mean(values: np.ndarray, length: int) -> np.ndarray:
    """Along the last axis, with the ends held. A running sum would lose faint power after loud speech."""
    places = np.arange(values.shape[-1]) + np.arange(length)[:, None] - length // 2
    return values.take(places, axis=-1, mode="clip").mean(axis=-2)


def _over_windows(extreme: np.ufunc, values: np.ndarray) -> np.ndarray:
    """The maximum or minimum of each window of STILL_STEPS along the last axis, from windows that double in length."""
    length = 1
    while length < STILL_STEPS:
        added = min(length, STILL_STEPS - length)
        values = extreme(values[..., :-added], values[..., added:])
        length += added
    return values


def _quantile(values: np.ndarray, share: float) -> float:
    """As np.quantile, whose overhead is several times its work on a sentence."""
    return float(np.interp(share * (len(values) - 1), np.arange(len(values)), np.sort(values)))


def _runs(flags: np.ndarray) -> list[tuple[int, int]]:
    padded = np.concatenate([[False], flags, [False]])
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _covered(windows: np.ndarray) -> np.ndarray:
    """The steps that lie in any of the flagged windows of STILL_STEPS."""
    return np.convolve(windows, np.ones(STILL_STEPS)) > 0


def _pauses(power: np.ndarray) -> list[tuple[int, int]]:
    """Ranges of steps that hold only steady noise, or only sounds far fainter than the speech."""
    smooth = _moving_mean(power, SMOOTHING)
    band_levels = _decibels(smooth)
    ranges = _over_windows(np.maximum, band_levels) - _over_windows(np.minimum, band_levels)
    still = _covered(ranges.max(axis=0) < STILL_RANGE_DB)
    level = _decibels(smooth.sum(axis=0))
    speech_level = _quantile(level if still.all() else level[~still], 0.9)
    room_level = min(_quantile(level, 0.05), speech_level - 2 * ABOVE_ROOM_DB)
    quiet = max(speech_level - NEAR_SPEECH_DB, room_level + ABOVE_ROOM_DB)
    for start, end in _runs(still):
        if end - start < LONGEST_HELD_SOUND and _quantile(level[start:end], 0.5) > quiet and not still.all():
            still[start:end] = False
    faint = _covered(_over_windows(np.maximum, level) < speech_level - FAINT_DB)

    pauses = []
    for start, end in _runs(still | faint):
        first = start + MARGIN if start else 0
        last = end - MARGIN if end < len(level) else end
        pauses.append((first, last))
    return pauses


def _next_cut(loudness: np.ndarray, start: int, end: int) -> int:
    """Where the first piece of the speech from `start` to `end` stops."""
    if end - start <= LONGEST_SPEECH:
        return end
    first = start + SHORTEST_SPEECH
    last = min(start + LONGEST_SPEECH, end - SHORTEST_SPEECH)
    return first + int(_moving_mean(loudness[first:last], CUT_STEPS).argmin())
