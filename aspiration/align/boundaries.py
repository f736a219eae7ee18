"""Move an alignment's boundaries off the 10 ms grid, to where the spectrum changes fastest nearby."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.features import mel_filters, power_spectra

HOP, WINDOW, BANDS, FLOOR = 48, 256, 20, 1e3
SIDE = 5  # frames averaged on each side of an instant
# How far a boundary is expected to be off. An HMM starts speech early after a pause.
SPREAD_S, AFTER_PAUSE_SPREAD_S, REACH_S = 0.015, 0.035, 0.06
SHORTEST_S = 0.012
BLOCK = 512


def spectral_change(samples: np.ndarray) -> np.ndarray:
    """The distance between the log spectra just before and just after every HOP-th sample."""
    padded = np.pad(samples, WINDOW // 2 + SIDE * HOP - HOP // 2)
    frames = sliding_window_view(padded, WINDOW)[::HOP]
    taper = np.hanning(WINDOW).astype(np.float32)
    changes = []
    for first in range(0, len(frames) - 2 * SIDE + 1, BLOCK):
        power = power_spectra(frames[first : first + BLOCK + 2 * SIDE - 1] * taper, WINDOW)
        levels = np.log(power @ mel_filters(BANDS, WINDOW) + FLOOR)
        sums = np.pad(levels.cumsum(axis=0), ((1, 0), (0, 0)))
        before = sums[SIDE:-SIDE] - sums[: -2 * SIDE]
        after = sums[2 * SIDE :] - sums[SIDE:-SIDE]
        changes.append(np.linalg.norm(after - before, axis=1) / SIDE)
    return np.concatenate(changes)


def _sharpest_near(samples: np.ndarray, times: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """For each time, the instant that best joins a fast change with staying near it."""
    reach = round(REACH_S * RATE / HOP)
    centres = np.rint(times * RATE / HOP).astype(int)
    # The silence around the reading holds no boundary, so its spectra are not computed.
    context = reach + SIDE + WINDOW // HOP
    first, last = max(centres[0] - context, 0), centres[-1] + context
    salience = np.log(spectral_change(samples[first * HOP : last * HOP]) + 0.5)
    candidates = (centres[:, None] + np.arange(-reach, reach + 1)).clip(first, first + len(salience) - 1)
    instants = candidates * HOP / RATE
    distances = (instants - times[:, None]) / spreads[:, None]
    scores = salience[candidates - first] - 0.5 * distances**2
    return instants[np.arange(len(times)), scores.argmax(axis=1)]


def refine_boundaries(alignment: Alignment, samples: np.ndarray) -> None:
    spoken = list(alignment.spoken())
    ends = {phone.end for phone in spoken}
    starts = {phone.start for phone in spoken}
    times = sorted((starts | ends) - {0, alignment.duration})
    if not times:
        return
    spreads = [SPREAD_S if time in ends else AFTER_PAUSE_SPREAD_S for time in times]
    sharpest = _sharpest_near(samples, np.array(times), np.array(spreads)).tolist()

    moved, previous = {}, 0.0
    for time, wanted, following in zip(times, sharpest, [*times[1:], alignment.duration], strict=True):
        low, high = previous + SHORTEST_S, following - SHORTEST_S
        previous = moved[time] = round(min(max(wanted, low), high), 3) if low <= high else time
    for phone in spoken:
        phone.start, phone.end = moved.get(phone.start, phone.start), moved.get(phone.end, phone.end)
