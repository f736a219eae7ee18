"""The language tables of lang/."""

from functools import cache
from pathlib import Path

from baseline_mfcc.runtime.files import nfc, numbered_lines

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the tables inside the package; a checkout has them at its top.
LANG = _PACKAGE / "lang" if (_PACKAGE / "lang").is_dir() else _PACKAGE.parent / "lang"


@cache
def table(name: str) -> list[dict[str, str]]:
    """The rows of a tab-separated table with a header. `#` starts a comment line, `-` is an empty cell."""
    header, *rows = [nfc(line).split("\t") for _, line in numbered_lines(LANG / name) if line[0] != "#"]
    return [{key: "" if cell == "-" else cell for key, cell in zip(header, row, strict=True)} for row in rows]


@cache
def pairs(name: str) -> dict[str, str]:
    """A table's first column mapped to its second."""
    return {key: value for key, value, *_ in (row.values() for row in table(name))}
