"""Synthetic signals whose landmarks and features are known."""

import numpy as np
import pytest
from scipy import signal

RATE = 16000


class Synthesiser:
    times = np.arange(6400) / RATE

    def harmonics(self, pitch, levels_db):
        return sum(10 ** (db / 20) * np.cos(2 * np.pi * pitch * n * self.times) for n, db in enumerate(levels_db, 1))

    def tract(self, source, formants=(650, 1300, 2600)):
        for hertz in formants:
            radius = np.exp(-np.pi * 110 / RATE)
            source = signal.lfilter(
                [1 - radius], [1, -2 * radius * np.cos(2 * np.pi * hertz / RATE), radius**2], source
            )
        return source / source.std()

    def vowel(self, pitch=120, formants=(650, 1300, 2600)):
        return self.tract(self.harmonics(pitch, [-20 * np.log10(n) for n in range(1, int(7000 / pitch))]), formants)

    def noise(self, band=None, seed=0):
        white = np.random.default_rng(seed).standard_normal(len(self.times))
        noise = signal.sosfiltfilt(signal.butter(8, band, "band", fs=RATE, output="sos"), white) if band else white
        return noise / noise.std()

    def between(self, start_ms, end_ms):
        return (start_ms <= 1000 * self.times) & (1000 * self.times < end_ms)

    def syllable(self, burst_ms, onset_ms, pitch=120, voice_bar_ms=None):
        decay = np.exp(-np.maximum(1000 * self.times - burst_ms, 0) / 5)
        release = self.noise([1000, 7500]) * (0.6 * decay + 0.08) * self.between(burst_ms, onset_ms)
        samples = release + self.vowel(pitch) * self.between(onset_ms, 400) + 0.001 * self.noise(seed=1)
        if voice_bar_ms:
            samples += 0.2 * self.harmonics(pitch, [0, -10]) * self.between(voice_bar_ms, onset_ms)
        return (3000 * samples).astype(np.float32)


@pytest.fixture(scope="session")
def synth():
    return Synthesiser()
