"""The models that ship in the package."""

from functools import cache
from pathlib import Path

from aspiration.acoustics.landmarks import OnsetTree
from baseline_mfcc.network.layers import Network, load_arrays

FOLDER = Path(__file__).parent / "models"
LANDMARKS_FILE = "landmarks.npz"


@cache
def onset_tree() -> OnsetTree:
    return OnsetTree.from_arrays(load_arrays(FOLDER / LANDMARKS_FILE))


@cache
def landmark_network() -> Network:
    return Network.from_arrays(load_arrays(FOLDER / LANDMARKS_FILE))
