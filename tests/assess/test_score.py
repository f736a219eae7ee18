import json
import shutil

import numpy as np
import pytest

import aspiration
from aspiration import bundled
from aspiration.nets.layers import save_arrays
from aspiration.studies.robustness import flipped
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.lexicon.phones import is_plosive


def phones(record):
    return [phone for word in record["words"] for phone in word["phones"]]


def test_the_command_the_path_and_the_array_give_one_record(run, demo, synthetic):
    samples, prompt = synthetic
    path = demo / "audio/m1-02.opus"
    record = json.loads(run("score", path, prompt, "--lang", "hi", "--json").stdout)
    assert record == aspiration.score(path, prompt, "hi")
    assert record["words"] == aspiration.score(np.stack([0 * samples, samples], 1), prompt, "hi", rate=16000)["words"]
    assert [word["text"] for word in record["words"]] == prompt.split()
    assert {"overall", "accuracy", "completeness", "fluency", "prosody"} <= record["scores"].keys()
    assert all(0 <= phone["score"] <= 100 for phone in phones(record))
    assert "probability of aspiration" in run("score", path, prompt, "--lang", "hi").stdout


def test_a_torch_tensor_is_accepted(hindi, synthetic):
    torch = pytest.importorskip("torch", reason="needs the neural extra")
    tensor = torch.tensor(synthetic[0], requires_grad=True)[None]
    assert hindi.score(tensor, synthetic[1], rate=16000) == hindi.score(*synthetic, rate=16000)


@pytest.mark.parametrize("options", [{}, {"l1": "tamil"}, {"detector": "ap-gmm"}, {"detector": "mfcc-hmm"}])
def test_the_probability_is_blind_to_the_prompts_aspiration(synthetic, options):
    scorer = aspiration.Scorer("hi", **options)
    words = scorer.lexicon.words(synthetic[1])
    true, wrong = (
        [p["aspiration"] for p in phones(scorer.assess(*synthetic, prompt).record) if is_plosive(p["phone"])]
        for prompt in (words, list(map(flipped, words)))
    )
    assert len(true) >= 5
    assert [found["probability"] for found in true] == [found["probability"] for found in wrong]
    assert [found["expected"] for found in true] == [not found["expected"] for found in wrong]


def test_real_words_are_judged_and_a_wrong_one_is_advised(shared_data):
    scorer, utterances = aspiration.Scorer("mr"), read_corpus(shared_data / "marathi-words").utterances
    right = [phones(scorer.assess(audio.load(u), u.text).record)[0] for u in utterances if u.text[0] not in "पफ"]
    assert np.mean([(p["aspiration"]["probability"] > 0.5) == p["aspiration"]["expected"] for p in right]) > 0.75
    plain = [scorer.assess(audio.load(u), "थेल").record["words"][0] for u in utterances if u.text == "तेल"]
    worst = min(plain, key=lambda word: word["phones"][0]["aspiration"]["probability"])
    assert worst["error"] == "mispronunciation"
    assert worst["phones"][0]["heard"] == "t̪"
    assert "puff of air" in worst["phones"][0]["advice"]
    assert worst["phones"][0]["score"] < 20


def test_noise_is_not_praised_in_hindi_and_silence_is_refused(hindi):
    record = hindi.score(np.random.default_rng(0).standard_normal(24000), "थाली", rate=16000)
    assert record["scores"]["overall"] < 50
    assert record["reason"]
    with pytest.raises(aspiration.UtteranceError, match="silent"):
        hindi.score(np.zeros(16000), "थाली", rate=16000)
    with pytest.raises(aspiration.InputError, match="rate"):
        hindi.score(np.ones(16000), "थाली")


def test_a_model_folders_own_landmarks_are_used(hindi, synthetic, tmp_path):
    shutil.copytree(bundled.FOLDER, tmp_path / "model")
    swapped = bundled.landmarks()
    swapped.network.weights[-1] = swapped.network.weights[-1][:, ::-1]
    save_arrays(tmp_path / "model" / bundled.LANDMARKS_FILE, swapped.arrays())
    scorers = hindi, aspiration.Scorer("hi", model=tmp_path / "model")
    usual, own = (phones(scorer.score(*synthetic, rate=16000))[0] for scorer in scorers)
    assert usual["end"] == own["end"]
    assert usual["aspiration"]["vowel_onset"] != own["aspiration"]["vowel_onset"]
