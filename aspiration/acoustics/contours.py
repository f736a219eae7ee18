"""Spectrograms and voice-quality contours across a plosive: what the learned models look at."""

from functools import cache

import numpy as np

from aspiration.acoustics import periodicity
from aspiration.acoustics.excerpts import ANCHOR_MS, Excerpts
from aspiration.acoustics.signals import SAMPLES_PER_MS, band, short_spectra, steady_windows, windows
from baseline_mfcc.hmm.features import FilterBank, hertz, mel, mel_filters

WIDE_WINDOW_MS, WIDE_FFT, WIDE_BANDS, WIDE_HOP_MS = 7, 128, 24, 2
WIDE_TIMES_MS = ANCHOR_MS + np.arange(-176, 112, WIDE_HOP_MS)
POSITIONS = np.linspace(0, 1, WIDE_BANDS + 2)[1:-1]
WIDE_HERTZ = hertz(mel(20) + POSITIONS * (mel(8000) - mel(20)))
VOICE_TIMES_MS = WIDE_TIMES_MS[2::4] - 1
NARROW_WINDOW_MS, NARROW_FFT = 32, 256
HARMONICS = np.array([1, 1.5, 2, 2.5, 3, 4])
DYNAMIC_RANGE = 1e-6


@cache
def _emphasised_bank() -> FilterBank:
    gain = np.abs(1 - 0.97 * np.exp(-2j * np.pi * np.fft.rfftfreq(WIDE_FFT))) ** 2
    return FilterBank(np.hanning(WIDE_WINDOW_MS * SAMPLES_PER_MS), mel_filters(WIDE_BANDS, WIDE_FFT) * gain[:, None])


def wideband(samples: np.ndarray) -> np.ndarray:
    """Mel band powers from short windows, (rows, WIDE_TIMES_MS, bands), with a mean of 1."""
    bands = _emphasised_bank()(steady_windows(samples, WIDE_TIMES_MS, WIDE_WINDOW_MS))
    return bands / (bands.mean(axis=(1, 2), keepdims=True) + 1e-10) + 1e-12


def relative_levels(power: np.ndarray, reference: slice) -> np.ndarray:
    """Log powers against the loudest band in the `reference` frames, scaled to about -2 to 1."""
    peak = power[:, reference].mean(axis=1).max(axis=1)[:, None, None]
    levels = np.log(power + DYNAMIC_RANGE * peak)
    levels *= 0.25
    levels += 1.3 - np.log(peak) / 4
    return levels


def voice_contours(voice: np.ndarray) -> np.ndarray:
    """At VOICE_TIMES_MS: periodicity, pitch against the vowel's, and the levels of the lowest harmonics.

    All are relative to the speaker's own pitch, so they read alike for men, women and children.
    """
    candidates = periodicity.pitch_candidates(voice, VOICE_TIMES_MS)
    scores = periodicity.peak_scores(candidates)
    in_vowel = VOICE_TIMES_MS > ANCHOR_MS + 10
    vowel = periodicity.peak_scores(candidates[:, in_vowel].mean(axis=1)).argmax(axis=-1)
    lags = periodicity.LAGS[1:-1]
    distance = np.abs(np.log2(lags / lags[vowel, None], dtype=np.float32))[:, None]
    pitch_hz, strength = periodicity.refine(candidates, (scores - 0.6 * distance).argmax(axis=-1))
    vowel_hz = np.median(pitch_hz[:, in_vowel], axis=1, keepdims=True)
    pitch_hz = np.where(strength > 0.5, pitch_hz, vowel_hz)

    frames = windows(voice, VOICE_TIMES_MS, NARROW_WINDOW_MS, periodicity.PER_MS)
    size = NARROW_FFT * 16 // periodicity.PER_MS
    power = short_spectra(frames, np.hamming, NARROW_FFT, slice(band(size, 0, 1200).stop + 1))
    bins = np.rint(pitch_hz[..., None] * HARMONICS * size / 16000).astype(int).clip(0, power.shape[-1] - 1)
    levels = np.take_along_axis(power, bins, axis=-1)
    peak = levels[:, in_vowel].mean(axis=1).max(axis=1)[:, None, None] + 1e-10
    levels = np.log(levels / peak + 1e-5) / 4 + 1
    open_quotient = 2 * (levels[..., 0] - levels[..., 2])
    sure = np.clip(2 * strength - 0.8, 0, 1)
    settled = np.median(open_quotient[:, in_vowel], axis=1, keepdims=True)
    tracks = [
        2 * strength - 1,
        np.clip(4 * np.log2(pitch_hz / vowel_hz), -2, 2) * sure,
        open_quotient * sure,
        (open_quotient - settled) * sure,
    ]
    return np.concatenate([np.stack(tracks, axis=-1), levels], axis=-1).astype(np.float32)


def setting(excerpts: Excerpts) -> np.ndarray:
    """What the prompt and the aligner may tell a model: the closure's start, voicing, manner, what follows."""
    return np.column_stack([excerpts.start_ms, excerpts.voiced, excerpts.affricate, excerpts.opens]).astype(np.float32)


def setting_channels(settings: np.ndarray, times_ms: np.ndarray) -> np.ndarray:
    """`setting` and the time from the aligner's boundary as input channels, (rows, times, 5)."""
    channels = np.empty((len(settings), len(times_ms), 5), np.float32)
    channels[..., 0] = np.tanh((times_ms.astype(np.float32) - settings[:, :1]) / 30)
    channels[..., 1] = np.tanh((times_ms - ANCHOR_MS) / 50)
    channels[..., 2:] = settings[:, None, 1:]
    return channels
