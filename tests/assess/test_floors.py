"""The README's figures hold, on natives who trained nothing; and so do the promises about pauses and noise."""

import json

import numpy as np
import pytest

import aspiration
from aspiration.assess.scores import NO_SPEECH
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus

# Published, in percent: natives' words marked, planted errors found, word-initial aspiration, and the mean score.
PUBLISHED = {
    "hindi-actors": (3.4, 60.8, 95.7, 94),
    "hindi-commonvoice": (3.5, 54.9, 85.2, 93),
    "marathi-words": (4.6, 45.4, 93.3, 94),
}


def test_the_published_verdict_figures(run, shared_data, tmp_path):
    others = "--also", f"hi:{shared_data / 'hindi-commonvoice'}", "--also", f"mr:{shared_data / 'marathi-words'}"
    options = "--fold", "--quick", "--out", tmp_path
    run("study", "verdicts", shared_data / "hindi-actors", "--lang", "hi", *others, *options)
    results = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    for name, (marked, found, aspiration_accuracy, overall) in PUBLISHED.items():
        own = results["verdicts"][name]
        assert 100 * own["marked_wrong"] <= min(5, marked + 3), name
        assert 100 * own["found"] > found - 3, name
        assert own["mean_overall"] > overall - 3, name
        assert 100 * results["aspiration"][name]["balanced"] > aspiration_accuracy - 3, name
        assert results["other_words"][name]["readings_kept"] >= 0.97, name
    assert results["other_words"]["hindi-commonvoice"]["taken_for_a_drill"] <= 0.03
    assert results["aspiration"]["marathi-words, spliced"]["balanced"] > 0.814


def test_one_phone_does_not_swallow_a_muddy_reading(hindi, shared_data):
    (clip,) = [u for u in read_corpus(shared_data / "hindi-commonvoice").utterances if "42745591" in u.id]
    record = hindi.score(audio.load(clip), clip.text, rate=16000)
    assert record["reason"] is None
    assert record["scores"]["completeness"] > 80


@pytest.fixture(scope="module")
def sentences(shared_data):
    chosen = [u for u in read_corpus(shared_data / "hindi-read").utterances if "hi2502M0128" <= u.id <= "hi2502M0130"]
    return [(audio.load(utterance), utterance.text) for utterance in chosen]


def overall(scorer, samples, prompt):
    return scorer.score(samples, prompt, rate=16000)["scores"]["overall"]


def test_readings_score_the_same_joined_or_apart(hindi, sentences):
    apart = np.mean([overall(hindi, *sentence) for sentence in sentences])
    recordings, prompts = zip(*sentences, strict=True)
    assert overall(hindi, np.concatenate(recordings), " ".join(prompts)) == pytest.approx(apart, abs=3)


@pytest.mark.parametrize(("seconds", "before_word"), [(3, 0), (30, 0), (3, 2)])
def test_a_pause_costs_a_reading_at_most_three_points(hindi, sentences, seconds, before_word):
    for samples, prompt in sentences:
        record = hindi.score(samples, prompt, rate=16000)
        at = round(16000 * record["words"][before_word]["start"]) if before_word else 0
        hiss = np.random.default_rng(0).standard_normal(16000 * seconds, np.float32) * samples.std() / 30
        assert overall(hindi, np.insert(samples, at, hiss), prompt) == pytest.approx(record["scores"]["overall"], abs=3)


@pytest.mark.parametrize("model", [None, "compact"])
@pytest.mark.parametrize("kind", ["hiss", "rumble", "hum", "swelling"])
def test_noise_is_no_speech(kind, model):
    white, times = np.random.default_rng(0).standard_normal(40000), np.arange(40000) / 16000
    samples = {
        "hiss": white,
        "rumble": np.convolve(white, np.ones(40), "same"),
        "hum": np.sin(2 * np.pi * 100 * times) + 0.3 * np.sin(2 * np.pi * 300 * times) + 0.01 * white,
        "swelling": white * (1.3 + np.sin(2 * np.pi * times)),
    }[kind]
    record = aspiration.score(samples, "थाली", "hi", rate=16000, model=model)
    assert (record["reason"], record["scores"]["accuracy"]) == (NO_SPEECH, 0)
