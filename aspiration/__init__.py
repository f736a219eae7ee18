"""Pronunciation assessment for Hindi and Indian English, on Kaldi."""

from typing import TYPE_CHECKING, Any

from baseline_mfcc.runtime.errors import AspirationError, InputError, UtteranceError

if TYPE_CHECKING:
    from aspiration.api import score
    from aspiration.assess.scorer import Scorer

__all__ = ["AspirationError", "InputError", "Scorer", "UtteranceError", "score"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command starts without NumPy.
    if name not in ("Scorer", "score"):
        raise AttributeError(f"module 'aspiration' has no attribute {name!r}")
    from aspiration import api

    return getattr(api, name)
