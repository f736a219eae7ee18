"""report.html in a browser."""

import csv
import json
import shutil
import time
from dataclasses import replace

import numpy as np
import pytest

from aspiration.assess.scorer import Scorer
from aspiration.assess.standings import Speaker, ranked
from aspiration.report.class_report import recording_element, write_class_report
from baseline_mfcc.corpus.audio import RATE, read_audio

MARKUP = '</script><i>"x"</i>'
FIRST_READING = """async () => {
  const element = document.querySelector("[data-recording]");
  window.sound = new Sound((await unpack({ element, ...JSON.parse(element.dataset.recording) })).sound);
}"""


@pytest.fixture(scope="module")
def scored(demo, run, subset, tmp_path_factory):
    """Three speakers' folder of results; one speaker's name and one prompt hold markup, and one file is missing."""
    folder = tmp_path_factory.mktemp("class")
    corpus = subset(demo, folder / "corpus", 3, 3)
    for name, old, new in [
        ("utt2spk", " f2\n", f" ={MARKUP}\n"),
        ("text", "f1-02 थोडा ", f"f1-02 थोडा{MARKUP}"),
        ("wav.scp", "f3-03.opus", "missing.opus"),
    ]:
        (corpus / name).write_text((corpus / name).read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
    reference = subset(demo, folder / "reference", 3, 1)
    run("score", corpus, "--lang", "hi", "--out", folder / "out", "--reference", reference, "--max-failed", "20%")
    return folder / "out"


@pytest.fixture(scope="module")
def scorer():
    return Scorer("hi")


@pytest.fixture(scope="module")
def assessment(scorer, spoken):
    return scorer.assess(read_audio(spoken[0]), spoken[1], speaker="s")


@pytest.fixture
def report_of(visit, scorer, tmp_path):
    def open_report(assessments):
        speakers = {}
        with (tmp_path / "elements").open("w", encoding="utf-8") as elements:
            for one in assessments:
                speakers.setdefault(one.record["speaker"], Speaker(one.record["speaker"])).add(one.record)
                elements.write(recording_element(one))
        write_class_report(
            tmp_path / "r.html", "class", ranked(speakers.values()), [], scorer.norms, tmp_path / "elements"
        )
        page = visit((tmp_path / "r.html").as_uri())
        page.wait_for_selector(".reading")
        return page

    return open_report


def test_the_file_alone_ranks_speakers_and_keeps_markup_as_text(visit, scored, tmp_path):
    shutil.copy(scored / "report.html", tmp_path)
    page = visit((tmp_path / "report.html").as_uri(), width=360, offline=True)
    rows = list(csv.DictReader((scored / "speakers.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [float(row["overall"]) for row in rows] == sorted((float(row["overall"]) for row in rows), reverse=True)
    assert f"'={MARKUP}" in [row["speaker"] for row in rows]
    assert page.locator("#speakers .link").all_inner_texts() == [row["speaker"].lstrip("'") for row in rows]
    assert "missing.opus" in page.locator("details").first.text_content()
    page.fill("#search", "<i>")
    assert MARKUP in page.wait_for_selector(".word-details h3:has-text('<i>')").inner_text()
    assert page.locator("i").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_word_shows_its_measures_contours_and_articulators(visit, scored):
    page = visit((scored / "report.html").as_uri())
    records = map(json.loads, (scored / "scores.jsonl").read_text(encoding="utf-8").splitlines())
    word = next(record for record in records if record["id"] == "f3-01")["words"][0]
    page.get_by_role("button", name="f3-01").press("Enter")
    page.wait_for_selector("#recording:focus h2:text('f3-01')")
    page.locator(".word").first.click()
    assert (
        page.locator(".natives text.value").first.text_content()
        == f"{word['phones'][0]['aspiration']['lag_vot_ms'] + 1e-6:.0f} ms"
    )
    assert page.locator(".natives").first.locator("rect").count() == 2
    for line in "heard", "expected":
        assert page.locator(f".pitch path.{line}").get_attribute("d").count("L") > 10
        assert page.locator(f".articulator path.{line}[d*=L]").count() == 8


def test_errors_lead_from_a_weak_sound_to_its_advice(report_of, assessment):
    record = json.loads(json.dumps(assessment.record)) | {"id": "planted", "speaker": "learner", "reason": None}
    for phone in (phone for word in record["words"] for phone in word["phones"]):
        phone |= {"heard": phone["phone"], "score": 100}
    word = record["words"][2]
    word["phones"][0] |= {"heard": "k", "score": 5, "advice": "Puff."}
    word["phones"][2] |= {"heard": None, "score": 0, "start": None, "end": None}
    word["inserted"] = [{"phone": "ə", "start": word["end"] - 0.02, "end": word["end"], "advice": "Stop sooner."}]
    page = report_of([assessment, replace(assessment, record=record)])
    assert "1 / 1 / 1" in page.locator("#speakers tr", has_text="learner").inner_text()
    page.click(".weak[data-speaker=learner][data-phone=kʰ]")
    page.wait_for_selector("#recordings-heading:focus")
    assert page.locator("#recordings .link").all_inner_texts() == ["planted"]
    assert page.locator(".findings .poor").all_inner_texts() == [
        "✗ /kʰ/ was heard as /k/. Puff.",
        "✗ /b/ was left out.",
        "✗ /ə/ was added. Stop sooner.",
    ]


def test_the_audio_is_the_recordings_to_the_sample(report_of, assessment):
    page, word = report_of([assessment]), assessment.record["words"][1]
    page.evaluate(FIRST_READING)
    played = np.array(page.evaluate("([start, end]) => [...sound.samples(start, end)]", [word["start"], word["end"]]))
    original = assessment.reading.speech.samples[round(word["start"] * RATE) :][: len(played)]
    assert np.corrcoef(played, original)[0, 1] > 0.99


def test_the_spectrogram_puts_a_tone_at_its_time_and_frequency(report_of, assessment):
    times = np.arange(len(assessment.reading.speech.samples)) / RATE
    tone = np.sin(2 * np.pi * 2000 * times) * (np.abs(times - 1.25) < 0.05)
    speech = replace(assessment.reading.speech, samples=tone.astype(np.float32))
    page = report_of([replace(assessment, reading=replace(assessment.reading, speech=speech))])
    page.evaluate(FIRST_READING)
    width, height, ink = page.evaluate("""() => {
      const canvas = sound.spectrogram(1, 2), { width, height } = canvas;
      const { data } = canvas.getContext("2d").getImageData(0, 0, width, height);
      return [width, height, data.filter((_, i) => i % 4 === 3).join()];
    }""")
    rows, columns = np.nonzero(np.array(ink.split(","), int).reshape(height, width) > 240)
    assert 8000 * (1 - (rows.mean() + 0.5) / height) == pytest.approx(2000, abs=40)
    assert 1 + (columns.mean() + 0.5) / width == pytest.approx(1.25, abs=0.002)


def test_a_thousand_recordings_stay_usable(report_of, assessment):
    headings = ({"id": f"take-{n:04}", "speaker": f"learner-{n % 40}"} for n in range(1000))
    page = report_of(replace(assessment, record=assessment.record | heading) for heading in headings)
    assert page.inner_text("#found") == "1000 recordings"
    assert page.locator("#recordings .link").count() == 50 and page.locator("canvas").count() == 1
    assert page.locator(".scatter").first.locator(".point").count() == 40
    page.click("#more")
    assert page.locator("#recordings .link").count() == 100
    start = time.monotonic()
    page.fill("#search", "take-0999")
    page.wait_for_selector("#recording h2:text('take-0999')")
    assert time.monotonic() - start < 5
