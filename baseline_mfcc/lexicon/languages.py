"""A language: one that ships in lang/, by its code, or a user's folder of tables, by its path."""

import hashlib
import os
import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, read_table
from baseline_mfcc.runtime.tables import LANG, table

ENGLISH = "en"
DESCRIPTION = "language.tsv"
SCRIPT_NAMES = {"oriya": "odia", "bangla": "bengali", "assamese": "bengali", "punjabi": "gurmukhi", "roman": "latin"}
COLUMNS = {
    DESCRIPTION: ("code", "name", "script"),
    "abbreviations.tsv": ("abbreviation", "readings"),
    "compounds.tsv": ("position", "parts"),
    "currencies.tsv": ("signs", "one", "many", "cent", "cents"),
    "drills.tsv": ("drill", "prompts"),
    "exceptions.tsv": ("word", "phones"),
    "letters.tsv": ("letter", "phones"),
    "loanwords.tsv": ("phone", "phones"),
    "numbers.tsv": ("number", "word"),
    "ordinals.tsv": ("number", "ordinal"),
    "patterns.tsv": ("pattern", "readings"),
    "units.tsv": ("unit", "readings"),
    "visarga.tsv": ("stems",),
    "word_list.tsv": ("word", "plosive"),
}


class Language(NamedTuple):
    code: str
    name: str
    script: str
    aspiration: str  # phonemic or allophonic
    folder: str  # absolute, and itself a valid `lang`
    digest: str  # of the folder's tables, so that a cached result is dropped when they change

    @property
    def is_english(self) -> bool:
        return self.code == ENGLISH

    def table(self, name: str) -> list[dict[str, str]]:
        """The rows of one of its tables, each with its `line`; none if it lacks that table."""
        return _rows(self.folder, name)

    def pairs(self, name: str) -> dict[str, str]:
        """A table's first column mapped to its second."""
        return _pairs(self.folder, name)


def clean(text: str) -> str:
    """One form for text that looks the same: composed, without joiners, with straight apostrophes."""
    text = "".join(c for c in text.replace("\u200b", " ") if unicodedata.category(c) != "Cf")
    return re.sub("[’‘ʼ`´′＇]", "'", nfc(text))


def bundled_codes() -> list[str]:
    return [row["code"] for row in table("languages.tsv")]


def language(lang: str) -> Language:
    """A code wins over a folder of the same name, which `./hi` would name."""
    if lang in bundled_codes():
        return _load(str(LANG / lang))
    if not os.path.isdir(lang):
        raise InputError(
            f"There is no language {lang!r}. Use one of {', '.join(bundled_codes())}, or a folder of tables."
        )
    return _load(os.path.abspath(lang))


@cache
def _load(folder: str) -> Language:
    bundled = [row for row in table("languages.tsv") if str(LANG / row["code"]) == folder]
    row = bundled[0] if bundled else _description(folder)
    digest = hashlib.sha256()
    for path in sorted([*Path(folder).glob("*.tsv"), *Path(folder).glob("*.rules")]):
        digest.update(path.name.encode() + path.read_bytes())
    aspiration = row.get("aspiration", "").lower() or "phonemic"
    script = SCRIPT_NAMES.get(row["script"].lower(), row["script"].lower())
    return Language(row["code"].lower(), row["name"], script, aspiration, folder, digest.hexdigest()[:16])


def _description(folder: str) -> dict[str, str]:
    path, rows = Path(folder, DESCRIPTION), _rows(folder, DESCRIPTION)
    if len(rows) != 1 or not all(rows[0][column] for column in COLUMNS[DESCRIPTION]):
        raise InputError(
            f"{folder} does not say which language it holds. Write {path} with the columns code, name and script, "
            "and one row such as gu, Gujarati, gujarati."
        )
    row = rows[0]
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,31}", row["code"]):
        raise InputError(f"{path}: `{row['code']}` is no language code. Use a few Latin letters, such as gu.")
    if row.get("aspiration", "").lower() not in ("", "phonemic", "allophonic"):
        raise InputError(f"{path}: the aspiration is `{row['aspiration']}`. Write phonemic or allophonic.")
    return row


@cache
def _rows(folder: str, name: str) -> list[dict[str, str]]:
    path = Path(folder, name)
    if not path.exists():
        return []
    rows = read_table(path, [[column] for column in COLUMNS[name]])
    rows = [row for row in rows if not next(iter(row.values())).startswith("#")]
    return [{column: "" if cell == "-" else clean(cell) for column, cell in row.items()} for row in rows]


@cache
def _pairs(folder: str, name: str) -> dict[str, str]:
    """Rows with the same key are alternatives, as if they had been written in one cell with `|`."""
    key, value = COLUMNS[name][:2]
    found: dict[str, str] = {}
    for row in _rows(folder, name):
        found[row[key]] = f"{found[row[key]]}|{row[value]}" if row[key] in found else row[value]
    return found
