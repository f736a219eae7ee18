"""A hybrid model: a Kaldi model's states and transitions, scored by a network in place of its Gaussians."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from aspiration.nets.layers import Network, load_arrays
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.listening import listen_between_pauses
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.runtime.errors import InputError

NETWORK_FILE = "network.npz"
BANDS = 40
DYNAMIC_RANGE = 1e-6  # of band power, below the speech's mean
HYBRID_SCALE = 0.3


def compact_inputs(samples: np.ndarray) -> np.ndarray:
    """Log band powers less their means over the speech."""
    power = features.mel_power(samples, BANDS)
    speech = features.speech_frames(features.log_power(power).mean(axis=1))
    logs = np.log(power + DYNAMIC_RANGE * power[speech].mean())
    return (logs - logs[speech].mean(axis=0)) / 3


def log_softmax(logits: np.ndarray) -> np.ndarray:
    logits -= logits.max(axis=-1, keepdims=True)
    logits -= np.log(np.exp(logits.clip(-40, 0)) @ np.ones((logits.shape[-1], 1), np.float32))
    return logits


class HybridModel(Model):
    """The compact model: a small convolutional network on mel bands."""

    scale = HYBRID_SCALE
    decoder = "latgen-faster-mapped"
    file, learned_by, network_prefix = NETWORK_FILE, "network", ""

    def __init__(self, folder: Path, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        """`arrays` stand in for the folder's own, while those are being learned."""
        super().__init__(folder)
        arrays = arrays or load_arrays(folder / self.file)
        self.network, self.log_priors = Network.from_arrays(arrays, self.network_prefix), arrays["log_priors"]
        units = self.inventory()
        if len(self.log_priors) != len(self.gaussians) or list(arrays.get("units", units)) != units:
            raise InputError(
                f"{folder / self.file} was learned for other phones than {folder / 'final.mdl'} has now. "
                f"Run `aspiration learn {self.learned_by}` again, or remove it."
            )

    def listen(self, samples: np.ndarray, utt: str = "") -> Evidence:
        return listen_between_pauses(self, samples, self._hear)

    def inputs(self, samples: np.ndarray) -> np.ndarray:
        return compact_inputs(samples)

    def decoder_input(self, samples: np.ndarray, utt: str = "") -> np.ndarray:
        evidence = self.listen(samples)
        return evidence.scores(0, evidence.frames, np.arange(evidence.pdf_count))

    def _hear(self, samples: np.ndarray) -> Evidence:
        return self._evidence(self.inputs(samples))

    def _evidence(self, inputs: np.ndarray) -> Evidence:
        logits = self.network(inputs[None])[0]
        # In half precision, an hour's scores take 150 MB.
        scores = (log_softmax(logits) - self.log_priors).astype(np.float16)
        return Evidence(len(scores), lambda a, b, pdfs: scores[a:b, pdfs].astype(np.float32), scores.shape[1])
