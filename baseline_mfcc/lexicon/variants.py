"""Rules applied to a prompt: the plan of every way it may be said, and its variants one by one."""

import heapq
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon.edits import pair_up
from baseline_mfcc.lexicon.phones import aspiration_pair, is_plosive
from baseline_mfcc.lexicon.plans import Choice, Slot, WordPlan
from baseline_mfcc.lexicon.rules import (
    DEFAULT_COST,
    EDGE,
    GENERAL,
    Rule,
    blind_context,
    known_l1s,
    native_rules,
    read_rules,
    rule_path,
)
from baseline_mfcc.lexicon.words import MOST_REMEMBERED, Entries, Pronunciation, Word, read_lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError

MOST_CHOICES = 32  # for one phone
LISTED = "lexicon"  # in place of a rule's name, for a variant from a user's lexicon
OTHER_FORM_COST = 0.5  # when listing: puts a word's first pronunciation first
HABIT_PRIOR = 3.0  # how many chances a rule's own cost counts for, against the speaker's record


class Accent:
    """Rules, and a user's variant lexicon, as a way to plan words.

    With `blind`, a prompt's plan has the same choices in the same order whichever plosives it aspirates.
    """

    def __init__(self, rules: Sequence[Rule], blind: bool = False, listed: Entries | None = None) -> None:
        self._rules = [blind_context(rule) if blind else rule for rule in rules]
        self._blind, self._listed = blind, {word.casefold(): prons for word, prons in (listed or {}).items()}
        self._remembered: dict[Word, WordPlan] = {}

    def phones(self) -> set[str]:
        """Those that its variants can bring into a prompt."""
        listed = (Pronunciation.from_marked(marked).phones for prons in self._listed.values() for marked in prons)
        return {phone for phones in (*(rule.output for rule in self._rules), *listed) for phone in phones}

    def plan(self, words: Sequence[Word]) -> list[WordPlan]:
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered = {}
        return [self._remembered.get(word) or self._remembered.setdefault(word, self._word(word)) for word in words]

    def _word(self, word: Word) -> WordPlan:
        forms = [self._form(pronunciation) for pronunciation in word.pronunciations]
        for marked in self._listed.get(word.text.casefold(), []):
            said = Pronunciation.from_marked(marked).phones
            if all(said != pronunciation.phones for pronunciation in word.pronunciations):
                forms.append(_listed_form(word.pronunciations[0], said))
        if any(len(slot.choices) > MOST_CHOICES for form in forms for slot in form):
            raise UtteranceError(f"The rules give a sound of {word.text} more than {MOST_CHOICES} forms. Narrow them.")
        return WordPlan(word.text, tuple(forms))

    def _form(self, pronunciation: Pronunciation) -> tuple[Slot, ...]:
        positions = [(EDGE, 0), *zip(*pronunciation, strict=True), (EDGE, 0)]
        slots = []
        for index, (phone, stress) in enumerate(positions[1:], 1):
            added = [r for r in self._rules if not r.source and r.fits(positions[:index], positions[index:])]
            if added:
                slots.append(Slot(None, 0, self._choices((), [(rule, True) for rule in added])))
            if phone != EDGE:
                forms = aspiration_pair(phone) if self._blind else (phone,)
                fired = [
                    (rule, rule.source.matches(phone, stress))
                    for rule in self._rules
                    if rule.source
                    and any(rule.source.matches(form, stress) for form in forms)
                    and rule.fits(positions[:index], positions[index + 1 :])
                    # A plosive that might be deleted could not be given a probability of aspiration.
                    and (rule.output or not (self._blind and is_plosive(phone)))
                ]
                slots.append(Slot(phone, stress, self._choices((phone,), fired)))
        return tuple(slots)

    def _choices(self, expected: tuple[str, ...], fired: list[tuple[Rule, bool]]) -> tuple[Choice, ...]:
        """`fired` holds each rule, and whether it is for this very phone or only for its partner."""

        def forms(phones: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
            return itertools.product(*map(aspiration_pair, phones)) if self._blind else iter([phones])

        choices = {phones: Choice(phones) for phones in forms(expected)}
        unchanged = set(choices)
        for rule, own in sorted(fired, key=lambda pair: pair[0].cost):
            for phones in set(forms(rule.output)) - unchanged:
                cheapest = choices.setdefault(phones, Choice(phones, rule.cost, rule.name, False))
                choices[phones] = cheapest._replace(accepted=cheapest.accepted or (own and rule.accepted))
        return tuple(sorted(choices.values(), key=lambda choice: (choice.phones not in unchanged, choice.phones)))


def load_accent(
    lang: str,
    l1: str | None = None,
    target: str = "american",
    listed: Path | None = None,
    blind: bool = False,
    can_say: Callable[[str], bool] = bool,
    native: bool = True,
) -> Accent:
    """A language's native rules and an L1's, without those that bring in a phone the model cannot say."""
    if target not in ("american", GENERAL) or (target == GENERAL and GENERAL not in known_l1s(lang)):
        raise InputError(f"There is no target {target!r} for {lang}. English has american and {GENERAL}.")
    rules = read_rules(rule_path(l1, lang), lang) if l1 else []
    if target == GENERAL:
        model_speaker = read_rules(rule_path(GENERAL, lang), lang)
        rules += [rule for rule in model_speaker if rule not in rules and (rule.accepted or not l1)]
    rules = [rule._replace(accepted=rule.accepted and target == GENERAL) for rule in rules]
    rules = [rule for rule in native_rules(lang) * native + rules if all(map(can_say, rule.output))]
    return Accent(rules, blind, read_lexicon(listed) if listed else None)


def _listed_form(expected: Pronunciation, said: tuple[str, ...]) -> tuple[Slot, ...]:
    """A whole-word variant, set against the expected phones. Its first difference bears its cost."""
    slots, cost = [], DEFAULT_COST
    for i, j in pair_up(expected.phones, said):
        phone, phones = None if i is None else expected.phones[i], () if j is None else (said[j],)
        choice = Choice(phones) if phones == (phone,) else Choice(phones, cost, LISTED, False)
        cost *= choice.accepted
        slots.append(Slot(phone, 0 if i is None else expected.stress[i], (choice,)))
    return tuple(slots)


def habit_shifts(plan: Sequence[WordPlan], fired: Counter[str]) -> dict[str, float]:
    """The consistency rule: how much to change each rule's cost, given how often this speaker used it."""
    chances: dict[str, list[float]] = {}
    for slot in (slot for word in plan for slot in word.forms[0]):
        for name, cost in {c.rule: c.cost for c in slot.choices if c.rule and c.rule != LISTED}.items():
            chances.setdefault(name, []).append(cost)
    shifts = {}
    for name, costs in chances.items():
        if len(costs) > 1:
            cost = max(-20.0, min(20.0, sum(costs) / len(costs)))
            used = min(fired[name], len(costs)) + HABIT_PRIOR / (1 + math.exp(cost))
            shifts[name] = math.log((len(costs) + HABIT_PRIOR - used) / used) - cost
    return shifts


class Variant(NamedTuple):
    cost: float
    words: tuple[tuple[str, ...], ...]
    rules: tuple[str, ...]


def count_variants(plan: Sequence[WordPlan]) -> int:
    """The number of paths through the plan."""
    return math.prod(sum(math.prod(len(slot.choices) for slot in form) for form in word.forms) for word in plan)


def consistent_variants(plan: Sequence[WordPlan], limit: int) -> list[Variant]:
    """The cheapest ways to say the prompt when each habit holds throughout or not at all.

    A habit is a rule's name, or one word's use of another of its pronunciations. Each costs once.
    """
    costs: dict[tuple[str, int], float] = {}
    for word in plan:
        for number, form in enumerate(word.forms):
            listed = [choice.cost for slot in form for choice in slot.choices if choice.rule == LISTED]
            costs |= {(word.text, number): sum(listed) or OTHER_FORM_COST} if number else {}
            for choice in (choice for slot in form for choice in slot.choices if choice.rule not in ("", LISTED)):
                costs[choice.rule, 0] = max(0, min(choice.cost, costs.get((choice.rule, 0), math.inf)))
    habits = sorted(costs, key=lambda habit: costs[habit])
    found: dict[tuple[tuple[str, ...], ...], Variant] = {}
    # Subsets in order of cost: each one either adds the next habit, or swaps its last for the next.
    pending: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    for _ in range(50 * limit):
        if not pending or len(found) == limit:
            break
        cost, chosen = heapq.heappop(pending)
        words, rules = _said(plan, {habits[index] for index in chosen})
        found.setdefault(words, Variant(cost, words, rules))
        if (following := chosen[-1] + 1 if chosen else 0) < len(habits):
            for kept in {chosen, chosen[:-1]}:
                heapq.heappush(pending, (sum(costs[habits[i]] for i in (*kept, following)), (*kept, following)))
    return list(found.values())


def _said(
    plan: Sequence[WordPlan], habits: set[tuple[str, int]]
) -> tuple[tuple[tuple[str, ...], ...], tuple[str, ...]]:
    words, rules = [], []
    for word in plan:
        form = word.forms[max(n for n in range(len(word.forms)) if not n or (word.text, n) in habits)]
        chosen = [next((c for c in slot.choices if (c.rule, 0) in habits), slot.choices[0]) for slot in form]
        words.append(tuple(phone for choice in chosen for phone in choice.phones))
        rules += [choice.rule for choice in chosen if choice.rule]
    return tuple(words), tuple(dict.fromkeys(rules))
