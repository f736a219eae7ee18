import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from aspiration import bundled
from aspiration.evaluate.judgements import read_judgements
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.textgrid import Interval, write_textgrid
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.streams import FOLDER, NO_POSITION, Hamm

RECIPES = Path(__file__).parents[2] / "recipes"


def results(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))


def recipe(name, *arguments):
    done = subprocess.run([RECIPES / name / "run.sh", *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr


@pytest.fixture(autouse=True)
def this_environment(monkeypatch):
    import sys

    monkeypatch.setenv("ASPIRATION_VENV", sys.prefix)


@pytest.fixture(scope="module")
def small_timit(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("timit")
    for path in (shared_data / "timit-sample").glob("*/sa*"):
        (folder / path.parent.name).mkdir(exist_ok=True)
        shutil.copyfile(path, folder / path.parent.name / path.name)
    return folder


@pytest.fixture(scope="module")
def rated(shared_data, subset, tmp_path_factory):
    """As speechocean762 is published: its scores in resource/, beside the data directory."""
    root = tmp_path_factory.mktemp("speechocean")
    (root / "resource").mkdir()
    shutil.copyfile(shared_data / "speechocean/scores.json", root / "resource/scores.json")
    return subset(shared_data / "speechocean", root / "test", 1)


def test_the_indian_english_recipe(shared_data, subset, small_timit, tmp_path):
    hindi, indian = (
        subset(shared_data / "hindi-read", tmp_path / "hi", 10),
        subset(shared_data / "indian-english", tmp_path / "in", 1, 2),
    )
    corpora = "--english", shared_data / "timit-sample", "--hindi", hindi, "--labelled", small_timit, "--indian", indian
    recipe("indian_english", *corpora, "--out", tmp_path)
    english, mixed = Model(tmp_path / "english-47"), Model(tmp_path / "english-52")
    assert (len(english.gaussians), len(mixed.gaussians), len(Model(tmp_path / "hindi-48").gaussians)) == (
        141,
        156,
        144,
    )
    cepstra = np.random.default_rng(0).standard_normal((20, 13)).astype(np.float32)
    for unit, donor in ("s", english), ("ʈ", Model(tmp_path / "hindi")):
        own, theirs = (model.evidence(cepstra).scores(0, 20, np.array(model.pdfs_of(unit))) for model in (mixed, donor))
        assert own == pytest.approx(theirs, rel=1e-3)
    chosen = results(tmp_path / "planted-sets")["variants"]["pooled, network"]
    assert chosen["accuracy"] > chosen["doing_nothing"]
    assert chosen["top_1"] <= chosen["top_5"] <= chosen["utterances"] == 16
    assert "Normalised likelihood error" in (tmp_path / "labels/report.html").read_text(encoding="utf-8")
    assert results(tmp_path / "accent")["changed"]["natives"]["auc_against_learners"] > 0.9


def test_the_articulatory_recipe_and_its_rules_in_score(run, small_timit, rated, tmp_path):
    recipe("articulatory", "--natives", small_timit, "--rated", rated, "--out", tmp_path)
    assert all(stream["network"] > 0.5 for stream in results(tmp_path / "streams")["streams"].values())
    scores = results(tmp_path / "scores")
    assert scores["agreement"]["overall"]["pearson_r"] > 0.5
    assert {"+ articulators", "+ ap", "+ durations", "all"} <= scores["evidence"].keys()
    arguments = (
        small_timit / "dr2-marc0/sa1.wav",
        "She had your dark suit in greasy wash water all year",
        "--lang",
        "en",
    )
    record = json.loads(run("score", *arguments, "--json", "--hamm", tmp_path / "streams/hamm.json").stdout)
    rules = json.loads((tmp_path / "streams/hamm.json").read_text(encoding="utf-8"))["rules"]
    spoken = [phone for word in record["words"] for phone in word["phones"] if phone["start"] is not None]
    ruled = [phone for phone in spoken if any(name.startswith(f"{phone['phone']} -> ") for name in rules)]
    assert ruled == [phone for phone in spoken if "hamm" in phone] != []
    assert all(f"{phone['phone']} -> {error}" in rules for phone in ruled for error in phone["hamm"])


def test_a_stream_never_jumps_over_a_position(shared_data):
    from baseline_mfcc.corpus.audio import read_audio

    samples = features.normalise(read_audio(shared_data / "timit-sample/dr2-marc0/sa1.wav"))
    streams = Hamm(bundled.FOLDER / FOLDER).decode(features.mfcc(samples))
    steps = np.abs(np.diff(streams, axis=0))[(streams[1:] != NO_POSITION) & (streams[:-1] != NO_POSITION)]
    assert steps.max() == 1


def test_l2_arctic_labels(demo, tmp_path):
    shutil.copyfile(demo / "audio/m1-02.opus", tmp_path / "a.opus")
    labels = ["sil", "TH,T,s", "R", "IY1", "sil,AH,a", "sp", "K", "AE1,err,s", "T,sil,d"]
    phones = [Interval(n / 10, (n + 1) / 10, label) for n, label in enumerate(labels)]
    write_textgrid(
        tmp_path / "a.TextGrid",
        1,
        {"words": [Interval(0.1, 0.5, "three"), Interval(0.6, 0.9, "cat")], "phones": phones},
    )
    judged = read_judgements(read_corpus(tmp_path))["a"]
    assert judged.canonical == (("TH", "R", "IY1"), ("K", "AE1", "T"))
    assert judged.phones.tolist() == [0, 1, 1, 1, 0, 0]
    assert judged.heard == (("t",), ("ɹ",), ("i", "ʌ"), ("k",), None, ())


def test_a_model_of_ones_own_scores(run, demo, subset, tmp_path):
    corpus, model = subset(demo, tmp_path / "data", 10), tmp_path / "model"
    run("train", corpus, "--lang", "hi", "--out", model)
    run("learn", "network", f"hi:{corpus}", "--model", model, "--epochs", "3")
    for part in "norms", "detector", "streams":
        run("learn", part, f"hi:{corpus}", "--model", model)
    assert "skipped" in run("learn", "norms", f"hi:{corpus}", "--model", model).stderr
    utterance = read_corpus(corpus).utterances[0]
    own, bundled_record = (
        json.loads(run("score", utterance.audio, utterance.text, "--lang", "hi", "--json", *options).stdout)
        for options in (["--model", model], [])
    )
    assert own["scores"]["completeness"] == 100
    assert own["words"] != bundled_record["words"]
