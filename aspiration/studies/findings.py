"""What a study found, and its results.json and report.html."""

from dataclasses import dataclass, field
from typing import Any

from aspiration.report.pages import write_page
from aspiration.report.tables import Table, number, percent, spaced
from baseline_mfcc.runtime.files import write_json
from baseline_mfcc.runtime.outputs import Output

FORMAT = 1
Figures = dict[str, dict[str, Any]]  # by row, then by column


class Share(float):
    """A figure from 0 to 1 that tables show as a percentage."""


def share(value: Any) -> Share | None:
    return None if value is None or value != value else Share(value)


def _cell(value: Any) -> str:
    if isinstance(value, Share):
        return f"{percent(value)}%"
    return number(value, 3) if value is None or isinstance(value, float) else str(value)


@dataclass
class Findings:
    title: str
    subtitle: str
    figures: dict[str, Figures] = field(default_factory=dict)
    tables: list[Table] = field(default_factory=list)
    plots: dict[str, str] = field(default_factory=dict)

    def add(self, key: str, title: str, figures: Figures, note: str = "") -> None:
        columns = list(dict.fromkeys(column for row in figures.values() for column in row))
        rows = [[spaced(name), *(_cell(row.get(column)) for column in columns)] for name, row in figures.items()]
        self.figures[key] = figures
        self.tables.append(Table(title, ["", *map(spaced, columns)], rows, note))

    def write(self, output: Output) -> None:
        draft = output.draft(["report.html", "results.json"])
        write_page(draft / "report.html", "tables.html", **vars(self))
        write_json(draft / "results.json", {"format": FORMAT, "study": self.subtitle, **self.figures})

    def __str__(self) -> str:
        return "\n".join([f"{self.title}: {self.subtitle}\n", *map(str, self.tables)])
