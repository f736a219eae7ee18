"""report.html in a browser."""

import csv
import json
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest

from aspiration.assess.scores import OTHER_WORDS
from aspiration.assess.standings import Speaker, ranked
from aspiration.report.class_report import recording_element, write_class_report
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.corpus.records import Failure

MARKUP = '</script><i>"x"</i>'
PUPILS = [f"pupil{number:02}" for number in range(17)]
FAILURES = [Failure(f"lost{number:02}", f"Cause {number}.") for number in range(25)]
FIRST_READING = """async () => {
  window.sound = new Sound((await unpack(readRecordings()[0])).sound);
}"""
FOCUS_IN_VIEW = """() => {
  const { top, bottom } = document.activeElement.getBoundingClientRect();
  return top >= -1 && bottom <= innerHeight + 1;
}"""


@pytest.fixture(scope="module")
def scored(demo, run, subset, tmp_path_factory):
    """Three speakers' results. One speaker's name and one prompt hold markup, and f3's files are all missing."""
    folder = tmp_path_factory.mktemp("class")
    corpus = subset(demo, folder / "corpus", 2, 3)
    for name, old, new in [
        ("utt2spk", " f2\n", f" ={MARKUP}\n"),
        ("text", "f1-02 थोडा ", f"f1-02 थोडा{MARKUP}"),
        ("wav.scp", "audio/f3-", "audio/missing-"),
    ]:
        (corpus / name).write_text((corpus / name).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    reference = subset(demo, folder / "reference", 2, 1)
    for table in reference.iterdir():
        table.write_text(table.read_text(encoding="utf-8").partition("\n")[2], encoding="utf-8")  # f1-02 is left
    options = "--reference", reference, "--max-failed", "50%", "--nj", 1
    run("score", corpus, "--lang", "hi", "--out", folder / "out", *options)
    return folder / "out"


@pytest.fixture(scope="module")
def report_of(page_scorer, tmp_path_factory):
    def write(assessments, failures=()):
        folder = tmp_path_factory.mktemp("report")
        speakers = {"absent": Speaker("absent", failed=[utt for utt, _ in failures])} if failures else {}
        with (folder / "elements").open("w", encoding="utf-8") as elements:
            for one in assessments:
                speakers.setdefault(one.record["speaker"], Speaker(one.record["speaker"])).add(one.record)
                elements.write(recording_element(one, "hi"))
        write_class_report(
            folder / "r.html", "class", ranked(speakers.values()), failures, page_scorer, folder / "elements"
        )
        return (folder / "r.html").as_uri()

    return write


@pytest.fixture(scope="module")
def class_of_17(report_of, planted):
    """Each says ख as क twice and once as ग, in the weakest recording; and an 18th has only failures."""
    takes = [
        planted(f"{name}-{take}", name, {2: heard}, overall=60 + number + take)
        for number, name in enumerate(PUPILS)
        for take, heard in enumerate(["ɡ", "k", "k"])
    ]
    return report_of([*takes, planted("stray", PUPILS[-1], overall=0, reason=OTHER_WORDS)], FAILURES)


def listed(page):
    return page.locator(".recording-name").all_inner_texts()


def test_the_file_alone_names_everyone_and_keeps_markup_as_text(visit, scored, tmp_path):
    shutil.copy(scored / "report.html", tmp_path)
    page = visit((tmp_path / "report.html").as_uri(), width=360, offline=True)
    rows = list(csv.DictReader((scored / "speakers.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert f"'={MARKUP}" in [row["speaker"] for row in rows]
    assert [rows[-1][name] for name in ("speaker", "failed", "overall")] == ["f3", "2", ""]
    assert page.locator("#speakers .name").all_inner_texts() == [row["speaker"].lstrip("'") for row in rows[::-1]]
    assert "missing-01.opus" in page.inner_text("#class .failures")
    page.locator("#speakers .name", has_text=MARKUP).click()
    assert MARKUP in page.inner_text(".pupil:not(.elsewhere) h2") and listed(page)[0].startswith("f2-")
    assert page.locator(":is(a, h2, .row, .reading) i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_word_shows_its_measures_contours_and_articulators(visit, scored):
    page = visit((scored / "report.html").as_uri())
    records = map(json.loads, (scored / "scores.jsonl").read_text(encoding="utf-8").splitlines())
    word = next(record for record in records if record["id"] == "f2-02")["words"][0]
    page.locator(".row", has_text="f2-02").press("Enter")
    page.locator(".word").first.click()
    page.click(".measurements > summary")
    page.click(".articulators > summary")
    page.wait_for_selector(".articulator")
    lag_ms = word["phones"][0]["aspiration"]["lag_vot_ms"]
    assert page.locator(".natives text.value").first.text_content() == f"{lag_ms + 1e-6:.0f} ms"
    for line in "heard", "expected":
        assert page.locator(f".pitch path.{line}").get_attribute("d").count("L") > 10
        assert page.locator(f".articulator path.{line}[d*=L]").count() == 8


@pytest.mark.parametrize("width", [1200, 390])
def test_everyone_is_shown_and_those_who_need_help_come_first(visit, class_of_17, width):
    page = visit(class_of_17, width=width)
    assert page.locator("#speakers .name:visible").all_inner_texts() == ["absent", *PUPILS]
    assert page.inner_text(".lead").startswith("18 pupils and 77 recordings, of which 1 held other words")
    assert page.locator("#speakers tr", has_text=PUPILS[-1]).locator("b").inner_text() == "77"
    assert page.locator("#class .failures tbody tr").count() == len(FAILURES)
    dots = [dot.bounding_box() for dot in page.locator("#targets .lined b:visible").all()]
    assert len({dot["x"] for dot in dots}) == 1 and len({dot["y"] for dot in dots}) == len(PUPILS)
    clipped = "[...document.querySelectorAll('html, table, table *')].some(one => one.getBoundingClientRect().right > "
    assert not page.evaluate(f"{clipped}{width})")


def assert_printed_whole(pages):
    own_pages = pages[-len(PUPILS) :]
    overview = " ".join(pages[: -len(PUPILS) - 1])
    for number, (name, text) in enumerate(zip(PUPILS, own_pages, strict=True)):
        assert set(re.findall(r"pupil\d\d", text)) == {name}
        assert "2 of 3" in text and "Puff." in text and all(f"{name}-{take}" in text for take in range(3))
        # Its five columns: name, score, words a minute, recordings and the habit.
        assert re.search(rf"{name} ?{61 + number} \d+ 3 .{{0,70}}sounded like.{{0,9}} in 2 of 3", overview), name
    assert all(f"{utt} {reason}" in overview for utt, reason in FAILURES)


def test_print_has_every_row_and_column_and_a_page_for_each_pupil(visit, class_of_17, pdf_pages):
    page = visit(class_of_17)
    page.click("#speakers .name >> nth=3")  # whatever is on the screen
    assert_printed_whole(pdf_pages(page.pdf(format="A4")))


def test_in_firefox(firefox, class_of_17, pdf_pages):
    firefox.command("Navigate", url=class_of_17)
    assert_printed_whole(pdf_pages(firefox.print_a4()))
    firefox.click("#speakers .habit")
    firefox.wait_for(".word-panel")
    assert firefox.texts(".word-panel .finding") == ["ख sounded like क. Puff."]
    firefox.command("Back")
    firefox.wait_for("#speakers .habit:focus")


def test_a_habit_is_the_commonest_confusion_and_leads_to_an_example_of_it(visit, class_of_17):
    page = visit(class_of_17)
    assert page.locator("#speakers .habits").nth(1).inner_text().replace("\xa0", " ") == "ख sounded like क in 2 of 3"
    page.click("#speakers .habit")
    assert page.wait_for_selector(".word-panel .finding").inner_text() == "ख sounded like क. Puff."
    assert listed(page) == ["pupil00-1", "pupil00-2"]


def test_a_filter_finds_the_whole_word_and_the_sound_in_it(visit, report_of, planted):
    takes = [
        planted("part", "s", texts={0: "चुने"}, overall=10),
        planted("elsewhere", "s", {2: "k"}, texts={1: "ने"}, overall=20),
        planted("both", "s", {0: "ʈ", 2: "k"}, texts={2: "ने"}, overall=30),
    ]
    page = visit(report_of(takes))
    page.fill("#word", " ने।")
    assert page.wait_for_selector(".word-panel h3 .text").inner_text() == "ने"
    assert listed(page) == ["elsewhere", "both"]
    page.select_option("#sound", "kʰ")
    assert listed(page) == ["both"]
    assert page.wait_for_selector(".word-panel h3 .text").inner_text() == "ने"
    page.fill("#word", "elsew")
    assert listed(page) == ["elsewhere"]


def test_the_keyboard_passes_long_lists_and_back_and_reload_keep_her_place(visit, class_of_17):
    page = visit(class_of_17, height=500)
    page.press("#class .skip >> nth=0", "Enter")
    page.keyboard.press("Tab")
    assert page.locator("#shared a:focus").count() == 1 and page.evaluate(FOCUS_IN_VIEW)

    link = page.locator("#speakers .name", has_text="pupil12")
    link.focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    page.wait_for_selector(".pupil:focus")
    assert len(listed(page)) == 3 and page.is_hidden("#speakers")
    page.locator(".row").nth(2).click()
    page.locator(".word").nth(1).click()
    page.wait_for_timeout(300)
    place = page.evaluate("scrollY")
    page.reload()
    page.wait_for_selector(".word[aria-pressed=true]")
    assert "pupil12-2" in page.inner_text(".row[aria-expanded=true]") and page.evaluate("scrollY") == place > 0
    page.go_back()
    page.go_back()
    page.wait_for_selector("#speakers .name:focus:text('pupil12')")
    assert page.evaluate("scrollY") == scrolled > 0

    assert page.inner_text("#found") == "The first 20 of 52 recordings"
    page.press("#all", "Enter")
    assert len(listed(page)) == 52 and page.evaluate(FOCUS_IN_VIEW)


def test_the_audio_is_the_recordings_to_the_sample(visit, report_of, drawn):
    page, word = visit(report_of([drawn])), drawn.record["words"][1]
    page.evaluate(FIRST_READING)
    played = np.array(page.evaluate("([start, end]) => [...sound.samples(start, end)]", [word["start"], word["end"]]))
    original = drawn.reading.speech.samples[round(word["start"] * RATE) :][: len(played)]
    assert np.corrcoef(played, original)[0, 1] > 0.99


def test_the_spectrogram_puts_a_tone_at_its_time_and_frequency(visit, report_of, drawn):
    times = np.arange(len(drawn.reading.speech.samples)) / RATE
    tone = np.sin(2 * np.pi * 2000 * times) * (np.abs(times - 1.25) < 0.05)
    speech = replace(drawn.reading.speech, samples=tone.astype(np.float32))
    reading = replace(drawn.reading, observation=replace(drawn.reading.observation, speech=speech))
    page = visit(report_of([replace(drawn, reading=reading)]))
    page.evaluate(FIRST_READING)
    width, height, ink = page.evaluate("""() => {
      const canvas = sound.spectrogram(1, 2), { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
      return [width, height, data.filter((_, i) => i % 4 === 3).join()];
    }""")
    rows, columns = np.nonzero(np.array(ink.split(","), int).reshape(height, width) > 240)
    assert 8000 * (1 - (rows.mean() + 0.5) / height) == pytest.approx(2000, abs=40)
    assert 1 + (columns.mean() + 0.5) / width == pytest.approx(1.25, abs=0.002)
