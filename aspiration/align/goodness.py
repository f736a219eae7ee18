"""Goodness of pronunciation: how well every phone of the language would fit where each expected one stands.

Each rival is aligned afresh and may move into its neighbours, so the result does not hang on the boundaries
that the expected phone chose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm.alignment import Alignment, frame_span
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import CHUNK_FRAMES

MARGIN = 4  # frames that a rival may take from each neighbour
MOST_STEPS = 40  # a longer phone is sampled
BATCH = 256
STATES = 3
MOST_SINGLE_PRECISION_FRAMES = 60_000  # half precision is slower, but saves an hour's recording 120 MB


class Goodness(NamedTuple):
    """A row for each spoken phone. Scores are log-likelihoods at the model's scale."""

    rivals: np.ndarray  # (phones, labels + 1): each label's fit less that of what was aligned; last, no phone at all
    frame_gap: np.ndarray  # mean over the phone's frames of the aligned state's score less the best state's


class Rivals:
    """The phones that a model can tell apart, among those that are wanted."""

    def __init__(self, model: Model, phones: Sequence[str]) -> None:
        self._model = model
        by_unit: dict[str, str] = {}
        for phone in sorted(filter(model.has, phones), key=lambda phone: (len(phone), phone)):
            by_unit.setdefault(model.label(model.units(phone)[-1]), phone)
        for phone in phones:  # a phone that has a model of its own names it, rather than one that borrows it
            by_unit |= {phone: phone} if phone in by_unit else {}
        self.labels = list(by_unit.values())
        self._index = {unit: index for index, unit in enumerate(by_unit)}
        groups = [pdfs for unit in by_unit for pdfs in model.pdfs_by_state(unit, STATES)]
        self._pdfs = np.concatenate(groups)
        self._firsts = np.cumsum([0] + [len(group) for group in groups[:-1]])

    def index(self, phone: str) -> int | None:
        return self._index.get(self._model.label(self._model.units(phone)[-1])) if self._model.has(phone) else None

    def state_scores(self, evidence: Evidence) -> np.ndarray:
        """(frames, labels, STATES): the best score of each state in any context."""
        precision = np.float16 if evidence.frames > MOST_SINGLE_PRECISION_FRAMES else np.float32
        table = np.empty((evidence.frames, len(self._firsts)), precision)
        for first in range(0, evidence.frames, CHUNK_FRAMES):
            scores = evidence.scores(first, min(first + CHUNK_FRAMES, evidence.frames), self._pdfs)
            merged = scores if len(self._pdfs) == len(self._firsts) else np.maximum.reduceat(scores, self._firsts, 1)
            table[first : first + CHUNK_FRAMES] = merged * self._model.scale
        return table.reshape(evidence.frames, -1, STATES)

    def pause_scores(self, evidence: Evidence) -> np.ndarray:
        pdfs = np.array(self._model.pdfs_of(self._model.silence))
        return evidence.scores(0, evidence.frames, pdfs).max(axis=1) * self._model.scale

    def goodness(self, alignment: Alignment, states: np.ndarray, pauses: np.ndarray) -> Goodness:
        best = states.reshape(len(states), -1).max(axis=1).astype(np.float32)
        spoken = list(alignment.spoken())
        spans = np.array([frame_span(phone, len(states)) for phone in spoken], int).reshape(-1, 2)
        said = np.array([self.index(phone.said or "") or 0 for phone in spoken], int)
        # What each side of a phone would score if its neighbour there grew or shrank.
        touching = np.r_[False, spans[1:, 0] == spans[:-1, 1], False][: len(spoken) + 1]
        lengths = spans[:, 1] - spans[:, 0]
        before = (
            np.where(touching[:-1], np.roll(said, 1), -1),
            np.where(touching[:-1], np.roll(lengths, 1) // 2, MARGIN),
        )
        after = np.where(touching[1:], np.roll(said, -1), -1), np.where(touching[1:], np.roll(lengths, -1) // 2, MARGIN)
        rivals = np.zeros((len(spoken), len(self.labels) + 1), np.float32)
        order = np.argsort(lengths, kind="stable")
        for first in range(0, len(spoken), BATCH):
            rows = order[first : first + BATCH]
            starts = np.maximum(spans[rows, 0] - np.minimum(before[1][rows], MARGIN), 0)
            ends = np.minimum(spans[rows, 1] + np.minimum(after[1][rows], MARGIN), len(states))
            rivals[rows] = _fits(states, pauses, starts, ends, before[0][rows], after[0][rows])
        rivals -= rivals[np.arange(len(spoken)), said][:, None]
        owners = np.repeat(np.arange(len(spoken)), lengths)
        frames = np.arange(len(owners)) + (spans[:, 1] - lengths.cumsum())[owners]
        gaps = states[frames, said[owners]].max(axis=1) - np.maximum(best[frames], pauses[frames])
        return Goodness(rivals, np.bincount(owners, gaps, len(spoken)) / lengths)


def _fits(
    states: np.ndarray, pauses: np.ndarray, starts: np.ndarray, ends: np.ndarray, before: np.ndarray, after: np.ndarray
) -> np.ndarray:
    """Viterbi through the left neighbour, each rival and the right neighbour, for a batch of windows at once."""
    steps = np.clip(ends - starts, STATES, MOST_STEPS)
    stride = ((ends - starts) / steps)[:, None]
    offsets = np.arange(steps.max())
    frames = np.minimum(starts[:, None] + (offsets * stride).astype(int), len(states) - 1)
    weights = (stride * (offsets < steps[:, None])).astype(np.float32)

    def neighbour(labels: np.ndarray, near: slice) -> np.ndarray:
        scores = states[frames, labels[:, None], near].max(axis=2)
        return np.where(labels[:, None] < 0, pauses[frames], scores) * weights

    zero = np.zeros((len(starts), 1), np.float32)
    left = np.hstack([zero, neighbour(before, slice(1, None)).cumsum(axis=1)])
    right = np.hstack([neighbour(after, slice(2))[:, ::-1].cumsum(axis=1)[:, ::-1], zero])
    paths = np.full((STATES, len(starts), states.shape[1]), -np.inf, np.float32)
    fits = paths[0].copy()
    for step in offsets.tolist():
        live = slice(int(np.argmax(steps > step)), None)  # the windows come roughly shortest first
        path = paths[:, live]
        path[1:] = np.maximum(path[1:], path[:-1])
        np.maximum(path[0], left[live, step, None], out=path[0])
        path += states[frames[live, step]].transpose(2, 0, 1) * weights[live, step, None]
        ended = np.where(step < steps[live, None], path[-1] + right[live, step + 1, None], -np.inf)
        np.maximum(fits[live], ended, out=fits[live])
    return np.column_stack([fits, (left + right).max(axis=1)])
