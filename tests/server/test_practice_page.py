"""The practice page against a real `aspiration serve`."""

import subprocess
import sys

import httpx
import pytest

PHONE_WIDTH = 360
WATCH_MICROPHONE = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async wanted => {
    const stream = await open(wanted);
    window.track = stream.getAudioTracks()[0];
    window.settings = track.getSettings();
    return stream;
  };
}"""


@pytest.fixture(scope="module")
def address(browser):
    command = [sys.executable, "-m", "aspiration", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[2]
        finally:
            server.terminate()


@pytest.fixture
def practice(visit, address):
    def open_page(**options):
        page = visit(address, **options)
        page.wait_for_selector("#drill option", state="attached")
        return page

    return open_page


def upload(page, recording, prompt):
    page.fill("#prompt", prompt)
    with page.expect_response("**/practice"):
        page.set_input_files("#file", recording)
    page.wait_for_selector("#upload[aria-disabled=false]")


def test_it_listens_on_loopback_by_default(address):
    assert address.startswith("http://127.0.0.1:")


def test_the_microphone_by_keyboard_alone(practice, spoken):
    page = practice(permissions=["microphone"])
    page.evaluate(WATCH_MICROPHONE)
    for _ in range(4):
        page.keyboard.press("Tab")
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.insert_text(spoken[1])
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_text("Speak now").wait_for()
    page.wait_for_timeout(4500)
    page.keyboard.press("Enter")
    page.wait_for_selector(".reading")
    assert page.locator(".word .text").all_inner_texts() == spoken[1].split()
    assert page.locator(".scores div", has_text="completeness").locator("dd").inner_text() == "100"
    settings = page.evaluate("settings")
    assert [settings[name] for name in ("noiseSuppression", "autoGainControl", "echoCancellation")] == [False] * 3
    assert page.evaluate("track.readyState") == "ended"
    for _ in range(5):
        page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert page.inner_text(".word-details h3") == spoken[1].split()[1]


def test_a_phone_shows_the_whole_result(practice, address, spoken):
    recording, prompt = spoken
    form = {"files": {"audio": recording.read_bytes()}, "data": {"prompt": prompt, "lang": "hi"}}
    record = httpx.post(f"{address}score", **form, trust_env=False, timeout=60).json()
    word, page = record["words"][1], practice(width=PHONE_WIDTH)
    upload(page, recording, prompt)
    page.locator(".word").nth(1).click()
    page.click("summary")
    assert page.locator(".scores dd").all_inner_texts() == list(map(str, record["scores"].values()))
    chips = [chip.split() for chip in page.locator(".word[aria-pressed=true] .sound small").all_inner_texts()]
    assert [int(score) for _, score in chips] == [phone["score"] for phone in word["phones"]]
    assert all(mark in "✓~✗" for mark, _ in chips)
    assert page.evaluate("Sound.playing.buffer.duration") == pytest.approx(word["end"] - word["start"], abs=0.1)
    burst, onset = (page.locator(f".spectrogram .{name}").bounding_box()["x"] for name in ("burst", "vowel_onset"))
    assert 0 < burst < onset < PHONE_WIDTH / 2
    assert page.locator(".pitch path.heard").get_attribute("d").count("L") > 50
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH


def test_the_next_try_is_set_against_the_last(practice, spoken, demo):
    page = practice()
    upload(page, demo / "audio/f1-01.opus", spoken[1])
    assert "last try" not in page.inner_text("#status")
    upload(page, *spoken)
    assert "better than your last try" in page.inner_text("#status")
    assert page.locator(".scores .change").first.inner_text().startswith("▲ up")


def test_drills_follow_the_language_and_the_l1(practice):
    page = practice()
    page.select_option("#drill", label="Patil and Rao's word list")
    page.click("#next")
    assert page.input_value("#prompt") == "काजू"
    page.select_option("#lang", "en")
    offered = {}
    for l1 in "bengali", "german":
        page.select_option("#l1", l1)
        offered[l1] = page.locator("#drill option").all_inner_texts()
    assert "v and b" in offered["bengali"] and "v and b" not in offered["german"]
    assert page.input_value("#prompt").isascii() and page.is_visible("#target")


def test_markup_in_a_prompt_stays_text(practice, spoken):
    page = practice()
    upload(page, spoken[0], "तुलसी<i>थाली</i>खूबी पीछडा")
    assert page.locator(".word .text").first.inner_text() == "तुलसी<i>थाली</i>खूबी"
    upload(page, spoken[0], "a<i>b</i>c")
    assert "a<i>b</i>c" in page.inner_text("#problem")
    assert page.locator("i, .reading").count() == 0


def test_a_refused_microphone_is_explained(practice):
    page = practice(permissions=[])
    page.click("#record")
    assert "upload a recording" in page.wait_for_selector("#problem").inner_text()
