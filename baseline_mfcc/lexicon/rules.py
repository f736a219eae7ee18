"""Rule files: how speakers of one first language tend to change another's sounds. See docs/extending.md."""

import math
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon.languages import Language, bundled_codes, language
from baseline_mfcc.lexicon.phones import aspiration_pair, is_vowel, known_phones, typed_phone
from baseline_mfcc.lexicon.scripts import is_indic
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, numbered_lines
from baseline_mfcc.runtime.tables import LANG

DEFAULT_COST = 2.0
MOST_RULES, MOST_CONTEXT, LONGEST_OUTPUT, DEEPEST_INCLUDE = 1000, 4, 4, 8
EDGE, NOTHING = "#", ("0", "∅")
GENERAL = "indian"
SPELLING, NATIVE = "spelling.rules", "native.rules"
RULE = re.compile(
    r"(?P<name>[\w-]+)\s*:\s*(?P<source>[+-]?\{[^{}]*\}|\S+?)\s*(?:->|→)\s*(?P<output>[^/]+?)"
    r"(?:\s*/(?P<left>[^_]*)_(?P<right>[^_]*?))?(?:\s+cost\s+(?P<cost>\S+))?(?P<accepted>\s+accepted)?"
)
FORM = "`name: from -> to / left _ right cost 2 accepted`, where all after `to` is optional"
# A position in a word: a phone and its stress, or the word's edge.
Position = tuple[str, int]


class Pattern(NamedTuple):
    phones: frozenset[str]
    stressed: bool | None = None

    def matches(self, phone: str, stress: int) -> bool:
        return phone in self.phones and self.stressed in (None, stress > 0)


class Rule(NamedTuple):
    name: str  # rules of one name are one habit: a speaker has all of them or none
    source: Pattern | None  # None for an insertion
    output: tuple[str, ...]
    left: tuple[Pattern, ...]
    right: tuple[Pattern, ...]
    cost: float
    accepted: bool

    def fits(self, before: Sequence[Position], after: Sequence[Position]) -> bool:
        """`before` ends and `after` starts at the rule's place; both run out to the word's edge."""
        if len(before) < len(self.left) or len(after) < len(self.right):
            return False
        sides = zip([*self.left, *self.right], [*before[len(before) - len(self.left) :], *after], strict=False)
        return all(pattern.matches(*position) for pattern, position in sides)


def known_l1s(lang: str) -> list[str]:
    return sorted(path.stem for path in Path(language(lang).folder, "l1").glob("*.rules"))


def rule_path(l1: str, lang: str, beside: Path = Path()) -> Path:
    """A first language by name, or a rule file by path."""
    if l1.lower() in known_l1s(lang):
        return Path(language(lang).folder, "l1", f"{l1.lower()}.rules")
    if not (beside / l1).is_file():
        names = ", ".join(known_l1s(lang)) or "none"
        raise InputError(f"{l1} is neither a rule file nor a first language for --lang {lang} (there are: {names}).")
    return beside / l1


def native_rules(lang: str) -> list[Rule]:
    """What native speakers do too."""
    return [rule._replace(accepted=True) for rule in _own_rules(language(lang), NATIVE, DEFAULT_COST)]


def read_rules(path: Path, lang: str) -> list[Rule]:
    return _Reader(lambda name, beside: rule_path(name, lang, beside), DEFAULT_COST).read(path)


def spelling_rules(tongue: Language) -> list[Rule]:
    """In order. One that names no cost has cost 0, and always applies."""
    return _own_rules(tongue, SPELLING, 0)


def _own_rules(tongue: Language, file_name: str, default_cost: float) -> list[Rule]:
    """A language in one of India's scripts takes Hindi's file if it has none."""

    def locate(name: str, beside: Path) -> Path:
        if name in bundled_codes():
            return LANG / name / file_name
        shared = LANG / f"{name}.rules"
        return shared if shared.is_file() else beside / name

    own = Path(tongue.folder, file_name)
    if not own.exists() and not is_indic(tongue):
        return []
    return _Reader(locate, default_cost).read(own if own.exists() else LANG / "hi" / file_name)


