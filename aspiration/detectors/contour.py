"""The `contour` detector: a small network over the spectrogram and voice contours of the release and the vowel."""

from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np

from aspiration.acoustics import contours
from aspiration.acoustics.augmentation import Conditions
from aspiration.acoustics.excerpts import ANCHOR_MS
from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import Observations, TokenDetector, balancing_weights, concatenate, select
from aspiration.nets.fitting import Batch, fit, sigmoid, softmax
from aspiration.nets.layers import Conv, Network, ensemble_arrays, read_ensemble

HOP_MS = 2 * contours.WIDE_HOP_MS
TIMES_MS = contours.WIDE_TIMES_MS[::2] + contours.WIDE_HOP_MS / 2
VOWEL_FRAMES = slice(len(TIMES_MS) // 2, None)
# The outputs at each frame are evidence for aspiration, and how much to attend to that frame.
LAYERS = [Conv(32, 3), Conv(48, 4, stride=2), Conv(48, 3), Conv(48, 3, 2), Conv(48, 3, 4), Conv(2, 1)]
BATCH, EPOCHS, STEP_RANGE = 48, 2, (150, 4000)
MILDER_DB = 2
LABEL_NOISE = 0.02  # labels come from spelling, and speakers do not always follow it
# The sound before the closure is hidden: it would tell the network the word, and so what a native would say.
HEARD_BEFORE_BURST_MS, LATEST_BURST_MS = 35, ANCHOR_MS - 25
VOWEL_SPAN_MS = 10, 90  # after its onset


def _inputs(power: np.ndarray, observations: Observations, relative: bool) -> np.ndarray:
    """With `relative`, each band is measured against the vowel's level in it, which removes the microphone."""
    burst, onset = observations["landmarks"].T[..., None]
    levels = contours.relative_levels(power, VOWEL_FRAMES)
    if relative:
        weights = ((onset + VOWEL_SPAN_MS[0] < TIMES_MS) & (onset + VOWEL_SPAN_MS[1] > TIMES_MS)) + np.float32(1e-3)
        levels = 1.5 * (levels - (weights / weights.sum(axis=1, keepdims=True))[:, None] @ levels)
    heard = np.concatenate(
        [levels, np.repeat(observations["voice"], 2, axis=1), 2 * observations["passed"] - 1], axis=-1
    )
    audible = sigmoid((TIMES_MS - np.minimum(burst, LATEST_BURST_MS) + HEARD_BEFORE_BURST_MS) / HOP_MS)
    heard *= audible.astype(np.float32)[..., None]
    return np.concatenate([heard, contours.setting_channels(observations["setting"], TIMES_MS)[..., 1:]], axis=-1)


def _power(observations: Observations) -> np.ndarray:
    return np.exp(observations["log_power"].astype(np.float32))


def _pooled(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    attention = softmax(outputs[..., 1], axis=1)
    return (attention * outputs[..., 0]).sum(axis=1), attention


def train_network(observations: Observations, targets: np.ndarray, weights: np.ndarray, member: int) -> Network:
    """Members of an ensemble differ in their seed, and alternate between relative and absolute levels."""
    rng, cumulative = np.random.default_rng(member), weights.cumsum()

    def draw() -> Batch:
        rows = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], BATCH))
        drawn = select(observations, rows)
        conditions = Conditions.draw(BATCH, rng, MILDER_DB)
        power = conditions.distort(_power(drawn), contours.WIDE_HERTZ, HOP_MS / 1000, rng)

        def gradient(outputs: np.ndarray) -> np.ndarray:
            logits, attention = _pooled(outputs)
            pull = (sigmoid(logits) - targets[rows])[:, None] * attention
            return np.stack([pull, pull * (outputs[..., 0] - logits[:, None])], axis=-1)

        return _inputs(power, drawn, member % 2 == 0), gradient

    network = Network.random(draw()[0].shape[2], LAYERS, rng)
    fit(network, draw, int(np.clip(EPOCHS * len(targets) // BATCH, *STEP_RANGE)), 0.004, 0.5, "Detector")
    return network


class Contour(TokenDetector):
    name = "contour"
    copies = 1

    def __init__(self, networks: Sequence[Network]) -> None:
        self.networks = list(networks)

    @staticmethod
    def observe(speech: Speech) -> Observations:
        return concatenate(
            [
                {
                    "log_power": np.log((batch.wideband[:, ::2] + batch.wideband[:, 1::2]) / 2).astype(np.float16),
                    "voice": contours.voice_contours(batch.excerpts.voice).astype(np.float16),
                    "passed": batch.chances.cumsum(axis=1)[:, 1::2].astype(np.float16),
                    "landmarks": np.column_stack(batch.landmarks),
                    "setting": contours.setting(batch.excerpts),
                }
                for batch in speech.batches()
            ]
        )

    @classmethod
    def fit(cls, observations: Observations, plosives: Sequence[Plosive], effort: int = 1) -> Self:
        targets = np.array([1 - LABEL_NOISE if p.aspirated else LABEL_NOISE for p in plosives], np.float32)
        weights = balancing_weights(plosives)
        return cls([train_network(observations, targets, weights, member) for member in range(2 * effort)])

    def judge(self, observations: Observations) -> np.ndarray:
        ratios = []
        for first in range(0, len(observations["setting"]), 128):
            part = select(observations, slice(first, first + 128))
            power = _power(part)
            inputs = [_inputs(power, part, relative) for relative in (True, False)]
            ratios.append(np.mean([_pooled(net(inputs[n % 2]))[0] for n, net in enumerate(self.networks)], axis=0))
        return np.concatenate(ratios).astype(float)

    def arrays(self) -> dict[str, np.ndarray]:
        return ensemble_arrays(self.networks)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(read_ensemble(arrays))
