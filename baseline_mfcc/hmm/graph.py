"""A plan as a graph of a model's units, and that graph as an FST of HMM states."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from baseline_mfcc.hmm.model import Hmm, HmmState, Model
from baseline_mfcc.lexicon.plans import Slot, WordPlan

PAUSE_COST = math.log(2)
FILLER_STATES = 5  # speech outside the prompt lasts at least this many frames
FILLER_HMM = (
    *(HmmState(-1, ((state + 1, 0.0),)) for state in range(FILLER_STATES - 1)),
    HmmState(-1, ((FILLER_STATES, 0.0), (FILLER_STATES - 1, 0.0))),
)
PAUSE, FILLER = -1, -2  # in place of a word's index


@dataclass(frozen=True)
class Disfluency:
    """The costs of leaving the prompt. They are in nats, against acoustic scores after the model's scale."""

    skip_word: float = 10.0
    repeat_word: float = 10.0
    stop_early: float = 15.0
    filler: float = 9.0
    filler_frame: float = 1.4  # how far a filler's frame scores below the best-fitting state


class Tag(NamedTuple):
    """Where a unit stands in the plan."""

    word: int
    form: int = 0
    slot: int = 0
    choice: int = 0
    phone: int = 0  # within the choice
    unit: int = 0  # within the phone


class Arc(NamedTuple):
    target: int
    unit: str | None = None  # None consumes no audio
    cost: float = 0.0
    tag: Tag = Tag(PAUSE)
    jump: bool = False  # leaves the prompt's order, so phonetic context does not carry over it


class UnitGraph:
    """Nodes and their outgoing arcs. Node 0 is the start."""

    def __init__(self, plan: Sequence[WordPlan], model: Model, disfluency: Disfluency | None = None) -> None:
        self.arcs: list[list[Arc]] = [[]]
        self._model, self._disfluency = model, disfluency
        gaps = [0]
        for index, word in enumerate(plan):
            start, end = self._gap(gaps[-1]), self._node()
            for number, form in enumerate(word.forms):
                self._form(form, start, end, index, number)
            if disfluency:
                self.arcs[start].append(Arc(end, None, disfluency.skip_word, jump=True))
                self.arcs[end].append(Arc(gaps[-1], None, disfluency.repeat_word, jump=True))
            gaps.append(end)
        self.final = self._gap(gaps[-1])
        for gap in gaps[:-2] if disfluency else ():
            self.arcs[gap].append(Arc(gaps[-1], None, disfluency.stop_early if disfluency else 0, jump=True))

    def _node(self) -> int:
        self.arcs.append([])
        return len(self.arcs) - 1

    def _gap(self, start: int) -> int:
        """An optional pause. With disfluencies it may hold any mix of silence and other speech."""
        end = self._node()
        self.arcs[start] += [Arc(end, None, PAUSE_COST), Arc(end, self._model.silence, PAUSE_COST)]
        if self._disfluency:
            self.arcs[end].append(Arc(start, self._model.silence, self._disfluency.filler, Tag(FILLER)))
            self.arcs[end].append(Arc(end, self._model.silence, PAUSE_COST))
        return end

    def _form(self, form: Sequence[Slot], node: int, end: int, word: int, number: int) -> None:
        spoken = [index for index, slot in enumerate(form) if slot.phone]
        for index, slot in enumerate(form):
            after = end if index == len(form) - 1 else self._node()
            position = "IEBS"[2 * (index == spoken[0]) + (index == spoken[-1])]
            seen = set()
            for choice, (phones, cost, _, _) in enumerate(slot.choices):
                steps = [
                    (unit, Tag(word, number, index, choice, p, u))
                    for p, phone in enumerate(phones)
                    for u, unit in enumerate(self._model.units(phone, position))
                ]
                if (units := tuple([unit for unit, _ in steps])) not in seen:  # else the model cannot tell them apart
                    seen.add(units)
                    self._chain(steps, node, after, cost)
            node = after

    def _chain(self, steps: list[tuple[str, Tag]], node: int, end: int, cost: float) -> None:
        if not steps:
            self.arcs[node].append(Arc(end, None, cost))
        for count, (unit, tag) in enumerate(steps, 1):
            target = end if count == len(steps) else self._node()
            self.arcs[node].append(Arc(target, unit, cost, tag))
            node, cost = target, 0.0


# A state of the FST between units: a node, the unit before it, and the unit promised next (None: any).
Junction = tuple[int, str, str | None]


