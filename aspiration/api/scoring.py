"""A recording's record, in one call."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from aspiration.assess.record_types import Record
from aspiration.assess.scorer import Scorer
from aspiration.audio_input import Audio
from baseline_mfcc.lexicon.rules import known_l1s

BUNDLED_MODELS = (None, "compact")
CALL_OPTIONS = ("reference_rate", "timed")  # these describe one recording, and the rest a Scorer


@lru_cache(maxsize=8)
def _bundled_scorer(lang: str, **options: Any) -> Scorer:
    return Scorer(lang, **options)


def scorer_for(lang: str, **options: Any) -> Scorer:
    """Bundled models stay loaded between calls. A user's files are read afresh, as they may have changed."""
    own_files = (
        options.get("model") not in BUNDLED_MODELS
        or Path(lang).is_dir()
        or options.get("l1") not in (None, *known_l1s(lang))
        or any(options.get(name) for name in ("lexicon", "variants", "hamm"))
    )
    return Scorer(lang, **options) if own_files else _bundled_scorer(lang, **options)


def score(
    audio: Audio, prompt: str, lang: str, *, rate: int | None = None, reference: Audio = None, **options: Any
) -> Record:
    """The record of one reading of `prompt`.

    `audio` is a path, a file's bytes, a binary file object, or NumPy or torch samples with their `rate`.
    `options` are those of `Scorer` and of its `score`. Keep a `Scorer` if you use files of your own often.
    """
    for_call = {name: options.pop(name) for name in CALL_OPTIONS if name in options}
    return scorer_for(lang, **options).score(audio, prompt, rate=rate, reference=reference, **for_call)
