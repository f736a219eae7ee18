"""Give a monophone model the networks that score its states: the compact one, and the one on whisper's encoder."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from aspiration.align.hybrid import BANDS, OUTPUTS, HybridModel, compact_inputs
from aspiration.nets.fitting import Batch, fit, softmax
from aspiration.nets.layers import Conv, Network
from aspiration.nets.onnx_graphs import network_graph
from aspiration.nets.pretrained import WHISPER, read_weights
from aspiration.nets.whisper_inputs import whisper_inputs
from aspiration.training.crops import Crops
from aspiration.training.frame_labels import UNKNOWN, Doubts, label_frames
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.train.sources import Source

COMPACT_WIDTH = 224
COMPACT_HIDDEN = [
    Conv(COMPACT_WIDTH, 5),
    *(Conv(COMPACT_WIDTH, 3, dilation) for dilation in (1, 2, 4, 3)),
    Conv(COMPACT_WIDTH, 1),
]
COMPACT_CROPS, COMPACT_FRAMES = 24, (100, 160, 240)
FIRST_ROUND = 0.2  # share of the steps before realigning
FEWEST_STEPS = 50
ENCODER_LAYERS, ADAPTER_RANK, PROJECTED = (2, 4, 6), 32, 192
ENCODER_HEAD = [Conv(256, 3), Conv(256, 3), Conv(256, 3, 2)]
GPU_BATCH_FRAMES, CPU_BATCH_FRAMES = 9600, 2400
ENCODER_FRAMES = (100, 100, 150, 150, 200, 200, 300, 300, 400, 400, 600, 1200)
ENCODER_RATE = 0.0012
FEWEST_FRAMES = 20  # for a state to count as learned
RARITY = 0.3  # a state's errors weigh its frequency to the minus this, so that rare aspirates are learned


def _state_weights(crops: Crops, states: int) -> tuple[np.ndarray, np.ndarray]:
    """Each state's weight in the loss, and the log prior that a network learns under those weights."""
    counts = crops.counts(states)
    shares = (counts + FEWEST_FRAMES) / (counts + FEWEST_FRAMES).sum(axis=1, keepdims=True)
    weights = shares**-RARITY
    weights /= (weights * shares).sum(axis=1, keepdims=True)
    log_priors = np.log(weights * shares)
    # Divided by its own tiny prior, a state that was never learned would fit any poor recording better than its words.
    log_priors = np.where(counts < FEWEST_FRAMES, np.median(log_priors, axis=1, keepdims=True), log_priors)
    return weights.astype(np.float32), log_priors.astype(np.float32)


def _compact_batch(crops: Crops, seed: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng([seed, step])
    return crops.batch(COMPACT_CROPS, int(rng.choice(COMPACT_FRAMES)), compact_inputs, rng)


def _encoder_batch(crops: Crops, size: int, step: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(step)
    frames = int(rng.choice(ENCODER_FRAMES))
    return crops.batch(size // frames, frames, whisper_inputs, rng)


def _has_gpu() -> bool:
    if not find_spec("torch"):
        return False
    import torch

    return torch.cuda.device_count() > 0


def _fit_compact(
    network: Network, draw: Callable[[int], tuple[np.ndarray, np.ndarray]], weights: np.ndarray, steps: int, jobs: Jobs
) -> Network:
    if _has_gpu():
        from aspiration.nets.torch_models import TorchNetwork
        from aspiration.training.torch_fitting import fit_with_torch

        on_gpu = TorchNetwork(network)
        fit_with_torch(on_gpu, draw, weights, steps, 0.002, jobs.count)
        return on_gpu.network()
    numbers = iter(range(steps))

    def numpy_batch() -> Batch:
        inputs, pdfs = draw(next(numbers))

        def gradient(logits: np.ndarray) -> np.ndarray:
            errors = softmax(logits.reshape(*pdfs.shape, -1))
            errors.reshape(pdfs.size, -1)[np.arange(pdfs.size), pdfs.ravel()] -= 1
            errors *= (weights[np.arange(OUTPUTS), pdfs] * (pdfs != UNKNOWN))[..., None]
            return errors.reshape(logits.shape)

        return inputs, gradient

    fit(network, numpy_batch, steps, 0.003, 0.05, "Acoustic network")
    return network


def learn_network(
    sources: Sequence[Source], folder: Path, epochs: float, jobs: Jobs, doubts: Doubts
) -> dict[str, np.ndarray]:
    """Learn from the Gaussians' alignments, realign, and learn on."""
    model = Model(folder)
    states, silence = len(model.gaussians), model.pdfs_of(model.silence)
    network = Network.random(BANDS, [*COMPACT_HIDDEN, Conv(OUTPUTS * states, 1)], np.random.default_rng(0))
    arrays: dict[str, np.ndarray] = {}
    for seed, share in enumerate([FIRST_ROUND, 1 - FIRST_ROUND]):
        aligner = HybridModel(folder, arrays) if arrays else model
        crops = Crops(label_frames(sources, aligner, doubts, jobs), silence)
        weights, log_priors = _state_weights(crops, states)
        steps = max(FEWEST_STEPS, round(share * epochs * crops.frames / (COMPACT_CROPS * np.mean(COMPACT_FRAMES))))
        network = _fit_compact(network, partial(_compact_batch, crops, seed), weights, steps, jobs)
        arrays = network.arrays() | {"log_priors": log_priors, "units": np.array(model.inventory())}
    return _with_graph(arrays, states)


def _with_graph(arrays: dict[str, np.ndarray], states: int) -> dict[str, np.ndarray]:
    """A compact network's arrays, and its pooled output as onnxruntime runs it."""
    pooled = Network.from_arrays(arrays).with_outputs(slice(states))
    return arrays | {"graph": np.frombuffer(network_graph(pooled), np.uint8)}


def learn_encoder(
    sources: Sequence[Source], model: Model, epochs: float, jobs: Jobs, doubts: Doubts
) -> dict[str, np.ndarray]:
    """Adapters and a head for whisper's encoder, from `model`'s alignments."""
    if not (find_spec("torch") and find_spec("transformers")):
        raise InputError('Training on an encoder needs the neural extra. In the checkout, run: pip install ".[neural]"')
    import torch

    from aspiration.nets.torch_models import AdaptedWhisper
    from aspiration.training.torch_fitting import fit_with_torch

    pretrained, states = read_weights(WHISPER), len(model.gaussians)
    crops = Crops(label_frames(sources, model, doubts, jobs), model.pdfs_of(model.silence))
    weights, log_priors = _state_weights(crops, states)
    torch.manual_seed(0)
    head = [*ENCODER_HEAD, Conv(OUTPUTS * states, 1)]
    whisper = AdaptedWhisper(pretrained, ENCODER_LAYERS, ADAPTER_RANK, head, PROJECTED)
    size = GPU_BATCH_FRAMES if _has_gpu() else CPU_BATCH_FRAMES
    steps = max(1, round(epochs * crops.frames / size))
    fit_with_torch(whisper, partial(_encoder_batch, crops, size), weights, steps, ENCODER_RATE, jobs.count)
    return whisper.arrays() | {"log_priors": log_priors, "units": np.array(model.inventory())}
