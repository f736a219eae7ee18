"""Fill an HTML template. Everything is escaped unless it is marked as safe."""

import io
from pathlib import Path
from typing import Any

from baseline_mfcc.runtime.files import write_text

TEMPLATES = Path(__file__).parent / "templates"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7")  # distinct under colour blindness


def render(template: str, **values: Any) -> str:
    import jinja2

    loader = jinja2.FileSystemLoader(TEMPLATES)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, render(template, **values))


def new_figure(rows: int, columns: int, width: float = 11, height: float = 2.6) -> tuple[Any, Any]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(width, height * rows), layout="constrained")
    axes = figure.subplots(rows, columns, squeeze=False)
    for axis in axes.flat:
        axis.spines[["top", "right"]].set_visible(False)
    return figure, axes


def svg(figure: Any) -> str:
    import matplotlib

    text = io.StringIO()
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "aspiration"}):
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]
