"""The page of `compare` and the studies, on a phone and on paper."""

import pytest

from aspiration.report.pages import new_figure, svg, write_page
from aspiration.report.tables import Table

HEADER = ["phone", *(f"low-band slope {column} (dB)" for column in range(10))]
ROWS = [[f"row{row}", *(f"-{row}.{column}1 (p=0.001)" for column in range(10))] for row in range(40)]
FAILURES = [(f"lost{number}", f"<i>Cause {number}.") for number in range(25)]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("study") / "report.html"
    content = {"tables": [Table("Wide", HEADER, ROWS)], "plots": {"Plot": svg(new_figure(1, 4)[0])}}
    write_page(path, "tables.html", title="t", subtitle="s", failures=FAILURES, terms={"phone": "a sound"}, **content)
    return path.as_uri()


def test_a_phone_keeps_names_beside_figures_and_plots_legible(visit, address):
    page = visit(address, width=390)
    assert page.evaluate("Math.max(...[...document.querySelectorAll('html, table')].map(t => t.scrollWidth))") <= 390
    assert page.locator("svg text").first.bounding_box()["height"] >= 12
    assert "phone: a sound" in page.inner_text(".terms") and page.locator("i").count() == 0


def test_print_has_every_cell_and_every_failure(visit, address, pdf_pages):
    text = "".join(pdf_pages(visit(address).pdf(format="A4"))).replace(" ", "")
    for row in [*ROWS, *FAILURES]:
        assert "".join(row).replace(" ", "") in text
