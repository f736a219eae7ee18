"""Pronunciation assessment for Hindi and Indian English, on Kaldi. docs/library.md is the guide."""

import importlib
import types
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from baseline_mfcc.runtime.errors import AspirationError, InputError, UtteranceError

if TYPE_CHECKING:
    from aspiration.api.corpora import align_corpus, measure_corpus, pronounce_corpus, score_corpus
    from aspiration.api.own_times import measure_at
    from aspiration.api.recordings import align, measure
    from aspiration.api.scoring import score
    from aspiration.api.text import pronounce
    from aspiration.assess.scorer import Scorer

    __version__: str

__all__ = [
    "AspirationError",
    "InputError",
    "Scorer",
    "UtteranceError",
    "align",
    "align_corpus",
    "measure",
    "measure_at",
    "measure_corpus",
    "pronounce",
    "pronounce_corpus",
    "score",
    "score_corpus",
]

# Each is imported on first use, so that the command starts without NumPy.
_HOMES = {
    "Scorer": "assess.scorer",
    "align_corpus": "api.corpora",
    "measure": "api.recordings",
    "measure_at": "api.own_times",
    "measure_corpus": "api.corpora",
    "pronounce": "api.text",
    "pronounce_corpus": "api.corpora",
    "score": "api.scoring",
    "score_corpus": "api.corpora",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        from importlib.metadata import version

        return version(__name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'aspiration' has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


class _AlignPackage(types.ModuleType):
    """`aspiration.align` names both a subpackage and a function, so the subpackage can be called."""

    @property
    def __wrapped__(self) -> Callable[..., Any]:  # `inspect.signature` looks here
        return importlib.import_module("aspiration.api.recordings").align

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.__wrapped__(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:  # so that a process pool can map it
        return importlib.import_module, (self.__name__,)


importlib.import_module("aspiration.align").__class__ = _AlignPackage
