"""What the practice page offers: languages, and each one's targets and drills."""

from typing import NamedTuple

from baseline_mfcc.lexicon.rules import GENERAL, known_l1s
from baseline_mfcc.runtime.tables import LANG, pairs, table

WORD_LIST_TITLE = "Patil and Rao's word list"


class Drill(NamedTuple):
    title: str
    l1s: list[str]  # whom it is for; empty for everyone
    prompts: list[str]


def language_codes() -> list[str]:
    return list(pairs("languages.tsv"))


def targets(lang: str) -> list[str]:
    return ["american", *[GENERAL] * (GENERAL in known_l1s(lang))]


def drills(lang: str) -> list[Drill]:
    rows = table(f"{lang}/drills.tsv") if (LANG / lang / "drills.tsv").exists() else []
    found = [Drill(row["drill"], row["l1"].split(), [p.strip() for p in row["prompts"].split("|")]) for row in rows]
    if (LANG / lang / "word_list.tsv").exists():
        found.append(Drill(WORD_LIST_TITLE, [], list(pairs(f"{lang}/word_list.tsv"))))
    return found
