"""The acoustic networks in torch, to train them. Needs the `neural` extra."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from aspiration.nets.layers import Conv, Network
from aspiration.nets.pretrained import Weights
from aspiration.nets.whisper_inputs import CHANNELS, MEL_BANDS

WHISPER_HEAD_SIZE = 64


def _array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().float().cpu().numpy()


class TorchNetwork(nn.Module):
    """A `Network` without strides."""

    def __init__(self, network: Network, dropout: float = 0.0) -> None:
        super().__init__()
        self.layers, self.dropout = network.layers, dropout
        self.weights = nn.ParameterList(map(torch.tensor, network.weights))
        self.biases = nn.ParameterList(map(torch.tensor, network.biases))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        hidden = inputs.transpose(1, 2)
        for index, layer in enumerate(self.layers):
            taps = self.weights[index].view(layer.kernel, -1, layer.channels).permute(2, 1, 0)
            outputs = F.conv1d(hidden, taps, self.biases[index], padding="same", dilation=layer.dilation)
            if index < len(self.layers) - 1:
                outputs = F.dropout1d(F.relu(outputs), self.dropout, self.training)
                outputs = outputs + hidden if outputs.shape == hidden.shape else outputs
            hidden = outputs
        return hidden.transpose(1, 2)

    def network(self) -> Network:
        return Network(self.layers, list(map(_array, self.weights)), list(map(_array, self.biases)))


class LowRank(nn.Module):
    """A frozen linear layer, and a learned change of low rank to its weight (LoRA: Hu et al., 2021)."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen
        self.up = nn.Parameter(torch.zeros(frozen.out_features, rank))
        self.down = nn.Parameter(torch.randn(rank, frozen.in_features) / frozen.in_features**0.5)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        rows = inputs.flatten(0, -2)
        return torch.addmm(self.frozen(rows), F.linear(rows, self.down), self.up.T).view(*inputs.shape[:-1], -1)


class AdaptedWhisper(nn.Module):
    """Whisper's encoder on audio of any length, with adapters, under a head that scores HMM states."""

    def __init__(self, weights: Weights, layers: Sequence[int], rank: int, head: Sequence[Conv], channels: int) -> None:
        from transformers import WhisperConfig
        from transformers.models.whisper.modeling_whisper import WhisperEncoder

        super().__init__()
        width = len(weights["conv1.bias"])
        config = WhisperConfig(
            d_model=width,
            encoder_layers=max(layers),
            encoder_attention_heads=width // WHISPER_HEAD_SIZE,
            encoder_ffn_dim=4 * width,
        )
        config._attn_implementation = "eager"  # at these lengths, quicker than the fused kernel on a processor
        self.encoder, self.layers = WhisperEncoder(config), list(layers)
        self.encoder.load_state_dict({name: torch.tensor(weights[name]) for name in self.encoder.state_dict()})
        self.encoder.requires_grad_(False)
        self._adapters: dict[str, LowRank] = {}
        for name, module in list(self.encoder.named_modules()):
            if rank and isinstance(module, nn.Linear):
                self._adapters[name] = LowRank(module, rank)
                self.encoder.set_submodule(name, self._adapters[name])
        # Each of the encoder's 20 ms frames is projected onto two of the head's.
        self.projection = nn.Linear(len(layers) * width, 2 * channels)
        self.head = TorchNetwork(Network.random(channels + CHANNELS, head, np.random.default_rng(0)), 0.05)

    def embed(self, mels: torch.Tensor) -> torch.Tensor:
        """(batch, frames, layers * width), each layer normalised."""
        hidden = F.gelu(self.encoder.conv2(F.gelu(self.encoder.conv1(mels.transpose(1, 2))))).transpose(1, 2)
        hidden = hidden + self.encoder.embed_positions.weight[: hidden.shape[1]]
        kept = []
        for number, layer in enumerate(self.encoder.layers, 1):
            hidden = layer(hidden, None)
            if number in self.layers:
                kept.append(F.layer_norm(hidden, hidden.shape[-1:]))
        return torch.cat(kept, dim=-1)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        embedded = self.embed(inputs[..., :MEL_BANDS])
        embedded = embedded * F.dropout(torch.ones_like(embedded[:, :1]), 0.1, self.training)
        projected = self.projection(embedded).view(len(inputs), 2 * embedded.shape[1], -1)
        return self.head(torch.cat([projected[:, : inputs.shape[1]], 2 * inputs], dim=-1))

    def arrays(self) -> dict[str, np.ndarray]:
        """What was learned, and none of whisper's own weights."""
        arrays = self.head.network().arrays("head.") | {"encoder_layers": np.array(self.layers)}
        arrays["projection"] = _array(self.projection.weight.T).astype(np.float16)
        arrays["projection_bias"] = _array(self.projection.bias)
        for name, adapter in self._adapters.items():
            arrays[f"adapter.{name}.up"] = _array(adapter.up).astype(np.float16)
            arrays[f"adapter.{name}.down"] = _array(adapter.down).astype(np.float16)
        return arrays
