"""Periodicity and pitch by autocorrelation."""

from functools import cache

import numpy as np

from aspiration.acoustics.signals import Taper, band_passed, short_spectra, windows

LOWEST_PITCH_HZ, HIGHEST_PITCH_HZ = 65, 500
VOICE_BAND_HZ = 60, 1200
PITCH_WINDOW_MS = 40
PER_MS = 4  # the voice band needs no more samples than this
OCTAVE_COST = 0.06  # favours the shortest of the lags at which a voice repeats
LAGS = np.arange(int(1000 * PER_MS / HIGHEST_PITCH_HZ) - 1, int(1000 * PER_MS / LOWEST_PITCH_HZ) + 2)


def voice_band(spectra: np.ndarray) -> np.ndarray:
    """From `row_spectra`."""
    return band_passed(spectra, *VOICE_BAND_HZ, PER_MS)


@cache
def _lag_transform(size: int) -> np.ndarray:
    """From a power spectrum to the autocorrelation at lag 0 and at LAGS."""
    bins = np.arange(size // 2 + 1)
    weights = np.where((bins == 0) | (bins == size // 2), 1, 2)[:, None]
    return (weights * np.cos(2 * np.pi * bins[:, None] * np.r_[0, LAGS] / size) / size).astype(np.float32)


def autocorrelation(frames: np.ndarray, taper: Taper) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's energy, and its autocorrelation at LAGS."""
    size = (frames.shape[-1] + int(LAGS[-1]) + 1) // 2 * 2  # the least at which no lag wraps around
    power = short_spectra(frames, taper, size)
    values = (power.reshape(-1, power.shape[-1]) @ _lag_transform(size)).reshape(*frames.shape[:-1], -1)
    return values[..., 0] + 1e-6, values[..., 1:]


def _hann(length: int) -> np.ndarray:
    return np.hanning(length + 2)[1:-1]


@cache
def _taper_correlation() -> np.ndarray:
    energy, values = autocorrelation(np.ones(PITCH_WINDOW_MS * PER_MS, np.float32), _hann)
    return np.maximum(values / energy, 0.3)


def pitch_candidates(voice: np.ndarray, centres_ms: np.ndarray) -> np.ndarray:
    """How well each window repeats at each of LAGS, from 0 to 1, with the window's own taper divided out."""
    energy, values = autocorrelation(windows(voice, centres_ms, PITCH_WINDOW_MS, PER_MS), _hann)
    return values / (energy[..., None] * _taper_correlation())


def peak_scores(candidates: np.ndarray) -> np.ndarray:
    """For LAGS[1:-1], the height of each local peak less the octave cost; very low where there is no peak."""
    before, middle, after = candidates[..., :-2], candidates[..., 1:-1], candidates[..., 2:]
    height = middle + (before - after) ** 2 / (8 * np.maximum(2 * middle - before - after, 1e-3))
    cost = OCTAVE_COST * np.log2(LAGS[1:-1] / LAGS[1], dtype=np.float32)
    return np.where((middle >= before) & (middle >= after), np.minimum(height, 1) - cost, -1)


def refine(candidates: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The pitch in Hz and the strength of the `chosen` peaks, interpolated between lags."""
    near = np.take_along_axis(candidates, chosen[..., None] + np.arange(3), axis=-1)
    before, middle, after = np.moveaxis(near, -1, 0)
    shift = np.clip((after - before) / (2 * np.maximum(2 * middle - before - after, 1e-3)), -0.5, 0.5)
    return 1000 * PER_MS / (LAGS[1:-1][chosen] + shift), np.clip(middle, 0, 1)


def vowel_pitch(voice: np.ndarray, onsets_ms: np.ndarray) -> np.ndarray:
    """One pitch for the first 50 ms of each vowel."""
    candidates = pitch_candidates(voice, onsets_ms[:, None] + np.array([15, 25, 35])).mean(axis=1)
    return refine(candidates, peak_scores(candidates).argmax(axis=-1))[0]
