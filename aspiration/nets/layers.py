"""A stack of one-dimensional convolutions: forward, backward, and its file."""

import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import atomic

FORMAT = 1


class Conv(NamedTuple):
    """Zero-padded. Every layer but the last ends in a ReLU, and adds its input if the shapes allow."""

    channels: int
    kernel: int = 3
    dilation: int = 1
    stride: int = 1


class Trace(NamedTuple):
    """What a layer's backward step needs from its forward step."""

    inputs: np.ndarray
    active: np.ndarray | None
    residual: bool


@lru_cache(maxsize=256)
def _taps(layer: Conv, frames: int) -> list[tuple[int, slice, slice]]:
    """Each tap, the output frames that it reaches and the input frames that it reads. The first reaches them all."""
    taps = []
    for tap in sorted(range(layer.kernel), key=lambda tap: tap != layer.kernel // 2):
        shift = (tap - layer.kernel // 2) * layer.dilation
        first = max(0, -(shift // layer.stride))
        begin = first * layer.stride + shift
        count = len(range(begin, min(frames, frames + shift), layer.stride))
        taps.append((tap, slice(first, first + count), slice(begin, begin + count * layer.stride, layer.stride)))
    return taps


def _rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])


def _product(values: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (_rows(values) @ matrix).reshape(*values.shape[:2], matrix.shape[1])


def _convolve(inputs: np.ndarray, layer: Conv, weight: np.ndarray) -> np.ndarray:
    """(frames, batch, channels) in and out: with time first, each tap is one product over memory as it lies."""
    by_tap = weight.reshape(layer.kernel, -1, layer.channels)
    (centre, _, read), *others = _taps(layer, len(inputs))
    outputs = _product(inputs[read], by_tap[centre])
    for tap, written, read in others:
        outputs[written] += _product(inputs[read], by_tap[tap])
    return outputs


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

    def with_outputs(self, kept: slice) -> "Network":
        weight, bias = self.weights[-1][:, kept].copy(), self.biases[-1][kept]
        layer = self.layers[-1]._replace(channels=len(bias))
        return Network([*self.layers[:-1], layer], [*self.weights[:-1], weight], [*self.biases[:-1], bias])

    def __call__(self, inputs: np.ndarray, traces: list[Trace] | None = None) -> np.ndarray:
        """(batch, frames, channels) in and out. Pass a list as `traces` to be able to call `gradients`."""
        inputs = np.ascontiguousarray(inputs.swapaxes(0, 1))
        for index, (layer, weight, bias) in enumerate(zip(self.layers, self.weights, self.biases, strict=True)):
            outputs, hidden = _convolve(inputs, layer, weight), index < len(self.layers) - 1
            # NumPy is quick only along a long last axis, and against an array rather than a number.
            frames, biases = outputs.reshape(len(outputs), -1), np.tile(bias, inputs.shape[1])
            frames += biases
            residual = hidden and outputs.shape == inputs.shape
            if traces is not None:
                traces.append(Trace(inputs, outputs > 0 if hidden else None, residual))
            if hidden:
                np.maximum(frames, np.zeros_like(biases), out=frames)
            if residual:
                outputs += inputs
            inputs = outputs
        return np.ascontiguousarray(inputs.swapaxes(0, 1))

    def gradients(self, traces: list[Trace], upstream: np.ndarray) -> list[np.ndarray]:
        """A loss's gradients for the weights and then the biases, from its gradient for the outputs."""
        for_weights, for_biases, upstream = [], [], np.ascontiguousarray(upstream.swapaxes(0, 1))
        for index in reversed(range(len(self.layers))):
            layer, (inputs, active, residual) = self.layers[index], traces[index]
            own = upstream if active is None else upstream * active
            taps, by_tap = sorted(_taps(layer, len(inputs))), np.split(self.weights[index], layer.kernel)
            for_weights.append(np.vstack([_rows(inputs[read]).T @ _rows(own[written]) for _, written, read in taps]))
            for_biases.append(np.ones(len(_rows(own)), own.dtype) @ _rows(own))
            upstream = upstream if residual else np.zeros(inputs.shape, own.dtype)
            for tap, written, read in taps if index else ():
                upstream[read] += _product(own[written], by_tap[tap].T)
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


class _Stored(dict[str, np.ndarray]):
    path: Path

    def __missing__(self, name: str) -> np.ndarray:
        raise InputError(f"{self.path} has no array named {name}. Learn that part of the model again.")


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    arrays = _Stored()
    arrays.path = path
    try:
        with np.load(path) as stored:
            arrays.update(stored)
        version = int(arrays.pop("format"))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is missing or damaged ({error}). Train the model again.") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which is newer. Upgrade aspiration.")
    return arrays
