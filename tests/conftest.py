"""Fixtures that all tests share."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["kaldi_fixtures", "page_fixtures", "scoring_fixtures"]
ROOT = Path(__file__).parent.parent
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("ASPIRATION_CMD", None)
settings.register_profile(
    "quick", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def demo() -> Path:
    """A Kaldi data directory of synthetic Hindi: audio/<speaker>-<01 to 24>.opus for f1 to f3 and m1 to m3."""
    return ROOT / "recipes/hindi_aspiration/demo"


@pytest.fixture(scope="session")
def shared_data() -> Path:
    folder = Path(os.environ.get("ASPIRATION_DATA") or ROOT.parent / "shared/data")
    if not folder.is_dir():
        pytest.skip(f"needs the real corpora in {folder}; set ASPIRATION_DATA if they are elsewhere")
    return folder


@pytest.fixture(scope="session")
def run() -> Callable[..., subprocess.CompletedProcess[str]]:
    """`run("check", corpus, "--lang", "hi")` calls the command, and checks its exit status unless that is None."""

    def call(
        *arguments: object, status: int | None = 0, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "aspiration", *map(str, arguments)]
        environment = {**os.environ, **(env or {})}
        result = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, env=environment)
        assert "Traceback" not in result.stderr, result.stderr
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    return call


@pytest.fixture(scope="session")
def subset() -> Callable[..., Path]:
    """`subset(corpus, folder, 3)` writes a Kaldi data directory of each speaker's first three utterances."""

    def write(corpus: Path, folder: Path, each: int, speakers: int | None = None) -> Path:
        def table(name: str) -> dict[str, str]:
            return dict(line.split(None, 1) for line in (corpus / name).read_text(encoding="utf-8").splitlines())

        owners = table("utt2spk")
        chosen = sorted(set(owners.values()))[:speakers]
        utts = [utt for speaker in chosen for utt in sorted(u for u in owners if owners[u] == speaker)[:each]]
        paths = {utt: (corpus / path).absolute() for utt, path in table("wav.scp").items()}
        folder.mkdir(parents=True)
        for name, values in ("wav.scp", paths), ("text", table("text")), ("utt2spk", owners):
            (folder / name).write_text("".join(f"{utt} {values[utt]}\n" for utt in sorted(utts)), encoding="utf-8")
        return folder

    return write
