"""What the server refuses, and what it never keeps."""

import asyncio
import io
import re
import tempfile
import wave

import httpx
import numpy as np
import pytest

from aspiration.server.app import create_app
from aspiration.server.guard import Access
from aspiration.server.uploads import Limits
from baseline_mfcc.corpus.audio import RATE, read_audio, wav_bytes
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.tables import LANG

FORM = {"content-type": "multipart/form-data; boundary=x"}


def assert_refused(answer, status, cause):
    assert (answer.status_code, answer.headers["content-type"]) == (status, "application/json"), answer.text
    assert cause in answer.json()["detail"]
    assert not re.search(r"--lang|--lexicon|\(Invalid", answer.text)


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({"prompt": " "}, 422, "prompt is missing"),
        ({"prompt": "!?"}, 422, "no words"),
        ({"prompt": "plate"}, 422, "choose the language"),
        ({"prompt": "थाली " * 500}, 413, "2000 characters"),
        ({"lang": "../hi"}, 422, "Use one of hi, "),
        ({"lang": ["hi", "en"]}, 422, "more than once"),
        ({"l1": str(LANG / "hi/l1/tamil.rules")}, 422, "no l1"),
        ({"target": "indian"}, 422, "no target"),
        ({"strictness": "harsh"}, 422, "lenient, normal, strict"),
        ({"timed": "perhaps"}, 422, "true or false"),
        ({"model": "models"}, 422, "no field 'model'"),
    ],
)
def test_bad_fields(client, take, fields, status, cause):
    assert_refused(client.post("/score", files=take["files"], data=take["data"] | fields), status, cause)


@pytest.mark.parametrize(
    ("audio", "cause"),
    [(b"", "empty"), (b"words" * 99, "not audio"), (wav_bytes(np.zeros(RATE)), "silent")],
    ids=["empty", "text", "silence"],
)
def test_bad_audio(client, take, audio, cause):
    assert_refused(client.post("/score", files={"audio": ("a.wav", audio)}, data=take["data"]), 422, cause)


def test_neither_a_path_nor_a_playlist_is_opened(client, take, demo):
    path = str(demo / "audio/f1-07.opus")
    assert_refused(client.post("/score", files={"audio": (None, path)}, data=take["data"]), 422, "not a file")
    playlist = f"ffconcat version 1.0\nfile '{path}'\n".encode()
    assert_refused(
        client.post("/score", files={"audio": ("a.ffconcat", playlist)}, data=take["data"]), 422, "not audio"
    )
    assert client.get("/page/class.html").status_code == 404


def test_malformed_forms(client):
    assert_refused(client.post("/score", json={"prompt": "थाली"}), 415, "multipart")
    assert_refused(client.post("/score", content=b"no form here", headers=FORM), 400, "malformed")
    cut_off = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\nRIFF'
    assert_refused(client.post("/score", content=cut_off, headers=FORM), 422, "missing")


def test_limits_on_size_and_length(connect, take):
    small = connect(limits=Limits(request_bytes=1000))
    assert_refused(small.post("/score", **take), 413, "larger than")
    assert_refused(small.post("/score", content=iter([b"-" * 2000]), headers=FORM), 413, "larger than")
    assert_refused(connect(limits=Limits(audio_s=1)).post("/score", **take), 422, "longer than the limit of 1 s")


def test_a_file_of_many_channels_is_refused(client, take):
    packed = io.BytesIO()
    with wave.open(packed, "wb") as file:
        file.setparams((64, 2, RATE, 0, "NONE", ""))
        file.writeframes(bytes(64 * 2 * RATE))
    assert_refused(client.post("/score", files={"audio": packed.getvalue()}, data=take["data"]), 422, "64 channels")


def test_the_pages_questions_about_a_prompt_are_bounded_too(client):
    assert_refused(client.post("/practice/prompt?lang=hi", content=b"a" * 9000), 413, "2000 characters")
    assert_refused(client.post("/practice/prompt?lang=hi", content=b"\xff"), 400, "UTF-8")
    assert_refused(client.post("/practice/prompt?lang=lang/hi", content="काल"), 422, "no lang")
    assert_refused(client.post("/practice/model?lang=hi", content="काल"), 422, "no model recording")


def test_a_large_upload_never_reaches_the_disk(client, take, demo, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", lambda *_, **__: pytest.fail("the upload was spooled"))
    wav = wav_bytes(np.repeat(read_audio(demo / "audio/f1-07.opus"), 24), 24 * RATE)
    assert len(wav) > 2_000_000
    assert client.post("/score", files={"audio": ("a.wav", wav)}, data=take["data"]).status_code == 200


def test_overload_gets_503_and_a_stalled_upload_gives_its_place_back(scorers, take):
    async def scenario():
        transport = httpx.ASGITransport(create_app(scorers, limits=Limits(requests=1, upload_s=0.5)))
        started = asyncio.Event()

        async def stalling():
            started.set()
            yield b"--x\r\n"
            await asyncio.sleep(30)

        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            slow = asyncio.create_task(client.post("/score", content=stalling(), headers=FORM))
            await started.wait()
            return await client.post("/score", **take), await slow, await client.post("/score", **take)

    busy, stalled, later = asyncio.run(scenario())
    assert_refused(busy, 503, "busy")
    assert busy.headers["retry-after"] == "1"
    assert_refused(stalled, 408, "upload took")
    assert later.status_code == 200


def test_other_sites_are_refused_unless_allowed(client, connect, take):
    site = "https://tutor.example"
    assert_refused(client.post("/score", headers={"origin": site}, **take), 403, "other sites")
    assert_refused(client.get("/", headers={"host": "tutor.example"}), 403, "Host")
    for host in "localhost:8000", "127.0.0.1:8000", "[::1]:8000":
        assert client.get("/", headers={"host": host, "origin": f"http://{host}"}).status_code == 200
    allowing = connect(access=Access((site,)))
    assert allowing.post("/score", headers={"origin": site}, **take).headers["access-control-allow-origin"] == site
    assert allowing.get("/", headers={"host": "tutor.example"}).status_code == 200
    with pytest.raises(InputError, match="not an origin"):
        Access(("tutor.example",))
