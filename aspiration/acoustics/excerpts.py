"""A fixed stretch of audio around each plosive, so that every measure runs on a whole batch at once.

Times within an excerpt are in ms from its start.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from aspiration.acoustics.periodicity import voice_band
from aspiration.acoustics.signals import SAMPLES_PER_MS, row_spectra

LENGTH_MS = 400
ANCHOR_MS = 240  # where the aligner ends the plosive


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

    @cached_property
    def spectra(self) -> np.ndarray:
        return row_spectra(self.samples)

    @cached_property
    def voice(self) -> np.ndarray:
        return voice_band(self.spectra)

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
