"""The default scoring model: a Kaldi model's states, scored by a head on whisper's adapted encoder."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from aspiration.align.hybrid import HybridModel
from aspiration.nets.encoders import Whisper
from aspiration.nets.layers import load_arrays
from aspiration.nets.whisper_inputs import MEL_BANDS, whisper_inputs

ENCODER_FILE = "encoder.npz"
ADAPTER = "adapter."


class EncoderModel(HybridModel):
    file, learned_by, network_prefix = ENCODER_FILE, "encoder", "head."

    def __init__(self, folder: Path, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        arrays = arrays or load_arrays(folder / ENCODER_FILE)
        super().__init__(folder, arrays)
        adapters = {name.removeprefix(ADAPTER): arrays[name] for name in arrays if name.startswith(ADAPTER)}
        self.encoder = Whisper(arrays["encoder_layers"].tolist(), adapters)
        self._projection, self._bias = arrays["projection"].astype(np.float32), arrays["projection_bias"]

    def inputs(self, samples: np.ndarray) -> np.ndarray:
        """The encoder's 20 ms frames, each projected onto two of 10 ms, beside the bands that it heard."""
        bands = whisper_inputs(samples)
        projected = self.encoder.run(bands[:, :MEL_BANDS]) @ self._projection + self._bias
        return np.hstack([projected.reshape(2 * len(projected), -1)[: len(bands)], 2 * bands])
