"""Pages are tested in a real Chromium, whose microphone plays a demo recording."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from baseline_mfcc.corpus.audio import RATE, read_audio, wav_bytes

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="session")
def spoken(demo) -> tuple[Path, str]:
    """A recording and its prompt."""
    return demo / "audio/f1-07.opus", "तुलसी थाली खूबी पीछडा"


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

    def open_page(url, width=1200, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 800}, **options))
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
