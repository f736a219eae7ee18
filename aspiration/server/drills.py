"""What the practice page offers to say: a language's drills, a teacher's own, and a model speaker's prompts."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon.languages import Language
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import nfc, read_table

WORD_LIST_TITLE = "Patil and Rao's word list"
COLUMNS = [("drill", "title"), ("prompts", "prompt")]


class Drill(NamedTuple):
    title: str
    l1s: list[str]  # whom it is for; empty for everyone
    prompts: list[str]
    target: str | None = None  # the only accent that marks its errors


def _cell(row: Mapping[str, str], column: str) -> str:
    cell = " ".join(nfc(row.get(column, "")).split())
    return "" if cell == "-" else cell


def _prompts(row: Mapping[str, str]) -> list[str]:
    return [prompt.strip() for prompt in _cell(row, "prompts").split("|") if prompt.strip()]


def _drills(rows: Iterable[Mapping[str, str]]) -> list[Drill]:
    """Rows with one title are one drill."""
    by_title: dict[str, Drill] = {}
    for row in rows:
        title = _cell(row, "drill")
        l1s = _cell(row, "l1").lower().replace(",", " ").split()
        target = _cell(row, "target").lower() or None
        by_title.setdefault(title, Drill(title, l1s, [], target)).prompts.extend(_prompts(row))
    return list(by_title.values())


def language_drills(language: Language) -> list[Drill]:
    found = _drills(language.table("drills.tsv"))
    if words := language.pairs("word_list.tsv"):
        found.append(Drill(WORD_LIST_TITLE, [], list(words)))
    return found


def language_of(prompts: Sequence[str], lexicons: Mapping[str, Lexicon]) -> str:
    """The first language that is written in the prompts' script and can read them, or else any that can."""
    scripts = Counter(unicodedata.name(letter, "?").split()[0].lower() for letter in "".join(prompts))
    refusals = []
    for code in sorted(lexicons, key=lambda code: -scripts[lexicons[code].language.script]):
        try:
            for prompt in prompts:
                lexicons[code].words(prompt)
        except UtteranceError as error:
            refusals.append(error)
        else:
            return code
    raise refusals[0]


class Offer(NamedTuple):
    """What a server has for one language."""

    lexicon: Lexicon
    l1s: list[str]
    targets: list[str]


def _language_of_row(row: Mapping[str, str], offers: Mapping[str, Offer], longest: int) -> str:
    """Raises InputError for a row that the page could not show or score."""
    prompts, named = _prompts(row), _cell(row, "lang").lower()
    if not _cell(row, "drill") or not prompts:
        raise InputError("A drill needs a title and a prompt. Fill in both.")
    if max(map(len, prompts)) > longest:
        raise InputError(f"A prompt is past the limit of {longest} characters. Split it.")
    if named and named not in offers:
        raise InputError(f"The language {named} is not served. Use one of {', '.join(offers)}.")
    code = language_of(prompts, {code: offers[code].lexicon for code in ([named] if named else offers)})
    (drill,) = _drills([row])
    if unknown := set(drill.l1s) - set(offers[code].l1s):
        raise InputError(f"There is no l1 {min(unknown)}. Use {', '.join([*offers[code].l1s, 'or leave it empty'])}.")
    if drill.target and drill.target not in offers[code].targets:
        raise InputError(f"There is no target {drill.target}. Use {' or '.join(offers[code].targets)}.")
    return code


def read_drills(path: Path, offers: Mapping[str, Offer], longest: int) -> dict[str, list[Drill]]:
    """A teacher's table, by language. Each prompt is checked now, so that no learner meets a faulty one."""
    by_language = defaultdict(list)
    for row in read_table(path, COLUMNS):
        if next(iter(row.values())).startswith("#"):
            continue
        try:
            by_language[_language_of_row(row, offers, longest)].append(row)
        except InputError as error:
            raise InputError(f"{path}, line {row['line']}: {error}") from None
    if not by_language:
        raise InputError(f"{path} has no drills. Add a row with a title and its prompts.")
    return {code: _drills(rows) for code, rows in by_language.items()}
