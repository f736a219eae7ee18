"""The default scoring model: a Kaldi model's states, scored by a head on whisper's adapted encoder."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from aspiration.align.hybrid import HybridModel
from aspiration.nets.encoders import HOP, Whisper
from aspiration.nets.layers import load_arrays
from aspiration.nets.whisper_inputs import MEL_BANDS, whisper_inputs
from baseline_mfcc.hmm.listening import listen_between_pauses
from baseline_mfcc.hmm.model import Evidence
from baseline_mfcc.hmm.pauses import speech_stretches

ENCODER_FILE = "encoder.npz"
ADAPTER = "adapter."
Reduction = Callable[[np.ndarray], np.ndarray]  # from an encoder's frames to what is kept of each


class EncoderModel(HybridModel):
    file, learned_by, network_prefix = ENCODER_FILE, "encoder", "head."

    def __init__(self, folder: Path, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        arrays = arrays or load_arrays(folder / ENCODER_FILE)
        super().__init__(folder, arrays)
        adapters = {name.removeprefix(ADAPTER): arrays[name] for name in arrays if name.startswith(ADAPTER)}
        self.encoder = Whisper(arrays["encoder_layers"].tolist(), adapters)
        self._projection, self._bias = arrays["projection"].astype(np.float32), arrays["projection_bias"]

    def inputs(self, samples: np.ndarray) -> np.ndarray:
        bands = whisper_inputs(samples)
        return self._head_inputs(bands, self.encoder.run(bands[:, :MEL_BANDS]))

    def listen_and_embed(self, samples: np.ndarray, reduce: Reduction) -> tuple[Evidence, np.ndarray]:
        """From one run of the encoder: the evidence, and its reduced frames, which are zeros in a pause.

        An hour's frames take 550 MB whole, so each piece's are reduced at once.
        """
        pieces = []

        def hear(piece: np.ndarray) -> Evidence:
            bands = whisper_inputs(piece)
            frames = self.encoder.run(bands[:, :MEL_BANDS])
            pieces.append(reduce(frames).astype(np.float16))
            return self._evidence(self._head_inputs(bands, frames))

        evidence = listen_between_pauses(self, samples, hear)
        if not pieces:
            return evidence, reduce(np.zeros((1, len(self._projection)), np.float32))
        # The pieces hold the stretches of speech in order, and each stretch starts on a frame.
        speech = [np.arange(start, end, HOP) // HOP for start, end, pause in speech_stretches(samples) if not pause]
        heard = np.concatenate(pieces)
        places = np.concatenate(speech)[: len(heard)]
        frames = np.zeros((len(samples) // HOP + 1, heard.shape[1]), np.float16)
        frames[places] = heard[: len(places)]
        return evidence, frames

    def _head_inputs(self, bands: np.ndarray, frames: np.ndarray) -> np.ndarray:
        """The encoder's 20 ms frames, each projected onto two of 10 ms, beside the bands that it heard."""
        projected = frames @ self._projection + self._bias
        return np.hstack([projected.reshape(2 * len(projected), -1)[: len(bands)], 2 * bands])
