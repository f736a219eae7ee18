"""The default detector: a small network over the spectrogram and voice contours of the release and the vowel."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from aspiration.acoustics import contours
from aspiration.detectors.base import Observations, TokenDetector, balancing_weights, concatenate
from aspiration.tokens import Plosive, Speech
from baseline_mfcc.network import distortions
from baseline_mfcc.network.fitting import Batch, fit, sigmoid, softmax
from baseline_mfcc.network.layers import Conv, Network

HOP_MS = 2 * contours.WIDE_HOP_MS
TIMES_MS = contours.WIDE_TIMES_MS[::2] + contours.WIDE_HOP_MS / 2
VOWEL_FRAMES = slice(len(TIMES_MS) // 2, None)
# The outputs at each frame are evidence for aspiration, and how much to attend to that frame.
LAYERS = [Conv(32, 3), Conv(48, 4, stride=2), Conv(48, 3), Conv(48, 3, 2), Conv(48, 3, 4), Conv(2, 1)]
BATCH, EPOCHS, STEP_RANGE = 48, 5, (100, 6000)
LABEL_NOISE = 0.02  # labels come from spelling, and speakers do not always follow it
LARGEST_SHIFT = 4  # frames


def _inputs(power: np.ndarray, voice: np.ndarray, settings: np.ndarray, shift: int = 0) -> np.ndarray:
    heard = np.concatenate([contours.relative_levels(power, VOWEL_FRAMES), np.repeat(voice, 2, axis=1)], axis=-1)
    heard = heard[:, np.clip(np.arange(len(TIMES_MS)) + shift, 0, len(TIMES_MS) - 1)]
    return np.concatenate([heard, contours.setting_channels(settings, TIMES_MS)], axis=-1)


def _pooled(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    attention = softmax(outputs[..., 1], axis=1)
    return (attention * outputs[..., 0]).sum(axis=1), attention


def train_network(
    observations: Observations, targets: np.ndarray, weights: np.ndarray, steps: int, seed: int
) -> Network:
    rng, cumulative = np.random.default_rng(seed), weights.cumsum()

    def draw() -> Batch:
        rows = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], BATCH))
        power = np.exp(observations["log_power"][rows].astype(np.float32))
        power = distortions.warp(power, contours.WIDE_HERTZ, np.exp(rng.normal(0.03, 0.08, BATCH)))
        power = distortions.reverberate(power, HOP_MS / 1000, 0.25, rng)
        power = distortions.add_noise(power, np.ones(1, np.float32), contours.POSITIONS, (5, 35), 0.5, rng)
        power = distortions.filter_channel(power, contours.WIDE_HERTZ, contours.POSITIONS, rng)
        voice = observations["voice"][rows].astype(np.float32)
        settings = observations["setting"][rows].copy()
        settings[:, 0] += rng.normal(0, 15, BATCH)

        def gradient(outputs: np.ndarray) -> np.ndarray:
            logits, attention = _pooled(outputs)
            pull = (sigmoid(logits) - targets[rows])[:, None] * attention
            return np.stack([pull, pull * (outputs[..., 0] - logits[:, None])], axis=-1)

        return _inputs(power, voice, settings, int(rng.integers(-LARGEST_SHIFT, LARGEST_SHIFT + 1))), gradient

    network = Network.random(draw()[0].shape[2], LAYERS, rng)
    fit(network, draw, steps, rate=0.005, decay=0.5, label="Detector")
    return network


class Contour(TokenDetector):
    name = "contour"
    copies = 1

    def __init__(self, networks: Sequence[Network]) -> None:
        self.networks = list(networks)

    @staticmethod
    def observe(speech: Speech) -> Observations:
        batches = []
        for excerpts in speech.batches():
            power = contours.wideband(excerpts.samples)
            batches.append(
                {
                    "log_power": np.log((power[:, ::2] + power[:, 1::2]) / 2).astype(np.float16),
                    "voice": contours.voice_contours(excerpts.samples).astype(np.float16),
                    "setting": contours.setting(excerpts),
                }
            )
        return concatenate(batches)

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], seed: int = 0) -> Self:
        targets = np.array([1 - LABEL_NOISE if p.aspirated else LABEL_NOISE for p in plosives], np.float32)
        steps = int(np.clip(EPOCHS * len(plosives) // BATCH, *STEP_RANGE))
        return cls([train_network(observations, targets, balancing_weights(plosives), steps, seed)])

    def judge(self, observations: Observations) -> np.ndarray:
        ratios = []
        for first in range(0, len(observations["setting"]), 128):
            logs, voice, settings = (
                observations[k][first : first + 128].astype(np.float32) for k in ("log_power", "voice", "setting")
            )
            inputs = _inputs(np.exp(logs), voice, settings)
            ratios.append(np.mean([_pooled(network(inputs))[0] for network in self.networks], axis=0))
        return np.concatenate(ratios).astype(float)

    def arrays(self) -> dict[str, np.ndarray]:
        return {key: value for i, network in enumerate(self.networks) for key, value in network.arrays(f"{i}.").items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        prefixes = sorted(key.removesuffix("layers") for key in arrays if key.endswith("layers"))
        return cls([Network.from_arrays(arrays, prefix) for prefix in prefixes])
