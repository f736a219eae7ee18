"""A text's words and their phones."""

from collections.abc import Sequence
from typing import Any

from aspiration.api.models import File, load_aligner
from baseline_mfcc.lexicon.words import Word


def listed_words(words: Sequence[Word]) -> list[dict[str, Any]]:
    listed = []
    for word in words:
        distinct = dict.fromkeys(form.phones for form in word.pronunciations)  # some differ only in stress
        listed.append({"text": word.text, "pronunciations": [list(phones) for phones in distinct]})
    return listed


def pronounce(text: str, lang: str, *, model: File | None = None, lexicon: File | None = None) -> list[dict[str, Any]]:
    """Each word's `text` and its `pronunciations`: lists of IPA phones, the likeliest first.

    They are those that `align` and `score` use with the same `model` and `lexicon`.
    """
    return listed_words(load_aligner(lang, model, lexicon, blind=False).lexicon.words(text))
