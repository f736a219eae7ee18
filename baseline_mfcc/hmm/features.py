"""MFCCs as Kaldi's compute-mfcc-feats and add-deltas give them, batched in NumPy.

Every utterance is normalised by itself, so a lone word is treated as it would be in a corpus.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baseline_mfcc.corpus.audio import RATE

FRAME_S = 0.01
HOP, WINDOW, FFT_SIZE = 160, 400, 512
PREEMPHASIS = 0.97
MFCC_BANDS, CEPSTRA, LIFTER = 23, 13, 22
MFCC_CONF = ["--use-energy=false", "--dither=0", "--snip-edges=false", "--window-type=hamming"]
PEAK = 16384.0
SPEECH_RANGE = 5.0  # frames within this many nats (22 dB) of the loud ones make the utterance's mean
BLOCK = 384  # frames at a time


@cache
def _dither() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(1 << 16, np.float32)


def normalise(samples: np.ndarray) -> np.ndarray:
    """Scale to a fixed peak, and add a fixed faint noise so that digital silence has a logarithm."""
    scaled = samples - np.float32(samples.mean())
    scaled *= PEAK / max(float(scaled.max()), -float(scaled.min()), 1e-20)
    noise = _dither()
    for first in range(0, len(scaled), len(noise)):
        scaled[first : first + len(noise)] += noise[: len(scaled) - first]
    return scaled


def mel(frequency: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(frequency) / 700)


def hertz(mels: np.ndarray) -> np.ndarray:
    return 700 * np.expm1(mels / 1127)


@cache
def mel_filters(bands: int, fft_size: int = FFT_SIZE, low: float = 20, high: float = RATE / 2) -> np.ndarray:
    """Triangular filters, shaped (FFT bins, bands)."""
    edges = np.linspace(mel(low), mel(high), bands + 2)
    bins = mel(np.fft.rfftfreq(fft_size, 1 / RATE))[:, None]
    return np.maximum(0, 1 - np.abs(bins - edges[1:-1]) / (edges[1] - edges[0])).astype(np.float32)


def _squared_parts(frames: np.ndarray) -> np.ndarray:
    """Each bin's real and imaginary part squared, side by side, over the transform's size."""
    # NumPy's unscaled float32 transform runs in double precision; the scaled one does not.
    parts = np.fft.rfft(frames, norm="ortho").view(np.float32)
    return np.square(parts, out=parts)


def power_spectra(frames: np.ndarray, size: int) -> np.ndarray:
    # Padded here: NumPy transforms several frames at once only if it need not pad them.
    padded = np.zeros((*frames.shape[:-1], size), np.float32)
    np.multiply(frames, size**0.5, out=padded[..., : frames.shape[-1]])
    parts = _squared_parts(padded)
    return parts[..., ::2] + parts[..., 1::2]


class FilterBank:
    """Band powers of tapered frames. `filters` is (FFT bins, bands), and sets the transform's size."""

    def __init__(self, taper: np.ndarray, filters: np.ndarray) -> None:
        self._size = 2 * (len(filters) - 1)
        self._taper = taper.astype(np.float32)
        self._filters_of_parts = np.repeat(filters, 2, axis=0).astype(np.float32) * self._size

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        padded = np.empty((*frames.shape[:-1], self._size), np.float32)
        padded[..., len(self._taper) :] = 0
        np.multiply(frames, self._taper, out=padded[..., : len(self._taper)])
        return self.of_tapered(padded.reshape(-1, self._size)).reshape(*frames.shape[:-1], -1)

    def of_tapered(self, padded: np.ndarray) -> np.ndarray:
        return _squared_parts(padded) @ self._filters_of_parts


@cache
def _taper() -> np.ndarray:
    return np.pad(np.hamming(WINDOW), (0, FFT_SIZE - WINDOW)).astype(np.float32)


def frame_count(samples: int) -> int:
    return (samples + HOP // 2) // HOP


def _shaped_frames(samples: np.ndarray) -> Iterator[np.ndarray]:
    """Blocks of frames, each less its mean, pre-emphasised, tapered and padded to FFT_SIZE.

    Frame t is centred on the middle of its 10 ms, as with Kaldi's --snip-edges=false.
    """
    count, lead = frame_count(len(samples)), (WINDOW - HOP) // 2
    padded = np.pad(samples, (lead, FFT_SIZE), "symmetric")
    for first in range(0, count, BLOCK):
        stretch = padded[first * HOP : (min(first + BLOCK, count) - 1) * HOP + FFT_SIZE]
        sums = stretch[: WINDOW - FFT_SIZE].reshape(-1, HOP // 2) @ np.ones(HOP // 2, np.float32)
        offsets = np.convolve(sums, np.full(2 * WINDOW // HOP, (1 - PREEMPHASIS) / WINDOW, np.float32), "valid")[::2]
        emphasised = stretch.copy()
        emphasised[1:] -= np.float32(PREEMPHASIS) * stretch[:-1]
        frames = sliding_window_view(emphasised, FFT_SIZE)[::HOP].copy()
        frames[:, 0] = stretch[: len(frames) * HOP : HOP] * (1 - PREEMPHASIS)  # Kaldi's first sample has no past
        frames -= offsets[:, None]
        frames *= _taper()
        yield frames


@cache
def _mel_bank(bands: int) -> FilterBank:
    return FilterBank(_taper(), mel_filters(bands))


def mel_power(samples: np.ndarray, bands: int) -> np.ndarray:
    return np.concatenate([_mel_bank(bands).of_tapered(frames) for frames in _shaped_frames(samples)])


@cache
def _cosines() -> np.ndarray:
    order = np.arange(CEPSTRA)
    basis = np.sqrt(2 / MFCC_BANDS) * np.cos(np.pi / MFCC_BANDS * (np.arange(MFCC_BANDS)[:, None] + 0.5) * order)
    basis[:, 0] /= np.sqrt(2)
    return (basis * (1 + LIFTER / 2 * np.sin(np.pi * order / LIFTER))).astype(np.float32)


def log_power(power: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(power, np.finfo(np.float32).eps))


def raw_mfcc(samples: np.ndarray) -> np.ndarray:
    return log_power(mel_power(samples, MFCC_BANDS)) @ _cosines()


def speech_frames(level: np.ndarray) -> np.ndarray:
    """Which frames are loud enough to be speech, from their mean log power."""
    loud = len(level) - 1 - min(len(level) // 20, 1000)
    return level > np.partition(level, loud)[loud] - SPEECH_RANGE


def mfcc(samples: np.ndarray) -> np.ndarray:
    """13 cepstra of normalised samples, less their mean over the speech, whatever silence surrounds it."""
    cepstra = raw_mfcc(samples)
    return cepstra - cepstra[speech_frames(cepstra[:, 0] / np.sqrt(MFCC_BANDS))].mean(axis=0)


def add_deltas(cepstra: np.ndarray) -> np.ndarray:
    padded = np.concatenate([cepstra[:1]] * 4 + [cepstra] + [cepstra[-1:]] * 4)

    def slope(rows: np.ndarray) -> np.ndarray:
        return (rows[3:-1] - rows[1:-3] + 2 * (rows[4:] - rows[:-4])) / np.float32(10)

    deltas = slope(padded)
    return np.hstack([cepstra, deltas[2:-2], slope(deltas)])
