"""A language: one that ships in lang/, by its code, or a user's folder of tables, by its path."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.tables import LANG, pairs, table


class Language(NamedTuple):
    code: str
    name: str
    script: str
    aspiration: str
    folder: str

    def table(self, name: str) -> list[dict[str, str]]:
        path = Path(self.folder, name)
        return table(str(path)) if path.exists() else []

    def pairs(self, name: str) -> dict[str, str]:
        path = Path(self.folder, name)
        return pairs(str(path)) if path.exists() else {}


@cache
def language(code: str) -> Language:
    languages = {row["code"]: Language(**row, folder=str(LANG / row["code"])) for row in table("languages.tsv")}
    if code not in languages:
        raise InputError(f"There is no language {code!r}. Use one of {', '.join(languages)}.")
    return languages[code]
