"""Other rooms, microphones and vocal tracts, simulated on batches of band powers (batch, frames, bands)."""

import numpy as np


def _each(rng: np.random.Generator, batch: int, low: float, high: float) -> np.ndarray:
    return rng.uniform(low, high, (batch, 1, 1)).astype(np.float32)


def _some(rng: np.random.Generator, batch: int, share: float) -> np.ndarray:
    return (rng.random((batch, 1, 1)) < share).astype(np.float32)


def smooth_curves(rng: np.random.Generator, batch: int, positions: np.ndarray, spread: float) -> np.ndarray:
    """Random gains, smooth over `positions` (0 to 1 in mel), whose logarithms deviate by about `spread`."""
    orders = np.arange(1, 6)
    logs = rng.normal(0, spread / orders, (batch, 1, 5)) @ np.cos(np.pi * orders[:, None] * positions)
    return np.exp(logs).astype(np.float32)


def warp(power: np.ndarray, hertz: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Move every frequency up by each item's factor. `hertz` are the bands' centres."""
    bands = np.arange(len(hertz))
    sources = np.interp(hertz / factors[:, None], hertz, bands)
    return power @ np.maximum(0, 1 - np.abs(bands[:, None] - sources[:, None, :])).astype(np.float32)


def reverberate(power: np.ndarray, frame_s: float, share: float, rng: np.random.Generator) -> np.ndarray:
    """Add a tail that decays by 60 dB in 0.15 to 0.8 s, and is 3 to 18 dB weaker than the direct sound."""
    chosen = np.flatnonzero(rng.random(len(power)) < share)
    lags = np.subtract.outer(*[np.arange(power.shape[1], dtype=np.float32)] * 2)
    decay = 13.8 * frame_s / _each(rng, len(chosen), 0.15, 0.8)
    tails = np.exp(-np.minimum(decay * np.abs(lags), 30)) * (lags > 0) * decay
    tail = (tails * 10 ** -_each(rng, len(chosen), 0.3, 1.8)) @ power[chosen]
    power[chosen] += tail * (0.3 + 1.4 * rng.random(tail.shape, np.float32))
    return power


def add_noise(
    power: np.ndarray,
    level: np.ndarray,
    positions: np.ndarray,
    snr_db: tuple[float, float],
    share: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """Steady noise, from white to rumbling, below each item's speech `level` (its mean power over the bands)."""
    batch = len(power)
    colour = smooth_curves(rng, batch, positions, 0.8) * np.exp(_each(rng, batch, -4, 7) * positions.astype(np.float32))
    gain = _some(rng, batch, share) * level * 10 ** (-_each(rng, batch, *snr_db) / 10)
    # Wide high bands average many FFT bins, so noise flutters less in them.
    flutter = np.exp(rng.standard_normal(power.shape, np.float32) * (0.8 - 0.5 * positions).astype(np.float32))
    return power + flutter * (gain * colour / colour.mean(axis=2, keepdims=True))


def filter_channel(power: np.ndarray, hertz: np.ndarray, positions: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A microphone's response; some cut the top off as a telephone does, and some the bottom."""
    batch = len(power)
    top = np.where(_some(rng, batch, 0.2), rng.choice([3400, 3800, 3800, 5500], (batch, 1, 1)), 1e5)
    bottom = _some(rng, batch, 0.3) * _each(rng, batch, 50, 300)
    response = smooth_curves(rng, batch, positions, 0.8) / (1 + (hertz / top) ** 60) / (1 + (bottom / hertz) ** 4)
    return power * (response + 1e-9).astype(np.float32)
