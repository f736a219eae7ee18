"""Constrained decoding: the variant of a prompt that was said, and the N best."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.graph import Disfluency, StateGraph, UnitGraph
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import OPEN_BEAMS, Decoded, score_columns, search
from baseline_mfcc.lexicon.plans import WordPlan
from baseline_mfcc.lexicon.variants import habit_shifts

LATTICE_BEAM = 12.0


class Hypothesis(NamedTuple):
    log_likelihood: float  # with the rules' costs, at the model's scale
    words: list[tuple[str, ...]]
    rules: list[str]


def fired_rules(alignment: Alignment) -> Counter[str]:
    return Counter(phone.rule for word in alignment.words for phone in word.phones + word.inserted if phone.rule)


def decode_consistently(
    plan: Sequence[WordPlan], model: Model, evidence: Evidence, disfluency: Disfluency | None
) -> Decoded:
    """Decode, then again with each rule's cost moved towards the speaker's habit.

    Holding a speaker to each habit within one graph would double the graph for every rule.
    """
    first = search(plan, model, evidence, disfluency)
    fired = fired_rules(first.alignment)
    shifts = habit_shifts(plan, fired)
    if not fired.keys() & shifts.keys():  # only unused rules got dearer, so the best path stands
        return first
    return search(plan, model, evidence, disfluency, shifts=shifts)


def best_variants(plan: Sequence[WordPlan], model: Model, evidence: Evidence, count: int) -> list[Hypothesis]:
    """Up to `count` different variants within LATTICE_BEAM of the best, from one lattice of one graph."""
    import kaldi_decoder

    graph = StateGraph(UnitGraph(plan, model), model)
    scores = np.concatenate(list(score_columns(graph, model, evidence)))
    for beam in OPEN_BEAMS:
        decoder = kaldi_decoder.LatticeSimpleDecoder(
            graph.fst, kaldi_decoder.LatticeSimpleDecoderConfig(beam, LATTICE_BEAM)
        )
        if decoder.decode(kaldi_decoder.DecodableCtc(scores)) and decoder.final_relative_cost() < np.inf:
            return _best_distinct(decoder.get_raw_lattice()[1], graph, plan, count)
    return []


class LatticeArc(NamedTuple):
    target: int
    label: int  # an HMM state of the graph, from 1; or 0
    cost: float


class Said(NamedTuple):
    word: int
    phone: str
    rule: str


class Histories:
    """The phone sequences met so far, as a tree. Each has a number, and the empty one has 0."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, int, str], int] = {}
        self._steps: list[tuple[int, Said]] = []  # for history n at n - 1: the one before it, and what it adds

    def extended(self, history: int, said: Said) -> int:
        key = history, said.word, said.phone
        if key not in self._numbers:
            self._steps.append((history, said))
            self._numbers[key] = len(self._steps)
        return self._numbers[key]

    def hypothesis(self, history: int, log_likelihood: float, word_count: int) -> Hypothesis:
        steps = []
        while history:
            history, said = self._steps[history - 1]
            steps.append(said)
        steps.reverse()
        words: list[tuple[str, ...]] = [()] * word_count
        for said in steps:
            words[said.word] += (said.phone,)
        rules = dict.fromkeys(said.rule for said in steps if said.rule)
        return Hypothesis(log_likelihood, words, list(rules))


def _read_lattice(lattice: Any) -> tuple[dict[int, list[LatticeArc]], dict[int, float]]:
    """The arcs that leave each state, and each final state's cost, from Kaldi's text form."""
    arcs, finals = defaultdict(list), {}
    for line in str(lattice).splitlines():
        fields = line.split()
        has_weight = "," in fields[-1]
        cost = sum(map(float, fields[-1].split(","))) if has_weight else 0.0
        if len(fields) > 2:
            arcs[int(fields[0])].append(LatticeArc(int(fields[1]), int(fields[3]), cost))
        else:
            finals[int(fields[0])] = cost
    return arcs, finals


def _phone_begun(graph: StateGraph, plan: Sequence[WordPlan], state: int) -> Said | None:
    """The phone whose first HMM state this is, if any."""
    arc = graph.arcs[graph.state_arcs[state]]
    if graph.depths[state] or arc.word < 0 or arc.tag.unit:
        return None
    choice = plan[arc.word].forms[arc.tag.form][arc.tag.slot].choices[arc.tag.choice]
    return Said(arc.word, choice.phones[arc.tag.phone], choice.rule)


def _cheapest(costs: dict[int, float], count: int) -> list[tuple[int, float]]:
    return sorted(costs.items(), key=lambda item: item[1])[:count]


def _best_distinct(lattice: Any, graph: StateGraph, plan: Sequence[WordPlan], count: int) -> list[Hypothesis]:
    """One sweep in topological order, in which each lattice state keeps its best few different phone histories."""
    arcs, finals = _read_lattice(lattice)
    unseen_arcs = Counter(arc.target for leaving in arcs.values() for arc in leaving)
    histories = Histories()
    costs: dict[int, dict[int, float]] = defaultdict(dict)  # by lattice state, then by history
    costs[lattice.start][0] = 0.0
    entered_by = {lattice.start: 0}
    finished: dict[int, float] = {}
    ready = [lattice.start]
    while ready:
        state = ready.pop()
        best = _cheapest(costs.pop(state), count)
        if state in finals:
            for history, cost in best:
                finished[history] = min(cost + finals[state], finished.get(history, np.inf))
        for target, label, arc_cost in arcs[state]:
            is_new_state = label and label != entered_by[state]
            said = _phone_begun(graph, plan, label - 1) if is_new_state else None
            entered_by[target] = label
            for earlier, cost in best:
                history = histories.extended(earlier, said) if said else earlier
                costs[target][history] = min(cost + arc_cost, costs[target].get(history, np.inf))
            unseen_arcs[target] -= 1
            if not unseen_arcs[target]:
                ready.append(target)
    return [histories.hypothesis(history, -cost, len(plan)) for history, cost in _cheapest(finished, count)]
