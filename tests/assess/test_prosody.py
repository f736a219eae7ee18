"""Fluency, prosody and stress, from measurements that are written out here."""

from dataclasses import replace

import numpy as np
import pytest

from aspiration.assess.prosody import Prosody, Syllable, fluency_score, prosody_score, word_stress
from aspiration.assess.records import stress_record
from baseline_mfcc.hmm.alignment import SpokenPhone

NORMS = {
    "tempo": [0, 0.1],
    "pause_share": [0.1, 0.05],
    "pitch_range_st": [6, 1],
    "unevenness": [0.3, 0.05],
    "stress_weights": [1, 0, 0],
}


def syllable(word, number, stress):
    vowel = SpokenPhone("ɪ", "ɪ", 0, 0.1, stress)
    return Syllable(word, number, [vowel], vowel)


NATIVE = Prosody(
    syllables=[syllable(word, number, 1 - number) for word in range(4) for number in range(2)],
    pitch=np.linspace(-4, 4, 100),
    median_hz=120,
    stretch=np.array([-0.3, 0.3]),
    cues=np.tile([[1.0, 0, 0], [0, 0, 0]], (4, 1)),
    contours=np.zeros((8, 3)),
    pauses=[],
    speaking_s=2,
)


@pytest.mark.parametrize(
    ("changes", "extras", "fluency", "prosody"),
    [
        ({}, 0, 100, 100),
        ({"stretch": NATIVE.stretch - 0.4}, 0, 100, 100),  # quick
        ({"stretch": NATIVE.stretch + 0.4}, 0, 50, 100),  # slow
        ({"pauses": [6 / 7]}, 0, 50, 100),
        ({}, 2, 57, 100),
        ({"pitch": np.linspace(-1.25, 1.25, 100)}, 0, 100, 50),  # flat
        ({"stretch": np.array([-0.5, 0.5])}, 0, 100, 50),  # uneven
    ],
)
def test_delivery(changes, extras, fluency, prosody):
    measured = replace(NATIVE, **changes)
    assert (round(fluency_score(measured, NORMS, extras)), round(prosody_score(measured, NORMS))) == (fluency, prosody)


@pytest.mark.parametrize(("second", "heard"), [(-1, 0), (1, 0), (3, 1)])
def test_stress_is_called_wrong_only_on_clear_evidence(second, heard):
    cues = np.tile([[0.0, 0, 0], [second, 0, 0]], (4, 1))
    record = stress_record(word_stress(replace(NATIVE, cues=cues), NORMS)[0])
    assert (record["expected"], record["heard"]) == (0, heard)


def test_either_stress_of_a_noun_and_verb_is_right():
    cues = np.tile([[0.0, 0, 0], [3, 0, 0]], (4, 1))
    record = stress_record(word_stress(replace(NATIVE, cues=cues), NORMS, accepted={0: {0, 1}})[0])
    assert (record["expected"], record["heard"]) == (1, 1)
