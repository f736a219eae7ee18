"""The burst and the vowel onset by a small network, and signed VOT."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from aspiration.acoustics import contours, periodicity
from aspiration.acoustics.contours import WIDE_HOP_MS, WIDE_TIMES_MS
from aspiration.acoustics.excerpts import ANCHOR_MS, Excerpts
from aspiration.acoustics.landmarks import Landmarks, OnsetTree
from aspiration.acoustics.signals import band_passed, decibels, smoothed
from aspiration.nets.fitting import softmax
from aspiration.nets.layers import Network

VOWEL_FRAMES = slice(int(np.searchsorted(WIDE_TIMES_MS, ANCHOR_MS - 20)), None)
AGREEING_MS = 12
BURST_BANDS = np.repeat(np.array([0, 1 / 16], np.float32), [8, 16])  # their mean from about 1 kHz up
RISE_WEIGHT = 1.5  # a rise in log power against a log probability
VOICE_BAR_BAND_HZ = 60, 400
VOICE_BAR_DEPTH_DB = 27  # how far below the vowel's low band a voice bar may lie
VOICE_BAR_PERIODICITY = 0.6
LONGEST_BREAK_MS, SHORTEST_PREVOICING_MS, LEAD_BEFORE_CLOSURE_MS = 20, 25, 100


class LandmarkModel(NamedTuple):
    tree: OnsetTree
    network: Network

    def arrays(self) -> dict[str, np.ndarray]:
        return self.tree._asdict() | self.network.arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "LandmarkModel":
        return cls(OnsetTree(*(arrays[name] for name in OnsetTree._fields)), Network.from_arrays(arrays))


def network_inputs(power: np.ndarray, settings: np.ndarray) -> np.ndarray:
    levels = contours.relative_levels(power, VOWEL_FRAMES)
    return np.concatenate([levels, contours.setting_channels(settings, WIDE_TIMES_MS)], axis=-1)


def landmark_chances(excerpts: Excerpts, power: np.ndarray, network: Network) -> np.ndarray:
    """The probability of the burst and of the vowel onset at each of WIDE_TIMES_MS: (rows, times, 2)."""
    logits = network(network_inputs(power, contours.setting(excerpts)))
    return softmax(logits.swapaxes(1, 2).copy()).swapaxes(1, 2)


def likeliest_landmarks(excerpts: Excerpts, chances: np.ndarray) -> Landmarks:
    """The likeliest pair with the burst first."""
    bursts, onsets = (smoothed(chances[..., column], 3) for column in (0, 1))
    frames = np.arange(len(WIDE_TIMES_MS))
    onset = (np.roll(np.maximum.accumulate(bursts, axis=1), 1, axis=1) * onsets * (frames > 0)).argmax(axis=1)
    burst = (bursts * ((frames < onset[:, None]) | ~excerpts.opens[:, None])).argmax(axis=1)

    def centroid(column: int, peak: np.ndarray) -> np.ndarray:
        weights = chances[..., column] * (np.abs(frames - peak[:, None]) <= 2)
        return weights @ WIDE_TIMES_MS / weights.sum(axis=1)

    burst_ms = centroid(0, burst)
    return Landmarks(burst_ms, np.maximum(centroid(1, onset), burst_ms + WIDE_HOP_MS))


def fused_landmarks(excerpts: Excerpts, power: np.ndarray, chances: np.ndarray, by_tree: np.ndarray) -> Landmarks:
    """The best that there are: the network finds the events, and the paper's cues place them.

    The network learned from few marks, and alone it repeats their labellers' habits.
    `by_tree` comes from `unvoiced_onsets`.
    """
    burst, onset = likeliest_landmarks(excerpts, chances)
    onset = np.where(excerpts.opens & (np.abs(onset - by_tree) < AGREEING_MS), (onset + by_tree) / 2, onset)
    levels = np.log(power + 1e-6 * power.max(axis=(1, 2), keepdims=True)) @ BURST_BANDS
    rise = np.zeros_like(levels)
    rise[:, 2:-2] = (levels[:, 3:-1] + levels[:, 4:] - levels[:, 1:-3] - levels[:, :-4]) * RISE_WEIGHT
    latest = onset[:, None] - 2 * WIDE_HOP_MS
    peak = (rise + np.log(smoothed(chances[..., 0], 9) + 1e-4) - 1e3 * (latest < WIDE_TIMES_MS)).argmax(axis=1)[:, None]
    weights = softmax(np.where(np.abs(np.arange(len(WIDE_TIMES_MS)) - peak) <= 1, rise, -1e3))
    return Landmarks(np.where(excerpts.opens, np.minimum(weights @ WIDE_TIMES_MS, onset - 1), burst), onset)


def signed_vot(excerpts: Excerpts, landmarks: Landmarks, after_pause: np.ndarray) -> np.ndarray:
    """Lag-VOT; or, where a voice bar leads up to a voiced plosive's burst, minus its length.

    Voicing that runs on from the sound before is counted from the closure's start.
    """
    vot = landmarks.vowel_onset - landmarks.burst
    rows = np.flatnonzero(excerpts.voiced)
    if not len(rows):
        return vot
    low_band = band_passed(excerpts.spectra[rows], *VOICE_BAR_BAND_HZ, per_ms=1, analytic=True)
    levels = decibels(smoothed(np.abs(low_band) ** 2, 7))
    candidates = periodicity.pitch_candidates(excerpts.voice[rows], landmarks.burst[rows, None] - 25)
    for row, level, strength in zip(rows, levels, candidates[:, 0].max(axis=-1), strict=True):
        burst, onset = int(landmarks.burst[row]), int(landmarks.vowel_onset[row])
        first = max(0, int(excerpts.start_ms[row]) - LEAD_BEFORE_CLOSURE_MS * after_pause[row])
        closure = level[first : max(first, burst - 5)]
        bar = np.median(closure[-30:]) if len(closure) >= SHORTEST_PREVOICING_MS - 5 else -np.inf
        if strength >= VOICE_BAR_PERIODICITY and bar >= level[onset : onset + 40].max() - VOICE_BAR_DEPTH_DB:
            quiet = np.flatnonzero(closure[:-LONGEST_BREAK_MS] < bar - 8)
            began = first + (quiet[-1] + 1 if len(quiet) else 0)
            if burst - began >= SHORTEST_PREVOICING_MS:
                vot[row] = began - landmarks.burst[row]
    return vot
