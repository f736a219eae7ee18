"""An English speaker's "key" is खी to a Hindi ear, and "ski" has a plain क: real aspiration errors, in real voices."""

import numpy as np
import pytest

import aspiration
from aspiration.align.aligner import Aligner
from aspiration.align.loading import scoring_model
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.lexicon.phones import nearest
from baseline_mfcc.lexicon.words import Lexicon, Pronunciation, Word


@pytest.fixture(scope="module")
def english_words(shared_data):
    """Each word that opens with an aspirated /p/ or /k/ before a vowel, cut out, in the nearest Hindi phones."""
    aligner, hindi = Aligner(scoring_model("compact", "en"), Lexicon("en")), Lexicon("hi").phones()
    found = []
    for utterance in read_corpus(shared_data / "timit-sample").utterances:
        speech = aligner(utterance)
        for plosive in speech.plosives:
            if plosive.phone in ("p", "k") and plosive.aspirated and plosive.initial and plosive.before == "vowel":
                word = speech.alignment.words[plosive.word_index]
                phones = tuple(nearest(phone.phone, hindi) or "ə" for phone in word.phones)
                start, end = (round(16000 * time) for time in word.span())
                found.append((np.pad(speech.samples[start:end], 4000), word.text, phones))
    return found


def first_phones(scorer, words, aspirate=""):
    for samples, text, (first, *rest) in words:
        word = Word(text, (Pronunciation((first + aspirate, *rest), (0,) * (1 + len(rest))),))
        yield scorer.assess(samples, text, [word]).record["words"][0]["phones"][0]


@pytest.mark.parametrize("model", [None, "compact"])
def test_an_english_aspirate_is_heard_as_one_in_hindi(english_words, model):
    scorer = aspiration.Scorer("hi", model=model)
    heard = [
        phone["aspiration"]["probability"] for phone in first_phones(scorer, english_words) if "aspiration" in phone
    ]
    assert len(heard) > 20
    assert np.mean(np.array(heard) > 0.5) > 0.9
    assert np.mean([phone["heard"] == phone["phone"] + "ʰ" for phone in first_phones(scorer, english_words)]) > 0.65
    assert np.mean([phone["verdict"] == "wrong" for phone in first_phones(scorer, english_words, "ʰ")]) <= 0.1


def test_no_one_is_corrected_towards_a_guessed_reading_of_a_listed_name(shared_data):
    readers = read_corpus(shared_data / "indian-english").utterances
    openings = [audio.load(reader)[: 9 * audio.RATE] for reader in readers]
    prompt = " ".join(readers[0].text.split()[:14])
    stellas = [aspiration.score(samples, prompt, "en", rate=audio.RATE, timed=True)["words"][2] for samples in openings]
    assert any(len(word["phones"]) == 6 and word["error"] for word in stellas)  # an Indian reading, with a retroflex t
    assert {phone["phone"] for word in stellas for phone in word["phones"] if phone["verdict"] == "wrong"} == {"t"}
