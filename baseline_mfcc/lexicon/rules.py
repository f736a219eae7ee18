"""Rule files: how speakers of one first language tend to change another's sounds. See docs/extending.md."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon.phones import aspiration_pair, is_vowel, known_phones
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, numbered_lines
from baseline_mfcc.runtime.tables import LANG

DEFAULT_COST = 2.0
MOST_RULES, MOST_CONTEXT, LONGEST_OUTPUT, DEEPEST_INCLUDE = 1000, 4, 4, 8
EDGE, NOTHING = "#", ("0", "∅")
GENERAL = "indian"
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
    return sorted(path.stem for path in (LANG / lang / "l1").glob("*.rules"))


def rule_path(l1: str, lang: str, beside: Path = Path()) -> Path:
    """A first language by name, or a rule file by path."""
    if l1.lower() in known_l1s(lang):
        return LANG / lang / "l1" / f"{l1.lower()}.rules"
    if not (beside / l1).is_file():
        names = ", ".join(known_l1s(lang)) or "none"
        raise InputError(f"{l1} is neither a rule file nor a first language for --lang {lang} (there are: {names}).")
    return beside / l1


def native_rules(lang: str) -> list[Rule]:
    """What native speakers do too."""
    return [rule._replace(accepted=True) for rule in read_rules(LANG / lang / "native.rules", lang)]


def read_rules(path: Path, lang: str, including: tuple[Path, ...] = ()) -> list[Rule]:
    """A rule replaces those of the same name that came from an included file."""
    vowels = frozenset(filter(is_vowel, known_phones()))
    classes = {"V": vowels, "C": frozenset(known_phones()) - vowels, EDGE: frozenset([EDGE])}
    included, own = list[Rule](), list[Rule]()
    for number, line in numbered_lines(path):
        line = nfc(line).partition(";")[0].strip()
        if not line or line[0] == "#":
            continue
        try:
            keyword, _, rest = " ".join(line.split()).partition(" ")
            if keyword == "include":
                if path.resolve() in including or len(including) >= DEEPEST_INCLUDE:
                    raise ValueError("the files include each other, or nest too deep")
                included += read_rules(rule_path(rest, lang, path.parent), lang, (*including, path.resolve()))
            elif keyword == "class":
                name, equals, members = rest.partition("=")
                if not (equals and re.fullmatch(r"[A-Z]\w*", name.strip()) and members.split()):
                    raise ValueError("a class is written `class Name = phone phone ...`, with a capital")
                classes[name.strip()] = _pattern("{" + members + "}", classes).phones
            else:
                own.append(_rule(line, classes))
            if len(own) + len(included) > MOST_RULES:
                raise ValueError(f"that makes more than the limit of {MOST_RULES} rules")
        except (ValueError, InputError) as error:
            raise InputError(f"{path}, line {number}: {error}".rstrip(".") + ".") from None
    if not own and not included:
        raise InputError(f"{path} has no rules. Write lines such as `v_for_w: w -> ʋ`.")
    return [rule for rule in included if rule.name not in {mine.name for mine in own}] + own


def _rule(line: str, classes: dict[str, frozenset[str]]) -> Rule:
    if len(line) > 500 or not (parts := RULE.fullmatch(" ".join(line.split()))):
        raise ValueError(f"`{line[:80]}` is not a rule. Write {FORM}")
    source = None if parts["source"] in NOTHING else _pattern(parts["source"], classes)
    output = () if parts["output"] in NOTHING else tuple(map(_phone, parts["output"].split()))
    left, right = (
        tuple(_pattern(text, classes) for text in re.findall(r"[+-]?\{[^}]*\}|\S+", parts[side] or ""))
        for side in ("left", "right")
    )
    if source is None and not (output and (left or right)):
        raise ValueError("an insertion needs phones to add and a context, as in `0 -> ɪ / # _ s C`")
    if max(len(left), len(right)) > MOST_CONTEXT or len(output) > LONGEST_OUTPUT:
        raise ValueError(f"the limits are {MOST_CONTEXT} phones of context a side and {LONGEST_OUTPUT} of output")
    if not re.fullmatch(r"-?\d+(\.\d+)?", parts["cost"] or "0") or not math.isfinite(float(parts["cost"] or 0)):
        raise ValueError(f"the cost `{parts['cost']}` is not a number such as 1.5")
    return Rule(
        parts["name"], source, output, left, right, float(parts["cost"] or DEFAULT_COST), bool(parts["accepted"])
    )


def _phone(text: str) -> str:
    phone = text.replace("g", "ɡ").replace(":", "ː").replace("\u0361", "")
    if phone not in known_phones():
        raise ValueError(f"`{text}` is no phone of lang/phones.tsv and no class. Separate phones with spaces")
    return phone


def _pattern(text: str, classes: dict[str, frozenset[str]]) -> Pattern:
    """A phone, a class or `{a set}`. A leading + asks for stress, and - for none."""
    stressed = {"+": True, "-": False}.get(text[0])
    names = text[stressed is not None :].removeprefix("{").removesuffix("}").split()
    if not names:
        raise ValueError(f"`{text}` names no phone")
    return Pattern(frozenset(phone for name in names for phone in classes.get(name) or [_phone(name)]), stressed)


def blind_context(rule: Rule) -> Rule:
    """The rule with a context that holds whichever form its plosives have."""

    def widened(patterns: tuple[Pattern, ...]) -> tuple[Pattern, ...]:
        return tuple(p._replace(phones=frozenset(f for x in p.phones for f in aspiration_pair(x))) for p in patterns)

    return rule._replace(left=widened(rule.left), right=widened(rule.right))
