"""Training batches for a hybrid model: labelled speech in simulated rooms, microphones and vocal tracts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aspiration.acoustics import distortions
from aspiration.align.hybrid import BANDS, network_inputs
from aspiration.nets.fitting import Batch, softmax
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm import features

CROP_FRAMES, CROPS = 96, 40
KEPT_SILENCE = 30  # frames at each end of an utterance
UNKNOWN = -1
POSITIONS = np.linspace(0, 1, BANDS + 2)[1:-1]
HERTZ = features.hertz(features.mel(20) + POSITIONS * (features.mel(RATE / 2) - features.mel(20)))


class Labelled(NamedTuple):
    log_power: np.ndarray  # (frames, BANDS)
    pdfs: np.ndarray  # UNKNOWN where the label cannot be trusted
    weight: float = 1.0  # how often its frames are drawn, against others'


class Crops:
    """Random stretches of the training speech, distorted afresh each time."""

    def __init__(self, utterances: Sequence[Labelled], silence: Sequence[int], rng: np.random.Generator) -> None:
        kept = [_trimmed(utterance, silence) for utterance in utterances]
        self._logs = np.concatenate([utterance.log_power for utterance in kept])
        self.pdfs = np.concatenate([utterance.pdfs for utterance in kept])
        self._lengths = np.array([len(utterance.pdfs) for utterance in kept])
        self._firsts = self._lengths.cumsum() - self._lengths
        self.weights = np.array([utterance.weight for utterance in kept])
        self._cumulative = (self._lengths * self.weights).cumsum()
        self._rng = rng

    def priors(self, outputs: int) -> np.ndarray:
        known = self.pdfs != UNKNOWN
        counts = np.bincount(self.pdfs[known], np.repeat(self.weights, self._lengths)[known], outputs) + 20
        return counts / counts.sum()

    def _frames(self) -> np.ndarray:
        """For each crop, its frames at a random tempo and then a sample of the rest of its utterance."""
        rng = self._rng
        chosen = np.searchsorted(self._cumulative, rng.uniform(0, self._cumulative[-1], CROPS))
        lengths, tempo = self._lengths[chosen, None], rng.uniform(0.7, 1.2, (CROPS, 1))
        starts = rng.uniform(-0.2, 1.2, (CROPS, 1)).clip(0, 1) * np.maximum(lengths - tempo * CROP_FRAMES, 0)
        crop = np.minimum(starts + tempo * np.arange(CROP_FRAMES), lengths - 1)
        return self._firsts[chosen, None] + np.hstack([crop, rng.random((CROPS, 32)) * lengths]).astype(int)

    def draw(self) -> Batch:
        rng, frames = self._rng, self._frames()
        power = np.exp(self._logs[frames].astype(np.float32))
        power = distortions.warp(power, HERTZ, np.exp(rng.normal(0.02, 0.07, CROPS)))
        level = power.mean(axis=(1, 2), keepdims=True)
        power[:, :CROP_FRAMES] = distortions.reverberate(power[:, :CROP_FRAMES], features.FRAME_S, 0.35, rng)
        power = distortions.add_noise(power, level, POSITIONS, (5, 35), 0.5, rng)
        power = distortions.filter_channel(power, HERTZ, POSITIONS, rng)
        # One crop in four takes its mean from half a second alone, as a lone word must.
        heard = np.ones(frames.shape, bool)
        heard[: CROPS // 4, :20] = heard[: CROPS // 4, 70:] = False
        levels = np.where(heard, np.log(power + level * 1e-9).mean(axis=2), -np.inf)
        speech = levels > np.sort(levels)[:, -5:-4] - features.SPEECH_RANGE
        labels = self.pdfs[frames[:, :CROP_FRAMES]]

        def gradient(logits: np.ndarray) -> np.ndarray:
            error = softmax(logits)
            error[np.arange(CROPS)[:, None], np.arange(CROP_FRAMES), labels] -= 1
            error[labels == UNKNOWN] = 0
            return error

        return np.ascontiguousarray(network_inputs(power, speech)[:, :CROP_FRAMES]), gradient


def _trimmed(utterance: Labelled, silence: Sequence[int]) -> Labelled:
    speech = np.flatnonzero(~np.isin(utterance.pdfs, silence))
    kept = slice(max(0, speech[0] - KEPT_SILENCE), speech[-1] + KEPT_SILENCE) if len(speech) else slice(None)
    return Labelled(utterance.log_power[kept], utterance.pdfs[kept], utterance.weight)
