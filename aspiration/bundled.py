"""The models that ship in the package, which serve where a model folder lacks a part."""

import zlib
from pathlib import Path
from typing import Any

from aspiration.acoustics.learned_landmarks import LandmarkModel
from aspiration.nets.layers import load_arrays
from baseline_mfcc.lexicon.phones import Language
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_json

FOLDER = Path(__file__).parent / "models"
LANDMARKS_FILE = "landmarks.npz"
NORMS_FILE = "norms.json"


def experts_file(lang: str, kind: str = "") -> str:
    """`kind` is `encoder` for the default model's evidence, or `neural` for another's with wav2vec2."""
    return f"scores-{lang}-{kind}.npz" if kind else f"scores-{lang}.npz"


def own_or_bundled(model: Path, name: str) -> Path:
    """A part of a user's model folder, or the bundled one where it has none."""
    return model / name if (model / name).exists() else FOLDER / name


def phones_checksum(model: Path) -> int:
    table = model / "phones.txt"
    return zlib.crc32(table.read_bytes()) if table.exists() else 0


def norms(model: Path, language: Language) -> dict[str, Any]:
    """The model's own for the language, or the bundled ones. One that has neither borrows Hindi's or English's."""
    path = own_or_bundled(model, NORMS_FILE)
    own = read_json(path)
    phones = phones_checksum(path.parent)
    if any(norms.get("learned_for", phones) != phones for norms in own.values()):
        raise InputError(
            f"{path} was learned for other phones than the model has now. "
            "Run `aspiration learn norms` again, or remove it."
        )
    known = read_json(FOLDER / NORMS_FILE) | own
    return known.get(language.code) or known["hi" if language.aspiration == "phonemic" else "en"]


def landmarks(model: Path = FOLDER) -> LandmarkModel:
    return LandmarkModel.from_arrays(load_arrays(own_or_bundled(model, LANDMARKS_FILE)))
