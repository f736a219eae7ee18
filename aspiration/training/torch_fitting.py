"""Fit an acoustic network with torch, on a GPU if there is one. Needs the `neural` extra."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, Dataset

from aspiration.align.goodness import STATES
from aspiration.training.frame_labels import UNKNOWN
from baseline_mfcc.runtime.progress import log, track

WARM_UP = 0.05  # share of the steps
DECAY, SMOOTHING = 0.05, 0.02
SPAN_WEIGHT = 0.7
SPAN_EXPONENT = 0.75  # neighbouring frames say much the same, so a span's evidence grows more slowly than its length
# A step's inputs and states, from its number.
Draw = Callable[[int], tuple[np.ndarray, np.ndarray]]


class _Steps(Dataset):
    def __init__(self, draw: Draw, steps: int) -> None:
        self._draw, self._steps = draw, steps

    def __len__(self) -> int:
        return self._steps

    def __getitem__(self, step: int) -> tuple[np.ndarray, np.ndarray]:
        inputs, pdfs = self._draw(step)
        return inputs.astype(np.float16), pdfs


def _processor_has_bfloat16() -> bool:
    """Such a processor multiplies five times as fast in it; any other, far more slowly."""
    information = Path("/proc/cpuinfo")
    return information.exists() and "avx512_bf16" in information.read_text()


def _loss(logits: torch.Tensor, pdfs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
    """Cross-entropy over each frame's states, and over each phone's whole span, on which its verdict will rest."""
    frames = F.cross_entropy(logits, pdfs, weights, ignore_index=UNKNOWN, label_smoothing=SMOOTHING)
    phones, owners, lengths = torch.unique_consecutive(pdfs // STATES, return_inverse=True, return_counts=True)
    by_phone = logits.view(len(logits), -1, STATES).logsumexp(2)
    sums = by_phone.new_zeros(len(phones), by_phone.shape[1]).index_add(0, owners, by_phone)
    pooled = sums / lengths[:, None] ** SPAN_EXPONENT
    spans = F.cross_entropy(pooled, phones, weights[1::STATES], ignore_index=UNKNOWN, label_smoothing=SMOOTHING)
    # A batch may hold nothing that is known.
    return frames.nan_to_num() + SPAN_WEIGHT * spans.nan_to_num()


def _optimisers(model: torch.nn.Module, outputs: int) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices and Adam for the rest, as in nets/fitting.py."""
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    hidden, others = list[torch.Tensor](), list[torch.Tensor]()
    for parameter in learned:
        is_hidden = parameter.ndim == 2 and parameter.shape[1] != outputs
        (hidden if is_hidden else others).append(parameter)
    return [
        torch.optim.Muon(hidden, weight_decay=DECAY, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=DECAY, fused=True),
    ]


def fit_with_torch(
    model: torch.nn.Module, draw: Draw, state_weights: np.ndarray, steps: int, rate: float, workers: int
) -> None:
    """`workers` processes draw the batches."""
    on_gpu = torch.cuda.is_available()
    device = "cuda" if on_gpu else "cpu"
    loader = DataLoader(_Steps(draw, steps), batch_size=None, num_workers=workers, multiprocessing_context="fork")
    batches = iter(loader)  # before CUDA starts, which does not survive a fork
    in_half = on_gpu or _processor_has_bfloat16()
    model.to(device).train()
    for parameter in model.parameters():
        if in_half and not parameter.requires_grad:
            parameter.data = parameter.data.bfloat16()
    weights = torch.tensor(state_weights, dtype=torch.float32, device=device)
    optimisers = _optimisers(model, state_weights.size)
    for step, (inputs, pdfs) in enumerate(track(batches, "Steps", steps), 1):
        with torch.autocast(device, torch.bfloat16, enabled=in_half):
            logits = model(inputs.to(device).float())
        targets = pdfs.to(device).flatten(0, 1)
        by_output = logits.float().reshape(len(targets), *weights.shape).unbind(1)
        loss = torch.stack(list(map(_loss, by_output, targets.T, weights))).mean()
        model.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = rate * min(step / (WARM_UP * steps), 1 - (step - 1) / steps)
            optimiser.step()
        if step % 500 == 0:
            log.info("Step %d: loss %.3f", step, loss.item())
    model.eval()
