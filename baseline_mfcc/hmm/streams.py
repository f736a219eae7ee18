"""Articulator positions over time: Tepperman and Narayanan's eight HMM streams, or read from a phone model."""

from pathlib import Path
from typing import Any

import numpy as np

from baseline_mfcc.hmm.alignment import Alignment, frame_span
from baseline_mfcc.hmm.features import add_deltas
from baseline_mfcc.hmm.fst import best_path
from baseline_mfcc.hmm.gaussians import Gaussians
from baseline_mfcc.hmm.model import GMM_SCALE, Manifest, Model
from baseline_mfcc.kaldi.model_files import Mixture, read_model
from baseline_mfcc.lexicon.articulators import by_state, positions, stream_classes
from baseline_mfcc.lexicon.phones import SILENCE, is_plosive
from baseline_mfcc.runtime.files import numbered_lines

FOLDER = "streams"
BACKGROUND = "background"
NO_POSITION = -1  # in silence, or under the background model
BEAM = 8.0
RELEASE_SHARE, GLIDE_SHARE = 0.35, 0.5  # of a plosive and of a diphthong


def expected_streams(alignment: Alignment, frames: int) -> np.ndarray:
    """The positions that the prompt's phones call for, (frames, streams)."""
    streams = np.full((frames, len(stream_classes())), NO_POSITION, np.int8)
    for phone in alignment.spoken():
        if (ends := positions(phone.phone)) is not None:
            first, last = frame_span(phone, frames)
            turn = last - round((last - first) * (RELEASE_SHARE if is_plosive(phone.phone) else GLIDE_SHARE))
            turn = round(100 * phone.release) if phone.release else turn
            streams[first:turn], streams[turn:last] = ends
    return streams


def phone_averages(streams: np.ndarray, alignment: Alignment) -> np.ndarray:
    """The paper's soft decision: each stream's mean position over each spoken phone. NaN where it has none."""
    spans = np.array([frame_span(phone, len(streams)) for phone in alignment.spoken()], int).reshape(-1, 2)
    known = streams != NO_POSITION
    sums, counts = (np.vstack([np.zeros(streams.shape[1]), np.cumsum(x, axis=0)]) for x in (streams * known, known))
    totals = counts[spans[:, 1]] - counts[spans[:, 0]]
    return (sums[spans[:, 1]] - sums[spans[:, 0]]) / np.where(totals > 0, totals, np.nan)


class Hamm:
    """Eight Kaldi GMM-HMMs, each decoded under a bigram that cannot jump over a position."""

    def __init__(self, folder: Path) -> None:
        self._graphs: list[tuple[Any, slice]] = []
        mixtures: list[Mixture] = []
        for stream, classes in stream_classes().items():
            model = Model(folder / stream, Manifest([], "stream", {SILENCE: (SILENCE,)}))
            own = read_model(folder / stream / "final.mdl")[1]
            self._graphs.append((_bigram_graph(model, classes), slice(len(mixtures), len(mixtures) + len(own))))
            mixtures += own
        self._gaussians = Gaussians(mixtures)

    def decode(self, cepstra: np.ndarray) -> np.ndarray:
        """(frames, streams). One matrix product scores all eight."""
        scores = self._gaussians.log_likelihoods(add_deltas(cepstra), np.arange(len(self._gaussians))) * GMM_SCALE
        streams = np.full((len(scores), len(self._graphs)), NO_POSITION, np.int8)
        for stream, (fst, columns) in enumerate(self._graphs):
            if found := best_path(fst, [np.ascontiguousarray(scores[:, columns])], BEAM):
                streams[:, stream] = found[0] - 2
        return streams


def _bigram_graph(model: Model, classes: list[str]) -> Any:
    """Every frame's output label is 2 more than its position."""
    import kaldifst

    units = [SILENCE, BACKGROUND, *classes]
    hmms = [model.hmm(SILENCE, unit, SILENCE) for unit in units]

    def enter(unit: int, state: int) -> str:
        return f"{1 + 3 * unit + state} {hmms[unit][state].pdf + 1} {max(unit, 1)}"

    lines = [f"0 {enter(unit, 0)}" for unit in range(len(units))]
    for unit, hmm in enumerate(hmms):
        for state, (_, arcs) in enumerate(hmm):
            lines += [f"{1 + 3 * unit + state} {enter(unit, to)} {-GMM_SCALE * p}" for to, p in arcs if to < len(hmm)]
            lines.append(str(1 + 3 * unit + state))
    for first, second, cost in (line.split() for _, line in numbered_lines(model.folder / "bigram.txt")):
        leaving = -GMM_SCALE * hmms[units.index(first)][-1].arcs[-1][1]
        lines.append(f"{3 + 3 * units.index(first)} {enter(units.index(second), 0)} {float(cost) + leaving}")
    return kaldifst.compile("\n".join(lines))


class PosteriorStreams:
    """Each stream's class probabilities, summed from a phone model's state scores at equal class priors."""

    SHARPNESS = 2.5  # undoes most of the model's scale, which is meant for sums over many frames

    def __init__(self, labels: list[str]) -> None:
        classes = np.concatenate([by_state(label) for label in labels])
        members = [classes[:, [s]] == np.arange(len(names)) for s, names in enumerate(stream_classes().values())]
        self._shares = np.hstack([m / np.maximum(m.sum(axis=0), 1) for m in members]).astype(np.float32)
        self._sizes = [len(names) for names in stream_classes().values()]
        self._firsts = np.cumsum([0, *self._sizes[:-1]])
        self._values = np.concatenate([np.arange(size) for size in self._sizes]).astype(np.float32)

    def probabilities(self, states: np.ndarray) -> np.ndarray:
        """(frames, all streams' classes), from `Rivals.state_scores`."""
        scores = states.reshape(len(states), -1)
        scores = (scores - scores.max(axis=1, keepdims=True)) * self.SHARPNESS
        mass = np.exp(scores.clip(-30, 0, out=scores), out=scores) @ self._shares
        return mass / np.repeat(np.add.reduceat(mass, self._firsts, axis=1), self._sizes, axis=1)

    def positions(self, states: np.ndarray) -> np.ndarray:
        """Each stream's mean position, (frames, streams)."""
        return np.add.reduceat(self.probabilities(states) * self._values, self._firsts, axis=1)

    def decode(self, states: np.ndarray) -> np.ndarray:
        """Each stream's likeliest class, (frames, streams)."""
        parts = np.split(self.probabilities(states), self._firsts[1:], axis=1)
        return np.column_stack([part.argmax(axis=1) for part in parts])
