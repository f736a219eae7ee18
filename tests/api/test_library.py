import csv
import inspect
import io
import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import aspiration
from baseline_mfcc.corpus.audio import read_audio
from baseline_mfcc.corpus.textgrid import read_tiers

PROMPT = "थोडा थीरकाना थूकदान ढेला"


@pytest.fixture(scope="module")
def path(demo):
    return demo / "audio/m1-02.opus"


@pytest.fixture(scope="module")
def corpus(demo, subset, tmp_path_factory):
    """Four recordings, and a fifth that is missing."""
    folder = subset(demo, tmp_path_factory.mktemp("library") / "corpus", 2, 2)
    for name, value in ("wav.scp", "nowhere.wav"), ("text", "ताली"), ("utt2spk", "z"):
        with (folder / name).open("a", encoding="utf-8") as file:
            file.write(f"z-lost {value}\n")
    return folder


def python(code):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize("call", [aspiration.align, aspiration.measure], ids=["align", "measure"])
def test_every_kind_of_audio_gives_the_same_json(call, path):
    expected = json.dumps(call(path.read_bytes(), PROMPT, "hi"), allow_nan=False)
    with path.open("rb") as file:
        for audio in file, io.BytesIO(path.read_bytes()), read_audio(path):
            assert json.dumps(call(audio, PROMPT, "hi", rate=16000)) == expected
    assert json.dumps(call(path, PROMPT, "hi")).replace("m1-02", "audio") == expected


@pytest.mark.parametrize(("audio", "cause"), [(np.ones(9000), "rate="), (None, "Give a path"), (b"", "empty")])
def test_unusable_audio_is_named(audio, cause):
    with pytest.raises(aspiration.InputError, match=cause):
        aspiration.align(audio, PROMPT, "hi")


def test_pronounce():
    assert aspiration.pronounce("थाली!", "hi") == [{"text": "थाली", "pronunciations": [["t̪ʰ", "aː", "l", "iː"]]}]
    assert len(aspiration.pronounce("read", "en")[0]["pronunciations"]) == 2
    forms = aspiration.pronounce("permit", "en")[0]["pronunciations"]
    assert len(set(map(tuple, forms))) == len(forms)


def test_a_lexicon_overrides_pronunciations(tmp_path):
    (tmp_path / "lexicon.txt").write_text("थाली t̪ aː\n", encoding="utf-8")
    assert aspiration.pronounce("थाली", "hi", lexicon=tmp_path / "lexicon.txt")[0]["pronunciations"] == [["t̪", "aː"]]


def test_measure_corpus_gives_the_rows_of_the_command(run, corpus, tmp_path, caplog):
    run("measure", corpus, "--lang", "hi", "--out", tmp_path, "--max-failed", "0.5", "--nj", 1)
    with (tmp_path / "tokens.csv").open(encoding="utf-8-sig") as file:
        written = list(csv.DictReader(file))
    rows = aspiration.measure_corpus(corpus, "hi", nj=2)
    assert [{key: "" if cell is None else str(cell) for key, cell in row.items()} for row in rows] == written != []
    assert list(rows.failed) == ["z-lost"] and "nowhere.wav" in rows.failed["z-lost"]
    assert "1 of 5 utterances failed" in caplog.text
    again = aspiration.measure_corpus(corpus, "hi", alignments=tmp_path, nj=1)
    assert [row["phone"] for row in again] == [row["phone"] for row in rows]


def test_align_gives_the_times_of_the_command(run, demo, corpus, tmp_path):
    run("align", corpus, "--lang", "hi", "--out", tmp_path, "--max-failed", "0.5", "--nj", 1)
    first = aspiration.align_corpus(corpus, "hi", nj=1)[0]
    assert first["words"] == aspiration.align(demo / "audio/f1-01.opus", first["prompt"], "hi")["words"]
    phones = [(phone["start"], phone["end"], phone["phone"]) for word in first["words"] for phone in word["phones"]]
    assert phones == list(map(tuple, read_tiers(tmp_path / "f1-01.TextGrid")["phones"]))


def test_pronounce_and_score_over_a_corpus(corpus):
    spelled, scored = aspiration.pronounce_corpus(corpus, "hi"), aspiration.score_corpus(corpus, "hi", model=None, nj=1)
    assert len(spelled) == 5 and spelled[0]["words"] == aspiration.pronounce(spelled[0]["prompt"], "hi")
    assert [record["id"] for record in scored] + list(scored.failed) == [row["id"] for row in spelled]
    assert json.loads(json.dumps(scored, allow_nan=False)) == scored


def test_a_corpus_in_another_language_is_refused(corpus):
    with pytest.raises(aspiration.InputError, match="No utterance"):
        aspiration.align_corpus(corpus, "en", nj=1)


def test_own_times_give_the_features_that_measure_gives(path):
    measured = [row for row in aspiration.measure(path, PROMPT, "hi") if row["vowel_onset"]]
    marks = [{key: row[key] for key in ("phone", "burst", "vowel_onset")} for row in measured]
    spans = [{key: row[key] for key in ("phone", "start", "end")} for row in measured]
    samples = read_audio(path)
    for times in marks, spans, marks[:2] + spans[2:]:
        rows = aspiration.measure_at(samples, times, rate=16000)
        assert len(rows) == len(measured) > 5
        for row, expected in zip(rows, measured, strict=True):
            for name in "lag_vot_ms", "h1_h2_db", "a1_a3_db", "snr_db":
                assert row[name] == pytest.approx(expected[name], abs=0.3)


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        ({"phone": "kʰ", "burst": 310, "vowel_onset": 390}, "Give seconds"),
        ({"phone": "kʰ", "burst": 0.4, "vowel_onset": 0.3}, "burst <= vowel_onset"),
        ({"phone": "kʰ", "burst": 0.4}, "lacks times"),
        ({"phone": "kh", "start": 0.3, "end": 0.4}, "plosive in IPA"),
        ((0.3, 0.4), "a dict for each"),
    ],
)
def test_wrong_times_are_refused(path, times, cause):
    with pytest.raises(aspiration.InputError, match=cause):
        aspiration.measure_at(path, [times])


@pytest.mark.parametrize(
    "before", ["", "import aspiration.align.aligner", "from aspiration.align import tokens", "aspiration.Scorer"]
)
def test_align_is_a_function_and_a_package_in_any_order(before, path):
    code = f"""import aspiration; {before}
from aspiration import align
print(len(align({str(path)!r}, {PROMPT!r}, "hi")["words"]), align is aspiration.align)
import aspiration.align.loading as loading
print(aspiration.align.loading is loading)"""
    assert python(code) == ["4", "True", "True"]


def test_align_can_be_inspected_and_sent_to_a_worker():
    assert list(inspect.signature(aspiration.align).parameters)[:3] == ["audio", "prompt", "lang"]
    assert pickle.loads(pickle.dumps(aspiration.align)) is aspiration.align


def test_the_import_is_light_and_has_a_version():
    loaded, version = python("import sys, aspiration; print('numpy' in sys.modules, aspiration.__version__)")
    assert loaded == "False" and version[0].isdigit()
