"""facebook/wav2vec2-base-960h in torch, a layer at a time. Needs the `neural` extra."""

import multiprocessing
import os
import platform
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors import safe_open

from baseline_mfcc.runtime.errors import InputError

REPOSITORY, REVISION = "facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
KERNELS, STRIDES = (10, 3, 3, 3, 3, 2, 2), (5, 2, 2, 2, 2, 2, 2)
HEADS, POSITION_KERNEL, POSITION_GROUPS = 12, 128, 16
# The first layers run on this many of their last one's frames at a time, to stay in the processor's cache.
BLOCKED_LAYERS, BLOCK_FRAMES = 3, 256
INPUT_LEVELS, WEIGHT_LEVELS = 255, 63  # without VNNI, a pair of their products must fit in 16 bits


def weights_path() -> str:
    """ASPIRATION_WAV2VEC2 names a local model.safetensors; otherwise it is fetched once from huggingface.co."""
    found = os.environ.get("ASPIRATION_WAV2VEC2") or try_to_load_from_cache(
        REPOSITORY, "model.safetensors", revision=REVISION
    )
    try:
        return found if isinstance(found, str) else hf_hub_download(REPOSITORY, "model.safetensors", revision=REVISION)
    except Exception as error:  # the hub's client has no common base for its network errors
        raise InputError(
            f"Cannot fetch {REPOSITORY} ({type(error).__name__}). Connect to the network, or set "
            "ASPIRATION_WAV2VEC2 to a copy of its model.safetensors."
        ) from None


class FloatLinear:
    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        self._weight, self._bias = weight, bias

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        return F.linear(inputs.contiguous(), self._weight, self._bias)


