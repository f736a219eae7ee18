"""The errors that an accent's rules predict for each phone of a prompt."""

from collections.abc import Sequence

from baseline_mfcc.hmm.alignment import AlignedWord
from baseline_mfcc.lexicon.plans import Slot, WordPlan
from baseline_mfcc.lexicon.variants import Accent
from baseline_mfcc.lexicon.words import Word

Predicted = dict[str | None, str]  # the rule's name, by what is heard if it fires; None is no phone at all


def predicted_errors(plan: WordPlan, aligned: AlignedWord) -> list[Predicted]:
    """For each expected phone of the pronunciation that was found."""
    expected = [phone.phone for phone in aligned.phones]
    predicted: list[Predicted] = [{} for _ in expected]
    for form in plan.forms:
        slots = [slot for slot in form if slot.phone]
        if [slot.phone for slot in slots] != expected:
            continue
        for own, slot in zip(predicted, slots, strict=True):
            # A rule that replaces the phone by one other names the error better than one that also adds a phone.
            for choice in sorted(slot.choices, key=lambda choice: len(choice.phones)):
                if not choice.accepted and slot.phone not in choice.phones:
                    own.setdefault(choice.phones[0] if choice.phones else None, choice.rule)
    return predicted


def _without_deletion(slot: Slot) -> Slot:
    kept = tuple(choice for choice in slot.choices if choice.phones or choice.accepted)
    return slot._replace(choices=kept) if kept else slot


class NoDeletions(Accent):
    """An accent for the search, in which no phone may be left out in error.

    A phone that the search drops leaves no evidence to weigh. One that it must place has a margin for its absence.
    """

    def __init__(self, accent: Accent) -> None:
        super().__init__([])
        self._whole = accent

    def plan(self, words: Sequence[Word]) -> list[WordPlan]:
        return [
            plan._replace(forms=tuple(tuple(map(_without_deletion, form)) for form in plan.forms))
            for plan in self._whole.plan(words)
        ]
