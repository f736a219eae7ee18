"""Tables that read the same in a terminal, a RESULTS file and a page."""

from collections.abc import Sequence
from typing import NamedTuple


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""

    def __str__(self) -> str:
        from rich.cells import cell_len

        lines = [self.header, *self.rows]
        widths = [max(cell_len(line[column]) for line in lines) for column in range(len(self.header))]
        lines.insert(1, ["-" * width for width in widths])
        padded = ["  ".join(c + " " * (w - cell_len(c)) for c, w in zip(line, widths, strict=True)) for line in lines]
        return "\n".join([self.title, *map(str.rstrip, padded), *[self.note] * bool(self.note), ""])


def percent(share: float | None, sign: str = "") -> str:
    return "-" if share is None else f"{100 * share:{sign}.1f}"


def number(value: float | None, digits: int = 2) -> str:
    return "-" if value is None else f"{value:.{digits}f}"


def spaced(name: str) -> str:
    return name.replace("_", " ")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
