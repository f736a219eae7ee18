"""The search finds a reading's words whatever pauses and other speech surround them, and however long it is."""

import numpy as np
import pytest

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.model import Evidence
from baseline_mfcc.hmm.search import OPEN_BEAMS, align_prompt, search
from baseline_mfcc.lexicon.plans import exact_plan


def middles(alignment):
    return np.array([np.mean(word.span() or np.nan) for word in alignment.words])


def noise(samples, seconds, decibels_under):
    return np.random.default_rng(0).normal(0, samples.std() * 10 ** (-decibels_under / 20), round(seconds * RATE))


@pytest.mark.parametrize("place", ["before", "between words", "inside a word", "after"])
@pytest.mark.parametrize(("seconds", "decibels_under"), [(0.6, 30), (3, 15), (3, np.inf), (60, 30)])
def test_a_pause_moves_no_word(listener, sentence, place, seconds, decibels_under):
    samples, prompt = sentence
    plain = listener.follow(samples, prompt)
    greasy = plain.words[6].phones
    places = {"before": 0, "between words": greasy[0].start, "inside a word": greasy[3].start, "after": plain.duration}
    at = round(places[place] * RATE)

    paused = listener.follow(np.r_[samples[:at], noise(samples, seconds, decibels_under), samples[at:]], prompt)
    starts = np.array([word.span()[0] for word in paused.words])
    starts[starts > places[place] + seconds / 2] -= seconds
    assert starts == pytest.approx([word.span()[0] for word in plain.words], abs=0.12)
    assert not paused.extras


def test_noise_alone_holds_no_word(listener, sentence):
    alignment = listener.follow(noise(sentence[0], 3, 0), sentence[1])
    assert not list(alignment.spoken()) and not alignment.extras


@pytest.mark.parametrize("task", ["follow", "align"])
def test_other_speech_before_and_after_draws_no_word(listener, sentences, task):
    find = getattr(listener, task)
    moved = []
    for first in range(0, 64, 8):
        (before, _), (samples, prompt), (after, _) = sentences[first : first + 3]
        amid = middles(find(np.r_[before, samples, after], prompt)) - len(before) / RATE
        moved += list(~np.isclose(amid, middles(find(samples, prompt)), atol=0.15, rtol=0, equal_nan=True))
    # Of about 70 words, a short first one may match the end of the sentence before it better than its own audio.
    assert sum(moved) <= 1


def test_a_plain_reading_gets_the_plain_forced_alignment(gaussians, sentences):
    for samples, prompt in sentences[::4]:
        task = exact_plan(gaussians.lexicon.words(prompt)), gaussians.model, gaussians.evidence(samples)
        assert np.array_equal(align_prompt(*task).pdfs, search(*task).pdfs)


def test_the_quick_search_finds_what_the_wide_one_does(listener, sentences):
    for samples, prompt in sentences[::4]:
        plan, evidence = listener.plan(prompt), listener.evidence(samples)
        for words in plan, plan[:-2], plan + plan[:2]:
            quick, wide = (search(words, listener.model, evidence, Disfluency(), beams) for beams in (None, OPEN_BEAMS))
            assert middles(quick.alignment) == pytest.approx(middles(wide.alignment), abs=0.02, nan_ok=True)


@pytest.fixture(scope="module")
def passage(network, sentences):
    """For each of 64 sentences: its plan, its scores, and its words' times when it is searched alone."""
    parts = []
    for samples, prompt in sentences:
        plan, evidence = network.plan(prompt), network.evidence(samples)
        alone = search(plan, network.model, evidence, Disfluency()).alignment
        parts.append((plan, evidence.scores(0, evidence.frames, np.arange(evidence.pdf_count)), middles(alone)))
    return parts


@pytest.mark.parametrize(
    ("prompted", "read"),
    [
        pytest.param(range(64), range(64), id="whole"),
        pytest.param(range(30), [*range(9), *range(10, 30)], id="skips a sentence"),
        pytest.param(range(64), [*range(8), *range(50, 64)], id="skips a page"),
        pytest.param(range(64), [*range(12), 62, 63], id="skips to the end"),
        pytest.param(range(30), [*range(12), *range(10, 30)], id="repeats two sentences"),
        pytest.param(range(64), range(15), id="stops early"),
        pytest.param(range(64), range(40, 55), id="starts late"),
        pytest.param(range(24), [*range(10), *range(40, 52), *range(10, 24)], id="talks in the middle"),
    ],
)
def test_a_long_reading_is_followed_as_its_sentences_are_alone(network, passage, prompted, read):
    table = np.concatenate([passage[index][1] for index in read])
    evidence = Evidence(len(table), lambda first, last, pdfs: table[first:last, pdfs], table.shape[1])
    plan = [word for index in prompted for word in passage[index][0]]
    found = middles(search(plan, network.model, evidence, Disfluency()).alignment)

    offsets = np.cumsum([0] + [len(passage[index][1]) for index in read]) / 100
    begun = dict(zip(read, offsets, strict=False))  # the last time, for one that was read twice
    expected = np.concatenate([passage[index][2] + begun.get(index, np.nan) for index in prompted])
    assert np.isclose(found, expected, atol=0.15, rtol=0, equal_nan=True).mean() > 0.98


def test_the_ctm_gives_a_wrong_word_less_confidence(listener, sentence):
    samples, prompt = sentence
    alignment = listener.align(samples, prompt.replace("greasy", "mellow"))
    confidences = np.array([float(line.split()[5]) for line in alignment.ctm("u").splitlines()])
    wrong = np.array([word.text == "mellow" for word in alignment.words for _ in word.spoken()])
    assert ((confidences >= 0) & (confidences <= 1)).all()
    assert confidences[wrong].mean() < 0.5 < 0.6 < confidences[~wrong].mean()
