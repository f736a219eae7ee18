"""The arcs of a graph of units, and their expansion into phonetic contexts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

# In place of a word's index.
PAUSE = -1
HESITATION = -2  # a pause that may stand inside a word
FILLER = -3  # speech that is not the prompt's, among its words
TALK = -4  # and before or after them all
FALSE_START = -5  # the speech that breaks a word off
JUMP = -6


class Tag(NamedTuple):
    """Where a unit stands in its word's plan."""

    form: int = 0
    slot: int = 0
    choice: int = 0
    phone: int = 0  # within the choice
    unit: int = 0  # within the phone


class Arc(NamedTuple):
    source: int
    target: int
    unit: str | None  # None consumes no audio
    cost: float
    word: int
    tag: Tag = Tag()


Context = tuple[str, str]  # the units before and after


class Junction(NamedTuple):
    """A node, as it is reached in one context."""

    node: int
    left: str
    promised: str | None  # the unit that the last one was told would follow it; None for any


class ContextExpansion:
    """The same graph with a copy of each arc for each pair of neighbours, as triphones need. Node 0 is the start."""

    def __init__(self, arcs: Sequence[Arc], start: int, final: int, silence: str) -> None:
        self._final, self._silence = final, silence
        self._next_units: dict[int, list[str]] = {}
        self._leaving: dict[int, list[Arc]] = defaultdict(list)
        for arc in arcs:
            self._leaving[arc.source].append(arc)

        self.arcs: list[Arc] = []
        self.contexts: list[Context] = []
        numbers = {Junction(start, silence, None): 0}
        pending = list(numbers)
        while pending:
            junction = pending.pop()
            for arc, target in self._successors(junction):
                if target not in numbers:
                    numbers[target] = len(numbers)
                    pending.append(target)
                self.arcs.append(Arc(numbers[junction], numbers[target], *arc[2:]))
                self.contexts.append((junction.left, target.promised or silence))
        self.nodes = len(numbers)
        self.finals = [
            number for (node, _, promised), number in numbers.items() if node == final and promised in (None, silence)
        ]

    def _successors(self, junction: Junction) -> Iterator[tuple[Arc, Junction]]:
        node, left, promised = junction
        for arc in self._leaving[node]:
            if arc.word == JUMP:  # context does not carry over a departure from the prompt's order
                yield arc, Junction(arc.target, self._silence, None)
            elif arc.word == HESITATION:
                yield arc, junction
            elif arc.unit is None:
                if promised is None or promised in self._following(arc.target):
                    yield arc, Junction(arc.target, left, promised)
            elif promised in (None, arc.unit):
                for right in self._following(arc.target):
                    yield arc, Junction(arc.target, arc.unit, right)

    def _following(self, node: int) -> list[str]:
        """The units that can come next. Silence stands for the end of the utterance."""
        if node not in self._next_units:
            units, reached, pending = set(), {node}, [node]
            while pending:
                at = pending.pop()
                if at == self._final:
                    units.add(self._silence)
                for arc in self._leaving[at]:
                    if arc.word in (JUMP, HESITATION):
                        continue
                    if arc.unit:
                        units.add(arc.unit)
                    elif arc.target not in reached:
                        reached.add(arc.target)
                        pending.append(arc.target)
            self._next_units[node] = sorted(units)
        return self._next_units[node]
