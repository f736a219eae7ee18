"""Pages are tested in a real Chromium, whose microphone plays a demo recording, and in a real Firefox."""

import copy
import io
import shutil
import subprocess
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from marionette import start_firefox

from aspiration.assess.scorer import Scorer
from baseline_mfcc.corpus.audio import RATE, read_audio, wav_bytes

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def spoken(demo) -> tuple[Path, str]:
    """A recording and its prompt."""
    return demo / "audio/f1-07.opus", "तुलसी थाली खूबी पीछडा"


@pytest.fixture(scope="session")
def page_scorer():
    return Scorer("hi")


@pytest.fixture(scope="session")
def drawn(page_scorer, spoken):
    """An assessment for the pages to draw."""
    return page_scorer.assess(read_audio(spoken[0]), spoken[1], speaker="s")


@pytest.fixture(scope="session")
def planted(drawn):
    """`planted(id, speaker, {word: heard})` is that assessment, all right but for those words' first sounds."""

    def plant(utt, speaker, errors=(), overall=90, texts=(), reason=None):
        record = copy.deepcopy(drawn.record) | {"id": utt, "speaker": speaker, "reason": reason}
        record["scores"]["overall"] = overall
        for index, word in enumerate(record["words"]):
            word |= {"error": None, "verdict": "right", "inserted": [], "text": dict(texts).get(index, word["text"])}
            for phone in word["phones"]:
                phone |= {"heard": phone["phone"], "verdict": "right", "score": 100}
        for index, heard in dict(errors).items():
            word = record["words"][index]
            word |= {"error": "mispronunciation", "verdict": "wrong"}
            word["phones"][0] |= {"heard": heard, "verdict": "wrong", "score": 5, "advice": "Puff."}
            word["phones"][0]["aspiration"]["probability"] = 0.05
        return replace(drawn, record=record)

    return plant


@pytest.fixture(scope="session")
def pdf_pages():
    """`pdf_pages(data)` is each page's text, without ligatures and with single spaces."""
    reader = pytest.importorskip("pypdf").PdfReader

    def read(data):
        texts = (unicodedata.normalize("NFKC", page.extract_text()) for page in reader(io.BytesIO(data)).pages)
        return [" ".join(text.split()) for text in texts]

    return read


@pytest.fixture(scope="module")
def serve():
    """`serve(*options)` starts `aspiration serve` on a free port, and returns its address."""
    servers = []

    def start(*options):
        command = [sys.executable, "-m", "aspiration", "serve", "--port", "0", *map(str, options)]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return servers[-1].stdout.readline().split()[2]

    yield start
    for server in servers:
        server.terminate()
        server.communicate()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs Firefox on PATH")
    with start_firefox(program, tmp_path_factory.mktemp("firefox")) as started:
        yield started


# Not for the session: while Playwright's event loop runs, no other test can start one.
@pytest.fixture(scope="module")
def browser(spoken, tmp_path_factory):
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        pytest.skip("needs Chromium on PATH")
    api = pytest.importorskip("playwright.sync_api")
    heard = tmp_path_factory.mktemp("microphone") / "heard.wav"
    heard.write_bytes(wav_bytes(np.pad(read_audio(spoken[0]), RATE // 2)))
    microphone = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={heard}%noloop"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET + microphone)


@pytest.fixture
def visit(browser):
    """`visit(url)` is a page. The test fails if its scripts do, or if it asks for anything outside `url`."""
    faults, contexts = [], []

    def open_page(url, width=1200, height=800, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": height}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: request.url.startswith((url, "blob:")) or faults.append(request.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
