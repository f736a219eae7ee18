"""What a speaker may say for each phone of a prompt. A plan becomes one decoding graph."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.words import Word


class Choice(NamedTuple):
    phones: tuple[str, ...]  # empty for a deletion
    cost: float = 0.0
    rule: str = ""
    accepted: bool = True  # a form that the target accent has too


class Slot(NamedTuple):
    """One expected phone and the ways to say it; or, with no phone, a place where phones may be added."""

    phone: str | None
    stress: int
    choices: tuple[Choice, ...]


class WordPlan(NamedTuple):
    text: str
    forms: tuple[tuple[Slot, ...], ...]  # one for each pronunciation


@lru_cache(maxsize=20000)
def _plan(word: Word, blind: bool) -> WordPlan:
    def slot(phone: str, stress: int) -> Slot:
        return Slot(phone, stress, tuple(Choice((form,)) for form in (aspiration_pair(phone) if blind else [phone])))

    return WordPlan(word.text, tuple(tuple(map(slot, p.phones, p.stress)) for p in word.pronunciations))


def exact_plan(words: Sequence[Word]) -> list[WordPlan]:
    return [_plan(word, False) for word in words]


def blind_plan(words: Sequence[Word]) -> list[WordPlan]:
    """Both forms of every plosive at no cost, in a fixed order: क and ख give the very same graph."""
    return [_plan(word, True) for word in words]
