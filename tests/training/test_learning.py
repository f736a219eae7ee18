"""`aspiration learn`, on a few synthetic utterances: the parts are made, used, and refused when they are stale."""

import json
import shutil

import numpy as np
import pytest

import aspiration
from aspiration import bundled
from aspiration.align.hybrid import HybridModel, compact_inputs
from aspiration.align.loading import own_model
from aspiration.evaluate.word_marks import limits_for
from aspiration.nets.layers import load_arrays, save_arrays
from aspiration.training.crops import Crops
from aspiration.training.frame_labels import Labelled, Syllable
from baseline_mfcc.lexicon.languages import language

TONES_HZ = {1: 400, 2: 1200, 3: 2800}


def tones(*pdfs):
    """Each state is a tone of its own, for 20 frames."""
    hertz = np.repeat([TONES_HZ[pdf] for pdf in pdfs], 20 * 160)
    return (8000 * np.sin(2 * np.pi * hertz.cumsum() / 16000)).astype(np.int16), np.repeat(
        [(pdf, pdf) for pdf in pdfs], 20, axis=0
    ).astype(np.int16)


def test_labels_follow_the_sound_through_splices_voices_and_tempos():
    plain = Labelled(*tones(*[3, 1] * 8), [Syllable(n, n + 20, "k", "aː") for n in range(20, 320, 40)], "speaker")
    aspirated = Labelled(*tones(2, 2), [Syllable(0, 20, "kʰ", "aː")], "speaker", weight=1e-9)

    def loudest_hertz(samples):
        frames = samples[: len(samples) // 160 * 160].reshape(-1, 160)
        return 100.0 * np.abs(np.fft.rfft(frames * np.hanning(160))).argmax(axis=1, keepdims=True)

    heard, pdfs = Crops([plain, aspirated], [0]).batch(60, 200, loudest_hertz, np.random.default_rng(0))
    pdfs = pdfs[..., 1]
    assert 0.02 < np.mean(pdfs == 2) < 0.2  # only splices bring it in
    for pdf, hertz in TONES_HZ.items():
        assert np.mean(np.abs(np.log(heard[pdfs == pdf] / hertz + 1e-9)) < 0.45) > 0.8


@pytest.mark.parametrize(("always", "marked"), [(0, 35), (10, 35), (30, 47)])
def test_a_limit_marks_its_share_of_natives_words(always, marked):
    odds = np.r_[np.full(always, np.inf), np.random.default_rng(0).normal(size=1000 - always)]
    limits = limits_for([odds], "normal")
    assert (odds > limits.wrong).sum() == pytest.approx(marked, abs=1)
    assert limits.doubtful < limits.wrong
    assert limits_for([odds], "strict").wrong < limits.wrong < limits_for([odds], "lenient").wrong


def test_a_model_that_finds_no_word_gets_no_limit():
    with pytest.raises(aspiration.InputError, match="more speech"):
        limits_for([np.full(9, np.inf)], "normal")


@pytest.fixture
def model(mono, tmp_path):
    return shutil.copytree(mono, tmp_path / "model")


def test_norms_come_from_every_corpus_of_a_language(run, demo, subset, model, tmp_path):
    first, both = subset(demo, tmp_path / "first", 3, 1), subset(demo, tmp_path / "both", 3, 2)

    def learned(*corpora):
        run("learn", "norms", *(f"hi:{corpus}" for corpus in corpora), "--model", model, "--nj", 1, "--overwrite")
        return json.loads((model / "norms.json").read_text(encoding="utf-8"))["hi"]["log_durations"]

    assert learned(first, both) == pytest.approx(learned(both, first), abs=0.002)
    assert learned(first, both) != learned(both)
    assert bundled.norms(model, language("en")) == bundled.norms(bundled.FOLDER, language("en"))


def test_norms_of_other_phones_are_refused(run, tiny, model, synthetic):
    run("learn", "norms", f"hi:{tiny}", "--model", model, "--nj", 1)
    run("train", tiny, "--lang", "hi", "--out", model, "--overwrite", "--max-failed", "100%")
    with pytest.raises(aspiration.InputError, match="learn norms"):
        aspiration.score(*synthetic, "hi", rate=16000, model=model)


def test_a_network_and_its_verdicts(run, demo, small, subset, model, synthetic, tmp_path):
    run("learn", "network", f"hi:{small}", "--model", model, "--epochs", 0, "--nj", 1)
    assert isinstance(own_model(model), HybridModel)
    assert compact_inputs(synthetic[0]).shape[1] == own_model(model).network.weights[0].shape[0] // 5
    natives = subset(demo, tmp_path / "natives", 3, 2)
    run("learn", "verdicts", f"hi:{natives}", "--natives", f"hi:{natives}", "--model", model, "--nj", 1)
    scorer = aspiration.Scorer("hi", model=model)
    assert scorer.limits().wrong != aspiration.Scorer("hi", model="compact").limits().wrong
    assert scorer.limits("lenient").natives_marked <= scorer.limits("strict").natives_marked
    arrays = load_arrays(model / "network.npz")
    save_arrays(model / "network.npz", arrays | {"log_priors": arrays["log_priors"] + 1})
    with pytest.raises(aspiration.InputError, match="learn verdicts"):
        aspiration.Scorer("hi", model=model)


def test_an_encoder_is_learned_and_scores(run, tiny, synthetic, tmp_path, monkeypatch):
    pytest.importorskip("transformers", reason="needs the neural extra")
    monkeypatch.setenv("ASPIRATION_CACHE", str(tmp_path / "cache"))
    model = shutil.copytree(bundled.FOLDER, tmp_path / "model", ignore=shutil.ignore_patterns("*encoder*"))
    run("learn", "encoder", f"hi:{tiny}", "--model", model, "--epochs", 8, "--nj", 1)
    arrays = load_arrays(model / "encoder.npz")
    assert np.abs(arrays["adapter.layers.0.fc1.up"]).max() > 0
    assert sum(array.size for array in arrays.values()) < 4e6  # none of whisper's own 20 million
    assert len(aspiration.score(*synthetic, "hi", rate=16000, model=model)["words"]) == 4
