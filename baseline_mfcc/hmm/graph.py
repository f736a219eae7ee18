"""A plan as a graph of a model's units, and that graph as an FST of HMM states."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from baseline_mfcc.hmm.arcs import (
    FALSE_START,
    FILLER,
    HESITATION,
    JUMP,
    PAUSE,
    TALK,
    Arc,
    Context,
    ContextExpansion,
)
from baseline_mfcc.hmm.fst import ARC, make_fst, without_lone_epsilons
from baseline_mfcc.hmm.model import Hmm, HmmState, Model
from baseline_mfcc.hmm.word_graphs import WordGraph, word_graph
from baseline_mfcc.lexicon.plans import WordPlan

PAUSE_COST = math.log(2)
TALK_PDF, FILLER_PDF = -2, -1  # in the order of their score columns, which come before the model's
SHORTEST_TALK, SHORTEST_FILLER = 25, 5  # frames
SILENCES_AROUND_TALK = 3  # in a row, to last longer than a plosive's closure
FARTHEST_JUMP_COST = 3.0  # so that of two like sentences in a prompt, a jump goes to the nearer
MOST_TEMPLATES = 20000  # remembered for one model

HmmKey = tuple[str | None, Context, int]  # a unit, its neighbours, and PAUSE or the kind of free speech that it is


@dataclass(frozen=True)
class Disfluency:
    """The costs of leaving the prompt. They are in nats, against acoustic scores after the model's scale."""

    skip_word: float = 12.0
    repeat_word: float = 9.0
    replace_word: float = 17.0
    false_start: float = 15.0
    jump: float | None = 28.0  # forward or back, over any number of words; None forbids it
    stop_early: float = 15.0
    hesitate: float = 12.0
    filler: float = 9.0
    talk: float = 12.0
    # A filler's frames score as if they fitted this much worse than the reader's words do: see `Segment.misfit`.
    filler_excess: float = 0.2
    talk_excess: float = 0.13  # less, since talk can take no word's place


