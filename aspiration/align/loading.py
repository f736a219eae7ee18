"""A model folder as the kind of model that it holds."""

import os
from pathlib import Path

from aspiration.align.hybrid import NETWORK_FILE, HybridModel
from baseline_mfcc.hmm.model import MANIFEST, Model
from baseline_mfcc.hmm.stock import StockModel
from baseline_mfcc.runtime.errors import InputError


def own_model(folder: Path) -> Model:
    """A model of this package's."""
    return HybridModel(folder) if (folder / NETWORK_FILE).exists() else Model(folder)


def open_model(folder: Path, lang: str, phone_map: str | None = None) -> Model:
    """A model of this package's, or a stock Kaldi experiment folder."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Give --model a trained model's folder.")
    ours = (folder / MANIFEST).exists() or (folder / ".aspiration").exists() or not (folder / "final.mdl").exists()
    return own_model(folder) if ours else StockModel(Path(os.path.abspath(folder)), lang, phone_map)