class StateGraph:
    """An FST whose input labels are score columns and whose output labels number its own HMM states.

    Both count from 1. The first column is for fillers, and the others are `pdfs`.
    """

    def __init__(self, units: UnitGraph, model: Model) -> None:
        import kaldifst

        self.tags: list[Tag] = []  # for each HMM state
        self.depths: list[int] = []  # its index within its unit
        self._state_pdfs: list[int] = []
        self._units, self._model = units, model
        self._columns = {-1: 1}  # by pdf
        self._lines: list[str] = []
        self._templates: dict[tuple[str, str, str, bool], tuple[Callable[..., str], list[int]]] = {}
        self._next_units: dict[int, set[str]] = {}
        self._expand()
        self.pdfs = np.array(list(self._columns)[1:])
        self.state_pdfs = np.array(self._state_pdfs)
        self.fst: Any = kaldifst.compile("\n".join(self._lines))
        del self._lines

    def columns_of(self, pdfs: np.ndarray) -> np.ndarray:
        """Counted from 0."""
        return np.array([self._columns[pdf] for pdf in pdfs.tolist()]) - 1

    def _expand(self) -> None:
        silence = self._model.silence
        start: Junction = (0, silence, None)
        names, pending = {start: 0}, [start]
        while pending:
            junction = pending.pop()
            for arc, target in self._successors(junction):
                if target not in names:
                    names[target] = 2 * len(names)
                    pending.append(target)
                # Junctions take the even FST states and HMM states the odd ones.
                source, end = names[junction], names[target]
                if arc.unit is None:
                    self._lines.append(f"{source} {end} 0 0 {arc.cost}")
                else:
                    self._add_hmm(arc, (junction[1], arc.unit, target[2] or silence), source, end)
        finals = [
            name for (node, _, right), name in names.items() if node == self._units.final and right in (None, silence)
        ]
        self._lines += map(str, finals)

    def _successors(self, junction: Junction) -> Iterator[tuple[Arc, Junction]]:
        node, left, promised = junction
        silence, monophones = self._model.silence, self._model.tree.width == 1
        for arc in self._units.arcs[node]:
            if monophones:
                yield arc, (arc.target, silence, None)
            elif arc.jump:
                if promised in (None, silence):
                    yield arc, (arc.target, silence, None)
            elif arc.unit is None:
                if promised is None or promised in self._following(arc.target):
                    yield arc, (arc.target, left, promised)
            elif promised in (None, arc.unit):
                for right in sorted(self._following(arc.target)):
                    yield arc, (arc.target, arc.unit, right)

    def _following(self, node: int) -> set[str]:
        """The units that can come next. Silence stands for the end of the utterance and for a jump."""
        if node not in self._next_units:
            units, reached, pending = set(), {node}, [node]
            while pending:
                if (at := pending.pop()) == self._units.final:
                    units.add(self._model.silence)
                for arc in self._units.arcs[at]:
                    if arc.unit or arc.jump:
                        units.add(arc.unit or self._model.silence)
                    elif arc.target not in reached:
                        reached.add(arc.target)
                        pending.append(arc.target)
            self._next_units[node] = units
        return self._next_units[node]

    def _add_hmm(self, arc: Arc, context: tuple[str, str, str], source: int, end: int) -> None:
        key = (*context, arc.tag.word == FILLER)
        fill, pdfs = self._templates.get(key) or self._templates.setdefault(key, self._template(*key))
        first, count = len(self.tags), len(pdfs)
        states, labels = range(2 * first + 1, 2 * (first + count), 2), range(first + 1, first + count + 1)
        self._lines.append(fill(source, end, arc.cost, *states, *labels))
        self.tags += [arc.tag] * count
        self.depths += range(count)
        self._state_pdfs += pdfs

    def _template(self, left: str, unit: str, right: str, filler: bool) -> tuple[Callable[..., str], list[int]]:
        hmm = FILLER_HMM if filler else self._model.hmm(left, unit, right)
        text, pdfs = _arcs_text(hmm, self._model.scale)
        columns = tuple([self._columns.setdefault(pdf, len(self._columns) + 1) for pdf in pdfs])
        return (text % columns).format, [pdf for pdf, _ in hmm]


@lru_cache(maxsize=20000)
def _arcs_text(hmm: Hmm, scale: float) -> tuple[str, list[int]]:
    """An HMM's arcs, and the pdf of each arc that has one.

    `%` fills in those pdfs' columns; `format` then fills in the two ends, entry cost, FST states and output labels.
    """
    pdfs = []

    def enter(state: int) -> str:
        if state == len(hmm):
            return "{1} 0 0"
        pdfs.append(hmm[state].pdf)
        return f"{{{3 + state}}} %d {{{3 + len(hmm) + state}}}"

    lines = [f"{{0}} {enter(0)} {{2}}"] + [
        f"{{{3 + state}}} {enter(target)} {-scale * log_prob:.4f}"
        for state, (_, arcs) in enumerate(hmm)
        for target, log_prob in arcs
    ]
    return "\n".join(lines), pdfs
