import numpy as np
import pytest

from aspiration.detectors.controls import cepstra_at
from aspiration.detectors.mixtures import MixturePair


def lags(rng, counts):
    """Aspiration adds 30 ms and a velar place 30 ms, so an aspirated dental is as long as a plain velar."""
    places, aspirated = map(np.array, zip(*(key for key, count in counts.items() for _ in range(count)), strict=True))
    return rng.normal(15 + 30 * aspirated + 30 * (places == "velar"), 5)[:, None], places, aspirated


@pytest.fixture(scope="module")
def pair():
    counts = {("velar", False): 900, ("velar", True): 60, ("dental", False): 60, ("dental", True): 300}
    points, places, aspirated = lags(np.random.default_rng(0), counts)
    return MixturePair.fit(points, places, aspirated, np.ones(len(points)))


def test_a_place_shifts_the_boundary_and_does_not_stand_for_the_label(pair):
    counts = {(place, side): 200 for place in ("velar", "dental") for side in (False, True)}
    points, places, aspirated = lags(np.random.default_rng(1), counts)
    assert np.mean((pair.log_ratios(points, places) > 0) == aspirated) > 0.95


def test_mixtures_are_stored_and_those_without_offsets_still_load(pair):
    points, places, arrays = np.array([[20.0], [45.0]]), np.array(["dental", "velar"]), pair.arrays("stop")
    assert MixturePair.from_arrays(arrays, "stop").log_ratios(points, places) == pytest.approx(
        pair.log_ratios(points, places)
    )
    del arrays["stop.places"], arrays["stop.offsets"]
    unshifted = pair.aspirated.log_likelihoods(points) - pair.unaspirated.log_likelihoods(points)
    assert MixturePair.from_arrays(arrays, "stop").log_ratios(points, places) == pytest.approx(unshifted)


def test_cepstra_are_read_at_the_frames_centres():
    frames = np.arange(10.0)[:, None] * [1, 2]
    assert cepstra_at(frames, np.array([[0.035, 0.05, 9]])) == pytest.approx(np.array([[[3, 6], [4.5, 9], [9, 18]]]))
