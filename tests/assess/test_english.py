import numpy as np
import pytest

import aspiration
from aspiration.acoustics import degradations
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.hmm import features


def phones(record):
    return [phone for word in record["words"] for phone in word["phones"]]


@pytest.mark.parametrize("case", ["noise", "hum", "another sentence", "half read"])
def test_what_is_not_the_prompt_is_never_praised(english, sentence, case):
    samples, prompt = sentence
    samples, prompt = {
        "noise": (np.random.default_rng(0).standard_normal(48000), prompt),
        "hum": (np.sin(np.arange(48000) / 20), prompt),
        "another sentence": (samples, "Nobody in the village remembers a colder morning"),
        "half read": (samples[: 2 * len(samples) // 5], prompt),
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
    assert first["score"] < 70


def test_a_users_variant_lexicon(sentence, tmp_path):
    (tmp_path / "variants").write_text("greedy ɡ ɹ i s i\n", encoding="utf-8")
    record = aspiration.score(
        sentence[0], sentence[1].replace("greasy", "greedy"), "en", rate=16000, variants=tmp_path / "variants"
    )
    assert [(p["heard"], p["rule"]) for p in record["words"][6]["phones"] if p["heard"] != p["phone"]] == [
        ("s", "lexicon")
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


@pytest.fixture(scope="module")
def default():
    return aspiration.Scorer("en")


@pytest.fixture(scope="module")
def indian_readings(shared_data):
    return read_corpus(shared_data / "indian-english").utterances[::4]


@pytest.fixture(scope="module")
def indian_records(default, indian_readings):
    return [default.score(utterance.audio, utterance.text) for utterance in indian_readings]


def test_marks_scores_and_advice_tell_one_story(indian_records):
    words = [word for record in indian_records for word in record["words"] if word["error"] != "omission"]
    assert sum(word["error"] == "mispronunciation" for word in words) > 20
    for word in words:
        assert word["score"] < 70 if word["error"] else word["score"] >= 50
        for phone in word["phones"]:
            wrong = phone["verdict"] == "wrong"
            assert phone["score"] < 70 if wrong else phone["score"] >= 50
            assert ("advice" in phone) == (wrong and word["error"] == "mispronunciation")
            assert 0 <= phone["expert_score"] <= 100


def test_an_indian_accent_is_heard_with_no_l1(indian_records):
    rules = {(p["phone"], p["heard"], p.get("rule")) for record in indian_records for p in phones(record)}
    assert {("ð", "d̪", "dental_dh"), ("t", "ʈ", "retroflex_t"), ("w", "ʋ", "w_as_glide")} <= rules
    assert not [heard for _, heard, rule in rules if heard in ("d̪", "ʈ", "ʋ") and not rule]


def test_the_indian_target_marks_far_fewer_words(indian_readings, indian_records):
    scorer = aspiration.Scorer("en", target="indian")
    accepted = [scorer.score(utterance.audio, utterance.text) for utterance in indian_readings]
    as_indian, as_american = (
        sum(bool(word["error"]) for record in records for word in record["words"])
        for records in (accepted, indian_records)
    )
    assert as_indian < as_american / 2
    assert not any((p["heard"] or "").endswith("˭") for record in accepted for p in phones(record))


def test_one_wrong_consonant_costs_its_word_and_the_reading(default, timit):
    samples, prompt = timit["dr2-marc0/sa2"]
    right, wrong = (default.score(samples, text, rate=16000) for text in (prompt, prompt.replace("rag", "bag")))
    assert wrong["words"][7]["score"] < 70 < right["words"][7]["score"]
    assert wrong["scores"]["overall"] < right["scores"]["overall"]


def test_overall_follows_completeness(default, sentence):
    samples, prompt = sentence
    whole = default.score(samples, prompt, rate=16000)
    for count in 9, 8, 7, 5:
        record = default.score(samples[: round(16000 * whole["words"][count - 1]["end"])], prompt, rate=16000)
        assert record["scores"]["overall"] == pytest.approx(whole["scores"]["overall"] * count / 11, abs=6)


def test_overall_follows_prosody_against_a_reference(default, timit, sentence):
    same, other = (
        default.score(*sentence, rate=16000, reference=reference)["scores"]
        for reference in (sentence[0], timit["dr3-falk0/sa1"][0])
    )
    assert other["prosody"] < same["prosody"] - 10
    assert other["overall"] < same["overall"]


@pytest.mark.parametrize("seconds", [2, 20])
def test_a_long_pause_lowers_fluency_alone(default, sentence, seconds):
    samples, prompt = sentence
    fluent = default.score(samples, prompt, rate=16000)
    at = round(16000 * fluent["words"][4]["end"])
    room = np.random.default_rng(0).standard_normal(16000 * seconds) * samples[:1000].std()
    paused = default.score(np.concatenate([samples[:at], room, samples[at:]]), prompt, rate=16000)
    assert paused["scores"]["overall"] == pytest.approx(fluent["scores"]["overall"], abs=3)
    assert paused["scores"]["fluency"] < fluent["scores"]["fluency"]


def test_the_encoders_frames_keep_their_times_across_a_pause(default, sentence):
    speech = features.normalise(sentence[0][: 320 * (len(sentence[0]) // 320)])
    samples = np.concatenate([speech, np.zeros(16000 * 3, np.float32), speech])
    _, frames = default.model.listen_and_embed(samples, np.asarray)
    later = (len(samples) - len(speech)) // 320
    assert not frames[later - 100 : later - 50].any()
    first, second = frames[30:120].astype(float), frames[later + 25 : later + 125].astype(float)
    distances = [np.abs(first - second[shift : shift + 90]).mean() for shift in range(11)]
    assert np.argmin(distances) == 5


def test_a_rules_deletion_is_weighed_like_any_error(sentence, tmp_path):
    """However cheap the rule, a phone that is there is not called missing."""
    (tmp_path / "eager.rules").write_text("no_s: s -> 0  cost -40\nno_l: l -> 0  cost 2\n", encoding="utf-8")
    scorer = aspiration.Scorer("en", l1=tmp_path / "eager.rules")
    record = scorer.score(sentence[0], sentence[1].replace("suit", "slew"), rate=16000)
    assert [(p["phone"], p["rule"]) for p in phones(record) if p["heard"] is None] == [("l", "no_l")]