class ByteLinear:
    """The same product in 8 bits, with a scale for each frame and for each output."""

    def __init__(self, weight: torch.Tensor, bias: torch.Tensor | None = None) -> None:
        self._scales = weight.abs().amax(dim=1).clamp(min=1e-12) / WEIGHT_LEVELS
        levels = (weight / self._scales[:, None]).round_()
        self._packed = torch.ops.onednn.qlinear_prepack(levels.to(torch.int8), None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._offsets = torch.stack([levels.sum(dim=1) * self._scales, self._zeros if bias is None else bias])

    def __call__(self, inputs: torch.Tensor) -> torch.Tensor:
        low = inputs.amin(dim=1, keepdim=True)
        step = (inputs.amax(dim=1, keepdim=True) - low).clamp(min=1e-12) / INPUT_LEVELS
        levels = (inputs - (low - step / 2)).mul_(1 / step).to(torch.int16).to(torch.uint8)
        outputs = torch.ops.onednn.qlinear_pointwise(
            levels, 1.0, 0, self._packed, self._scales, self._zeros, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return outputs.mul_(step).addmm_(F.pad(low, (0, 1), value=1), self._offsets)


class Encoder:
    """On a GPU if there is one. Unless `exact`, an x86 processor multiplies in 8 bits. Layers load on first use."""

    def __init__(self, exact: bool = False) -> None:
        if multiprocessing.parent_process():  # one of several workers
            torch.set_num_threads(1)
        self.device, self._path = "cuda" if torch.cuda.is_available() else "cpu", weights_path()
        in_bytes = not exact and self.device == "cpu" and platform.machine() == "x86_64"
        self._product = ByteLinear if in_bytes else FloatLinear
        self._linear, self._pair = cache(self._read_linear), cache(self._read_pair)
        first, *filters = (self._read(f"feature_extractor.conv_layers.{i}.conv.weight") for i in range(len(STRIDES)))
        self._first_filter = first[:, 0].T
        # As (outputs, taps * inputs), so that each convolution is one product over unfolded frames.
        self._filters = [self._product(weight.transpose(1, 2).flatten(1)) for weight in filters]
        direction, gain = (self._read(f"encoder.pos_conv_embed.conv.weight_{part}") for part in "vg")
        taps = (gain * direction / direction.square().sum(dim=(0, 1)).sqrt()).flip(-1)
        spectra = torch.fft.rfft(taps.view(POSITION_GROUPS, -1, *taps.shape[1:]), 2 * POSITION_KERNEL)
        self._position_spectra = spectra.permute(3, 0, 2, 1).contiguous()  # (bins, groups, inputs, outputs)
        self._position_bias = self._read("encoder.pos_conv_embed.conv.bias")

    def _read(self, name: str) -> torch.Tensor:
        with safe_open(self._path, "pt", self.device) as file:
            return file.get_tensor(f"wav2vec2.{name}").clone()

    def _read_pair(self, name: str) -> tuple[torch.Tensor, torch.Tensor]:
        return self._read(f"{name}.weight"), self._read(f"{name}.bias")

    def _read_linear(self, *names: str) -> FloatLinear | ByteLinear:
        return self._product(*map(torch.cat, zip(*map(self._read_pair, names), strict=True)))

    def _norm(self, hidden: torch.Tensor, name: str) -> torch.Tensor:
        return F.layer_norm(hidden, hidden.shape[-1:], *self._pair(name))

    def _convolve(self, hidden: torch.Tensor, layers: range) -> torch.Tensor:
        for layer in layers:
            channels = hidden.shape[1]
            taps = hidden.flatten().unfold(0, KERNELS[layer] * channels, STRIDES[layer] * channels)
            hidden = F.gelu(self._filters[layer - 1](taps))
        return hidden

    def _features(self, samples: torch.Tensor) -> torch.Tensor:
        # The first layer is normalised over time. Its mean and variance follow from those of its 10 inputs.
        taps = samples.unfold(0, KERNELS[0], STRIDES[0])
        taps = taps - taps.mean(dim=0)
        variance = ((taps.T @ taps / len(taps)) @ self._first_filter * self._first_filter).sum(dim=0)
        gain, bias = self._pair("feature_extractor.conv_layers.0.layer_norm")
        weight, hop = self._first_filter * gain * (variance + 1e-5).rsqrt(), 2 ** (BLOCKED_LAYERS - 1)
        overlap = hop - 1  # of the first layer's frames, between neighbouring blocks
        blocks = [
            self._convolve(F.gelu(torch.addmm(bias, block, weight)), range(1, BLOCKED_LAYERS))
            for first in range(0, len(taps) - overlap - hop + 1, hop * BLOCK_FRAMES)
            for block in [taps[first : first + hop * BLOCK_FRAMES + overlap]]
        ]
        return self._convolve(torch.cat(blocks), range(BLOCKED_LAYERS, len(STRIDES)))

    def _position(self, hidden: torch.Tensor) -> torch.Tensor:
        """The long grouped convolution that tells frames their places, by overlap-save."""
        size, frames = POSITION_KERNEL, len(hidden)
        blocks = F.pad(hidden.T, (size // 2, size // 2 + -frames % size)).unfold(1, 2 * size, size)
        spectra = torch.fft.rfft(blocks).view(POSITION_GROUPS, -1, blocks.shape[1], size + 1)
        filtered = (spectra.permute(3, 0, 2, 1).contiguous() @ self._position_spectra).permute(1, 3, 2, 0)
        return torch.fft.irfft(filtered)[..., size - 1 : -1].reshape(len(blocks), -1).T[:frames] + self._position_bias

    @torch.inference_mode()
    def start(self, samples: np.ndarray) -> torch.Tensor:
        """The input of the first transformer layer, (frames, 768)."""
        hidden = self._norm(self._features(torch.from_numpy(samples).to(self.device)), "feature_projection.layer_norm")
        hidden = F.linear(hidden, *self._pair("feature_projection.projection"))
        return self._norm(hidden + F.gelu(self._position(hidden)), "encoder.layer_norm")

    @torch.inference_mode()
    def layer(self, hidden: torch.Tensor, number: int) -> torch.Tensor:
        """Through one transformer layer, counted from 1."""
        name = f"encoder.layers.{number - 1}"
        projected = self._linear(*(f"{name}.attention.{part}_proj" for part in "qkv"))(hidden)
        query, key, value = projected.view(1, len(hidden), 3, HEADS, -1).permute(2, 0, 3, 1, 4)
        attended = F.scaled_dot_product_attention(query, key, value)[0].transpose(0, 1).flatten(1)
        hidden = self._norm(hidden + self._linear(f"{name}.attention.out_proj")(attended), f"{name}.layer_norm")
        inner = F.gelu(self._linear(f"{name}.feed_forward.intermediate_dense")(hidden))
        return self._norm(hidden + self._linear(f"{name}.feed_forward.output_dense")(inner), f"{name}.final_layer_norm")
