"""Planted errors: change the prompt, so that a correct reading holds known errors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baseline_mfcc.lexicon.phones import is_vowel
from baseline_mfcc.lexicon.rules import EDGE, Rule
from baseline_mfcc.lexicon.words import Pronunciation, Word

SHARE = 0.15


class Site(NamedTuple):
    """The spoken phones from `first` to `last` could be `rule`'s doing, had the prompt had `source` there."""

    word: int
    first: int
    last: int
    source: tuple[str, ...]
    rule: str


class Planted(NamedTuple):
    words: list[Word]
    said: list[tuple[str, ...]]  # for each phone of the new prompt, what the audio holds for it
    rules: list[str]  # for each, the rule that was planted, or nothing

    @property
    def wrong(self) -> np.ndarray:
        expected = [phone for word in self.words for phone in word.pronunciations[0].phones]
        return np.array([phone not in said for phone, said in zip(expected, self.said, strict=True)])


def rule_sites(spoken: Sequence[Pronunciation], rules: Sequence[Rule]) -> list[Site]:
    sites = []
    for index, (phones, stress) in enumerate(spoken):
        positions = [(EDGE, 0), *zip(phones, stress, strict=True), (EDGE, 0)]
        for rule in rules:
            for first in range(len(phones) - len(rule.output) + 1):
                last = first + len(rule.output)
                if phones[first:last] != rule.output or not rule.fits(positions[: first + 1], positions[last + 1 :]):
                    continue
                if not rule.source:
                    sites += [Site(index, first, last, (), rule.name)] * (len(phones) > last - first)
                    continue
                level = max(stress[first:last], default=0)
                # A phone that the prompt has twice in a row could not be heard as left out.
                beside = () if rule.output else (positions[first][0], positions[first + 1][0])
                sources = [p for p in sorted(rule.source.phones) if rule.source.matches(p, level) and p not in beside]
                sites += [Site(index, first, last, (source,), rule.name) for source in sources if first or rule.output]
    return sites


def open_sites(spoken: Sequence[Pronunciation], inventory: Sequence[str], rng: np.random.Generator) -> list[Site]:
    """Any vowel for a vowel, or any consonant for a consonant."""
    kinds = {vowel: [phone for phone in inventory if is_vowel(phone) == vowel] for vowel in (False, True)}
    return [
        Site(index, at, at + 1, (str(rng.choice([p for p in kinds[is_vowel(phone)] if p != phone])),), "open")
        for index, (phones, _) in enumerate(spoken)
        for at, phone in enumerate(phones)
    ]


def plant(
    texts: Sequence[str],
    spoken: Sequence[Pronunciation],
    sites: Sequence[Site],
    rng: np.random.Generator,
    share: float = SHARE,
) -> Planted:
    """Plant at about `share` of the phones, never at two that touch. Each rule is drawn equally often."""
    wanted = rng.binomial(sum(len(phones) for phones, _ in spoken), share)
    names = [site.rule for site in sites]
    order = np.argsort(rng.exponential(size=len(sites)) * [names.count(name) for name in names])
    chosen: dict[int, list[Site]] = {}
    for site in (sites[index] for index in order):
        apart = all(site.last < other.first or site.first > other.last for other in chosen.get(site.word, []))
        if apart and sum(map(len, chosen.values())) < wanted:
            chosen.setdefault(site.word, []).append(site)
    planted = Planted([], [], [])
    for index, (text, (phones, stress)) in enumerate(zip(texts, spoken, strict=True)):
        rows: list[tuple[str, int, tuple[str, ...], str]]
        rows = [(phone, level, (phone,), "") for phone, level in zip(phones, stress, strict=True)]
        for _, first, last, source, rule in sorted(chosen.get(index, []), reverse=True):
            level = max(stress[first:last], default=0)
            rows[first:last] = [(phone, level * is_vowel(phone), phones[first:last], rule) for phone in source]
            if not source:  # an added phone is counted with its neighbour
                phone, level, said, _ = rows[max(first - 1, 0)]
                rows[max(first - 1, 0)] = (
                    phone,
                    level,
                    said + phones[first:last] if first else phones[:last] + said,
                    rule,
                )
        new_phones, new_stress, all_said, rules = zip(*rows, strict=True)
        planted.words.append(Word(text, (Pronunciation(new_phones, new_stress),)))
        planted.said.extend(all_said)
        planted.rules.extend(rules)
    return planted
