"""The bounds on the server's work, on a real socket. Long recordings are held at a gate, so nothing is timed."""

import select
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
import uvicorn

from aspiration.assess.scorer import Scorer
from aspiration.server.app import create_app
from aspiration.server.sockets import bind
from aspiration.server.uploads import Limits
from aspiration.server.workers import MOST_THREADS
from baseline_mfcc.corpus.audio import RATE, read_audio, wav_bytes

LIMITS = Limits(short_audio_s=4, requests=8)
LONG_PLACES = 6


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Gate:
    def __init__(self):
        self.opened, self.begun = threading.Event(), []


@pytest.fixture
def gate(monkeypatch):
    gate, assess = Gate(), Scorer.assess

    def held(scorer, samples, prompt, words, utt, **options):
        gate.begun.append(utt)
        if utt.startswith("long"):
            gate.opened.wait(60)
        return assess(scorer, samples, prompt, words, utt, **options)

    monkeypatch.setattr(Scorer, "assess", held)
    yield gate
    gate.opened.set()


@pytest.fixture
def port(scorers):
    with bind("127.0.0.1", 0) as listening:
        server = uvicorn.Server(uvicorn.Config(create_app(scorers, limits=LIMITS), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listening],))
        thread.start()
        wait_until(lambda: server.started)
        yield listening.getsockname()[1]
        server.should_exit = True
        thread.join()


@pytest.fixture
def request_of(port, spoken):
    short = read_audio(spoken[0])

    def make(name):
        samples = np.pad(short, (0, 2 * RATE)) if name.startswith("long") else short
        form = {"files": {"audio": (f"{name}.wav", wav_bytes(samples))}, "data": {"prompt": spoken[1], "lang": "hi"}}
        return httpx.Request("POST", f"http://127.0.0.1:{port}/score", **form)

    return make


def send(request):
    with httpx.Client(trust_env=False, timeout=60) as client:
        return client.send(request)


def test_a_short_recording_passes_long_ones_that_fill_their_places(request_of, gate):
    with ThreadPoolExecutor(LONG_PLACES + 1) as learners:
        answers = [learners.submit(send, request_of(f"long{n}")) for n in range(LONG_PLACES + 1)]
        wait_until(lambda: any(answer.done() for answer in answers))
        assert send(request_of("short")).json()["id"] == "short"
        assert [answer.result().status_code for answer in answers if answer.done()] == [503]
        gate.opened.set()
    assert sorted(answer.result().status_code for answer in answers) == [200] * LONG_PLACES + [503]


def test_work_is_dropped_when_its_client_leaves(request_of, port, gate):
    with ExitStack() as connections:
        clients = [
            connections.enter_context(socket.create_connection(("127.0.0.1", port))) for _ in range(LONG_PLACES + 1)
        ]
        for n, client in enumerate(clients):
            request = request_of(f"long{n}")
            head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
            client.sendall(f"POST /score HTTP/1.1\r\n{head}\r\n".encode() + request.read())
        refused, _, _ = select.select(clients, [], [], 60)
        assert b" 503 " in refused[0].recv(100)  # so the others are all waiting
    assert send(request_of("short")).status_code == 200
    gate.opened.set()
    assert send(request_of("long-last")).status_code == 200
    abandoned = set(gate.begun) - {"short", "long-last"}
    assert 1 <= len(abandoned) < MOST_THREADS
