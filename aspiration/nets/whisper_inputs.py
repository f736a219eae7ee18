"""What whisper's encoder and the head above it hear, a row for each 10 ms frame."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.features import HOP

MEL_BANDS, MEL_WINDOW = 80, 400
# A burst lasts a few ms and tells dental from retroflex, so the head also gets short windows, two to a frame.
BURST_BANDS, BURST_WINDOW = 24, 128
CHANNELS = MEL_BANDS + 2 * BURST_BANDS
LOUD_FRAMES = 15  # the level is that of the loudest so many, whatever silence surrounds them
FLOOR = -7.0  # bels below that level


@cache
def slaney_filters() -> np.ndarray:
    """Whisper's: linear below 1 kHz, logarithmic above, and of equal area. (FFT bins, bands)."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, MEL_BANDS + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    bins = np.fft.rfftfreq(MEL_WINDOW, 1 / RATE)[:, None]
    rising = (bins - edges[:-2]) / np.diff(edges)[:-1]
    falling = (edges[2:] - bins) / np.diff(edges)[1:]
    return (np.maximum(0, np.minimum(rising, falling)) * 2 / (edges[2:] - edges[:-2])).astype(np.float32)


def _levels(samples: np.ndarray, window: int, hop: int, filters: np.ndarray) -> np.ndarray:
    """Log band powers on whisper's scale. Each window is centred on the middle of its hop."""
    padded = np.pad(samples, ((window - hop) // 2, window), "symmetric")
    frames = sliding_window_view(padded, window)[::hop][: len(samples) // hop]
    taper = np.hanning(window + 1)[:-1].astype(np.float32)
    bels = np.log10(features.power_spectra(frames * taper, window) @ filters + 1e-10)
    peaks = np.sort(bels.max(axis=1))
    level = peaks[-min(len(peaks), LOUD_FRAMES * HOP // hop)]
    return (np.maximum(bels - level, FLOOR) + 4.5) / 4


def whisper_inputs(samples: np.ndarray) -> np.ndarray:
    """(frames, CHANNELS): the mel bands, then the burst bands. As many frames as `features.mfcc` gives."""
    count = max(1, (len(samples) + HOP // 2) // HOP)
    samples = np.pad(samples, (0, HOP))[: count * HOP]
    mels = _levels(samples, MEL_WINDOW, HOP, slaney_filters())
    bursts = _levels(samples, BURST_WINDOW, HOP // 2, features.mel_filters(BURST_BANDS, BURST_WINDOW, 300))
    return np.hstack([mels, bursts.reshape(count, -1)])
