from collections.abc import Iterator

import pytest
from fastapi.testclient import TestClient

from aspiration.server.app import create_app
from aspiration.server.scorers import Scorers


@pytest.fixture(scope="session")
def scorers() -> Scorers:
    return Scorers()


@pytest.fixture
def connect(scorers):
    """`connect(limits=...)` is a client of a new app, which it calls in process."""
    return lambda **options: TestClient(create_app(scorers, **options), base_url="http://localhost")


@pytest.fixture
def client(connect) -> Iterator[TestClient]:
    with connect() as connected:
        yield connected


@pytest.fixture(scope="session")
def take(demo) -> dict:
    """The arguments of a good request."""
    audio = (demo / "audio/f1-07.opus").read_bytes()
    return {"files": {"audio": ("f1-07.opus", audio)}, "data": {"prompt": "तुलसी थाली खूबी पीछडा", "lang": "hi"}}
