"""The models that ship in the package, which serve where a model folder lacks a part."""

from pathlib import Path

from aspiration.acoustics.learned_landmarks import LandmarkModel
from aspiration.nets.layers import load_arrays

FOLDER = Path(__file__).parent / "models"
LANDMARKS_FILE = "landmarks.npz"
NORMS_FILE = "norms.json"


def experts_file(lang: str, neural: bool) -> str:
    return f"scores-{lang}{'-neural' * neural}.npz"


def own_or_bundled(model: Path, name: str) -> Path:
    """A part of a user's model folder, or the bundled one where it has none."""
    return model / name if (model / name).exists() else FOLDER / name


def landmarks(model: Path = FOLDER) -> LandmarkModel:
    return LandmarkModel.from_arrays(load_arrays(own_or_bundled(model, LANDMARKS_FILE)))
