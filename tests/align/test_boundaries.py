import json

import numpy as np
import pytest

from aspiration.align.boundaries import boundary_evidence, drift_s, refine_boundaries
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, SpokenPhone

TRUE_TIMES = np.array([0.2, 0.313, 0.447, 0.551, 0.702, 0.808, 0.95])


@pytest.fixture(scope="module")
def samples():
    """Hiss and a buzz by turns, between silences."""
    times = np.arange(19000) / 16000
    hiss = np.diff(np.random.default_rng(0).standard_normal(len(times) + 1)) * 500
    buzz = sum(3000 / harmonic * np.sin(2 * np.pi * 200 * harmonic * times) for harmonic in range(1, 8))
    segment = np.searchsorted(TRUE_TIMES, times)
    return (np.where(segment % 2, hiss, buzz) * (segment % len(TRUE_TIMES) > 0)).astype(np.float32)


def aligned(late_s):
    times = (TRUE_TIMES + late_s).round(2).tolist()
    phones = [SpokenPhone(name, name, *span) for name, *span in zip(["s", "aː"] * 3, times, times[1:], strict=False)]
    return Alignment([AlignedWord("सासासा", phones)], 19000 / 16000)


@pytest.mark.parametrize("late_s", [-0.015, 0, 0.015])
def test_boundaries_move_to_where_the_sound_changes(samples, late_s):
    alignment = aligned(late_s)
    refine_boundaries(alignment, samples)
    assert [phone.start for phone in alignment.spoken()] == pytest.approx(TRUE_TIMES[:-1], abs=0.006)


@pytest.mark.parametrize("late_s", [-0.02, 0, 0.02])
def test_a_models_drift_is_found_without_labels(samples, late_s):
    assert drift_s(boundary_evidence(aligned(late_s), samples)[1]) == pytest.approx(late_s, abs=0.004)


def test_the_published_phone_onsets(run, shared_data, tmp_path):
    run("study", "timing", shared_data / "timit-sample", "--no-landmarks", "--out", tmp_path)
    onsets = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["onsets"]["timit-sample"]
    assert onsets["mean_ms"] < 12.6
    assert abs(onsets["bias_ms"]) < 3
