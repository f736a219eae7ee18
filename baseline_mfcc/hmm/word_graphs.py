"""The ways to say one word as a small graph of a model's units, built once for each model."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

from baseline_mfcc.hmm.arcs import Tag
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.lexicon.plans import Choice, WordPlan

MOST_REMEMBERED = 4000  # words of one model


class WordGraph(NamedTuple):
    """A word's pronunciations, from node 0 to node `end`."""

    end: int
    arcs: list[tuple[int, int, str | None, float, Tag, str]]  # source, target, unit, cost, tag and rule
    joints: list[int]  # the nodes between its phones


_word_graphs: WeakKeyDictionary[Model, dict[WordPlan, WordGraph]] = WeakKeyDictionary()


def word_graph(word: WordPlan, model: Model) -> WordGraph:
    remembered = _word_graphs.setdefault(model, {})
    graph = remembered.get(word)
    if graph is None:
        if len(remembered) >= MOST_REMEMBERED:
            remembered.clear()
        graph = remembered[word] = _build_word_graph(word, model)
    return graph


def _build_word_graph(word: WordPlan, model: Model) -> WordGraph:
    unknown_end = -1
    arcs, joints, last_node = [], [], 0
    for number, form in enumerate(word.forms):
        spoken = [index for index, slot in enumerate(form) if slot.phone]
        before = 0
        for index, slot in enumerate(form):
            after = unknown_end
            if index < len(form) - 1:
                after = last_node = last_node + 1
                joints += [after] if spoken[0] <= index < spoken[-1] else []
            position = _position(index == spoken[0], index == spoken[-1])
            for choice, steps in _distinct_choices(slot.choices, model, position, number, index):
                nodes = [before, *range(last_node + 1, last_node + len(steps)), after]
                last_node += len(steps) - 1
                for step, (unit, tag) in enumerate(steps):
                    cost, rule = (0.0, "") if step else (choice.cost, choice.rule)
                    arcs.append((nodes[step], nodes[step + 1], unit, cost, tag, rule))
            before = after
    end = last_node + 1
    return WordGraph(end, [(arc[0], end, *arc[2:]) if arc[1] == unknown_end else arc for arc in arcs], joints)


def _position(first: bool, last: bool) -> str:
    """Kaldi's mark for a phone that is a word's only one, begins it, ends it or is inside it."""
    if first:
        return "S" if last else "B"
    return "E" if last else "I"


def _distinct_choices(
    choices: Sequence[Choice], model: Model, position: str, form: int, slot: int
) -> list[tuple[Choice, list[tuple[str | None, Tag]]]]:
    """The choices that the model can tell apart, each with its units. A deletion has one step, with no unit."""
    by_units = {}
    for number, choice in enumerate(choices):
        steps: list[tuple[str | None, Tag]] = []
        for place, phone in enumerate(choice.phones):
            for part, unit in enumerate(model.units(phone, position)):
                steps.append((unit, Tag(form, slot, number, place, part)))
        units = tuple([unit for unit, _ in steps])
        if units not in by_units:
            by_units[units] = choice, steps or [(None, Tag(form, slot, number))]
    return list(by_units.values())
