"""A pitch contour for a whole utterance."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from aspiration.acoustics import periodicity
from aspiration.acoustics.signals import SAMPLES_PER_MS, row_spectra, smoothed

HOP_MS, ROW_FRAMES, PADDING_MS = 10, 56, 40  # a padded row is 640 ms, which suits the FFT
HOP, PADDING = HOP_MS * SAMPLES_PER_MS, PADDING_MS * SAMPLES_PER_MS
CHUNK_FRAMES = 16 * ROW_FRAMES
VOICING = 0.6
QUIETEST_DB = -30  # against the loud frames
RANGE_COST = 0.35  # for each octave from the speaker's median
HALF_RANGE_OCTAVES = 0.85


def _by_chunk(frames: np.ndarray) -> list[np.ndarray]:
    return np.split(frames, np.flatnonzero(np.diff(frames // CHUNK_FRAMES)) + 1)


def _candidates(samples: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The stretch that holds `frames` is filtered as overlapping rows: several short FFTs run side by side."""
    rows, step = (frames[-1] - frames[0]) // ROW_FRAMES + 1, ROW_FRAMES * HOP
    first, stretch = frames[0] * HOP - PADDING, np.zeros(rows * step + 2 * PADDING, np.float32)
    inside = samples[max(first, 0) : first + len(stretch)]
    stretch[max(-first, 0) :][: len(inside)] = inside
    voice = periodicity.voice_band(row_spectra(sliding_window_view(stretch, step + 2 * PADDING)[::step]))
    row, column = np.divmod(frames - frames[0], ROW_FRAMES)
    centres_ms = row * (ROW_FRAMES * HOP_MS + 2 * PADDING_MS) + PADDING_MS + (column + 0.5) * HOP_MS
    return periodicity.pitch_candidates(voice.reshape(1, -1), centres_ms)[0]


def _best_candidates(chunks: list[np.ndarray], penalty: np.ndarray | np.float32) -> np.ndarray:
    """Each frame's pitch and its strength, as two rows. `penalty` is taken from the score of each lag."""
    best = [periodicity.refine(chunk, (periodicity.peak_scores(chunk) - penalty).argmax(axis=1)) for chunk in chunks]
    return np.concatenate(best, axis=1)


def pitch_contour(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pitch in Hz (NaN where unvoiced) and level in dB, for each 10 ms frame."""
    frames = (len(samples) + HOP // 2) // HOP
    blocks = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    energy = np.pad(np.einsum("ij,ij->i", blocks, blocks), (0, frames - len(blocks)), "edge")
    level = 10 * np.log10(smoothed(energy, 3) / HOP + 1e-6)
    loud = np.flatnonzero(level >= np.percentile(level, 95) + QUIETEST_DB)
    chunks = [_candidates(samples, part) for part in _by_chunk(loud)]
    first_guess, strength = _best_candidates(chunks, np.float32(0))
    contour = np.full(frames, np.nan)
    if (strength > VOICING).sum() >= 3:
        median = np.median(first_guess[strength > VOICING])
        octaves = np.abs(np.log2(1000 * periodicity.PER_MS / periodicity.LAGS[1:-1] / median))
        penalty = (RANGE_COST * octaves + (octaves > HALF_RANGE_OCTAVES)).astype(np.float32)
        hertz, strength = _best_candidates(chunks, penalty)
        contour[loud] = np.where(strength > VOICING, hertz, np.nan)
        # The median of three drops lone frames and lone jumps.
        triples = np.sort([contour, np.r_[np.nan, contour[:-1]], np.r_[contour[1:], np.nan]], axis=0)
        contour = np.where(np.isnan(contour + triples[1]), np.nan, np.where(np.isnan(triples[2]), contour, triples[1]))
    return contour, level


def semitones(contour_hz: np.ndarray) -> np.ndarray:
    """Relative to the speaker's own median, so that high and low voices compare."""
    voiced = contour_hz[~np.isnan(contour_hz)]
    return 12 * np.log2(contour_hz / np.median(voiced)) if len(voiced) else contour_hz
