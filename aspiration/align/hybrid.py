"""A hybrid model: a Kaldi model's states and transitions, scored by a network in place of its Gaussians."""

from pathlib import Path

import numpy as np

from aspiration.nets.layers import Network, load_arrays
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.runtime.errors import InputError

NETWORK_FILE = "network.npz"
BANDS = 40
DYNAMIC_RANGE = 1e-6  # of band power, below the speech's mean
HYBRID_SCALE = 0.3
CHUNK_FRAMES = 2000


def network_inputs(power: np.ndarray, speech: np.ndarray) -> np.ndarray:
    """Log band powers less their means over the `speech` frames. Any leading axes are a batch."""
    weights = (speech / speech.sum(axis=-1, keepdims=True)).astype(np.float32)[..., None, :]
    logs = np.log(power + DYNAMIC_RANGE * (weights @ power).mean(axis=-1, keepdims=True))
    return (logs - weights @ logs) / 3


def log_softmax(logits: np.ndarray) -> np.ndarray:
    logits -= logits.max(axis=-1, keepdims=True)
    logits -= np.log(np.exp(logits.clip(-40, 0)) @ np.ones((logits.shape[-1], 1), np.float32))
    return logits


class HybridModel(Model):
    scale = HYBRID_SCALE
    decoder = "latgen-faster-mapped"

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        arrays = load_arrays(folder / NETWORK_FILE)
        self.network, self.log_priors = Network.from_arrays(arrays), arrays["log_priors"]
        units = self.inventory()
        if len(self.log_priors) != len(self.gaussians) or list(arrays.get("units", units)) != units:
            raise InputError(
                f"{folder / NETWORK_FILE} was learned for other phones than {folder / 'final.mdl'} has now. "
                "Run `aspiration learn network` again, or remove it."
            )

    def listen(self, samples: np.ndarray, utt: str = "") -> Evidence:
        return self.hear(features.mel_power(samples, BANDS))

    def decoder_input(self, samples: np.ndarray, utt: str = "") -> np.ndarray:
        evidence = self.listen(samples)
        return evidence.scores(0, evidence.frames, np.arange(evidence.pdf_count))

    def hear(self, power: np.ndarray) -> Evidence:
        inputs = network_inputs(power, features.speech_frames(features.log_power(power).mean(axis=1)))
        scores, reach = np.empty((len(inputs), len(self.log_priors)), np.float32), self.network.reach
        for first in range(0, len(inputs), CHUNK_FRAMES):
            lead = min(first, reach)
            logits = self.network(inputs[None, first - lead : first + CHUNK_FRAMES + reach])[0]
            scores[first : first + CHUNK_FRAMES] = log_softmax(logits[lead : lead + CHUNK_FRAMES]) - self.log_priors
        return Evidence(len(scores), lambda first, last, pdfs: scores[first:last, pdfs], scores.shape[1])
