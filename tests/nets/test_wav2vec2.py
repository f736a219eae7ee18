"""What needs the `neural` extra."""

import itertools
import json
import shutil

import numpy as np
import pytest

import aspiration
from aspiration import bundled
from aspiration.nets import wav2vec2
from aspiration.nets.wav2vec2 import Embeddings
from baseline_mfcc.corpus.audio import read_audio

pytest.importorskip("torch", reason="needs the neural extra")
LETTERS = ["", "", "", "", *" ETAONIHSRDLUMWCFGYPBVK'XJQZ"]  # the model's vocab.json
GREASY = "She had your dark suit in greasy wash water all year"


@pytest.fixture(scope="module")
def sentence(shared_data):
    return read_audio(shared_data / "timit-sample/dr2-marc0/sa1.wav")


@pytest.mark.parametrize("exact", [True, False])
def test_the_last_layer_spells_what_was_said(sentence, exact):
    from safetensors import safe_open

    from aspiration.nets.wav2vec2_encoder import weights_path

    with safe_open(weights_path(), "np") as file:
        weight, bias = file.get_tensor("lm_head.weight"), file.get_tensor("lm_head.bias")
    best = (Embeddings(sentence, exact).layers((12,))[:, 0] @ weight.T + bias).argmax(axis=1)
    spelled = "".join(LETTERS[letter] for letter, _ in itertools.groupby(best))
    assert spelled.startswith("SHE HAD YOUR DARK SUIT") and spelled.strip().endswith("WATER ALL YEAR")


def test_eight_bits_stay_close_to_float32_in_most_frames(demo):
    samples = read_audio(demo / "audio/m1-02.opus")
    quick, exact = (Embeddings(samples, exact).layers((5,)).astype(float) for exact in (False, True))
    assert np.median(np.linalg.norm(quick - exact, axis=2) / np.linalg.norm(exact, axis=2)) < 0.25


@pytest.mark.parametrize("length", [1600, 16000, 19200 + 80, 19200 + 400])
def test_layers_come_in_any_order_with_a_frame_for_each_20_ms(length, monkeypatch):
    monkeypatch.setattr(wav2vec2, "CHUNK_FRAMES", 60)
    samples = np.random.default_rng(0).standard_normal(length, np.float32)
    together, in_turn = Embeddings(samples).layers((1, 2, 3)), Embeddings(samples)
    assert len(together) == max(length // 320, 9)
    for layer in 2, 3, 1:
        assert (in_turn.layers((layer,))[:, 0] == together[:, layer - 1]).all()


def test_the_detector_is_blind_to_the_prompts_aspiration(demo):
    records = (
        aspiration.score(demo / "audio/m1-02.opus", f"{first}ोडा थीरकाना थूकदान ढेला", "hi", detector="neural")
        for first in "थत"
    )
    true, wrong = (record["words"][0]["phones"][0]["aspiration"] for record in records)
    assert true["probability"] == wrong["probability"]
    assert (true["expected"], wrong["expected"]) == (True, False)


def test_english_scores_mark_a_planted_error_and_pass_the_rest(sentence):
    right, planted = (
        aspiration.score(sentence, prompt, "en", rate=16000, detector="neural")
        for prompt in (GREASY, GREASY.replace("wash", "wall"))
    )
    assert right["scores"]["overall"] > 85
    assert planted["words"][7]["phones"][-1]["score"] < 50 < right["words"][7]["phones"][-1]["score"]


def test_scores_are_learned_and_used_with_two_jobs(run, shared_data, subset, tmp_path):
    corpus, model = subset(shared_data / "speechocean", tmp_path / "rated", 2, 5), tmp_path / "model"
    shutil.copy(shared_data / "speechocean/scores.json", corpus)
    shutil.copytree(bundled.FOLDER, model, ignore=shutil.ignore_patterns("scores-*"))
    run("learn", "scores", corpus, "--neural", "--model", model, "--nj", 2)
    run("evaluate", corpus, "--detector", "neural", "--no-ablation", "--model", model, "--out", tmp_path / "out")
    assert json.loads((tmp_path / "out/results.json").read_text())["agreement"]["phone"]["pearson_r"] > 0.3
