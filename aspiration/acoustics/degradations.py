"""Changes to a recording, each of a stated strength. augmentation.py applies them at random."""

import io
from collections.abc import Callable

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.audio import RATE

Change = Callable[[np.ndarray, np.random.Generator], np.ndarray]
Edge = float | np.ndarray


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
    return filtered(samples, lambda hertz: band_gains(hertz, low_hz, high_hz, 8, 40))


def band_gains(hertz: np.ndarray, low_hz: Edge, high_hz: Edge, low_order: Edge, high_order: Edge) -> np.ndarray:
    hertz = np.maximum(hertz, 1.0)
    return ((1 + (low_hz / hertz) ** (2 * low_order)) * (1 + (hertz / high_hz) ** (2 * high_order))) ** -0.5


def filtered(samples: np.ndarray, response: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`response` gives the gain at each frequency."""
    from scipy import fft

    size = fft.next_fast_len(len(samples) + 512, real=True)
    knots = np.linspace(0, RATE / 2, 400)
    gains = np.interp(fft.rfftfreq(size, 1 / RATE), knots, response(knots)).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * gains, size)[: len(samples)]
