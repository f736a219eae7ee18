"""A recording as the layers of wav2vec2 see it. Needs the `neural` extra."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from aspiration.nets.wav2vec2_encoder import Encoder

FRAME_S, HOP, FIRST_CENTRE_S = 0.02, 320, 0.0125
CHUNK_FRAMES, OVERLAP_FRAMES = 600, 50  # attention costs the square of a chunk's length
SHORTEST_INPUT = 3200


@cache
def _encoder(exact: bool) -> "Encoder":
    from aspiration.nets.wav2vec2_encoder import Encoder

    return Encoder(exact)


class Embeddings:
    """Of 16 kHz samples of any length. A deeper layer carries on from where the last request stopped."""

    def __init__(self, samples: np.ndarray, exact: bool = False) -> None:
        self._samples, self._exact = samples, exact
        self._chunks: list[Any] = []
        self._depth = 0
        self._kept: dict[int, np.ndarray] = {}

    def layers(self, numbers: tuple[int, ...]) -> np.ndarray:
        """Half-precision (frames, layers, 768). Layers count from 1; frame t is at FIRST_CENTRE_S + t * FRAME_S."""
        encoder = _encoder(self._exact)
        for number in sorted(set(numbers) - self._kept.keys()):
            if not 0 < self._depth < number:
                self._chunks, self._depth = list(map(encoder.start, self._stretches())), 0
            for self._depth in range(self._depth + 1, number + 1):  # noqa: B020
                for index, hidden in enumerate(self._chunks):
                    self._chunks[index] = encoder.layer(hidden, self._depth)
            own = [hidden[OVERLAP_FRAMES * bool(n) :][:CHUNK_FRAMES] for n, hidden in enumerate(self._chunks)]
            self._kept[number] = np.concatenate([hidden.half().cpu().numpy() for hidden in own])
        return np.stack([self._kept[number] for number in numbers], axis=1)

    def _stretches(self) -> list[np.ndarray]:
        padding = max(HOP // 4, SHORTEST_INPUT - len(self._samples))
        scaled = np.pad(self._samples / (self._samples.std() + 1e-7), (0, padding)).astype(np.float32)
        return [
            scaled[max(0, first - OVERLAP_FRAMES) * HOP : (first + CHUNK_FRAMES + OVERLAP_FRAMES) * HOP + HOP // 4]
            for first in range(0, (len(scaled) - HOP // 4) // HOP, CHUNK_FRAMES)
        ]


def mean_over(frames: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    """The mean of the frames in a span, each by the share of it that lies inside."""
    first, last = ((time - FIRST_CENTRE_S) / FRAME_S + 0.5 for time in (start_s, end_s))
    indices = np.arange(int(np.floor(first)), int(np.floor(last)) + 1)
    weights = np.minimum(indices + 1, last) - np.maximum(indices, first) + 1e-6
    return np.tensordot(weights / weights.sum(), frames[indices.clip(0, len(frames) - 1)].astype(np.float32), 1)
