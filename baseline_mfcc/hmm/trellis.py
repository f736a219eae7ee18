"""A graph against the frames of a recording: its best path, and how well each frame of that path fits."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm.fst import best_path
from baseline_mfcc.hmm.graph import StateGraph, UnitGraph
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.paths import BestPath, Segment

CHUNK_FRAMES = 4000
WORST_SHORTFALL = 6.0  # in a frame's mean: the Gaussians of a very rare phone may score hundreds below the rest
FEWEST_PDFS = 80  # to judge a frame's best and mean scores by


class FillerMisfits(NamedTuple):
    """What each frame of speech outside the prompt scores: see `Segment.misfit`."""

    talk: float = 1.0
    filler: float = 1.0


class Found(NamedTuple):
    """A path, and for each frame the two measures that make a segment's misfit."""

    path: BestPath
    shortfalls: np.ndarray
    spreads: np.ndarray

    def worst_stretch(self, misfit: float, frames: int | None = None) -> float:
        """The most that any stretch of the first `frames` would gain if it were scored at this misfit."""
        excess = np.cumsum(self.shortfalls[:frames] - misfit * self.spreads[:frames])
        return float((excess - np.minimum.accumulate(np.minimum(excess, 0))).max(initial=0))


class Scores(NamedTuple):
    """A run of frames, at the model's scale."""

    columns: np.ndarray  # for talk, for fillers, the graph's pdfs, and any others that were scored
    best: np.ndarray
    spread: np.ndarray  # the best score less the mean

    def with_fillers(self, misfits: FillerMisfits) -> np.ndarray:
        for column, misfit in enumerate(misfits):
            self.columns[:, column] = self.best - misfit * self.spread
        return self.columns


def chunks_of_scores(model: Model, evidence: Evidence, frames: range, pdfs: np.ndarray) -> Iterator[Scores]:
    """In chunks, so that memory does not grow with a long recording."""
    for first in frames[::CHUNK_FRAMES]:
        table = evidence.scores(first, min(first + CHUNK_FRAMES, frames.stop), pdfs)
        best = table.max(axis=1) * model.scale
        floored = np.maximum(table, (best[:, None] - WORST_SHORTFALL) / model.scale)
        mean = floored @ np.full(len(pdfs), model.scale / len(pdfs), np.float32)
        columns = np.zeros((len(table), len(pdfs) + 2), np.float32)
        np.multiply(table, model.scale, out=columns[:, 2:])
        yield Scores(columns, best, best - mean)


def _scored_pdfs(graph: StateGraph, model: Model, pdf_count: int) -> np.ndarray:
    """The graph's pdfs, and then the others. Gaussians cost time for each, so a sample does if there is no filler."""
    unused = np.ones(pdf_count, bool)
    unused[graph.pdfs] = False
    others = np.flatnonzero(unused)
    if model.decoder.startswith("gmm") and graph.state_pdfs.min() >= 0:
        wanted = min(len(others), max(0, FEWEST_PDFS - len(graph.pdfs)))
        others = others[np.arange(wanted) * len(others) // max(wanted, 1)]
    return np.concatenate([graph.pdfs, others])


class Trellis:
    def __init__(self, units: UnitGraph, model: Model, evidence: Evidence, frames: range) -> None:
        self._graph, self._frames = StateGraph(units, model), frames
        pdfs = _scored_pdfs(self._graph, model, evidence.pdf_count)
        self._compute = partial(chunks_of_scores, model, evidence, frames, pdfs)
        self._kept = list(self._compute()) if len(frames) <= CHUNK_FRAMES else None

    def best(self, beams: Sequence[float], misfits: FillerMisfits | None = None) -> Found | None:
        """At the first beam that reaches the end."""
        misfits = misfits or FillerMisfits()
        for beam in beams if self._frames else ():
            chunks = (scores.with_fillers(misfits) for scores in self._kept or self._compute())
            if found := best_path(self._graph.fst, chunks, beam):
                states = found[0] - 1
                shortfalls, spreads = self._fit(states, misfits)
                path = BestPath(self._segments(states, shortfalls, spreads), self._graph.state_pdfs[states], found[1])
                return Found(path, shortfalls, spreads)
        return None

    def _fit(self, states: np.ndarray, misfits: FillerMisfits) -> tuple[np.ndarray, np.ndarray]:
        columns = self._graph.state_columns[states]
        shortfalls, spreads = [], []
        for number, scores in enumerate(self._kept or self._compute()):
            own = columns[number * CHUNK_FRAMES : (number + 1) * CHUNK_FRAMES]
            shortfalls.append(scores.best - scores.with_fillers(misfits)[np.arange(len(own)), own])
            spreads.append(scores.spread)
        return np.concatenate(shortfalls), np.concatenate(spreads)

    def _segments(self, states: np.ndarray, shortfalls: np.ndarray, spreads: np.ndarray) -> list[Segment]:
        changes = np.flatnonzero(np.diff(states, prepend=-1))
        starts = changes[self._graph.depths[states[changes]] == 0]
        arcs = [self._graph.arcs[index] for index in self._graph.state_arcs[states[starts]].tolist()]
        edges = [*(starts + self._frames.start).tolist(), self._frames.stop]
        sums = np.add.reduceat(shortfalls, starts).tolist(), np.add.reduceat(spreads, starts).tolist()
        return list(map(Segment, [arc.word for arc in arcs], [arc.tag for arc in arcs], edges, edges[1:], *sums))
