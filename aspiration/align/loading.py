"""A model folder as the kind of model that it holds."""

from os import PathLike
from pathlib import Path

from aspiration import bundled
from aspiration.align.encoder_model import ENCODER_FILE, EncoderModel
from aspiration.align.hybrid import NETWORK_FILE, HybridModel
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.stock import is_stock_model, open_stock_model
from baseline_mfcc.runtime.errors import InputError

COMPACT = "compact"  # in place of a folder: the bundled model without its encoder


def own_model(folder: Path) -> Model:
    """A model of this package's."""
    return HybridModel(folder) if (folder / NETWORK_FILE).exists() else Model(folder)


def open_model(path: Path, lang: str, phone_map: str | None = None) -> Model:
    """A model of this package's, or one that Kaldi, Vosk or the Montreal Forced Aligner made."""
    if is_compact(path):
        path = bundled.FOLDER
    if not path.exists():
        raise InputError(f"{path} does not exist. Give --model a trained model's folder, or MFA's zip.")
    return open_stock_model(path, lang, phone_map) if is_stock_model(path) else own_model(path)


def with_encoder(model: Model) -> Model:
    """The model that `score` uses from that folder: the one on whisper's encoder, if it has learned one."""
    if not (model.folder / ENCODER_FILE).exists():
        return model
    adapted = EncoderModel(model.folder)
    adapted.encoder.prepare()  # now, so that a failed download is one error and not one for each utterance
    return adapted


def scoring_model(name: str | PathLike[str] | None, lang: str, phone_map: str | None = None) -> Model:
    """What `score` makes of --model."""
    model = open_model(Path(name or bundled.FOLDER), lang, phone_map)
    return model if is_compact(name) else with_encoder(model)


def is_compact(name: str | PathLike[str] | None) -> bool:
    return str(name) == COMPACT and not Path(COMPACT).exists()
