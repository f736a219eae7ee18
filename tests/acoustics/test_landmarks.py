import numpy as np
import pytest

from aspiration import bundled
from aspiration.acoustics.excerpts import cut
from aspiration.acoustics.landmarks import paper_landmarks
from aspiration.acoustics.learned_landmarks import fused_landmarks, signed_vot
from aspiration.align.tokens import PlosiveBatch


def excerpt(samples, voiced, end_s=0.25):
    return cut(samples, *(np.array([value]) for value in (0.08, np.nan, end_s, voiced, False, True)))


@pytest.mark.parametrize("pitch", [110, 220, 300])
@pytest.mark.parametrize(("vot", "voiced"), [(20, False), (75, False), (15, True)])
def test_both_methods_find_the_landmarks_from_a_boundary_that_is_off(synth, pitch, vot, voiced):
    excerpts = excerpt(synth.syllable(235 - vot, 235, pitch, 120 * voiced), voiced)
    batch = PlosiveBatch(excerpts, bundled.landmarks())
    by_tree = batch.tree_onsets
    for marks in paper_landmarks(excerpts, by_tree), fused_landmarks(excerpts, batch.wideband, batch.chances, by_tree):
        assert 1000 * excerpts.seconds(marks.burst) == pytest.approx(235 - vot, abs=5)
        assert 1000 * excerpts.seconds(marks.vowel_onset) == pytest.approx(235, abs=10)


@pytest.mark.parametrize(("voice_bar_ms", "expected"), [(130, -90), (None, 15)])
def test_vot_is_negative_under_prevoicing(synth, voice_bar_ms, expected):
    excerpts = excerpt(synth.syllable(220, 235, voice_bar_ms=voice_bar_ms), voiced=True)
    assert signed_vot(
        excerpts, PlosiveBatch(excerpts, bundled.landmarks()).landmarks, np.array([True])
    ) == pytest.approx(expected, abs=8)


def test_a_plosive_at_the_very_start_is_measured(synth):
    excerpts = excerpt(synth.syllable(175, 235)[172 * 16 :], voiced=False, end_s=0.07)
    assert 1000 * excerpts.seconds(PlosiveBatch(excerpts, bundled.landmarks()).landmarks.vowel_onset) == pytest.approx(
        63, abs=10
    )
