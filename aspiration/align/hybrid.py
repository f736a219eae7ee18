"""A hybrid model: a Kaldi model's states and transitions, scored by a network in place of its Gaussians.

The network has two outputs over the same states. The pooled one takes every language's phones at their names, so it
learns that an English voice's [kʰ] is k. Languages with the aspiration contrast are judged by the phonemic one.
"""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np

from aspiration.nets.layers import Network, load_arrays
from aspiration.nets.sessions import has_onnxruntime, run_graph
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.listening import listen_between_pauses
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.lexicon.phones import Language
from baseline_mfcc.runtime.errors import InputError

NETWORK_FILE = "network.npz"
BANDS = 40
DYNAMIC_RANGE = 1e-6  # of band power, below the speech's mean
HYBRID_SCALE = 0.3
OUTPUTS = 2
# In 16 bits, an hour's scores take 150 MB. They are whole steps, as NumPy converts half precision slowly.
SCORE_STEP, MOST_STEPS = np.float32(1 / 256), 2**15 - 1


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
        self._whole_network = Network.from_arrays(arrays, self.network_prefix)
        self._log_priors_by_output = np.atleast_2d(arrays["log_priors"])  # format 1 has the pooled output alone
        self.network, self.log_priors = self._output(0)
        # The pooled output in 8 bits, which is four times as fast. It only aligns: verdicts get the exact network.
        self._graph = arrays["graph"].tobytes() if "graph" in arrays and has_onnxruntime() else None
        units = self.inventory()
        if len(self.log_priors) != len(self.gaussians) or list(arrays.get("units", units)) != units:
            raise InputError(
                f"{folder / self.file} was learned for other phones than {folder / 'final.mdl'} has now. "
                f"Run `aspiration learn {self.learned_by}` again, or remove it."
            )

    def _output(self, number: int) -> tuple[Network, np.ndarray]:
        log_priors = self._log_priors_by_output[number]
        first = number * len(log_priors)
        return self._whole_network.with_outputs(slice(first, first + len(log_priors))), log_priors

    def for_language(self, language: Language) -> Self:
        judge = copy.copy(self)
        judge._graph = None
        last = len(self._log_priors_by_output) - 1
        judge.network, judge.log_priors = self._output(last if language.aspiration == "phonemic" else 0)
        return judge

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
        if self._graph:
            scores = run_graph(self._graph, inputs, f"{self.folder / self.file} is damaged. Learn the network again.")
        else:
            scores = log_softmax(self.network(inputs[None])[0])
        scores -= self.log_priors
        scores *= 1 / SCORE_STEP
        steps = np.rint(scores.clip(-MOST_STEPS, MOST_STEPS, out=scores), out=scores).astype(np.int16)
        return Evidence(len(steps), lambda first, last, pdfs: steps[first:last, pdfs] * SCORE_STEP, steps.shape[1])
