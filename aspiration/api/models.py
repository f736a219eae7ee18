"""The model and the lexicon that a call names."""

from functools import cache, lru_cache
from os import PathLike
from pathlib import Path

from aspiration import bundled
from aspiration.align.aligner import Aligner
from aspiration.align.loading import open_model, own_model
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.lexicon.words import read_lexicon

File = str | PathLike[str]


@cache
def _bundled_model() -> Model:
    return own_model(bundled.FOLDER)


@lru_cache(maxsize=16)
def _bundled_aligner(lang: str, blind: bool) -> Aligner:
    return Aligner(_bundled_model(), _bundled_model().lexicon(lang), blind)


def load_model(lang: str, model: File | None) -> Model:
    """The compact bundled model stays loaded. A user's is read afresh, as it may have changed."""
    return _bundled_model() if model in (None, "compact") else open_model(Path(model or ""), lang)


def load_aligner(lang: str, model: File | None, lexicon: File | None, blind: bool) -> Aligner:
    if model is None and lexicon is None and not Path(lang).is_dir():
        return _bundled_aligner(lang, blind)
    loaded = load_model(lang, model)
    return Aligner(loaded, loaded.lexicon(lang, read_lexicon(Path(lexicon)) if lexicon else None), blind)