class _Reader:
    """Reads one file and those that it includes, which share their classes."""

    def __init__(self, locate: Callable[[str, Path], Path], default_cost: float) -> None:
        self._locate = locate
        self._default_cost = default_cost
        self._symbols: set[str] = set()
        vowels = frozenset(filter(is_vowel, known_phones()))
        self._classes = {"V": vowels, "C": frozenset(known_phones()) - vowels, EDGE: frozenset([EDGE])}

    def read(self, path: Path, including: tuple[Path, ...] = ()) -> list[Rule]:
        entries: list[tuple[Rule, bool]] = []  # each rule, and whether it is this file's own
        for number, line in numbered_lines(path):
            line = " ".join(nfc(line).partition(";")[0].split())
            if not line or line[0] == "#":
                continue
            try:
                entries += self._line(line, path, including)
                if len(entries) > MOST_RULES:
                    raise ValueError(f"that makes more than the limit of {MOST_RULES} rules")
            except (ValueError, InputError) as error:
                raise InputError(f"{path}, line {number}: {error}".rstrip(".") + ".") from None
        if not entries:
            raise InputError(f"{path} has no rules. Write lines such as `v_for_w: w -> ʋ`.")
        return _overridden(entries)

    def _line(self, line: str, path: Path, including: tuple[Path, ...]) -> list[tuple[Rule, bool]]:
        keyword, _, rest = line.partition(" ")
        if keyword == "include":
            if path.resolve() in including or len(including) >= DEEPEST_INCLUDE:
                raise ValueError("the files include each other, or nest too deep")
            included = self.read(self._locate(rest, path.parent), (*including, path.resolve()))
            return [(rule, False) for rule in included]
        if keyword == "class":
            name, equals, members = rest.partition("=")
            if not (equals and re.fullmatch(r"[A-Z]\w*", name.strip()) and members.split()):
                raise ValueError("a class is written `class Name = phone phone ...`, with a capital")
            self._classes[name.strip()] = self._pattern("{" + members + "}").phones
            return []
        if keyword == "symbols" and path.name == SPELLING:
            self._symbols.update(rest.split())
            return []
        return [(self._rule(line), True)]

    def _rule(self, line: str) -> Rule:
        if len(line) > 500 or not (parts := RULE.fullmatch(line)):
            raise ValueError(f"`{line[:80]}` is not a rule. Write {FORM}")
        source = None if parts["source"] in NOTHING else self._pattern(parts["source"])
        output = () if parts["output"] in NOTHING else tuple(map(self._phone, parts["output"].split()))
        left = self._context(parts["left"] or "")
        right = self._context(parts["right"] or "")
        if source is None and not (output and (left or right)):
            raise ValueError("an insertion needs phones to add and a context, as in `0 -> ɪ / # _ s C`")
        if source and EDGE in source.phones:
            raise ValueError(f"`{EDGE}` is the word's edge, and belongs in a rule's context")
        if max(len(left), len(right)) > MOST_CONTEXT or len(output) > LONGEST_OUTPUT:
            raise ValueError(f"the limits are {MOST_CONTEXT} phones of context a side and {LONGEST_OUTPUT} of output")
        cost = parts["cost"] or str(self._default_cost)
        if not re.fullmatch(r"-?\d+(\.\d+)?", cost) or not math.isfinite(float(cost)):
            raise ValueError(f"the cost `{cost}` is not a number such as 1.5")
        return Rule(parts["name"], source, output, left, right, float(cost), bool(parts["accepted"]))

    def _context(self, text: str) -> tuple[Pattern, ...]:
        return tuple(map(self._pattern, re.findall(r"[+-]?\{[^}]*\}|\S+", text)))

    def _phone(self, text: str) -> str:
        phone = typed_phone(text)
        if phone not in known_phones() and phone not in self._symbols:
            raise ValueError(f"`{text}` is no phone of lang/phones.tsv and no class. Separate phones with spaces")
        return phone

    def _pattern(self, text: str) -> Pattern:
        """A phone, a class or `{a set}`. A leading + asks for stress, and - for none."""
        stressed = {"+": True, "-": False}.get(text[0])
        names = text[stressed is not None :].removeprefix("{").removesuffix("}").split()
        if not names:
            raise ValueError(f"`{text}` names no phone")
        phones = (phone for name in names for phone in self._classes.get(name) or [self._phone(name)])
        return Pattern(frozenset(phones), stressed)


def _overridden(entries: list[tuple[Rule, bool]]) -> list[Rule]:
    """A file's own rules take the place of the included ones of the same name."""
    own: dict[str, list[Rule]] = {}
    for rule, is_own in entries:
        if is_own:
            own.setdefault(rule.name, []).append(rule)
    replaced = {rule.name for rule, is_own in entries if not is_own and rule.name in own}
    rules = []
    for rule, _ in entries:
        rules += own.pop(rule.name, []) if rule.name in replaced else [rule]
    return rules


def blind_context(rule: Rule) -> Rule:
    """The rule with a context that holds whichever form its plosives have."""

    def widened(patterns: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
        return tuple(p._replace(phones=frozenset(f for x in p.phones for f in aspiration_pair(x))) for p in patterns)

    return rule._replace(left=widened(rule.left), right=widened(rule.right))
