"""A word's ways of being said, as phones. A stressed vowel starts with ˈ or ˌ."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

Form = tuple[str, ...]
MOST_FORMS = 32


class Said(NamedTuple):
    forms: list[Form]  # the likeliest first
    guessed: bool = False
    guesses: frozenset[Form] = frozenset()  # forms that were guessed, beside a dictionary's

    def vouched(self) -> list[Form]:
        return [] if self.guessed else [form for form in self.forms if form not in self.guesses]


def in_sequence(parts: Iterable[Sequence[Form]], most: int = MOST_FORMS) -> list[Form]:
    """Parts said one after another. The forms that stray least from each part's first come first."""
    ranked: list[tuple[int, Form]] = [(0, ())]
    for part in parts:
        longer = [(cost + rank, form + more) for cost, form in ranked for rank, more in enumerate(part)]
        ranked = sorted(longer, key=lambda entry: entry[0])[:most]
    return [form for _, form in ranked]


def joined(parts: Iterable[Said], most: int = MOST_FORMS) -> Said:
    parts = list(parts)
    forms = in_sequence((part.forms for part in parts), most)
    vouched = in_sequence((part.vouched() for part in parts), most) if any(part.guesses for part in parts) else forms
    return Said(forms, any(part.guessed for part in parts), frozenset(forms).difference(vouched))


def either(*choices: Said) -> Said:
    """Every choice's first form, then their others. Guessed if the first choice was."""
    choices = tuple(choice for choice in choices if choice.forms)
    forms = [choice.forms[0] for choice in choices] + [form for choice in choices for form in choice.forms[1:]]
    forms = list(dict.fromkeys(forms))[:MOST_FORMS]
    guesses = frozenset(forms).difference(*(choice.vouched() for choice in choices))
    return Said(forms, bool(choices) and choices[0].guessed, guesses)
