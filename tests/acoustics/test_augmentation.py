"""One draw changes samples and band powers alike."""

import numpy as np
import pytest

from aspiration.acoustics import contours
from aspiration.acoustics.augmentation import Conditions


def plain(**changes):
    fields = {"voice": 1.0, "direct_db": np.inf, "snr_db": np.inf} | changes
    drawn = Conditions.draw(1, np.random.default_rng(0))
    drawn = drawn._replace(microphone_colour=0 * drawn.microphone_colour, band=np.array([[1.0, 1e5, 8, 8]]))
    return drawn._replace(**{name: np.array(value, float, ndmin=2) for name, value in fields.items()})


def distorted(conditions):
    power = np.ones((1, 50, contours.WIDE_BANDS), np.float32)
    return conditions.distort(power, contours.WIDE_HERTZ, 0.004, np.random.default_rng(2))[0].mean(axis=0)


def recorded(conditions, **options):
    return conditions.record(np.random.default_rng(1).standard_normal(16000, "f4"), np.random.default_rng(4), **options)


def test_a_telephone_cuts_both():
    telephone = plain(band=[300, 3400, 8, 40])
    spectrum = np.abs(np.fft.rfft(recorded(telephone) * np.hanning(16000))) ** 2
    assert spectrum[4500:].mean() < 1e-4 * spectrum[500:3000].mean()
    assert distorted(telephone)[contours.WIDE_HERTZ > 4500].max() < 1e-4


def test_noise_at_0_db_doubles_the_power_of_both():
    assert recorded(plain(snr_db=0)).var() == pytest.approx(2, rel=0.1)
    assert distorted(plain(snr_db=0)).mean() == pytest.approx(2, rel=0.2)


def test_a_higher_voice_is_quicker_unless_the_timing_is_kept():
    assert len(recorded(plain(voice=1.25))) == pytest.approx(12800, abs=20)
    assert len(recorded(plain(voice=1.25), keep_timing=True)) == 16000
