import numpy as np
import pytest

import aspiration
from aspiration.acoustics import degradations
from baseline_mfcc.corpus.layouts import read_corpus


def phones(record):
    return [phone for word in record["words"] for phone in word["phones"]]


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


@pytest.mark.parametrize(("said", "prompted", "word", "at"), [("suit", "moot", 4, 0), ("wash", "wall", 7, -1)])
def test_a_very_wrong_sound_at_a_words_edge_is_not_taken_for_other_speech(english, sentence, said, prompted, word, at):
    record = english.score(sentence[0], sentence[1].replace(said, prompted), rate=16000)
    phone = record["words"][word]["phones"][at]
    assert (phone["heard"] in ("s", "ʃ"), phone["score"] < 50, record["inserted_words"]) == (True, True, [])
