"""A stack of one-dimensional convolutions: forward, backward, and its file."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.errors import InputError
from baseline_mfcc.files import atomic

FORMAT = 1


class Conv(NamedTuple):
    """Zero-padded. Every layer but the last ends in a ReLU, and adds its input if the shapes allow."""

    channels: int
    kernel: int = 3
    dilation: int = 1
    stride: int = 1


class Trace(NamedTuple):
    """What a layer's backward step needs from its forward step."""

    frames: int
    taps: np.ndarray
    active: np.ndarray | None
    residual: bool


def _tap_slices(layer: Conv, frames: int) -> list[tuple[slice, slice]]:
    """For each tap, the output frames that it reaches and the input frames that it reads."""
    slices = []
    for tap in range(layer.kernel):
        shift = (tap - layer.kernel // 2) * layer.dilation
        first = max(0, -(shift // layer.stride))
        count = len(range(first * layer.stride + shift, min(frames, frames + shift), layer.stride))
        begin = first * layer.stride + shift
        slices.append((slice(first, first + count), slice(begin, begin + count * layer.stride, layer.stride)))
    return slices


def _taps(inputs: np.ndarray, layer: Conv) -> np.ndarray:
    if layer.kernel == layer.stride == 1:
        return inputs
    batch, frames, channels = inputs.shape
    taps = np.empty((batch, -(-frames // layer.stride), layer.kernel, channels), inputs.dtype)
    for tap, (written, read) in enumerate(_tap_slices(layer, frames)):
        taps[:, : written.start, tap] = taps[:, written.stop :, tap] = 0
        taps[:, written, tap] = inputs[:, read]
    return taps.reshape(batch, taps.shape[1], -1)


@dataclass
class Network:
    layers: list[Conv]
    weights: list[np.ndarray]  # (kernel * inputs, outputs)
    biases: list[np.ndarray]

    @classmethod
    def random(cls, inputs: int, layers: Sequence[Conv], rng: np.random.Generator) -> "Network":
        weights: list[np.ndarray] = []
        for layer in layers:
            size = inputs * layer.kernel
            gain = 0.1 if len(weights) == len(layers) - 1 else 0.6 if inputs == layer.channels else 1.2
            weights.append(rng.normal(0, gain / np.sqrt(size), (size, layer.channels)).astype(np.float32))
            inputs = layer.channels
        return cls(list(layers), weights, [np.zeros(layer.channels, np.float32) for layer in layers])

    @property
    def reach(self) -> int:
        """How many frames on each side an output depends on, without strides."""
        return sum(layer.kernel // 2 * layer.dilation for layer in self.layers)

    def __call__(self, inputs: np.ndarray, traces: list[Trace] | None = None) -> np.ndarray:
        """(batch, frames, channels) in and out. Pass a list as `traces` to be able to call `gradients`."""
        for index, (layer, weight, bias) in enumerate(zip(self.layers, self.weights, self.biases, strict=True)):
            taps, hidden = _taps(inputs, layer), index < len(self.layers) - 1
            outputs = (taps.reshape(-1, taps.shape[2]) @ weight).reshape(*taps.shape[:2], -1)
            outputs += bias
            residual = hidden and outputs.shape == inputs.shape
            if traces is not None:
                traces.append(Trace(inputs.shape[1], taps, outputs > 0 if hidden else None, residual))
            if hidden:
                np.maximum(outputs, 0, out=outputs)
            if residual:
                outputs += inputs
            inputs = outputs
        return inputs

    def gradients(self, traces: list[Trace], upstream: np.ndarray) -> list[np.ndarray]:
        """A loss's gradients for the weights and then the biases, from its gradient for the outputs."""
        for_weights, for_biases = [], []
        for index in reversed(range(len(self.layers))):
            layer, (frames, taps, active, residual) = self.layers[index], traces[index]
            flat = (upstream if active is None else upstream * active).reshape(-1, layer.channels)
            for_weights.append(taps.reshape(len(flat), -1).T @ flat)
            for_biases.append(np.ones(len(flat), flat.dtype) @ flat)
            if index:
                by_tap = (flat @ self.weights[index].T).reshape(*taps.shape[:2], layer.kernel, -1)
                upstream = upstream if residual else np.zeros((len(taps), frames, by_tap.shape[3]), flat.dtype)
                for tap, (written, read) in enumerate(_tap_slices(layer, frames)):
                    upstream[:, read] += by_tap[:, written, tap]
        return for_weights[::-1] + for_biases[::-1]

    def arrays(self, prefix: str = "") -> dict[str, np.ndarray]:
        arrays = {f"{prefix}layers": np.array(self.layers)}
        for index, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"{prefix}weight{index}": weight.astype(np.float16), f"{prefix}bias{index}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], prefix: str = "") -> "Network":
        layers = [Conv(*row) for row in arrays[f"{prefix}layers"].tolist()]
        weights = [arrays[f"{prefix}weight{index}"].astype(np.float32) for index in range(len(layers))]
        return cls(layers, weights, [arrays[f"{prefix}bias{index}"] for index in range(len(layers))])


def ensemble_arrays(networks: Sequence[Network]) -> dict[str, np.ndarray]:
    return {key: value for n, network in enumerate(networks) for key, value in network.arrays(f"{n}.").items()}


def read_ensemble(arrays: Mapping[str, np.ndarray]) -> list[Network]:
    return [Network.from_arrays(arrays, key.removesuffix("layers")) for key in arrays if key.endswith("layers")]


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    with atomic(path, "wb") as file:
        np.savez(file, allow_pickle=False, format=FORMAT, **arrays)


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    try:
        with np.load(path) as stored:
            arrays = dict(stored)
        version = int(arrays.pop("format"))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Train the model again.") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which is newer. Upgrade aspiration.")
    return arrays
