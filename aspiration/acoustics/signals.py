"""Windows, bands and spectra of a batch of signals, one in each row. Times are in ms from a row's start."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SAMPLES_PER_MS = 16
NYQUIST = 8000
Taper = Callable[[int], np.ndarray]


def windows(signals: np.ndarray, centres_ms: np.ndarray, length_ms: float, per_ms: int = SAMPLES_PER_MS) -> np.ndarray:
    """Stretches of each row, (rows, centres, samples). `centres_ms` is one list for all rows, or one for each."""
    length = round(length_ms * per_ms)
    firsts = (np.rint(centres_ms * per_ms).astype(int) - length // 2).clip(0, signals.shape[1] - length)
    return sliding_window_view(signals, length, axis=1)[np.arange(len(signals))[:, None], firsts]


def steady_windows(signals: np.ndarray, centres_ms: np.ndarray, length_ms: int) -> np.ndarray:
    """`windows` as a view, for whole and evenly spaced centres whose windows lie inside the rows."""
    length = length_ms * SAMPLES_PER_MS
    first, second = centres_ms[:2] * SAMPLES_PER_MS - length // 2
    return sliding_window_view(signals, length, axis=1)[:, first :: second - first][:, : len(centres_ms)]


def band(size: int, low_hz: float, high_hz: float) -> slice:
    """The bins of an FFT of `size` samples that lie in a band."""
    return slice(int(np.ceil(low_hz * size / (2 * NYQUIST))), int(high_hz * size / (2 * NYQUIST)) + 1)


def decibels(power: np.ndarray) -> np.ndarray:
    return np.log(power + 1e-10) * float(10 / np.log(10))  # NumPy's log10 takes three times as long


@cache
def _sinusoids(taper: Taper, length: int, size: int, first: int, last: int) -> np.ndarray:
    phases = 2 * np.pi * np.arange(length)[:, None] * np.arange(size // 2 + 1)[first:last] / size
    return (np.stack([np.cos(phases), np.sin(phases)]) * taper(length)[:, None]).astype(np.float32)


def short_spectra(frames: np.ndarray, taper: Taper, size: int, bins: slice = slice(None)) -> np.ndarray:
    """Power in `bins` of a transform of `size` samples. By a product: quick for few samples or few bins."""
    parts = frames.reshape(-1, frames.shape[-1]) @ _sinusoids(taper, frames.shape[-1], size, bins.start, bins.stop)
    parts *= parts
    parts[0] += parts[1]
    return parts[0].reshape(*frames.shape[:-1], -1)


def row_spectra(samples: np.ndarray) -> np.ndarray:
    """What `band_passed` takes."""
    return np.fft.rfft(samples, norm="forward")


@cache
def _response(size: int, low_hz: float, high_hz: float, per_ms: int) -> np.ndarray:
    hertz = np.fft.rfftfreq(size, 0.001 / per_ms)
    return (size * (1 - 1 / (1 + (hertz / low_hz) ** 8)) / (1 + (hertz / high_hz) ** 16)).astype(np.float32)


def band_passed(spectra: np.ndarray, low_hz: float, high_hz: float, per_ms: int, analytic: bool = False) -> np.ndarray:
    """Each row in a band with soft edges, at `per_ms` samples a ms. The analytic signal's size is the envelope."""
    size = 2 * (spectra.shape[-1] - 1) * per_ms // SAMPLES_PER_MS
    passed = spectra[..., : size // 2 + 1] * _response(size, low_hz, high_hz, per_ms)
    return np.fft.ifft(2 * passed, size) if analytic else np.fft.irfft(passed, size)


def smoothed(contours: np.ndarray, width: int) -> np.ndarray:
    """A moving average along the last axis, over an odd `width`, with the ends held."""
    held = contours.take(np.arange(-(width // 2) - 1, contours.shape[-1] + width // 2), axis=-1, mode="clip")
    sums = held.cumsum(axis=-1, dtype=np.float64)
    return (sums[..., width:] - sums[..., :-width]) / width
