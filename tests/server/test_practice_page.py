"""The practice page against a real `aspiration serve`."""

import numpy as np
import pytest

from aspiration.report.reading import drawing, sound
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus

PHONE = {"width": 390, "height": 660}
WATCH_MICROPHONE = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = async wanted => {
    const stream = await open(wanted);
    window.track = stream.getAudioTracks()[0];
    window.settings = track.getSettings();
    return stream;
  };
}"""
UNANSWERED_MICROPHONE = """() => {
  const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
  navigator.mediaDevices.getUserMedia = wanted => new Promise(resolve => {
    window.allow = async () => {
      const stream = await open(wanted);
      window.track = stream.getAudioTracks()[0];
      resolve(stream);
    };
  });
}"""
SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("main *")]
  .filter(one => one.checkVisibility() && [...one.childNodes].some(node => node.nodeType === 3 && node.data.trim()))
  .map(one => parseFloat(getComputedStyle(one).fontSize)))"""


@pytest.fixture(scope="module")
def address(serve, demo, subset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("teacher")
    (folder / "drills.csv").write_text("drill,prompts\nWeek 1,काल | खाल\n", encoding="utf-8")
    reference = subset(demo, folder / "reference", 7, 1)
    return serve("--lang", "hi", "--lang", "en", "--drills", folder / "drills.csv", "--reference", reference)


@pytest.fixture
def practice(visit, address):
    def open_page(**options):
        page = visit(address, **options)
        page.wait_for_selector("#drill option", state="attached")
        return page

    return open_page


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    def save(samples):
        path = tmp_path_factory.mktemp("take") / "take.wav"
        path.write_bytes(audio.wav_bytes(samples))
        return path

    return save


def upload(page, recording, prompt=None):
    if prompt:
        page.fill("#prompt", prompt)
    with page.expect_response("**/practice") as answer:
        page.set_input_files("#file", recording)
    page.wait_for_selector("#cancel", state="hidden")
    return answer.value.json()


def in_view(page, selector):
    box = page.locator(selector).first.bounding_box()
    return box["y"] >= 0 and box["y"] + box["height"] <= page.viewport_size["height"]


def test_it_listens_on_loopback_by_default(address):
    assert address.startswith("http://127.0.0.1:")


def test_the_microphone_by_keyboard_alone_with_the_prompt_held(practice, spoken):
    page = practice(permissions=["microphone"])
    page.evaluate(WATCH_MICROPHONE)
    page.select_option("#drill", label="With a model recording")
    page.click("#previous")
    assert page.input_value("#prompt") == spoken[1]
    page.press("#next", "Tab")
    page.keyboard.press("Enter")
    page.get_by_text("Speak now").wait_for()
    assert not any(map(page.is_enabled, ["#next", "#lang", "#drill"])) and not page.is_editable("#prompt")
    page.wait_for_timeout(4500)
    page.keyboard.press("Enter")
    page.wait_for_selector(".reading")
    assert page.locator(".word .text").all_inner_texts() == spoken[1].split()
    assert page.locator(".word.unheard").count() == 0
    settings = page.evaluate("settings")
    assert [settings[name] for name in ("noiseSuppression", "autoGainControl", "echoCancellation")] == [False] * 3
    assert page.evaluate("track.readyState") == "ended"
    page.locator(".word").first.press("ArrowRight")
    page.keyboard.press("Space")
    assert page.inner_text(".word-panel h3 .text") == spoken[1].split()[1]


def test_a_phone_shows_the_advice_first_and_the_measurements_a_step_behind(practice, spoken, planted):
    page, misread = practice(**PHONE), planted("u", "s", {1: "t̪"})
    answer = drawing(misread, "hi") | {"sound": sound(misread), "trust": ""}
    page.route("**/practice", lambda route: route.fulfill(json=answer))
    word = upload(page, *spoken)["record"]["words"][1]
    card = page.locator(".correction", has_text="थ sounded like त")
    assert card.locator("mark").all_inner_texts() == ["था"]
    assert card.locator(".advice").inner_text() == word["phones"][0]["advice"]
    assert in_view(page, ".correction .advice")
    assert "VOT" not in page.inner_text("main")

    card.locator("button").click()
    assert page.evaluate("Sound.playing.buffer.duration") == pytest.approx(word["end"] - word["start"], abs=0.1)
    chips = [chip.split() for chip in page.locator(".sound .score").all_inner_texts()]
    assert chips[0][0] == "✗" and [int(score) for _, score in chips] == [phone["score"] for phone in word["phones"]]
    page.click(".measurements > summary")
    page.wait_for_selector("canvas")
    gauge = page.locator(".plosive .chart").first
    wanted, mark = gauge.locator("rect.target").bounding_box(), gauge.locator("line.value").bounding_box()
    assert mark["x"] < wanted["x"]
    burst, onset = (page.locator(f".spectrogram .{name}").bounding_box()["x"] for name in ("burst", "vowel_onset"))
    assert 0 < burst < onset < PHONE["width"] * 0.6
    assert page.evaluate(SMALLEST_TEXT) >= 13
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_real_word_without_its_aspiration(practice, shared_data, saved):
    (said,) = (one for one in read_corpus(shared_data / "marathi-words").utterances if one.id == "mrf1-35")
    page = practice()
    upload(page, saved(audio.load(said)), "धूत")
    assert said.text == "दूत" and page.locator(".correction .finding b").all_inner_texts() == ["ध sounded like द"]


def test_a_real_paragraph_leads_with_its_commonest_errors(practice, shared_data, saved):
    (said,) = (one for one in read_corpus(shared_data / "indian-english").utterances if one.id == "in13")
    page = practice(**PHONE)
    page.fill("#prompt", said.text)
    page.select_option("#lang", "en")
    corrections = upload(page, saved(audio.load(said)))["corrections"]
    counts = [len(correction["places"]) for correction in corrections]
    assert len(counts) > 3 and counts == sorted(counts, reverse=True)
    assert page.locator(".correction").count() == 3 and in_view(page, ".correction .advice")
    assert page.locator(".word").count() == 69
    assert page.locator("#result :is(button, summary):not([tabindex='-1'])").count() <= 8
    assert "of 69 words read correctly" in page.inner_text(".pace")
    page.get_by_role("button", name="Show all").click()
    assert page.locator(".correction").count() == len(counts)


def test_noise_and_other_words_are_no_tries_and_get_their_message_alone(practice, spoken, saved):
    page, samples = practice(), audio.read_audio(spoken[0])
    upload(page, *spoken)
    assert "native speakers was marked wrong" in page.inner_text(".reading")
    reason = upload(page, saved(np.random.default_rng(0).normal(0, 0.05, 3 * audio.RATE)))["record"]["reason"]
    assert page.inner_text("#result").split() == [*reason.split(), "Listen"]
    upload(page, saved(samples[: len(samples) * 3 // 4]))
    assert "worse than your last try" in page.inner_text("#status")
    assert page.inner_text("#status").count("→") == 1


def test_extra_words_are_shown_where_they_were_said(practice, spoken, saved):
    page = practice()
    record = upload(page, saved(np.tile(audio.read_audio(spoken[0]), 2)), spoken[1])["record"]
    parts = sorted(record["words"] + record["inserted_words"], key=lambda part: part["start"])
    shown = [text.split()[0] for text in page.locator(".passage button").all_inner_texts()]
    assert "+" in shown and shown == [part["text"] if "phones" in part else "+" for part in parts]


def test_any_change_clears_the_result(practice, spoken):
    page = practice()
    for change in lambda: page.click("#next"), lambda: page.select_option("#lang", "en"):
        upload(page, spoken[0])
        assert page.locator(".reading").count() == 1
        change()
        assert page.inner_text("#result") == page.inner_text("#status") == ""


def test_her_text_and_choices_outlast_a_drill_a_language_and_a_reload(practice):
    page, text = practice(), "Please call Stella.\nAsk her."
    page.fill("#prompt", text)
    page.select_option("#lang", "en")
    assert page.input_value("#prompt") == text
    page.select_option("#l1", "bengali")
    page.select_option("#drill", "v and b")
    page.click("#next")
    page.reload()
    page.wait_for_selector("#drill option", state="attached")
    assert [page.input_value(f"#{name}") for name in ("lang", "l1", "prompt")] == ["en", "bengali", "van ban"]
    page.select_option("#drill", label="My own text")
    assert page.input_value("#prompt") == text


def test_drills_follow_the_teacher_the_l1_and_the_target(practice):
    page = practice()
    assert (page.input_value("#drill"), page.input_value("#prompt")) == ("Week 1", "काल")
    page.select_option("#lang", "en")
    assert "puff of air" in page.input_value("#drill")
    page.select_option("#target", "indian")
    page.select_option("#l1", "german")
    offered = " ".join(page.locator("#drill option").all_inner_texts())
    assert "v and f" in offered and "v and b" not in offered and "puff of air" not in offered
    assert "pin" not in page.input_value("#prompt")


def test_a_prompt_has_its_roman_spelling_and_its_model_recording(practice, spoken):
    page = practice()
    assert page.wait_for_selector("#roman").inner_text() == "kāl" and page.is_hidden("#model")
    page.fill("#prompt", f"{spoken[1]}।")
    page.click("#model button")
    page.wait_for_function("() => Sound.playing")
    seconds = len(audio.read_audio(spoken[0])) / audio.RATE
    assert page.evaluate("Sound.playing.buffer.duration") == pytest.approx(seconds, abs=0.01)


def test_a_recording_outlasts_a_dropped_and_a_hung_network(practice, spoken):
    page, hung = practice(), []
    page.clock.install()
    page.route("**/practice", lambda route: route.abort(), times=1)
    page.fill("#prompt", spoken[1])
    page.set_input_files("#file", spoken[0])
    assert "did not answer" in page.wait_for_selector("#problem").inner_text()
    page.route("**/practice", lambda route: hung.append(route), times=1)
    page.click("#retry")
    page.clock.fast_forward(11000)
    assert "longer than usual" in page.inner_text("#status") and page.is_visible("#retry")
    page.click("#cancel")
    page.click("#retry")
    page.wait_for_selector(".word")
    assert len(hung) == 1 and page.is_hidden("#retry")


def test_an_unanswered_microphone_locks_nothing(practice, spoken):
    page = practice(permissions=["microphone"])
    page.evaluate(UNANSWERED_MICROPHONE)
    page.click("#record")
    assert page.is_visible("#cancel") and page.is_enabled("#upload") and page.is_enabled("#record")
    upload(page, *spoken)
    page.evaluate("allow()")
    assert page.evaluate("track.readyState") == "ended" and page.is_visible(".reading")


def test_a_refused_microphone_is_explained(practice):
    page = practice(permissions=[])
    page.click("#record")
    assert "upload a recording" in page.wait_for_selector("#problem").inner_text()


def test_an_unreadable_prompt_says_what_to_change_before_she_records(practice, spoken):
    page = practice()
    page.fill("#prompt", "a<i>b</i>c")
    problem = page.wait_for_selector("#problem").inner_text()
    assert "choose the language" in problem and "--" not in problem
    upload(page, spoken[0], "तुलसी<i>थाली</i>खूबी पीछडा")
    assert page.locator("i").count() == 0


def test_in_firefox(firefox, address, spoken):
    firefox.command("Navigate", url=address)
    firefox.wait_for("#roman")
    firefox.command("ElementClear", id=firefox.wait_for("#prompt"))
    firefox.type("#prompt", spoken[1])
    firefox.type("#file", spoken[0])
    firefox.click(".word")
    assert firefox.texts(".word .text") == spoken[1].split()
    firefox.click(".measurements > summary")
    firefox.wait_for("canvas")
    firefox.command("Refresh")
    firefox.wait_for("#roman")
    assert firefox.evaluate("document.getElementById('prompt').value") == spoken[1]
    firefox.click("#record")  # its fake microphone gives a tone
    firefox.wait_for("#record.recording")
    firefox.command("ExecuteAsyncScript", script="setTimeout(arguments[0], 1000)", args=[])
    firefox.click("#record")
    firefox.wait_for(".reading .reason")
