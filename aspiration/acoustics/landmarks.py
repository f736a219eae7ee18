"""Patil and Rao's landmarks (their section 4.1), at 1 ms."""

from typing import NamedTuple

import numpy as np

from aspiration.acoustics import periodicity
from aspiration.acoustics.excerpts import ANCHOR_MS, Excerpts
from aspiration.acoustics.signals import band, band_passed, decibels, short_spectra, smoothed, windows

BURST_BAND_HZ = 3500, 8000
BURST_WINDOW_MS, BURST_SMOOTHING_MS, RISE_STEP_MS = 6, 5, 8
VICINITY_MS = 40  # how far from the aligner's boundary a landmark is sought
LONGEST_RELEASE_MS, SHORTEST_RELEASE_MS = 160, 4
PERIODICITY_WINDOW_MS, TREE_INPUTS = 25, 40
PERIODICITY_RANGE_DB = 40
ENVELOPE_BAND_HZ = 50, 600
ENVELOPE_SMOOTHING_MS, ENVELOPE_STEP_MS = 11, 16
# An HMM tends to end a plosive after the vowel has begun, so the search is centred before its boundary.
ALIGNER_LAG_MS = 12
ONSET_CANDIDATES_MS = ANCHOR_MS - ALIGNER_LAG_MS + np.arange(-VICINITY_MS, VICINITY_MS + 1)


class Landmarks(NamedTuple):
    """In ms from each excerpt's start."""

    burst: np.ndarray
    vowel_onset: np.ndarray


class OnsetTree(NamedTuple):
    """A decision tree that says, from 40 periodicity values around an instant, if the vowel has begun."""

    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray  # a leaf is its own child
    right: np.ndarray
    probability: np.ndarray

    def __call__(self, contours: np.ndarray) -> np.ndarray:
        """For each of ONSET_CANDIDATES_MS, given `periodicity_contours`."""
        firsts = np.arange(len(contours))[:, None] * contours.shape[1] + np.arange(len(ONSET_CANDIDATES_MS))
        nodes = np.zeros_like(firsts)
        while True:
            values = contours.take(firsts + self.feature[nodes])
            children = np.where(values <= self.threshold[nodes], self.left[nodes], self.right[nodes])
            if (children == nodes).all():
                return self.probability[nodes]
            nodes = children


def _rise(contours: np.ndarray, step: int) -> np.ndarray:
    rise = np.zeros_like(contours)
    rise[:, step // 2 : -(step // 2)] = contours[:, step:] - contours[:, :-step]
    return rise


def periodicity_contours(voice: np.ndarray) -> np.ndarray:
    """The height of the autocorrelation peak at each ms, in dB below its greatest in the stretch."""
    reach = TREE_INPUTS // 2
    times = np.arange(ONSET_CANDIDATES_MS[0] - reach, ONSET_CANDIDATES_MS[-1] + reach)
    frames = windows(voice, times, PERIODICITY_WINDOW_MS, periodicity.PER_MS)
    _, values = periodicity.autocorrelation(frames, np.hamming)
    heights = decibels(np.maximum(values.max(axis=-1), 0))
    return np.maximum(heights - heights.max(axis=1, keepdims=True), -PERIODICITY_RANGE_DB)


def onset_by_periodicity(voice: np.ndarray, tree: OnsetTree) -> np.ndarray:
    """The instant that best parts the tree's "not yet" from its "begun"."""
    begun = tree(periodicity_contours(voice))
    return ONSET_CANDIDATES_MS[np.cumsum(begun - 0.5, axis=1).argmin(axis=1)]


def onset_by_envelope(spectra: np.ndarray) -> np.ndarray:
    """The steepest rise of the low band's Hilbert envelope."""
    envelope = np.abs(band_passed(spectra, *ENVELOPE_BAND_HZ, per_ms=2, analytic=True))[:, ::2]
    rise = _rise(smoothed(smoothed(envelope, ENVELOPE_SMOOTHING_MS), ENVELOPE_SMOOTHING_MS), ENVELOPE_STEP_MS)
    return ONSET_CANDIDATES_MS[rise[:, ONSET_CANDIDATES_MS].argmax(axis=1)]


def burst_onset(samples: np.ndarray, earliest_ms: np.ndarray, latest_ms: np.ndarray) -> np.ndarray:
    """The largest peak in the rate of rise of the high band's energy."""
    margin = RISE_STEP_MS + BURST_SMOOTHING_MS
    times = np.arange(int(earliest_ms.min()) - margin, int(latest_ms.max()) + margin)
    frames = windows(samples, times, BURST_WINDOW_MS)
    power = short_spectra(frames, np.hamming, frames.shape[-1], band(frames.shape[-1], *BURST_BAND_HZ))
    energy = decibels(power @ np.ones(power.shape[-1], np.float32))
    rise = _rise(smoothed(energy, BURST_SMOOTHING_MS), RISE_STEP_MS)
    allowed = (times >= earliest_ms[:, None]) & (times <= latest_ms[:, None])
    return times[np.where(allowed, rise, -np.inf).argmax(axis=1)]


def unvoiced_onsets(excerpts: Excerpts, tree: OnsetTree) -> np.ndarray:
    """NaN for voiced plosives."""
    onsets = np.full(len(excerpts), np.nan)
    if not excerpts.voiced.all():
        onsets[~excerpts.voiced] = onset_by_periodicity(excerpts.voice[~excerpts.voiced], tree)
    return onsets


def paper_landmarks(excerpts: Excerpts, by_tree: np.ndarray) -> Landmarks:
    """`by_tree` comes from `unvoiced_onsets`."""
    onset = by_tree.copy()
    if (voiced := excerpts.voiced).any():
        onset[voiced] = onset_by_envelope(excerpts.spectra[voiced])
    latest = np.where(excerpts.opens, onset, ANCHOR_MS + VICINITY_MS // 2) - SHORTEST_RELEASE_MS
    # Without a coarse release, the burst may be anywhere after the closure begins.
    earliest = np.fmax(excerpts.release_ms - VICINITY_MS, excerpts.start_ms)
    earliest = np.clip(earliest, latest - LONGEST_RELEASE_MS, latest - VICINITY_MS // 2)
    return Landmarks(burst_onset(excerpts.samples, earliest, latest).astype(float), onset)
