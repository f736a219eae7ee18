"""Worse recordings and other voices, made from real ones: for training, and to test robustness."""

import io
from collections.abc import Callable

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.audio import RATE

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def unchanged(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return samples


def add_noise(samples: np.ndarray, snr_db: float, rng: np.random.Generator, slope: float = 0) -> np.ndarray:
    """Noise below the mean power of the samples. Its power falls as frequency to the -`slope`: 0 white, 1 pink."""
    noise: np.ndarray = rng.standard_normal(samples.shape, np.float32)
    if slope:
        gains = np.maximum(np.fft.rfftfreq(samples.shape[-1], 1 / RATE), 50) ** (-slope / 2)
        noise = np.fft.irfft(np.fft.rfft(noise) * gains, samples.shape[-1])
    scale = samples.std(axis=-1, keepdims=True) / noise.std() * 10 ** (-snr_db / 20)
    return (samples + noise * scale).astype(np.float32)


def reverberate(samples: np.ndarray, decay_s: float, direct_db: float, rng: np.random.Generator) -> np.ndarray:
    """A room whose tail falls by 60 dB in `decay_s` and lies `direct_db` below the direct sound."""
    from scipy import fft

    times = np.arange(int(decay_s * RATE)) / RATE
    response = rng.standard_normal(len(times)) * 10 ** (-3 * times / decay_s) * (times > 0.002)
    response *= 10 ** (-direct_db / 20) / np.linalg.norm(response)
    response[0] = 1
    size = fft.next_fast_len(samples.shape[-1] + len(response), real=True)
    wet = fft.irfft(fft.rfft(samples, size) * fft.rfft(response.astype(np.float32), size), size)
    return wet[..., : samples.shape[-1]].astype(np.float32)


def narrowband(samples: np.ndarray) -> np.ndarray:
    """As if sampled at 8 kHz."""
    return audio.resample(audio.resample(samples, RATE, 8000), 8000)


def compress(samples: np.ndarray, codec: str, bit_rate: int) -> np.ndarray:
    """Through `mp3` or `opus` and back."""
    container, encoder = {"mp3": ("mp3", "libmp3lame"), "opus": ("ogg", "libopus")}[codec]
    scale = 2 * np.abs(samples).max() + 1e-9
    return audio.decode(io.BytesIO(audio.encode(samples / scale, container, encoder, bit_rate)), codec)[0] * scale


def speed_up(samples: np.ndarray, factor: float) -> np.ndarray:
    """Pitch, formants and tempo together."""
    return audio.resample(samples, round(RATE * factor / 100) * 100)


def shift_voice(samples: np.ndarray, factor: float) -> np.ndarray:
    """Raise pitch and formants by `factor` and keep the timing, by waveform-similarity overlap-add."""
    faster = speed_up(samples, factor)
    hop, slack = 96, 64
    padded = np.pad(faster, (hop + slack, 4 * hop + 2 * slack))
    result, taper = (
        np.zeros(len(samples) + 3 * hop, np.float32),
        np.hanning(2 * hop + 1)[:-1].astype(np.float32),
    )
    taken = slack - hop
    for at in range(0, len(samples) + hop, hop):
        nominal = at * len(faster) // len(samples)
        natural = padded[taken + hop : taken + 3 * hop]
        taken = nominal + int(np.correlate(padded[nominal : nominal + 2 * (hop + slack)], natural).argmax())
        result[at : at + 2 * hop] += padded[taken : taken + 2 * hop] * taper
    return result[hop : hop + len(samples)]


def band_pass(samples: np.ndarray, low_hz: float = 300, high_hz: float = 3400) -> np.ndarray:
    """By default, a telephone's band."""
    return _filtered(samples, lambda hertz: _band_gains(hertz, low_hz, high_hz, 8, 40))


def _band_gains(hertz: np.ndarray, low_hz: float, high_hz: float, low_order: float, high_order: float) -> np.ndarray:
    hertz = np.maximum(hertz, 1.0)
    return ((1 + (low_hz / hertz) ** (2 * low_order)) * (1 + (hertz / high_hz) ** (2 * high_order))) ** -0.5


def _filtered(samples: np.ndarray, response: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`response` gives the gain at each frequency."""
    from scipy import fft

    size = fft.next_fast_len(len(samples) + 512, real=True)
    knots = np.linspace(0, RATE / 2, 400)
    gains = np.interp(fft.rfftfreq(size, 1 / RATE), knots, response(knots)).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]


def _random_colour(hertz: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Gains that are smooth on the mel scale, whose logarithms deviate by about `spread`."""
    orders = np.arange(1, 8)
    positions = np.log1p(hertz / 700) / np.log1p(RATE / 2 / 700)
    return np.exp(rng.normal(0, spread / orders**0.7) @ np.cos(np.pi * orders[:, None] * positions))


def random_noise(length: int, rng: np.random.Generator) -> np.ndarray:
    """Hiss or rumble of unit power, sometimes with a swell, mains hum or knocks."""
    slope, times = rng.uniform(-0.3, 1.2), np.arange(length, dtype=np.float32) / RATE
    white = rng.standard_normal(length, np.float32)
    noise = _filtered(white, lambda hertz: _random_colour(hertz, 0.6, rng) * (hertz + 100) ** -slope)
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


def random_voice(rng: np.random.Generator) -> float:
    """A factor for pitch and formants, from a large man's to a child's."""
    return float(rng.choice([0.85, 0.9, 0.95, 1, 1, 1, 1.05, 1.1, 1.15, 1.2, 1.25, 1.35]))


def random_recording(samples: np.ndarray, voice: float, rng: np.random.Generator) -> np.ndarray:
    """The speech sped up by `voice`, in a random room, through a random microphone, line and codec."""
    samples = speed_up(samples, voice)
    if rng.random() < 0.35:
        samples = reverberate(samples, rng.uniform(0.15, 0.8), rng.uniform(0, 18), rng)
    if rng.random() < 0.55:
        samples = samples + random_noise(len(samples), rng) * samples.std() * 10 ** (-rng.uniform(5, 40) / 20)
    telephone = rng.random() < 0.15
    low_hz = rng.uniform(200, 350) if telephone else rng.choice([20, rng.uniform(50, 250)])
    high_hz = rng.uniform(3200, 3800) if telephone else rng.choice([9000, 9000, rng.uniform(3700, 7800)])
    orders = rng.uniform(2, 8), rng.uniform(5, 40)
    samples = _filtered(samples, lambda f: _random_colour(f, 0.4, rng) * _band_gains(f, low_hz, high_hz, *orders))
    if rng.random() < 0.08:
        limit = np.abs(samples).max() * rng.uniform(0.2, 0.8)
        samples = samples.clip(-limit, limit)
    if rng.random() < 0.06:
        samples = compress(samples, "opus", int(rng.choice([6000, 8000, 12000])))
    return samples.astype(np.float32)
