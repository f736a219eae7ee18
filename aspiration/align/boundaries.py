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
    frames = sliding_window_view(np.pad(samples, WINDOW // 2 + SIDE * HOP - HOP // 2), WINDOW)[::HOP]
    taper, changes = np.hanning(WINDOW).astype(np.float32), []
    for first in range(0, len(frames) - 2 * SIDE + 1, BLOCK):
        power = power_spectra(frames[first : first + BLOCK + 2 * SIDE - 1] * taper, WINDOW)
        sums = np.pad(np.log(power @ mel_filters(BANDS, WINDOW) + FLOOR).cumsum(axis=0), ((1, 0), (0, 0)))
        changes.append(np.linalg.norm(sums[2 * SIDE :] - 2 * sums[SIDE:-SIDE] + sums[: -2 * SIDE], axis=1) / SIDE)
    return np.concatenate(changes)


def refine_boundaries(alignment: Alignment, samples: np.ndarray) -> None:
    spoken, salience = list(alignment.spoken()), np.log(spectral_change(samples) + 0.5)
    ends = {phone.end for phone in spoken}
    times = np.array(sorted(ends | {phone.start for phone in spoken} | {0, alignment.duration}))
    reach = round(REACH_S * RATE / HOP)
    near = (np.rint(times * RATE / HOP).astype(int)[:, None] + np.arange(-reach, reach + 1)).clip(0, len(salience) - 1)
    spreads = np.where([time in ends for time in times], SPREAD_S, AFTER_PAUSE_SPREAD_S)[:, None]
    scores = salience[near] - 0.5 * ((near * HOP / RATE - times[:, None]) / spreads) ** 2
    best = near[np.arange(len(times)), scores.argmax(axis=1)] * HOP / RATE
    old, new = times.tolist(), times.tolist()
    for index in range(1, len(old) - 1):
        low, high = new[index - 1] + SHORTEST_S, old[index + 1] - SHORTEST_S
        if low <= high:
            new[index] = round(min(max(float(best[index]), low), high), 3)
    moved = dict(zip(old, new, strict=True))
    for phone in spoken:
        phone.start, phone.end = moved[phone.start], moved[phone.end]
