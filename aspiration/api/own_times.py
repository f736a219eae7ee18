"""The acoustic-phonetic features of plosives whose times the caller gives."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from aspiration import bundled, measurements
from aspiration.acoustics.ap_features import FEATURES, paper_features
from aspiration.acoustics.excerpts import cut
from aspiration.acoustics.landmarks import Landmarks
from aspiration.align.tokens import BATCH, PlosiveBatch
from aspiration.audio_input import Audio, read_samples
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.features import normalise
from baseline_mfcc.lexicon.phones import describe, is_plosive
from baseline_mfcc.runtime.errors import InputError

NAMES = ("burst", "vowel_onset", *FEATURES)


class _Token(NamedTuple):
    phone: str
    first: float  # the burst if `marked`, else the start of the closure
    last: float  # the vowel onset if `marked`, else the end of the aspiration
    marked: bool


def _is_given(value: Any) -> bool:
    return value is not None and value == value  # pandas has NaN for an empty cell


def _read_token(number: int, times: Mapping[str, Any], duration: float) -> _Token:
    where = f"Plosive {number} ({times!r:.100})"
    if not isinstance(times, Mapping) or not is_plosive(str(times.get("phone"))):
        raise InputError(f'{where} needs a "phone" that is a plosive in IPA, such as "kʰ". Give a dict for each.')
    marked = _is_given(times.get("burst")) and _is_given(times.get("vowel_onset"))
    keys = ("burst", "vowel_onset") if marked else ("start", "end")
    try:
        first, last = (float(times[key]) for key in keys)
    except (KeyError, TypeError, ValueError):
        raise InputError(f'{where} lacks times. Give "burst" and "vowel_onset", or "start" and "end".') from None
    if not 0 <= first <= last <= duration + 0.001:
        raise InputError(
            f"{where} must have 0 <= {keys[0]} <= {keys[1]} <= {duration:.3f}, the audio's length. Give seconds."
        )
    return _Token(times["phone"], first, last, marked)


def _measure_batch(samples: np.ndarray, tokens: list[_Token]) -> np.ndarray:
    """(tokens, NAMES)."""
    _, firsts, lasts, marked = map(np.array, zip(*tokens, strict=True))
    kinds = [describe(token.phone).kind for token in tokens]
    voiced = np.array([kind.startswith("voiced") for kind in kinds])
    affricate = np.array([kind.endswith("affricate") for kind in kinds])
    no_release, opens = np.full(len(tokens), np.nan), np.ones(len(tokens), bool)
    excerpts = cut(samples, firsts, no_release, lasts, voiced, affricate, opens)

    bursts, onsets = (1000 * (times - excerpts.origin_s) for times in (firsts, lasts))
    if not marked.all():
        found = measurements.best_landmarks(PlosiveBatch(excerpts, bundled.landmarks()))
        bursts, onsets = np.where(marked, bursts, found.burst), np.where(marked, onsets, found.vowel_onset)
    features = paper_features(excerpts, Landmarks(bursts, onsets))
    return np.column_stack([excerpts.seconds(bursts), excerpts.seconds(onsets), features])


def measure_at(audio: Audio, plosives: Iterable[Mapping[str, Any]], *, rate: int | None = None) -> list[dict[str, Any]]:
    """Patil and Rao's eight features at your own times, with no prompt and no aligner.

    Each of `plosives` has a `phone` in IPA, and in seconds either its `burst` and `vowel_onset`, which are taken as
    they are, or its `start` and `end`, near which those are found. It must be released into a vowel or a sonorant.
    """
    samples = normalise(read_samples(audio, rate))
    tokens = [_read_token(number, times, len(samples) / RATE) for number, times in enumerate(plosives, 1)]
    rows = []
    for first in range(0, len(tokens), BATCH):
        batch = tokens[first : first + BATCH]
        for token, values in zip(batch, _measure_batch(samples, batch).tolist(), strict=True):
            labels = {"phone": token.phone, "class": describe(token.phone).kind}
            rows.append(labels | dict(zip(NAMES, measurements.reported(values), strict=True)))
    return rows
