"""The one poor recording in which English natives must still pass."""

import numpy as np

from aspiration.acoustics import degradations

NOISE_DB, DECAY_S, DIRECT_DB = 15, 0.4, 5


def noisy_room(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return degradations.add_noise(degradations.reverberate(samples, DECAY_S, DIRECT_DB, rng), NOISE_DB, rng, slope=1)
