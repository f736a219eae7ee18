"""The one-call Python interface."""

from functools import lru_cache
from typing import Any

from aspiration.assess.records import Record
from aspiration.assess.scorer import Scorer
from baseline_mfcc.lexicon.rules import known_l1s


@lru_cache(maxsize=8)
def _bundled_scorer(lang: str, **options: Any) -> Scorer:
    return Scorer(lang, **options)


def score(
    audio: Any, prompt: str, lang: str, *, rate: int | None = None, reference: Any = None, **options: Any
) -> Record:
    """Score one reading of `prompt`: a path, or NumPy or torch samples with their `rate`.

    `options` are those of `Scorer`. Bundled models stay loaded between calls; your own files are read afresh
    each time, so keep a `Scorer` if you use them often.
    """
    own_files = any(options.get(name) for name in ("model", "lexicon", "variants", "hamm"))
    fresh = own_files or options.get("l1") not in (None, *known_l1s(lang))
    scorer = Scorer(lang, **options) if fresh else _bundled_scorer(lang, **options)
    return scorer.score(audio, prompt, rate=rate, reference=reference)
