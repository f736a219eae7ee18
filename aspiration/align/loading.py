"""A model folder as the kind of model that it holds."""

from pathlib import Path

from aspiration.align.hybrid import NETWORK_FILE, HybridModel
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.stock import is_stock_model, open_stock_model
from baseline_mfcc.runtime.errors import InputError


def own_model(folder: Path) -> Model:
    """A model of this package's."""
    return HybridModel(folder) if (folder / NETWORK_FILE).exists() else Model(folder)


def open_model(path: Path, lang: str, phone_map: str | None = None) -> Model:
    """A model of this package's, or one that Kaldi, Vosk or the Montreal Forced Aligner made."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give --model a trained model's folder, or MFA's zip.")
    return open_stock_model(path, lang, phone_map) if is_stock_model(path) else own_model(path)
