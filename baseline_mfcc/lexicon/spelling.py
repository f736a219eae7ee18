"""Spelling to phones: a language's letters.tsv gives each letter's sounds, and spelling.rules rewrites them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon import scripts
from baseline_mfcc.lexicon.languages import Language
from baseline_mfcc.lexicon.phones import aspiration_pair, describe, is_vowel, known_phones
from baseline_mfcc.lexicon.rules import EDGE, Rule, spelling_rules
from baseline_mfcc.lexicon.scripts import INHERENT, Letter
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc

NASAL, DOUBLE = "~", "ː"  # the vowel before is nasal; the consonant after is doubled
BEAM = 32
WORK_PER_WORD = 6000  # a rule costs the beam times the square of the length, so a long word gets a narrower one
WIDEST_COST = 3.0  # above the likeliest reading's
OTHER_READING_COST = 1.0
BOUNDARY = "="  # between the parts of a compound
WHOLE_WORD_COST = 1.4  # of reading a word that looks like a compound as if it were none


class Sound(NamedTuple):
    phone: str
    start: int  # the letters that it comes from
    end: int


class Reading(NamedTuple):
    cost: float
    sounds: tuple[Sound, ...]

    @property
    def phones(self) -> tuple[str, ...]:
        return tuple(sound.phone for sound in self.sounds)


class Speller:
    def __init__(self, language: Language) -> None:
        self._language = language
        self._letters = scripts.letters(language)
        self._rules = spelling_rules(language)
        self._parts = _compound_parts(language)
        self._exceptions = {
            scripts.respell(word, language.script): scripts.readings(cell)
            for word, cell in language.pairs("exceptions.tsv").items()
        }
        longest_first = sorted(self._letters, key=len, reverse=True)
        self._letter = re.compile("|".join([*map(re.escape, longest_first), "."]))
        rewritten = {symbol for rule in self._rules if rule.source for symbol in rule.source.phones}
        _check_phones(language, "letters.tsv", rewritten | {NASAL, DOUBLE})
        _check_phones(language, "exceptions.tsv", set())

    def phones(self) -> set[str]:
        listed = [*(letter.readings for letter in self._letters.values()), *self._exceptions.values()]
        written = {phone for readings in listed for reading in readings for phone in reading}
        written |= {phone for rule in self._rules for phone in rule.output}
        written &= known_phones().keys()
        return written | set(map(nasalised, written))

    def read(self, word: str) -> list[tuple[str, ...]]:
        """A word's readings, the likeliest first. Raises ValueError with a character that has no reading there."""
        spelling = scripts.respell(word, self._language.script)
        return list(self._exceptions.get(spelling) or (reading.phones for reading in self.by_rule(spelling)))

    def by_rule(self, word: str) -> list[Reading]:
        readings = self._spell_out(word, set())
        if boundaries := self._boundaries(word):
            whole = [Reading(cost + WHOLE_WORD_COST, sounds) for cost, sounds in readings]
            readings = self._spell_out(word, boundaries) + whole
        beam = max(2, min(BEAM, WORK_PER_WORD // max(len(word), 1) ** 2))
        present = {phone for reading in readings for phone in reading.phones}
        for rule in self._rules:
            if rule.source is None or not present.isdisjoint(rule.source.phones):
                readings = _best((changed for reading in readings for changed in _rewrite(reading, rule, beam)), beam)
                present.update(rule.output)
        least = readings[0].cost
        likely = [reading for reading in readings if reading.cost <= least + WIDEST_COST]
        return _best(Reading(cost - least, self._finish(sounds[1:-1])) for cost, sounds in likely)

    def _boundaries(self, word: str) -> set[int]:
        """Where a listed part of compounds meets the rest of the word, if that has two syllables or a long one."""

        def stands_alone(rest: str) -> bool:
            letters = [self._letters.get(letter) for letter in self._letter.findall(rest)]
            if len(letters) < 2 or letters[0] is None or letters[0].kind not in ("consonant", "vowel"):
                return False
            kinds = [letter.kind for letter in letters if letter and letter.kind != "silent"]
            return len(kinds) > 2 or kinds[-1] == "consonant"

        first = (len(p) for p in self._parts["first"] if word.startswith(p) and stands_alone(word[len(p) :]))
        last = (at for part in self._parts["last"] if (at := word.rfind(part)) > 0 and stands_alone(word[:at]))
        return {max(first, default=0), *last} - {0}

    def _spell_out(self, word: str, boundaries: set[int]) -> list[Reading]:
        readings = [Reading(0, (Sound(EDGE, 0, 0),))]
        previous = ""
        for found in self._letter.finditer(word):
            letter = self._letters.get(found[0])
            if letter is None or not letter.may_follow(previous):
                raise ValueError(found[0])
            if found.start() in boundaries and _ends_in_vowel(readings[0]):
                boundary = Sound(BOUNDARY, found.start(), found.start())
                readings = [Reading(cost, (*sounds, boundary)) for cost, sounds in readings]
            readings = _best(longer for reading in readings for longer in _extend(reading, letter, *found.span()))
            previous = previous if letter.kind == "silent" else letter.kind
        edge = Sound(EDGE, len(word), len(word))
        return [Reading(cost, (*sounds, edge)) for cost, sounds in readings]

    def _finish(self, sounds: tuple[Sound, ...]) -> tuple[Sound, ...]:
        finished: list[Sound] = []
        for sound, following in itertools.pairwise([*sounds, Sound(EDGE, 0, 0)]):
            if sound.phone == NASAL:
                if finished and is_vowel(finished[-1].phone):
                    vowel = finished.pop()
                    finished.append(Sound(nasalised(vowel.phone), vowel.start, sound.end))
            elif sound.phone == DOUBLE:
                if following.phone in known_phones() and not is_vowel(following.phone):
                    finished.append(following._replace(phone=aspiration_pair(following.phone)[0]))
            elif sound.phone in known_phones():
                finished.append(sound)
            elif sound.phone != BOUNDARY:
                raise InputError(
                    f"The tables of {self._language.folder} leave `{sound.phone}`, which is no phone of "
                    "lang/phones.tsv. Correct letters.tsv, or add a line for it to spelling.rules."
                )
        return tuple(finished)


@cache
def speller(language: Language) -> Speller:
    return Speller(language)


def _compound_parts(language: Language) -> dict[str, list[str]]:
    parts: dict[str, list[str]] = {"first": [], "last": []}
    for row in language.table("compounds.tsv"):
        if row["position"] not in parts:
            path = Path(language.folder, "compounds.tsv")
            raise InputError(f"{path}, line {row['line']}: `{row['position']}` is no position. Write first or last.")
        parts[row["position"]] += row["parts"].split()
    return parts


def _check_phones(language: Language, name: str, symbols: set[str]) -> None:
    for row in language.table(name):
        phones = {phone for reading in scripts.readings(row["phones"]) for phone in reading}
        if unknown := sorted(phones - known_phones().keys() - symbols):
            raise InputError(
                f"{Path(language.folder, name)}, line {row['line']}: lang/phones.tsv has no phone "
                f"{' '.join(unknown)}. Use the nearest that it has, with spaces between phones."
            )


def nasalised(phone: str) -> str:
    """A vowel's nasal form, or that of its fallback; or the phone itself."""
    for vowel in phone, describe(phone).fallback:
        nasal = nfc(f"{vowel[:1]}\u0303{vowel[1:]}")
        if nasal in known_phones():
            return nasal
    return phone


def _ends_in_vowel(reading: Reading) -> bool:
    last = reading.sounds[-1].phone
    return last == INHERENT or is_vowel(last)


def _best(readings: Iterable[Reading], beam: int = BEAM) -> list[Reading]:
    ranked = sorted(readings, key=lambda reading: reading.cost)
    if len(ranked) == 1:
        return ranked
    distinct: dict[tuple[str, ...], Reading] = {}
    for reading in ranked:
        distinct.setdefault(reading.phones, reading)
    return list(distinct.values())[:beam]


def _extend(reading: Reading, letter: Letter, start: int, end: int) -> Iterator[Reading]:
    kept = reading.sounds[:-1] if letter.replaces_vowel else reading.sounds
    for rank, phones in enumerate(letter.readings):
        vowel = [INHERENT] if letter.has_vowel else []
        added = [Sound(phone, start, end) for phone in (*phones, *vowel)]
        yield Reading(reading.cost + rank * OTHER_READING_COST, (*kept, *added))


def _rewrite(reading: Reading, rule: Rule, beam: int) -> list[Reading]:
    """Apply a rule from right to left, so that each change is context for the next. One with a cost is optional."""
    readings = [reading]
    width = 0 if rule.source is None else 1
    for at in range(len(reading.sounds) - 1, 0, -1):
        if rule.source and reading.sounds[at].phone not in rule.source.phones:
            continue
        outcomes = []
        for cost, sounds in readings:
            fits = _fits(rule, sounds, at, at + width)
            if rule.cost or not fits:
                outcomes.append(Reading(cost, sounds))
            if fits:
                output = [sounds[at if width else at - 1]._replace(phone=phone) for phone in rule.output]
                outcomes.append(Reading(cost + rule.cost, (*sounds[:at], *output, *sounds[at + width :])))
        readings = _best(outcomes, beam)
    return readings


def _fits(rule: Rule, sounds: tuple[Sound, ...], start: int, end: int) -> bool:
    if start < len(rule.left) or end + len(rule.right) > len(sounds):
        return False
    context = sounds[start - len(rule.left) : start] + sounds[end : end + len(rule.right)]
    return all(sound.phone in pattern.phones for sound, pattern in zip(context, rule.left + rule.right, strict=True))
