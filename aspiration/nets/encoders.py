"""One interface to the pretrained encoders, run by onnxruntime from the user's cache."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from aspiration.nets.pretrained import WAV2VEC2, WHISPER, Pretrained, Weights, local_weights, read_weights
from aspiration.nets.sessions import run_graph
from aspiration.nets.whisper_inputs import MEL_BANDS, whisper_inputs
from baseline_mfcc.kaldi.install import cache_folder
from baseline_mfcc.runtime.files import atomic
from baseline_mfcc.runtime.progress import log

GRAPH_VERSION = 1  # raise it when onnx_graphs.py changes what it builds
FRAME_S, HOP = 0.02, 320
CHUNK_FRAMES, OVERLAP_FRAMES = 600, 50  # attention costs the square of a chunk's length


class Encoder(ABC):
    """Some layers, counted from 1, of a pretrained encoder. `adapters` are low-rank changes to its weights."""

    pretrained: ClassVar[Pretrained]
    first_centre_s: ClassVar[float]  # frame t is centred at this plus t * FRAME_S

    def __init__(self, layers: Sequence[int], adapters: Mapping[str, np.ndarray] | None = None) -> None:
        self.layers, self._adapters = tuple(layers), adapters or {}
        digest = hashlib.sha256(repr((GRAPH_VERSION, self.pretrained.revision, self.layers)).encode())
        for name in sorted(self._adapters):
            digest.update(self._adapters[name].tobytes())
        self._file = f"{self.pretrained.name}-{digest.hexdigest()[:16]}.onnx"

    @property
    def path(self) -> Path:
        return cache_folder() / "encoders" / self._file

    def needs_download(self) -> bool:
        return not self.path.exists() and not local_weights(self.pretrained)

    def prepare(self, source: Path | None = None) -> Path:
        """Make it ready to run, unless it is. `source` is a copy of the weights to use in place of the hub's."""
        if self.path.exists():
            return self.path
        import filelock

        self.path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.path.with_suffix(".lock")):
            if not self.path.exists():
                log.info("Preparing %s, once.", self.pretrained.repository)
                graph = self._graph(self._adapted(read_weights(self.pretrained, source)))
                with atomic(self.path, "wb") as file:
                    file.write(graph)
        return self.path

    def _adapted(self, weights: Weights) -> Weights:
        for name in (key.removesuffix(".up") for key in self._adapters if key.endswith(".up")):
            up, down = (self._adapters[f"{name}.{part}"].astype(np.float32) for part in ("up", "down"))
            weights[f"{name}.weight"] += (up @ down).reshape(weights[f"{name}.weight"].shape)
        return weights

    def run(self, inputs: np.ndarray) -> np.ndarray:
        """The layers side by side, (frames, layers * width), for the inputs of at most 30 s."""
        path = self.prepare()
        return run_graph(path, inputs, f"{path} is damaged. Delete it, and it will be made again.")

    def embed(self, samples: np.ndarray) -> np.ndarray:
        """The same in half precision, for 16 kHz samples of any length."""
        samples = samples / (samples.std() + 1e-7)
        chunks = []
        for first in range(0, max(1, len(samples) // HOP), CHUNK_FRAMES):
            lead = min(first, OVERLAP_FRAMES)
            stretch = samples[(first - lead) * HOP : (first + CHUNK_FRAMES + OVERLAP_FRAMES) * HOP]
            chunks.append(self.run(self._inputs(stretch))[lead : lead + CHUNK_FRAMES].astype(np.float16))
        return np.concatenate(chunks)

    def mean_over(self, frames: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
        """The mean of the frames in a span, each by the share of it that lies inside."""
        first, last = ((time - self.first_centre_s) / FRAME_S + 0.5 for time in (start_s, end_s))
        indices = np.arange(int(np.floor(first)), int(np.floor(last)) + 1)
        shares = np.minimum(indices + 1, last) - np.maximum(indices, first) + 1e-6
        return (shares / shares.sum()) @ frames[indices.clip(0, len(frames) - 1)].astype(np.float32)

    @abstractmethod
    def _inputs(self, samples: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _graph(self, weights: Weights) -> bytes: ...


class Whisper(Encoder):
    pretrained, first_centre_s = WHISPER, 0.005

    def _inputs(self, samples: np.ndarray) -> np.ndarray:
        return whisper_inputs(samples)[:, :MEL_BANDS]

    def _graph(self, weights: Weights) -> bytes:
        from aspiration.nets.onnx_graphs import whisper_graph

        return whisper_graph(weights, self.layers)


class Wav2vec2(Encoder):
    pretrained, first_centre_s = WAV2VEC2, 0.0125
    SHORTEST_INPUT = 3200

    def _inputs(self, samples: np.ndarray) -> np.ndarray:
        padding = max(HOP // 4, self.SHORTEST_INPUT - len(samples))
        return np.pad(samples, (0, padding))[:, None]

    def _graph(self, weights: Weights) -> bytes:
        from aspiration.nets.onnx_graphs import wav2vec2_graph

        return wav2vec2_graph(weights, self.layers)
