"""Fit an acoustic network with torch, on a GPU if there is one. Needs the `neural` extra."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch.utils.data import DataLoader, Dataset

from aspiration.training.frame_labels import UNKNOWN
from baseline_mfcc.runtime.progress import log, track

WARM_UP = 0.05  # share of the steps
DECAY, SMOOTHING = 0.05, 0.02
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


def fit_with_torch(
    model: torch.nn.Module, draw: Draw, state_weights: np.ndarray, steps: int, rate: float, workers: int
) -> None:
    """Frame-level cross-entropy. `workers` processes draw the batches."""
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
    learned = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(learned, rate, betas=(0.9, 0.98), weight_decay=DECAY, fused=True)
    for step, (inputs, pdfs) in enumerate(track(batches, "Steps", steps), 1):
        optimiser.param_groups[0]["lr"] = rate * min(step / (WARM_UP * steps), 1 - (step - 1) / steps)
        with torch.autocast(device, torch.bfloat16, enabled=in_half):
            logits = model(inputs.to(device).float())
        targets = pdfs.to(device).flatten()
        loss = F.cross_entropy(
            logits.flatten(0, 1).float(), targets, weights, ignore_index=UNKNOWN, label_smoothing=SMOOTHING
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learned, 1.0)
        optimiser.step()
        if step % 500 == 0:
            log.info("Step %d: cross-entropy %.3f", step, loss.item())
    model.eval()
