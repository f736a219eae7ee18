import numpy as np
import pytest

from aspiration.assess.miscues import find_miscues
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, SpokenPhone, UnsaidPhone


def aligned(events):
    """Of the prompt a b c d, half a second each: a word, `?` for other speech, `_` a pause, `(b)` an extra attempt."""
    words = {text: AlignedWord(text, [UnsaidPhone("a")]) for text in "abcd"}
    extras = []
    for index, event in enumerate(events.split()):
        start, end = index / 2, (index + 1) / 2
        if event in words:
            words[event].phones = [SpokenPhone("a", "a", start, end)]
        elif event != "_":
            extras.append(Interval(start, end, event.strip("()?")))
    return Alignment(list(words.values()), len(events.split()) / 2, extras)


@pytest.mark.parametrize(
    ("events", "miscues", "correct", "wcpm"),
    [
        ("a b c d", {}, 4, 120),
        ("_ ? a b c d ? _", {}, 4, 120),
        ("a c d", {1: "omission"}, 3, 120),
        ("a ? c d", {1: "substitution"}, 3, 90),
        ("a (a) c d", {1: "substitution"}, 3, 90),
        ("a ? d", {1: "substitution", 2: "omission"}, 2, 80),
        ("a ? ? d", {1: "substitution", 2: "substitution"}, 2, 60),
        ("a b c ?", {3: "substitution"}, 3, 90),
        ("a ? b c d", {1: "insertion"}, 4, 96),
        ("a (b) b c d", {1: "repetition"}, 4, 96),
        ("(a) (b) a b c d", {0: "repetition"}, 4, 120),
        ("a ? _ b c d", {1: "self_correction"}, 4, 80),
        ("a (b-) b c d", {1: "self_correction"}, 4, 96),
        ("a (b) ? b c d", {1: "self_correction"}, 4, 80),
        ("a b", {2: "omission", 3: "omission"}, 2, 120),
        ("_", dict.fromkeys(range(4), "omission"), 0, 0),
    ],
)
def test_miscues_are_counted_as_a_teacher_counts(events, miscues, correct, wcpm):
    found = find_miscues(aligned(events))
    assert {index: kind for index, kind in enumerate(found.by_word) if kind} == miscues
    assert (found.reading["words_attempted"], found.reading["words_correct"]) == (4, correct)
    assert found.reading["wcpm"] == wcpm
    assert sum(found.reading["miscues"].values()) == len(miscues)


@pytest.mark.parametrize(("events", "attempted", "correct"), [("a b", 2, 2), ("a c _ ?", 3, 2), ("?", 0, 0)])
def test_a_timed_reading_ends_where_it_stopped(events, attempted, correct):
    found = find_miscues(aligned(events), timed=True)
    assert (found.reading["words_attempted"], found.reading["words_correct"]) == (attempted, correct)
    assert not any(found.by_word[attempted:])


def test_a_word_of_mostly_other_sounds_is_another_word():
    assert find_miscues(aligned("a b c d"), other_sounds={2}).by_word == [None, None, "substitution", None]


@pytest.mark.parametrize("kind", ["omission", "substitution", "insertion", "repetition", "self_correction"])
def test_a_miscue_spliced_into_real_speech_is_named(network, sentence, kind):
    samples, prompt = sentence
    spans = {word.text: [round(RATE * time) for time in word.span()] for word in network.align(samples, prompt).words}
    start, end = spans["greasy"]
    own, other, pause = samples[start:end], samples[slice(*spans["water"])], np.tile(samples[:1200], 6)
    said = {
        "omission": [],
        "substitution": [other],
        "insertion": [other, own],
        "repetition": [own, pause, own],
        "self_correction": [other, pause, own],
    }
    reading = np.concatenate([samples[:start], *said[kind], samples[end:]])
    found = find_miscues(network.follow(reading, prompt)).by_word
    assert {index: miscue for index, miscue in enumerate(found) if miscue} == {6: kind}
