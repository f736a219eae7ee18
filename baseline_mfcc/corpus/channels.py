"""Which of a recording's channels holds the speech."""

import numpy as np

FRAME_S = 0.1  # whole cycles of both 50 and 60 Hz, so that hum has the same level in every frame
SYLLABLE_STEP_DB = 3
FLOOR_DB = -50  # under the loudest channel: a codec's noise flickers in a silent one
LIVELY_SHARE = 0.5
BACKGROUND_PERCENTILE = 10
FRAMES_AT_ONCE = 600
TINY = np.finfo(float).tiny


def speech_channel(channels: np.ndarray, rate: int) -> np.ndarray:
    """The strongest of the channels whose level rises and falls as speech does, while hum and hiss are steady.

    Not the mean, which halves speech that is on one channel and cancels it when one is inverted.
    """
    if len(channels) == 1:
        return channels[0]
    size = round(FRAME_S * rate)
    count = channels.shape[1] // size
    if count < 2 or not np.isfinite(channels.sum()):
        return channels[np.abs(channels).max(axis=1, initial=0).argmax()].copy()
    measured = np.array([_frame_powers(channel[: count * size].reshape(count, size)) for channel in channels])
    powers, emphasised = measured[:, 0], measured[:, 1]
    steps = _level_steps(emphasised)
    lively = np.flatnonzero(steps >= LIVELY_SHARE * steps.max())
    best = max(lively, key=lambda index: (_strength(powers[index]), powers[index].mean()))
    return channels[best].copy()


def _frame_powers(frames: np.ndarray) -> list[np.ndarray]:
    """As they are, and after pre-emphasis, which takes out rumble."""
    blocks = np.split(frames, range(FRAMES_AT_ONCE, len(frames), FRAMES_AT_ONCE))
    plain = [block.var(axis=1, dtype=float) for block in blocks]
    emphasised = [np.diff(block).var(axis=1, dtype=float) for block in blocks]
    return [np.concatenate(plain), np.concatenate(emphasised)]


def _level_steps(powers: np.ndarray) -> np.ndarray:
    """For each channel, how often its level changes markedly from one frame to the next."""
    floor = powers.mean(axis=1).max() * 10 ** (FLOOR_DB / 10) + TINY
    levels = 10 * np.log10(powers + floor)
    return (np.abs(np.diff(levels)) > SYLLABLE_STEP_DB).sum(axis=1)


def _strength(powers: np.ndarray) -> float:
    """The power above a channel's background, times its share of the channel's power."""
    above = max(powers.mean() - np.percentile(powers, BACKGROUND_PERCENTILE), 0)
    return float(above * above / (powers.mean() + TINY))
