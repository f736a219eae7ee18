"""Move an alignment's boundaries off the 10 ms grid, to where the spectrum turns from one phone's to the next's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.hmm.alignment import Alignment, SpokenPhone
from baseline_mfcc.hmm.features import FilterBank, mel_filters
from baseline_mfcc.lexicon.phones import describe

HOP, WINDOW, BANDS = 80, 160, 20
BANK = FilterBank(np.hanning(WINDOW), mel_filters(BANDS, WINDOW))
HOP_S = HOP / RATE
FLOOR = 0.003  # of each band's mean power: changes in what is fainter are the room's
SIDE = 3  # frames averaged on each side of an instant
REACH = 12  # frames by which a boundary may move
SHIFTS_S = np.arange(-REACH, REACH + 1) * HOP_S
FRAME_OFFSETS = np.arange(-REACH - SIDE, REACH + SIDE)
# How far a boundary is expected to be off. An HMM starts speech early after a pause.
SPREAD_S, AFTER_PAUSE_SPREAD_S = 0.02, 0.035
SHARPNESS = 4
# A phone's own spectrum lies between these shares of its length from the boundary, the length kept within LENGTHS_S.
CORE, LENGTHS_S = (0.2, 0.6), (0.02, 0.08)
# After an obstruent the fastest change is its burst. The next phone starts later, when the first formant rises.
FIRST_FORMANT = np.isin(np.arange(BANDS), range(1, 6)).astype(np.float32)
SHORTEST_S = 0.012
BLOCK = 512
DRIFT_ROUNDS = 15


def _band_levels(samples: np.ndarray) -> np.ndarray:
    """Log band powers. Frame t is centred on the middle of the t-th hop."""
    frames = sliding_window_view(np.pad(samples, ((WINDOW - HOP) // 2, WINDOW)), WINDOW)[::HOP]
    power = np.concatenate([BANK(frames[first : first + BLOCK]) for first in range(0, len(frames), BLOCK)])
    power += np.full(len(power), FLOOR / len(power), np.float32) @ power + 1
    return np.log(power, out=power)


def _is_obstruent(phone: SpokenPhone | None) -> bool:
    return phone is not None and "voiced" in describe(phone.said).kind


def _core_means(levels: np.ndarray, distances_s: np.ndarray, phones: list[SpokenPhone | None]) -> np.ndarray:
    """The spectrum of each phone, or pause, from the frames that lie `distances_s` into it."""
    lengths = np.clip([phone.seconds if phone else np.inf for phone in phones], *LENGTHS_S)[:, None]
    inside = (distances_s >= CORE[0] * lengths) & (distances_s <= CORE[1] * lengths + HOP_S / 2)
    weights = (inside / inside.sum(axis=1, keepdims=True)).astype(np.float32)
    return (weights[:, None] @ levels)[:, 0]


def boundary_evidence(alignment: Alignment, samples: np.ndarray) -> tuple[list[float], np.ndarray]:
    """The boundaries' times and, for each of SHIFTS_S, the log of how fast the spectrum turns there."""
    ending = {phone.end: phone for phone in alignment.spoken()}
    starting = {phone.start: phone for phone in alignment.spoken()}
    times = sorted((starting.keys() | ending.keys()) - {0, alignment.duration})
    if not times:
        return times, np.zeros((0, len(SHIFTS_S)), np.float32)
    before, after = [ending.get(time) for time in times], [starting.get(time) for time in times]

    # The silence around the reading holds no boundary, so its spectra are not computed.
    frames = np.rint(np.array(times) / HOP_S).astype(int)[:, None] + FRAME_OFFSETS
    first = max(0, frames[0, 0])
    levels = _band_levels(samples[first * HOP : (frames[-1, -1] + 1) * HOP]).take(frames - first, axis=0, mode="clip")

    centres_s = (FRAME_OFFSETS + 0.5) * HOP_S
    directions = _core_means(levels, centres_s, after) - _core_means(levels, -centres_s, before)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True) + 1e-6
    voice_starts = [
        _is_obstruent(a) and b is not None and not _is_obstruent(b) for a, b in zip(before, after, strict=True)
    ]
    directions[voice_starts] = FIRST_FORMANT

    progress = (levels @ directions[:, :, None])[:, :, 0]
    means = sliding_window_view(progress, SIDE, axis=1) @ np.full(SIDE, 1 / SIDE, np.float32)
    return times, np.log(np.maximum(means[:, SIDE:] - means[:, :-SIDE], 0) + 0.2)


def _shifts_s(evidence: np.ndarray, spreads_s: np.ndarray | float, expected_s: float = 0) -> np.ndarray:
    """For each boundary, the shift that best joins a fast turn with staying near the `expected_s` one."""
    weights = np.exp(SHARPNESS * (evidence - 0.5 * ((SHIFTS_S - expected_s) / spreads_s) ** 2))
    return weights @ SHIFTS_S / weights.sum(axis=1)


def drift_s(evidence: np.ndarray) -> float:
    """How late a model places its boundaries, from many rows of `boundary_evidence`.

    Nothing ties a flat start's boundaries to the signal, so all of them may settle a frame or two early or late.
    """
    shift = 0.0
    for _ in range(DRIFT_ROUNDS):
        shift = float(_shifts_s(evidence, SPREAD_S, shift).mean())
    return -shift


def refine_boundaries(alignment: Alignment, samples: np.ndarray) -> None:
    times, evidence = boundary_evidence(alignment, samples)
    if not times:
        return
    spoken = list(alignment.spoken())
    ends = {phone.end for phone in spoken}
    spreads = np.array([SPREAD_S if time in ends else AFTER_PAUSE_SPREAD_S for time in times])
    wanted_times = (times + _shifts_s(evidence, spreads[:, None])).tolist()

    moved, previous = {}, 0.0
    for time, wanted, following in zip(times, wanted_times, [*times[1:], alignment.duration], strict=True):
        low, high = previous + SHORTEST_S, following - SHORTEST_S
        previous = moved[time] = round(min(max(wanted, low), high), 3) if low <= high else time
    for phone in spoken:
        phone.start, phone.end = moved.get(phone.start, phone.start), moved.get(phone.end, phone.end)