class UnitGraph:
    """The words in order, with a gap before, between and after them.

    A gap is two nodes, its entry and the next one, with an optional pause between. With `costs` the reader may also
    hesitate, talk before and after, and, unless `every_word` is set, make miscues. `shifts` are added to the costs of
    the rules that they name. The graph starts in the gap before `first_word`.
    """

    def __init__(
        self,
        plan: Sequence[WordPlan],
        model: Model,
        costs: Disfluency | None = None,
        *,
        every_word: bool = False,
        shifts: Mapping[str, float] | None = None,
        first_word: int = 0,
    ) -> None:
        self.arcs: list[Arc] = []
        self._silence = model.silence
        self._gaps = [0]
        self._joints: list[list[int]] = []
        # The prompt has ends of its own beside its outer gaps, which only its first and last word touch.
        opening = closing = 2
        for index, word in enumerate(plan):
            start = self._gaps[-1] + 1 if index else opening
            closing = self._add_word(index, word_graph(word, model), start, shifts or {})
            self._gaps.append(closing if index < len(plan) - 1 else closing + 1)
        self._link(self._gaps[0] + 1, opening)
        self._link(closing, self._gaps[-1])
        for gap in self._gaps:
            self._link(gap, gap + 1, PAUSE_COST)
            self._pause(gap, gap + 1)
        self.start, self.final = self._gaps[first_word], self._gaps[-1] + 1
        self.nodes = max(self.final, opening) + 1
        if costs:
            self._allow_hesitations(costs.hesitate)
            self._allow_talk(opening if first_word == 0 else None, closing, costs.talk)
        if costs and not every_word:
            self._allow_fillers(costs.filler)
            self._allow_miscues(costs)
            if costs.jump is not None:
                self._allow_jumps(costs.jump, first_word)

    def _add_word(self, index: int, word: WordGraph, start: int, shifts: Mapping[str, float]) -> int:
        """Returns the node at its end."""
        for source, target, unit, cost, tag, rule in word.arcs:
            self.arcs.append(Arc(start + source, start + target, unit, cost + shifts.get(rule, 0), index, tag))
        self._joints.append([start + joint for joint in word.joints])
        return start + word.end

    def _link(self, source: int, target: int, cost: float = 0.0) -> None:
        self.arcs.append(Arc(source, target, None, cost, PAUSE))

    def _pause(self, source: int, target: int) -> None:
        self.arcs.append(Arc(source, target, self._silence, PAUSE_COST, PAUSE))

    def _new_node(self) -> int:
        self.nodes += 1
        return self.nodes - 1

    def _jump(self, source: int, target: int, cost: float) -> None:
        self.arcs.append(Arc(source, target, None, cost, JUMP))

    def _allow_hesitations(self, cost: float) -> None:
        """A hesitation costs the same however long it is. It is cheaper between words, so that it stays there."""
        for gap in self._gaps:
            self.arcs.append(Arc(gap, gap, self._silence, cost / 2, HESITATION))
        for joints in self._joints:
            self.arcs += [Arc(joint, joint, self._silence, cost, HESITATION) for joint in joints]

    def _allow_talk(self, opening: int | None, closing: int, cost: float) -> None:
        """Any mix of silence and talk before the first word and after the last, without skipping either."""
        before, after, start, final = (self._new_node() for _ in range(4))
        self._link(start, self.start)
        self._link(self.final, final)
        self.start, self.final = start, final
        if opening is not None:
            self._link(start, before, cost)
            self._set_apart(before, opening, 0.0, cost)
        self._set_apart(closing, after, cost, 2 * cost)
        self._link(after, final)
        for node in before, after:
            self._pause(node, node)
            self.arcs.append(Arc(node, node, self._silence, PAUSE_COST, TALK))

    def _set_apart(self, source: int, target: int, cost: float, cost_without_pause: float) -> None:
        """A pause is expected between talk and the prompt. Else an outer word would go to a match in the talk."""
        self._link(source, target, cost_without_pause)
        nodes = [self._new_node() for _ in range(SILENCES_AROUND_TALK)]
        self._link(source, nodes[0], cost)
        for node, following in itertools.pairwise([*nodes, target]):
            self._pause(node, following)

    def _allow_fillers(self, cost: float) -> None:
        """Each gap may hold any mix of silence and other speech."""
        for gap in self._gaps:
            self.arcs.append(Arc(gap + 1, gap, self._silence, cost, FILLER))
            self._pause(gap + 1, gap + 1)

    def _allow_miscues(self, costs: Disfluency) -> None:
        for before, after, joints in zip(self._gaps, self._gaps[1:], self._joints, strict=False):
            self._jump(before + 1, after, costs.skip_word)
            self._jump(after, before, costs.repeat_word)
            self.arcs.append(Arc(before + 1, after, self._silence, costs.replace_word, FILLER))
            if len(joints) > 1:  # one phone alone does not show which word was begun
                broken_off = self._new_node()
                for joint in joints[1:]:
                    self._jump(joint, broken_off, costs.false_start)
                self.arcs.append(Arc(broken_off, before, self._silence, 0.0, FALSE_START))
            self._jump(before, self._gaps[-1], costs.stop_early)

    def _allow_jumps(self, cost: float, first_word: int) -> None:
        """From any gap to any other, so that a beam wider than their cost cannot lose the reader's place for good."""
        hub = self._new_node()
        for index, gap in enumerate(self._gaps):
            self._jump(gap, hub, cost)
            self._jump(hub, gap, FARTHEST_JUMP_COST * abs(index - first_word) / len(self._gaps))


