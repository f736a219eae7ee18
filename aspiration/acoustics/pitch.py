"""A pitch contour for a whole utterance."""

import numpy as np

from aspiration.acoustics import periodicity
from aspiration.acoustics.excerpts import SAMPLES_PER_MS, smoothed

HOP_MS, CHUNK_FRAMES, PADDING_MS = 10, 504, 40  # a padded chunk is 5,120 ms, which suits the FFT
VOICING = 0.6
QUIETEST_DB = -30  # against the loud frames
RANGE_COST = 0.35  # for each octave from the speaker's median
HALF_RANGE_OCTAVES = 0.85


def pitch_contour(samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pitch in Hz (NaN where unvoiced) and level in dB, for each 10 ms frame."""
    hop, padding = HOP_MS * SAMPLES_PER_MS, PADDING_MS * SAMPLES_PER_MS
    frames, size = (len(samples) + hop // 2) // hop, CHUNK_FRAMES * hop + 2 * padding
    blocks = samples[: len(samples) // hop * hop].reshape(-1, hop)
    energy = np.pad(np.einsum("ij,ij->i", blocks, blocks), (0, frames - len(blocks)), "edge")
    level = 10 * np.log10(smoothed(energy, 3) / hop + 1e-6)
    loud = np.flatnonzero(level >= np.percentile(level, 95) + QUIETEST_DB)
    chunks = []
    for chunk in np.unique(loud // CHUNK_FRAMES).tolist():
        first = chunk * CHUNK_FRAMES * hop - padding
        inside, lead = samples[max(first, 0) : first + size], max(-first, 0)
        voice = periodicity.voice_band(np.pad(inside, (lead, size - lead - len(inside)))[None])
        centres_ms = PADDING_MS + (loud[loud // CHUNK_FRAMES == chunk] % CHUNK_FRAMES + 0.5) * HOP_MS
        chunks.append(periodicity.pitch_candidates(voice, centres_ms)[0])
    candidates = np.concatenate(chunks)
    scores = periodicity.peak_scores(candidates)
    first_guess, strength = periodicity.refine(candidates, scores.argmax(axis=1))
    contour = np.full(frames, np.nan)
    if (strength > VOICING).sum() >= 3:
        median = np.median(first_guess[strength > VOICING])
        octaves = np.abs(np.log2(1000 * periodicity.PER_MS / periodicity.LAGS[1:-1] / median))
        penalty = (RANGE_COST * octaves + (octaves > HALF_RANGE_OCTAVES)).astype(np.float32)
        hertz, strength = periodicity.refine(candidates, (scores - penalty).argmax(axis=1))
        contour[loud] = np.where(strength > VOICING, hertz, np.nan)
        # The median of three drops lone frames and lone jumps.
        triples = np.sort([contour, np.r_[np.nan, contour[:-1]], np.r_[contour[1:], np.nan]], axis=0)
        contour = np.where(np.isnan(contour + triples[1]), np.nan, np.where(np.isnan(triples[2]), contour, triples[1]))
    return contour, level


def semitones(contour_hz: np.ndarray) -> np.ndarray:
    """Relative to the speaker's own median, so that high and low voices compare."""
    voiced = contour_hz[~np.isnan(contour_hz)]
    return 12 * np.log2(contour_hz / np.median(voiced)) if len(voiced) else contour_hz
