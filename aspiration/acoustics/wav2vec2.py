"""The first layers of facebook/wav2vec2-base-960h, on a GPU if there is one. Needs the `neural` extra."""

import os
from functools import cache
from typing import Any

import numpy as np

from baseline_mfcc.errors import InputError

REPOSITORY, REVISION = "facebook/wav2vec2-base-960h", "22aad52d435eb6dbaf354bdad9b0da84ce7d6156"
FRAME_S, HOP, FIRST_CENTRE_S = 0.02, 320, 0.0125
STRIDES = (5, 2, 2, 2, 2, 2, 2)
WIDTH, HEADS, POSITION_KERNEL, POSITION_GROUPS = 768, 12, 128, 16
CHUNK_FRAMES, OVERLAP_FRAMES = 600, 50  # attention costs the square of a chunk's length
SHORTEST_INPUT = 3200


def weights_path() -> str:
    """ASPIRATION_WAV2VEC2 names a local model.safetensors; otherwise it is fetched once from huggingface.co."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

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


class Encoder:
    def __init__(self, depth: int) -> None:
        import torch
        from safetensors import safe_open

        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        unused = tuple(f"wav2vec2.encoder.layers.{layer}." for layer in range(depth, 12))
        with safe_open(weights_path(), "pt", self._device) as file:
            names = [name for name in file.keys() if not name.startswith(unused)]  # noqa: SIM118
            self._weights = {name.removeprefix("wav2vec2."): file.get_tensor(name) for name in names}
        direction, gain = (self._weights[f"encoder.pos_conv_embed.conv.weight_{part}"] for part in "vg")
        self._position_weight = gain * direction / direction.norm(dim=(0, 1), keepdim=True)
        # As (taps * inputs, outputs), so that each convolution is one matrix product over unfolded frames.
        filters = [self._weights[f"feature_extractor.conv_layers.{i}.conv.weight"] for i in range(len(STRIDES))]
        self._filters = [weight.permute(2, 1, 0).reshape(-1, len(weight)).contiguous() for weight in filters]

    def _pair(self, name: str) -> tuple[Any, Any]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _norm(self, hidden: Any, name: str) -> Any:
        import torch.nn.functional as F

        return F.layer_norm(hidden, hidden.shape[-1:], *self._pair(name))

    def _convolve(self, samples: Any) -> Any:
        import torch
        import torch.nn.functional as F

        # The first layer is normalised over time. Its mean and variance follow from those of its 10 inputs.
        taps = samples.unfold(0, len(self._filters[0]), STRIDES[0])
        taps = taps - taps.mean(dim=0)
        variance = ((taps.T @ taps / len(taps)) @ self._filters[0] * self._filters[0]).sum(dim=0)
        gain, bias = self._pair("feature_extractor.conv_layers.0.layer_norm")
        hidden = F.gelu(torch.addmm(bias, taps, self._filters[0] * gain * (variance + 1e-5).rsqrt()))
        for weight, stride in zip(self._filters[1:], STRIDES[1:], strict=True):
            channels = hidden.shape[1]
            frames = (len(hidden) - len(weight) // channels) // stride + 1
            outputs = hidden[: stride * frames].view(frames, -1) @ weight[: stride * channels]
            if len(weight) > stride * channels:
                outputs.addmm_(hidden[stride::stride][:frames], weight[stride * channels :])
            hidden = F.gelu(outputs)
        return hidden

    def __call__(self, samples: np.ndarray, layers: tuple[int, ...]) -> np.ndarray:
        """The outputs of transformer `layers` (counted from 1), shaped (frames, layers, WIDTH)."""
        import torch
        import torch.nn.functional as F

        with torch.inference_mode():
            hidden = self._convolve(torch.from_numpy(samples).to(self._device))
            hidden = F.linear(
                self._norm(hidden, "feature_projection.layer_norm"),
                *self._pair("feature_projection.projection"),
            )
            bias = self._weights["encoder.pos_conv_embed.conv.bias"]
            position = F.conv1d(
                F.pad(hidden.T[None], (0, -len(hidden) % 64)),  # torch keeps a plan for each length
                self._position_weight,
                bias,
                padding=POSITION_KERNEL // 2,
                groups=POSITION_GROUPS,
            )
            hidden, outputs = self._norm(hidden + F.gelu(position[0, :, : len(hidden)].T), "encoder.layer_norm"), []
            for layer in range(max(layers)):
                name = f"encoder.layers.{layer}"
                parts = (F.linear(hidden, *self._pair(f"{name}.attention.{part}_proj")) for part in "qkv")
                query, key, value = (p.view(1, len(hidden), HEADS, -1).transpose(1, 2) for p in parts)
                attended = F.scaled_dot_product_attention(query, key, value)
                attended = F.linear(attended[0].transpose(0, 1).flatten(1), *self._pair(f"{name}.attention.out_proj"))
                hidden = self._norm(hidden + attended, f"{name}.layer_norm")
                inner = F.gelu(F.linear(hidden, *self._pair(f"{name}.feed_forward.intermediate_dense")))
                hidden = self._norm(
                    hidden + F.linear(inner, *self._pair(f"{name}.feed_forward.output_dense")),
                    f"{name}.final_layer_norm",
                )
                outputs.append(hidden)
            return torch.stack([outputs[layer - 1] for layer in layers], dim=1).cpu().numpy()


@cache
def _encoder(depth: int) -> Encoder:
    import multiprocessing

    import torch

    if multiprocessing.parent_process():  # one of several workers
        torch.set_num_threads(1)
    return Encoder(depth)


def embed(samples: np.ndarray, layers: tuple[int, ...]) -> np.ndarray:
    """Half-precision (frames, layers, WIDTH) for 16 kHz samples of any length. Frame t is centred on
    FIRST_CENTRE_S + t * FRAME_S."""
    scaled = np.pad(samples / (samples.std() + 1e-7), (0, max(HOP // 4, SHORTEST_INPUT - len(samples)))).astype(
        np.float32
    )
    chunks = []
    for first in range(0, (len(scaled) - HOP // 4) // HOP, CHUNK_FRAMES):
        lead = min(first, OVERLAP_FRAMES)
        stretch = scaled[(first - lead) * HOP : (first + CHUNK_FRAMES + OVERLAP_FRAMES) * HOP + HOP // 4]
        chunks.append(_encoder(max(layers))(stretch, layers)[lead : lead + CHUNK_FRAMES].astype(np.float16))
    return np.concatenate(chunks)


def mean_over(frames: np.ndarray, start_s: float, end_s: float) -> np.ndarray:
    """The mean of the frames in a span, each by the share of it that lies inside."""
    first, last = ((time - FIRST_CENTRE_S) / FRAME_S + 0.5 for time in (start_s, end_s))
    indices = np.arange(int(np.floor(first)), int(np.floor(last)) + 1)
    weights = np.minimum(indices + 1, last) - np.maximum(indices, first) + 1e-6
    return np.tensordot(weights / weights.sum(), frames[indices.clip(0, len(frames) - 1)].astype(np.float32), 1)
