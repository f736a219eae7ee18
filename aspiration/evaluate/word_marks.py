"""The limit at which each word would be marked, so that every strictness is measured from one pass."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aspiration.assess.evidence import Observation
from aspiration.assess.scorer import Scorer
from aspiration.assess.verdict_model import Limits
from aspiration.assess.verdicts import judge, worst_error
from aspiration.evaluate import swaps
from baseline_mfcc.lexicon.words import Word
from baseline_mfcc.runtime.errors import InputError

PLANTED_SHARE = 0.25  # of the words
# Of natives' words. `normal` leaves room under 5% for speakers and rooms unlike those that set it.
MARKED_SHARES = {"lenient": 0.015, "normal": 0.035, "strict": 0.08}
DOUBTFUL_SHARE = 0.05  # so many more are doubtful
UNREACHABLE = Limits(math.inf, math.inf, 0, 0)


class Mark(NamedTuple):
    """A word is marked wrong at any limit below `odds`."""

    odds: float
    text: str
    phone: str  # the one most under suspicion
    heard: str | None
    kind: str


def word_marks(scorer: Scorer, seen: Observation) -> list[Mark]:
    """A word that was not found, or that is in a refused reading, is marked at every limit."""
    refused, marks = scorer.refusal(seen), []
    for word, evidence in zip(seen.words, scorer.evidence(seen), strict=True):
        options = [Mark(math.inf if refused else -math.inf, word.text, "", None, "refused" if refused else "")]
        for phone in evidence.phones + evidence.added:
            certain = judge(phone, UNREACHABLE).error
            error, odds = (certain, math.inf) if certain else worst_error(phone)
            if error:
                options.append(Mark(odds, word.text, phone.phone.phone, error.heard, error.kind))
        marks.append(max(options, key=lambda mark: mark.odds))
    return marks


def plant_words(
    words: Sequence[Word], inventory: set[str], kinds: Sequence[str], rng: np.random.Generator
) -> tuple[list[Word], dict[int, swaps.Swap]]:
    """One error in a quarter of the words, and in at least one."""
    options = {index: own for index, word in enumerate(words) if (own := swaps.learner_swaps(word, inventory, kinds))}
    chosen = rng.permutation(list(options))[: max(1, round(PLANTED_SHARE * len(words)))].tolist()
    planted = {index: options[index][rng.integers(len(options[index]))] for index in chosen}
    return [swaps.swapped(word, planted[n]) if n in planted else word for n, word in enumerate(words)], planted


def _limit_for(groups: Sequence[np.ndarray], share: float) -> float:
    """The lowest limit at which at most `share` of natives' words are marked, in the mean over groups of them.

    Words that are marked at every limit use up that share, though never more than half of it.
    """
    odds = np.concatenate(groups)
    weights = np.concatenate([np.full(len(group), 1 / len(group) / len(groups)) for group in groups])
    always = np.isposinf(odds)
    if always.all():
        raise InputError("The model found none of the natives' words. Train it on more speech, or for more epochs.")
    left = max(share - weights[always].sum(), share / 2)
    order = np.argsort(-odds[~always])
    passed = np.searchsorted(weights[~always][order].cumsum(), left, side="right")
    return float(np.nan_to_num(odds[~always][order][min(passed, len(order) - 1)], neginf=-10))


def limits_for(groups: Sequence[np.ndarray], strictness: str) -> Limits:
    """From natives' words' odds, in groups that count equally. The rates are left to be measured."""
    share = MARKED_SHARES[strictness]
    return Limits(_limit_for(groups, share + DOUBTFUL_SHARE), _limit_for(groups, share), math.nan, math.nan)
