"""Audio as a caller of the library hands it over."""

from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from baseline_mfcc.corpus import audio as recordings
from baseline_mfcc.runtime.errors import InputError

# A path, an audio file's bytes, a binary file object, or NumPy or torch samples.
Audio: TypeAlias = Any


def read_samples(audio: Audio, rate: int | None) -> np.ndarray:
    """Mono samples at 16 kHz. Only an array needs `rate`: a file states its own."""
    if isinstance(audio, str | PathLike | bytes | bytearray | memoryview) or hasattr(audio, "read"):
        return recordings.read_audio(audio)
    if not hasattr(audio, "__len__"):
        raise InputError(f"The audio is {audio!r}. Give a path, a file's bytes, a binary file object or samples.")
    if rate is None:
        raise InputError("An array of samples needs its sampling rate. Pass it as rate=.")
    return recordings.from_array(audio, rate)


def audio_name(audio: Audio) -> str:
    """The id of a lone recording."""
    return Path(audio).stem if isinstance(audio, str | PathLike) else "audio"
