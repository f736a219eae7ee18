"""The one augmenter: random voices, rooms, noises and microphones, for everything that is trained.

A draw is applied to samples or, for a network that trains on stored spectrograms, to their band powers.
"""

from typing import NamedTuple, Self

import numpy as np

from aspiration.acoustics import degradations
from baseline_mfcc.corpus.audio import RATE

VOICES = (0.85, 0.9, 0.95, 1, 1, 1, 1.05, 1.1, 1.15, 1.2, 1.25, 1.35)  # from a large man's to a child's
IN_A_ROOM, IN_NOISE, ON_A_TELEPHONE, CLIPPED, CODED = 0.35, 0.55, 0.15, 0.08, 0.06  # shares of the draws
COLOUR_ORDERS = np.arange(1, 8)


def _colour(hertz: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Gains that are smooth on the mel scale, (draws, frequencies)."""
    positions = np.log1p(hertz / 700) / np.log1p(RATE / 2 / 700)
    return np.exp(weights @ np.cos(np.pi * COLOUR_ORDERS[:, None] * positions))


class Conditions(NamedTuple):
    """Each field has a row for each draw. No room, or no noise, lies infinitely far below the speech."""

    voice: np.ndarray  # a factor for pitch and formants
    decay_s: np.ndarray
    direct_db: np.ndarray  # of the direct sound over the room's tail
    snr_db: np.ndarray
    noise_slope: np.ndarray
    noise_colour: np.ndarray
    microphone_colour: np.ndarray
    band: np.ndarray  # the low and the high edge in Hz, and how steep each is

    @classmethod
    def draw(cls, count: int, rng: np.random.Generator, milder_db: float = 0) -> Self:
        def between(low: float, high: float) -> np.ndarray:
            return rng.uniform(low, high, (count, 1))

        def some(share: float) -> np.ndarray:
            return between(0, 1) < share

        def colour(spread: float) -> np.ndarray:
            return rng.normal(0, spread / COLOUR_ORDERS**0.7, (count, len(COLOUR_ORDERS)))

        telephone = some(ON_A_TELEPHONE)
        low_hz = np.where(telephone, between(200, 350), np.where(some(1 / 2), between(50, 250), 20))
        high_hz = np.where(telephone, between(3200, 3800), np.where(some(1 / 3), between(3700, 7800), 9000))
        return cls(
            voice=rng.choice(VOICES, (count, 1)),
            decay_s=between(0.15, 0.8),
            direct_db=np.where(some(IN_A_ROOM), between(0, 18) + milder_db, np.inf),
            snr_db=np.where(some(IN_NOISE), between(5, 40) + milder_db, np.inf),
            noise_slope=between(-0.3, 1.2),
            noise_colour=colour(0.6),
            microphone_colour=colour(0.4),
            band=np.hstack([low_hz, high_hz, between(2, 8), between(5, 40)]),
        )

    def noise_gains(self, hertz: np.ndarray) -> np.ndarray:
        return _colour(hertz, self.noise_colour) * (hertz + 100) ** -self.noise_slope

    def microphone_gains(self, hertz: np.ndarray) -> np.ndarray:
        return _colour(hertz, self.microphone_colour) * degradations.band_gains(hertz, *self.band.T[..., None])

    def noise(self, length: int, rng: np.random.Generator) -> np.ndarray:
        """The first draw's hiss or rumble at unit power, sometimes with a swell, mains hum or knocks."""
        times = np.arange(length, dtype=np.float32) / RATE
        noise = degradations.filtered(rng.standard_normal(length, np.float32), lambda f: self.noise_gains(f)[0])
        noise /= noise.std()
        if rng.random() < 0.3:
            noise *= np.exp(np.interp(times, np.linspace(0, times[-1], 12), rng.normal(0, 0.6, 12)))
        if rng.random() < 0.15:
            pitch = float(rng.choice([50, 60, 100, rng.uniform(100, 1000)]))
            for harmonic in range(1, 5):
                noise += rng.uniform(0, 4) / harmonic * np.sin(2 * np.pi * pitch * harmonic * times)
        for at in rng.integers(length, size=rng.poisson(0.1 * length / RATE)):
            noise[at : at + 800] *= 1 + 8 * np.exp(-times[: min(800, length - at)] / 0.008)
        return noise / noise.std()

    def record(self, samples: np.ndarray, rng: np.random.Generator, keep_timing: bool = False) -> np.ndarray:
        """Under a single draw. Unless `keep_timing`, a higher voice is also quicker by its factor."""
        change_voice = degradations.shift_voice if keep_timing else degradations.speed_up
        if self.voice.item() != 1:
            samples = change_voice(samples, self.voice.item())
        if np.isfinite(self.direct_db.item()):
            samples = degradations.reverberate(samples, self.decay_s.item(), self.direct_db.item(), rng)
        if np.isfinite(self.snr_db.item()):
            samples = samples + self.noise(len(samples), rng) * samples.std() * 10 ** (-self.snr_db.item() / 20)
        samples = degradations.filtered(samples, lambda hertz: self.microphone_gains(hertz)[0])
        if rng.random() < CLIPPED:
            limit = np.abs(samples).max() * rng.uniform(0.2, 0.8)
            samples = samples.clip(-limit, limit)
        if rng.random() < CODED:
            samples = degradations.compress(samples, "opus", int(rng.choice([6000, 8000, 12000])))
        return samples.astype(np.float32)

    def distort(self, power: np.ndarray, hertz: np.ndarray, frame_s: float, rng: np.random.Generator) -> np.ndarray:
        """Pre-emphasised band powers with a mean of 1, (draws, frames, bands). `hertz` are the bands' centres."""
        bands = np.arange(len(hertz))
        # Half as far as on samples, since the stored copies have other voices already.
        sources = np.interp(hertz / np.sqrt(self.voice), hertz, bands)
        power = power @ np.maximum(0, 1 - np.abs(bands[:, None] - sources[:, None, :])).astype(np.float32)
        in_room = np.isfinite(self.direct_db[:, 0])
        tail = self._room_tails(power.shape[1], frame_s, in_room) @ power[in_room]
        power[in_room] += tail * (0.3 + 1.4 * rng.random(tail.shape, np.float32))
        colour = self.noise_gains(hertz) ** 2 * (hertz + 100)
        noise = colour / colour.mean(axis=1, keepdims=True) * 10 ** (-self.snr_db / 10)
        # Wide high bands average many FFT bins, so noise flutters less in them.
        flutter = np.exp(rng.standard_normal(power.shape, np.float32) * np.linspace(0.8, 0.3, len(hertz), dtype="f4"))
        power += flutter * noise[:, None].astype(np.float32)
        return power * (self.microphone_gains(hertz)[:, None] ** 2 + 1e-9).astype(np.float32)

    def _room_tails(self, frames: int, frame_s: float, rows: np.ndarray) -> np.ndarray:
        """How much of each frame's power lingers in each later one, (rooms, frames, frames)."""
        lags = np.subtract.outer(*[np.arange(frames, dtype=np.float32)] * 2)
        decay = (np.log(1e6) * frame_s / self.decay_s[rows, None]).astype(np.float32)
        level = (10 ** (-self.direct_db[rows, None] / 10)).astype(np.float32)
        return np.exp(-np.minimum(decay * np.abs(lags), 30)) * (lags > 0) * (decay * level)
