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
from baseline_mfcc.lexicon.variants import habit_shifts, shifted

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
    shifts = habit_shifts(plan, fired := fired_rules(first.alignment))
    if not fired.keys() & shifts.keys():  # only unused rules got dearer, so the best path stands
        return first
    return search(shifted(plan, shifts), model, evidence, disfluency)


def best_variants(plan: Sequence[WordPlan], model: Model, evidence: Evidence, count: int) -> list[Hypothesis]:
    """Up to `count` different variants within LATTICE_BEAM of the best, from one lattice of one graph."""
    import kaldi_decoder

    graph = StateGraph(UnitGraph(plan, model), model)
    scores = np.concatenate(list(score_columns(graph, model, evidence, None)))
    for beam in OPEN_BEAMS:
        decoder = kaldi_decoder.LatticeSimpleDecoder(
            graph.fst, kaldi_decoder.LatticeSimpleDecoderConfig(beam, LATTICE_BEAM)
        )
        if decoder.decode(kaldi_decoder.DecodableCtc(scores)) and decoder.final_relative_cost() < np.inf:
            return _best_distinct(decoder.get_raw_lattice()[1], graph, plan, count)
    return []


def _best_distinct(lattice: Any, graph: StateGraph, plan: Sequence[WordPlan], count: int) -> list[Hypothesis]:
    """One sweep in which each lattice state keeps its best few different phone histories."""
    arcs, entering, finals = defaultdict(list), Counter[int](), {}
    for fields in map(str.split, str(lattice).splitlines()):
        cost = sum(map(float, fields[-1].split(","))) if "," in fields[-1] else 0.0
        if len(fields) > 2:
            arcs[int(fields[0])].append((int(fields[1]), int(fields[3]), cost))
            entering[int(fields[1])] += 1
        else:
            finals[int(fields[0])] = cost
    # A history is numbered by the one before it and the phone that it adds.
    numbers: dict[tuple[int, int, str], int] = {}
    steps: list[tuple[int, int, str, str]] = [(0, 0, "", "")]
    kept: dict[int, dict[int, float]] = defaultdict(dict, {lattice.start: {0: 0.0}})
    came_by, ready, ended = {lattice.start: 0}, [lattice.start], dict[int, float]()
    while ready:
        state = ready.pop()
        histories = sorted(kept.pop(state).items(), key=lambda item: item[1])[:count]
        for history, cost in histories if state in finals else ():
            ended[history] = min(cost + finals[state], ended.get(history, float("inf")))
        for target, label, arc_cost in arcs[state]:
            tag, came_by[target], said = graph.tags[label - 1], label, None
            if label and label != came_by[state] and not graph.depths[label - 1] and tag.word >= 0 and not tag.unit:
                choice = plan[tag.word].forms[tag.form][tag.slot].choices[tag.choice]
                said = tag.word, choice.phones[tag.phone], choice.rule
            for history, cost in histories:
                if said and (history := numbers.setdefault((earlier := history, *said[:2]), len(steps))) == len(steps):
                    steps.append((earlier, *said))
                kept[target][history] = min(cost + arc_cost, kept[target].get(history, float("inf")))
            entering[target] -= 1
            ready += [target] * (not entering[target])
    return [_hypothesis(h, -cost, steps, len(plan)) for h, cost in sorted(ended.items(), key=lambda i: i[1])[:count]]


def _hypothesis(history: int, log_likelihood: float, steps: list[tuple[int, int, str, str]], length: int) -> Hypothesis:
    words: list[tuple[str, ...]] = [()] * length
    rules = []
    while history:
        history, word, phone, rule = steps[history]
        words[word] = (phone, *words[word])
        rules += [rule] * bool(rule)
    return Hypothesis(log_likelihood, words, list(dict.fromkeys(reversed(rules))))
