"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# An example runs if it needs nothing of the reader's: it uses the demo corpus, or no recording.
EXAMPLES = [
    pytest.param(kind, code, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (kind, code) in enumerate(
        re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
    )
    if re.search("recipes/hindi_aspiration/demo|aspiration variants", code) and not re.search("pip |curl |serve", code)
]


@pytest.mark.parametrize(("kind", "code"), EXAMPLES)
def test_example(kind, code, tmp_path):
    (tmp_path / "recipes").symlink_to(ROOT / "recipes")
    command = [sys.executable, "-c", code] if kind == "python" else ["bash", "-ec", code]
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert done.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
