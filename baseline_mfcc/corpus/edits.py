"""What conversion programs do to a sound: pick channels, trim, and change its rate or speed."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from baseline_mfcc.corpus.channels import speech_channel
from baseline_mfcc.corpus.decoding import Sound, resample
from baseline_mfcc.runtime.errors import UtteranceError

SEGMENT_OVERSHOOT_S = 0.5  # as in Kaldi's extract-segments
SIDES = ("A", "B")

Edit = Callable[[Sound], Sound]


class EditError(UtteranceError):
    """Its text is a predicate: the caller puts the recording's name before it."""


class Position(NamedTuple):
    amount: float
    unit: Literal["seconds", "samples"] = "seconds"
    origin: Literal["start", "previous", "end"] = "start"

    def seconds(self, sound: Sound, previous: float) -> float:
        distance = self.amount / sound.file_rate if self.unit == "samples" else self.amount
        if self.origin == "end":
            return sound.seconds - distance
        return previous + distance if self.origin == "previous" else distance


def trim(start: Position, end: Position | None, sound: Sound) -> Sound:
    first = max(start.seconds(sound, 0), 0)
    last = min(end.seconds(sound, first), sound.seconds) if end else sound.seconds
    if first >= last:
        raise EditError(f"lasts {sound.seconds:.2f} s, and has nothing in the stretch from {first:g} s. Fix its times.")
    return _between(sound, first, last)


def _between(sound: Sound, start: float, end: float) -> Sound:
    return sound._replace(channels=sound.channels[:, round(start * sound.rate) : round(end * sound.rate)])


def remix(groups: Sequence[Sequence[int]], sound: Sound) -> Sound:
    """A channel for each group: the mean of the channels in it, counted from 0."""
    count, highest = len(sound.channels), max(max(group) for group in groups)
    if highest >= count:
        raise EditError(f"has no channel {highest}, counting from 0: it has only {count}. Fix the channel.")
    if len(groups) == len(groups[0]) == 1:  # a view, since a later trim may want little of a long recording
        return sound._replace(channels=sound.channels[highest : highest + 1])
    return sound._replace(channels=np.array([sound.channels[list(group)].mean(axis=0) for group in groups]))


def set_channels(count: int, sound: Sound) -> Sound:
    present = len(sound.channels)
    if count == 1 and present > 1:
        return remix([range(present)], sound)
    if count == 2 and present == 1:
        return remix([[0], [0]], sound)
    return sound


def set_rate(rate: int, sound: Sound) -> Sound:
    """The samples keep their own rate, and lose the band that `rate` cannot carry."""
    if rate < min(sound.rate, sound.file_rate):
        sound = _resampled(_resampled(sound, sound.rate, rate), rate, sound.rate)
    return sound._replace(file_rate=rate)


def change_speed(factor: float, sound: Sound) -> Sound:
    """Pitch and tempo together, as in Kaldi's speed perturbation."""
    return _resampled(sound, round(sound.rate * factor), sound.rate)


def _resampled(sound: Sound, rate: int, new_rate: int) -> Sound:
    return sound._replace(channels=np.array([resample(channel, rate, new_rate) for channel in sound.channels]))


def extract_segment(start: float, end: float | None, channel: int | str | None, sound: Sound) -> Sound:
    """An utterance's stretch and channel of its recording. A recording of one side of a call has only that side."""
    if start or end is not None:
        end = sound.seconds if end is None else end
        if start >= sound.seconds or end > sound.seconds + SEGMENT_OVERSHOOT_S:
            raise EditError(
                f"has a segment from {start:g} to {end:g} s, which runs past the recording's end at "
                f"{sound.seconds:.2f} s. Fix its times."
            )
        sound = _between(sound, start, end)
    if isinstance(channel, str):
        channel = SIDES.index(channel) if len(sound.channels) > 1 else 0
    if channel is None:
        return sound._replace(channels=speech_channel(sound.channels, sound.rate)[None])
    return remix([[channel]], sound)


def halve_full_scale(sound: Sound) -> Sound:
    """Scaled to peak at half of full scale."""
    peak = np.abs(sound.channels).max(initial=0)
    return sound._replace(channels=sound.channels / (2 * peak)) if peak else sound
