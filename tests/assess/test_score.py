import json
import shutil

import numpy as np
import pytest

import aspiration
from aspiration import bundled
from aspiration.acoustics import degradations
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


@pytest.mark.parametrize("case", ["noise", "hum", "another sentence", "half read"])
def test_what_is_not_the_prompt_is_never_praised(english, sentence, case):
    samples, prompt = sentence
    samples, prompt = {
        "noise": (np.random.default_rng(0).standard_normal(48000), prompt),
        "hum": (np.sin(np.arange(48000) / 20), prompt),
        "another sentence": (samples, "Nobody in the village remembers a colder morning"),
        "half read": (samples[: len(samples) // 2], prompt),
    }[case]
    record = english.score(samples, prompt, rate=16000)
    assert record["scores"]["overall"] < 50
    assert record["reason"]
    assert len(record["words"]) == len(prompt.split())


def test_noise_is_not_praised_in_hindi_and_silence_is_refused(hindi):
    record = hindi.score(np.random.default_rng(0).standard_normal(24000), "थाली", rate=16000)
    assert record["scores"]["overall"] < 50
    assert record["reason"]
    with pytest.raises(aspiration.UtteranceError, match="silent"):
        hindi.score(np.zeros(16000), "थाली", rate=16000)
    with pytest.raises(aspiration.InputError, match="rate"):
        hindi.score(np.ones(16000), "थाली")


def test_natives_score_near_the_top(timit):
    records = [aspiration.score(samples, prompt, "en", rate=16000) for samples, prompt in list(timit.values())[::4]]
    assert np.median([record["scores"]["overall"] for record in records]) >= 85


def test_a_planted_substitution_is_named(english, sentence):
    record = english.score(sentence[0], sentence[1].replace("suit", "shoot"), rate=16000)
    first = record["words"][4]["phones"][0]
    assert (first["phone"], first["heard"], first["rule"]) == ("ʃ", "s", "s_for_sh")
    assert first["score"] < 50


def test_a_users_variant_lexicon(sentence, tmp_path):
    (tmp_path / "variants").write_text("Gracie ɡ ɹ i s i\n", encoding="utf-8")
    record = aspiration.score(
        sentence[0], sentence[1].replace("greasy", "Gracie"), "en", rate=16000, variants=tmp_path / "variants"
    )
    assert [(p["heard"], p["rule"]) for p in record["words"][6]["phones"] if p["heard"] != p["phone"]] == [
        ("i", "lexicon")
    ]


def test_the_indian_target_accepts_what_a_model_indian_speaker_does(shared_data):
    utterance = read_corpus(shared_data / "indian-english").utterances[0]
    american, indian = (
        {p["heard"] for p in phones(aspiration.score(utterance.audio, utterance.text, "en", l1="hindi", target=target))}
        for target in ("american", "indian")
    )
    assert {"d̪", "k˭"} <= american
    assert not {"d̪", "k˭", "ʈ", "ʋ"} & indian


def test_prosody_ignores_a_voices_height_but_not_its_tune(english, timit, sentence):
    samples, prompt = sentence
    higher, other = (
        english.score(samples, prompt, rate=16000, reference=reference)
        for reference in (degradations.shift_voice(samples, 1.3), timit["dr3-falk0/sa1"][0])
    )
    assert higher["scores"]["prosody"] >= 90
    assert higher["prosody"]["pitch_error_st"] < other["prosody"]["pitch_error_st"]
    greasy = higher["words"][6]
    assert (len(greasy["syllables"]), greasy["stress"]["expected"], greasy["stress"]["heard"]) == (2, 0, 0)
    with pytest.raises(aspiration.UtteranceError, match="reference"):
        english.score(samples, prompt, rate=16000, reference=samples[:12000])


def test_a_model_folders_own_landmarks_are_used(hindi, synthetic, tmp_path):
    shutil.copytree(bundled.FOLDER, tmp_path / "model")
    swapped = bundled.landmarks()
    swapped.network.weights[-1] = swapped.network.weights[-1][:, ::-1]
    save_arrays(tmp_path / "model" / bundled.LANDMARKS_FILE, swapped.arrays())
    scorers = hindi, aspiration.Scorer("hi", model=tmp_path / "model")
    usual, own = (phones(scorer.score(*synthetic, rate=16000))[0] for scorer in scorers)
    assert usual["end"] == own["end"]
    assert usual["aspiration"]["vowel_onset"] != own["aspiration"]["vowel_onset"]


@pytest.mark.parametrize(("said", "prompted", "word", "at"), [("suit", "moot", 4, 0), ("wash", "wall", 7, -1)])
def test_a_very_wrong_sound_at_a_words_edge_is_not_taken_for_other_speech(english, sentence, said, prompted, word, at):
    record = english.score(sentence[0], sentence[1].replace(said, prompted), rate=16000)
    phone = record["words"][word]["phones"][at]
    assert (phone["heard"] in ("s", "ʃ"), phone["score"] < 50, record["inserted_words"]) == (True, True, [])
