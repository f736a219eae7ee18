"""Landmarks and acoustic-phonetic features of an utterance's plosives."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from aspiration.acoustics import ap_features
from aspiration.acoustics.landmarks import Landmarks, paper_landmarks
from aspiration.acoustics.learned_landmarks import fused_landmarks, signed_vot
from aspiration.align.tokens import BATCH, Plosive, PlosiveBatch, Speech
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.corpus.textgrid import Interval

DECIMALS = 4
VALUES = ("burst", "vowel_onset", *ap_features.FEATURES, "vot_ms")
BRIEF_VALUES = ("burst", "vowel_onset", "lag_vot_ms", "h1_h2_db", "vot_ms")
PAPER_VALUES = ("paper_burst", "paper_vowel_onset", "paper_lag_vot_ms")
COLUMNS = (
    "utt",
    "speaker",
    "word",
    "phone",
    "class",
    *VALUES,
    *PAPER_VALUES,
    "place",
    "aspirated",
    "position",
    "before",
    "start",
    "end",
)


def reported(values: Sequence[float] | np.ndarray) -> list[float | None]:
    rounded = np.asarray(values, float).round(DECIMALS).tolist()
    return [None if math.isnan(value) else value for value in rounded]


class Measurements(NamedTuple):
    """A row of `values` for each plosive. One that opens into no vowel or sonorant has only its burst."""

    plosives: list[Plosive]
    names: tuple[str, ...]
    values: np.ndarray

    def column(self, name: str) -> np.ndarray:
        return self.values[:, self.names.index(name)]

    def rows(self, utterance: Utterance) -> Iterator[list[Any]]:
        """In the order of COLUMNS, with None for an empty cell."""
        for plosive, values in zip(self.plosives, self.values, strict=True):
            token = [utterance.id, utterance.speaker or None, plosive.word, plosive.phone, plosive.kind]
            aspirated = None if plosive.aspirated is None else int(plosive.aspirated)
            position = "initial" if plosive.initial else "other"
            labels = [plosive.place, aspirated, position, plosive.before or "pause"]
            yield [*token, *reported(values), *labels, *reported([plosive.start, plosive.end])]

    def tiers(self) -> dict[str, list[Interval]]:
        """`release` runs from the burst to the vowel onset; `vot` too, or from the voice bar's start to the burst."""
        tiers: dict[str, list[Interval]] = {"release": [], "vot": []}
        for p, burst, onset, vot in zip(
            self.plosives, *map(self.column, ("burst", "vowel_onset", "vot_ms")), strict=True
        ):
            if p.opens:
                tiers["release"].append(Interval(float(burst), float(onset), p.phone))
                start, end = sorted([float(burst), float(burst + vot / 1000)])
                tiers["vot"].append(Interval(start, end, f"{vot:.0f}"))
        return tiers


def best_landmarks(batch: PlosiveBatch) -> Landmarks:
    return fused_landmarks(batch.excerpts, batch.wideband, batch.chances, batch.tree_onsets)


def _measure_batch(batch: PlosiveBatch, after_pause: np.ndarray, duration: float, brief: bool) -> np.ndarray:
    excerpts = batch.excerpts
    marks = best_landmarks(batch)

    def in_utterance(landmarks: Landmarks) -> list[np.ndarray]:
        """The burst and the vowel onset in seconds, and the lag between them in ms."""
        burst, onset = (np.clip(excerpts.seconds(times), 0, duration).round(DECIMALS) for times in landmarks)
        onset[~excerpts.opens] = np.nan
        return [burst, onset, 1000 * (onset - burst)]

    features = ap_features.paper_h1_h2(excerpts, marks) if brief else ap_features.paper_features(excerpts, marks)[:, 1:]
    values = np.column_stack([*in_utterance(marks), features, signed_vot(excerpts, marks, after_pause)])
    values[~excerpts.opens, 1:] = np.nan
    return values if brief else np.column_stack([values, *in_utterance(paper_landmarks(excerpts, batch.tree_onsets))])


def measure(speech: Speech, brief: bool = False) -> Measurements:
    """With `brief`, only what a record shows."""
    ends = {phone.end for phone in speech.alignment.spoken()}
    after_pause = np.array([p.start not in ends for p in speech.plosives])
    batches = [
        _measure_batch(batch, after_pause[number * BATCH :], speech.alignment.duration, brief)
        for number, batch in enumerate(speech.batches())
    ]
    names = BRIEF_VALUES if brief else VALUES + PAPER_VALUES
    return Measurements(speech.plosives, names, np.concatenate([np.zeros((0, len(names))), *batches]))