class StateGraph:
    """An FST whose input labels are score columns and whose output labels number its own HMM states.

    Both count from 1. The first two columns are for talk and fillers, and the next are `pdfs`.
    """

    def __init__(self, units: UnitGraph, model: Model) -> None:
        arcs, nodes, start, finals = units.arcs, units.nodes, units.start, [units.final]
        contexts: list[Context] = [(model.silence, model.silence)] * len(arcs)
        if model.tree.width > 1:
            expanded = ContextExpansion(arcs, start, units.final, model.silence)
            arcs, contexts, nodes, start, finals = expanded.arcs, expanded.contexts, expanded.nodes, 0, expanded.finals

        # Arcs with the same HMM share a template; `kinds` has each arc's.
        numbers: dict[HmmKey, int] = {}
        roles = [PAUSE if arc.word >= 0 else arc.word for arc in arcs]
        keys = zip([arc.unit for arc in arcs], contexts, roles, strict=True)
        kinds = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        templates = _templates(model, numbers)

        self.arcs = arcs
        # For each HMM state: the arc that it belongs to, its index within that arc's HMM, and its pdf.
        self.state_arcs, self.depths, rows = _repeated([len(template.pdfs) for template in templates], kinds)
        self.state_pdfs = np.concatenate([template.pdfs for template in templates])[rows]
        pdfs = np.array(sorted({TALK_PDF, FILLER_PDF, *self.state_pdfs.tolist()}))
        self.pdfs = pdfs[2:]
        self.state_columns = pdfs.searchsorted(self.state_pdfs)
        sources, transitions = without_lone_epsilons(*self._transitions(templates, kinds, nodes), [start, *finals])
        self.fst = make_fst(sources, transitions, nodes + len(self.depths), start, finals)

    def _transitions(self, templates: list["Template"], kinds: np.ndarray, nodes: int) -> tuple[np.ndarray, np.ndarray]:
        """The FST's arcs and their sources. Its states are the nodes, and after them the HMM states."""
        arc_sources, arc_targets, _, arc_costs, _, _ = zip(*self.arcs, strict=True)
        owners, _, rows = _repeated([len(template.transitions) for template in templates], kinds)
        table = np.concatenate([template.transitions for template in templates])[rows]
        sources, targets = table[:, 0].astype(int), table[:, 1].astype(int)
        entering, emitting = sources == OUTSIDE, targets != OUTSIDE
        first_states = self.state_arcs.searchsorted(owners)
        states = np.where(emitting, first_states + targets, 0)

        transitions = np.empty(len(table), ARC)
        transitions["input"] = np.where(emitting, self.state_columns[states] + 1, 0)
        transitions["output"] = np.where(emitting, states + 1, 0)
        transitions["cost"] = np.where(entering, np.array(arc_costs)[owners], table[:, 2])
        transitions["target"] = np.where(emitting, nodes + states, np.array(arc_targets)[owners])
        return np.where(entering, np.array(arc_sources)[owners], nodes + first_states + sources), transitions


def _hmm(model: Model, unit: str | None, context: Context, kind: int) -> Hmm:
    if unit is None:
        return ()
    if kind in (FILLER, FALSE_START):
        return _free_hmm(FILLER_PDF, SHORTEST_FILLER)
    if kind == TALK:
        return _free_hmm(TALK_PDF, SHORTEST_TALK)
    if kind == HESITATION:
        silence = model.hmm(unit, unit, unit)
        return _free_hmm(silence[len(silence) // 2].pdf, 1)
    return model.hmm(context[0], unit, context[1])


def _free_hmm(pdf: int, frames: int) -> Hmm:
    """One pdf for at least this many frames, at no cost."""
    chain = [HmmState(pdf, ((state + 1, 0.0),)) for state in range(frames - 1)]
    return (*chain, HmmState(pdf, ((frames, 0.0), (frames - 1, 0.0))))


OUTSIDE = -1  # in place of an HMM's state: the node before it or after it


class Template(NamedTuple):
    pdfs: np.ndarray  # of an HMM's states
    transitions: np.ndarray  # a row for each: source, target and cost


_remembered: WeakKeyDictionary[Model, dict[HmmKey, Template]] = WeakKeyDictionary()


def _templates(model: Model, keys: Iterable[HmmKey]) -> list[Template]:
    known = _remembered.setdefault(model, {})
    if len(known) > MOST_TEMPLATES:
        known = _remembered[model] = {}
    return [known.get(key) or known.setdefault(key, _template(_hmm(model, *key), model.scale)) for key in keys]


def _template(hmm: Hmm, scale: float) -> Template:
    transitions = [(OUTSIDE, 0 if hmm else OUTSIDE, 0.0)]
    for source, state in enumerate(hmm):
        for target, log_prob in state.arcs:
            transitions.append((source, target if target < len(hmm) else OUTSIDE, -scale * log_prob))
    return Template(np.array([state.pdf for state in hmm], int), np.array(transitions))


def _repeated(sizes: Sequence[int], kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay out a copy of its template's rows for each arc, given how many rows each template has.

    For each row of the result: its arc, its index within that arc, and its row among all the templates'.
    """
    template_sizes = np.array(sizes)
    template_firsts = template_sizes.cumsum() - template_sizes
    counts = template_sizes[kinds]
    owners = np.repeat(np.arange(len(kinds)), counts)
    within = np.arange(len(owners)) - (counts.cumsum() - counts)[owners]
    return owners, within, template_firsts[kinds][owners] + within
