"""One recording's alignment, and the measures of its plosives."""

from typing import Any

import numpy as np

from aspiration import measurements
from aspiration.align.aligner import Aligner
from aspiration.api.models import File, load_aligner
from aspiration.audio_input import Audio, audio_name, read_samples
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.hmm.alignment import AlignedWord


def _timed_word(word: AlignedWord) -> dict[str, Any]:
    start, end = word.span() or (None, None)
    phones = [{"phone": phone.phone, "start": phone.start, "end": phone.end} for phone in word.phones]
    return {"text": word.text, "start": start, "end": end, "phones": phones}


def timed_words(aligner: Aligner, utterance: Utterance, samples: np.ndarray | None = None) -> list[dict[str, Any]]:
    _, alignment = aligner.align(utterance, samples)
    return [_timed_word(word) for word in alignment.words]


def plosive_rows(aligner: Aligner, utterance: Utterance, samples: np.ndarray | None = None) -> list[dict[str, Any]]:
    rows = measurements.measure(aligner(utterance, samples)).rows(utterance)
    return [dict(zip(measurements.COLUMNS, row, strict=True)) for row in rows]


def _lone_utterance(audio: Audio, prompt: str) -> Utterance:
    return Utterance(audio_name(audio), speaker="", text=prompt, audio="")


def align(
    audio: Audio,
    prompt: str,
    lang: str,
    *,
    rate: int | None = None,
    model: File | None = None,
    lexicon: File | None = None,
) -> dict[str, Any]:
    """{"words": [{"text", "start", "end", "phones": [{"phone", "start", "end"}]}]}, in seconds.

    `audio` is a path, a file's bytes, a binary file object, or NumPy or torch samples with their `rate`.
    """
    aligner = load_aligner(lang, model, lexicon, blind=False)
    return {"words": timed_words(aligner, _lone_utterance(audio, prompt), read_samples(audio, rate))}


def measure(
    audio: Audio,
    prompt: str,
    lang: str,
    *,
    rate: int | None = None,
    model: File | None = None,
    lexicon: File | None = None,
) -> list[dict[str, Any]]:
    """A dict for each plosive, with the columns of tokens.csv. What cannot be measured is None.

    `audio` is a path, a file's bytes, a binary file object, or NumPy or torch samples with their `rate`.
    """
    aligner = load_aligner(lang, model, lexicon, blind=True)
    return plosive_rows(aligner, _lone_utterance(audio, prompt), read_samples(audio, rate))
