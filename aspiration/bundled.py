"""The models that ship in the package."""

from functools import cache
from pathlib import Path

from aspiration.acoustics.landmarks import OnsetTree
from baseline_mfcc.network.layers import Network, load_arrays

FOLDER = Path(__file__).parent / "models"
LANDMARKS_FILE = "landmarks.npz"
NORMS_FILE = "norms.json"


def experts_file(lang: str, neural: bool) -> str:
    return f"scores-{lang}{'-neural' * neural}.npz"


def own_or_bundled(model: Path, name: str) -> Path:
    """A part of a user's model folder, or the bundled one where it has none."""
    return model / name if (model / name).exists() else FOLDER / name


@cache
def onset_tree() -> OnsetTree:
    return OnsetTree.from_arrays(load_arrays(FOLDER / LANDMARKS_FILE))


@cache
def landmark_network() -> Network:
    return Network.from_arrays(load_arrays(FOLDER / LANDMARKS_FILE))
