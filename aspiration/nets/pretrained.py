"""Other people's encoders: where their weights come from. None is bundled."""

import os
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.runtime.errors import InputError

WEIGHTS_FILE = "model.safetensors"
Weights = dict[str, np.ndarray]


class Pretrained(NamedTuple):
    repository: str
    revision: str
    variable: str  # of the environment: names a copy of the weights, or its folder, in place of the hub
    prefix: str  # of the encoder's tensors
    checksum: int  # of its first layer's query weights, in half precision
    without_it: str  # what a user can do who has no way to get it

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]


WHISPER = Pretrained(
    "openai/whisper-base",
    "e37978b90ca9030d5170a5c07aadb050351a65bb",
    "ASPIRATION_WHISPER",
    "model.encoder.",
    3898905878,
    "score with `--model compact`, which needs no download and finds fewer errors",
)
WAV2VEC2 = Pretrained(
    "facebook/wav2vec2-base-960h",
    "22aad52d435eb6dbaf354bdad9b0da84ce7d6156",
    "ASPIRATION_WAV2VEC2",
    "wav2vec2.",
    2486196638,
    "use another --detector",
)


def local_weights(pretrained: Pretrained) -> Path | None:
    """The user's own copy, or the one in the hub's cache."""
    if named := os.environ.get(pretrained.variable):
        return Path(named)
    from huggingface_hub import try_to_load_from_cache

    cached = try_to_load_from_cache(pretrained.repository, WEIGHTS_FILE, revision=pretrained.revision)
    return Path(cached) if isinstance(cached, str) else None


def _download(pretrained: Pretrained) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(pretrained.repository, WEIGHTS_FILE, revision=pretrained.revision))
    except Exception as error:  # the hub's client has no common base for its network errors
        raise InputError(
            f"Cannot download {pretrained.repository} from Hugging Face ({type(error).__name__}). Connect to the "
            f"network and run `aspiration download`; or copy its {WEIGHTS_FILE} into a folder and run "
            f"`aspiration download --from FOLDER`, or set {pretrained.variable} to that folder; "
            f"or {pretrained.without_it}."
        ) from None


def read_weights(pretrained: Pretrained, path: Path | None = None) -> Weights:
    """The encoder's tensors in single precision, from `path` (the file or its folder) or else as configured."""
    from safetensors import SafetensorError, safe_open

    path = path or local_weights(pretrained) or _download(pretrained)
    path = path / WEIGHTS_FILE if path.is_dir() else path
    remedy = f"Supply {WEIGHTS_FILE} of {pretrained.repository}, or {pretrained.without_it}."
    try:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(pretrained.prefix)]  # noqa: SIM118
            weights = {n.removeprefix(pretrained.prefix): file.get_tensor(n).astype(np.float32) for n in names}
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} cannot be read ({error}). {remedy}") from None
    # Our heads would run on any weights of the same shape, and give nonsense.
    if checksum(weights) != pretrained.checksum:
        raise InputError(f"{path} holds another model's weights. {remedy}")
    return weights


def checksum(weights: Weights) -> int:
    queries = [tensor for name, tensor in weights.items() if "layers.0." in name and name.endswith("q_proj.weight")]
    return zlib.crc32(b"".join(tensor.astype(np.float16).tobytes() for tensor in queries))
