"""A fixed stretch of audio around each plosive, so that every measure runs on a whole batch at once.

Times within an excerpt are in ms from its start.
"""

from dataclasses import dataclass, fields

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SAMPLES_PER_MS = 16
LENGTH_MS = 400
ANCHOR_MS = 240  # where the aligner ends the plosive
NYQUIST = 8000


@dataclass(frozen=True)
class Excerpts:
    """Each field has a row for each plosive. Nothing here says whether it should be aspirated."""

    samples: np.ndarray
    origin_s: np.ndarray  # the excerpt's start in its utterance
    start_ms: np.ndarray  # the aligner's start of the closure
    release_ms: np.ndarray  # the aligner's end of the closure; NaN if it gives none
    voiced: np.ndarray
    affricate: np.ndarray
    opens: np.ndarray

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, rows: np.ndarray | slice) -> "Excerpts":
        return Excerpts(*(getattr(self, field.name)[rows] for field in fields(self)))

    def seconds(self, times_ms: np.ndarray) -> np.ndarray:
        return self.origin_s + times_ms / 1000


def join(batches: list[Excerpts]) -> Excerpts:
    return Excerpts(*(np.concatenate([getattr(b, field.name) for b in batches]) for field in fields(Excerpts)))


def cut(
    samples: np.ndarray,
    start_s: np.ndarray,
    release_s: np.ndarray,
    end_s: np.ndarray,
    voiced: np.ndarray,
    affricate: np.ndarray,
    opens: np.ndarray,
) -> Excerpts:
    """Beyond the utterance's ends, an excerpt holds noise at the level of the 16-bit floor."""
    origins_ms = np.rint(end_s * 1000).astype(int) - ANCHOR_MS
    rows = np.empty((len(end_s), LENGTH_MS * SAMPLES_PER_MS), np.float32)
    for row, first in zip(rows, (origins_ms * SAMPLES_PER_MS).tolist(), strict=True):
        inside = samples[max(first, 0) : max(first + len(row), 0)]
        if len(inside) < len(row):
            row[:] = np.random.default_rng(0).standard_normal(len(row), np.float32)
        row[max(-first, 0) :][: len(inside)] = inside
    return Excerpts(
        rows,
        origins_ms / 1000,
        start_s * 1000 - origins_ms,
        release_s * 1000 - origins_ms,
        voiced,
        affricate,
        opens,
    )


def windows(signals: np.ndarray, centres_ms: np.ndarray, length_ms: float, per_ms: int = SAMPLES_PER_MS) -> np.ndarray:
    """Stretches of each row, (rows, centres, samples). `centres_ms` is one list for all rows, or one for each."""
    length = round(length_ms * per_ms)
    firsts = np.clip(np.rint(centres_ms * per_ms).astype(int) - length // 2, 0, signals.shape[1] - length)
    return sliding_window_view(signals, length, axis=1)[np.arange(len(signals))[:, None], firsts]


def band(size: int, low_hz: float, high_hz: float) -> slice:
    """The bins of an FFT of `size` samples that lie in a band."""
    return slice(int(np.ceil(low_hz * size / (2 * NYQUIST))), int(high_hz * size / (2 * NYQUIST)) + 1)


def decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power + 1e-10)


def band_passed(samples: np.ndarray, low_hz: float, high_hz: float, per_ms: int, analytic: bool = False) -> np.ndarray:
    """Each row in a band with soft edges, at `per_ms` samples a ms. The analytic signal's size is the envelope."""
    size = samples.shape[-1] * per_ms // SAMPLES_PER_MS
    hertz = np.fft.rfftfreq(size, 0.001 / per_ms)
    response = (1 - 1 / (1 + (hertz / low_hz) ** 8)) / (1 + (hertz / high_hz) ** 16)
    spectra = np.fft.rfft(samples, norm="forward")[..., : len(hertz)] * response.astype(np.float32)
    return np.fft.ifft(2 * spectra, size) * size if analytic else np.fft.irfft(spectra, size) * size


def smoothed(contours: np.ndarray, width: int) -> np.ndarray:
    """A moving average along the last axis, over an odd `width`, with the ends held."""
    first, last = (np.repeat(contours[..., [end]], width // 2 + 1, axis=-1) for end in (0, -1))
    sums = np.concatenate([first, contours, last[..., 1:]], axis=-1).cumsum(axis=-1, dtype=np.float64)
    return (sums[..., width:] - sums[..., :-width]) / width
