"""Whole numbers as words, from a language's numbers.tsv and ordinals.tsv.

Every function gives all the usual ways to say a thing, the likeliest first, and none if it does not apply.
"""

import itertools
from collections.abc import Iterable, Sequence

from baseline_mfcc.lexicon.languages import Language

Ways = list[str]
MOST_WAYS = 24
MOST_DIGITS = 12
LAKH, MILLION, CRORE = 10**5, 10**6, 10**7


def in_turn(*parts: Sequence[str]) -> Ways:
    """The ways to say several things one after another. Those that stray least from the first come first."""
    ways = [(0, "")]
    for part in parts:
        longer = [(cost + rank, f"{way} {more}".strip()) for cost, way in ways for rank, more in enumerate(part)]
        ways = sorted(longer, key=lambda way: way[0])[:MOST_WAYS]
    return [way for _, way in ways]


def interleaved(groups: Iterable[Sequence[str]]) -> Ways:
    """The first of each group, then the second of each, and so on."""
    rounds = itertools.zip_longest(*groups)
    return list(dict.fromkeys(way for ways in rounds for way in ways if way))[:MOST_WAYS]


class Numbers:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._words = {key: cell.split("|") for key, cell in language.pairs("numbers.tsv").items()}
        self._ordinals = {key: cell.split("|") for key, cell in language.pairs("ordinals.tsv").items()}
        self._named = sorted(int(key) for key in self._words if key.isdecimal())

    @property
    def has_digits(self) -> bool:
        return all(str(digit) in self._words for digit in range(10))

    def cardinal(self, number: int, indian: bool = False) -> Ways:
        if 10 not in self._named or len(str(number)) > MOST_DIGITS:
            return self.digit_by_digit(str(number))
        if MILLION in self._named:
            with_lakhs = self._compose(number, [n for n in self._named if n <= LAKH or n == CRORE])
            with_millions = self._compose(number, [n for n in self._named if n not in (LAKH, CRORE)])
            ways = interleaved([with_lakhs, with_millions] if indian else [with_millions, with_lakhs])
        else:
            ways = self._compose(number, self._named)
        if 1000 < number < 10000 and number % 1000 and not number % 100:
            ways += in_turn(self.cardinal(number // 100)[:1], self._words.get("100", []))
        return ways

    def digit_by_digit(self, digits: str) -> Ways:
        """With each name of zero, and then with runs said as in `double five`."""
        ways = []
        for grouped, zero in itertools.product((False, True), self._zero()):
            words = []
            for digit, run in itertools.groupby(digits):
                name, count = zero if digit == "0" else self._words[digit][0], len(list(run))
                times = self._words.get(f"times {count}") if grouped else None
                words += [times[0], name] if times else [name] * count
            ways.append(" ".join(words))
        return list(dict.fromkeys(ways))

    def ordinal(self, number: int) -> Ways:
        if not self._language.is_english:
            return [way for name in self.cardinal(number)[:1] for way in self._ordinals.get(name, [])]
        ways = []
        for way in self.cardinal(number):
            *words, last = way.split()
            regular = f"{last[:-1]}ieth" if last.endswith("y") else f"{last}th"
            ways.append(" ".join([*words, self._ordinals.get(last, [regular])[0]]))
        return ways + [way.removeprefix("one ") for way in ways if way.startswith("one ") and way.count(" ") == 1]

    def _zero(self) -> Ways:
        return self._words["0"] + self._words.get("digit 0", [])

    def _compose(self, number: int, named: list[int]) -> Ways:
        if not number:
            return self._words["0"]
        unit = max(value for value in named if value <= number)
        count, rest = divmod(number, unit) if unit >= 100 else (0, number - unit)
        if not unit:
            return self.digit_by_digit(str(number))
        head = in_turn(self._compose(count, named), self._words[str(unit)]) if count else self._words[str(unit)]
        if not rest:
            return list(dict.fromkeys(self._words.get(f"exactly {number}", []) + head))
        if count == 1:
            head += self._words.get(f"first {unit}", [])
        joiner = ["", *self._words.get("and", [])] if count and rest < 100 else [""]
        return in_turn(head, joiner, self._compose(rest, named)) + self._words.get(f"exactly {number}", [])

    def _two_digits(self, digits: str) -> Ways:
        """The minutes of a time, or the end of a year: `oh five`."""
        return self.digit_by_digit(digits)[::-1] if digits[0] == "0" else self.cardinal(int(digits))
