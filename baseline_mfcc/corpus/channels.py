"""Which of a recording's channels holds the speech."""

import numpy as np

FRAME_S = 0.1  # whole cycles of both 50 and 60 Hz, so that hum has the same level in every frame
SYLLABLE_STEP_DB = 3
FLOOR_DB = -50  # under the loudest channel: a codec's noise flickers in a silent one
LIVELY_SHARE = 0.5
FRAMES_AT_ONCE = 600


def speech_channel(channels: np.ndarray, rate: int) -> np.ndarray:
    """The loudest of the channels whose level rises and falls as speech does, while hum and hiss are steady.

    Not the mean, which halves speech that is on one channel and cancels it when one is inverted.
    """
    if len(channels) == 1:
        return channels[0]
    steps = _level_steps(channels, round(FRAME_S * rate))
    lively = np.flatnonzero(steps >= LIVELY_SHARE * steps.max())
    loudest = max(lively, key=lambda index: channels[index].var())
    return channels[loudest].copy()


def _level_steps(channels: np.ndarray, frame: int) -> np.ndarray:
    """For each channel, how often its level changes markedly from one frame to the next."""
    count = channels.shape[1] // frame
    if count < 2:
        return np.zeros(len(channels))
    powers = np.array([_frame_powers(channel[: count * frame].reshape(count, frame)) for channel in channels])
    floor = powers.mean(axis=1).max() * 10 ** (FLOOR_DB / 10) + np.finfo(float).tiny
    levels = 10 * np.log10(powers + floor)
    return (np.abs(np.diff(levels)) > SYLLABLE_STEP_DB).sum(axis=1)


def _frame_powers(frames: np.ndarray) -> np.ndarray:
    """After pre-emphasis, which takes out offset and rumble."""
    blocks = np.split(frames, range(FRAMES_AT_ONCE, len(frames), FRAMES_AT_ONCE))
    return np.concatenate([np.square(np.diff(block), dtype=float).mean(axis=1) for block in blocks])
