"""Any recording as mono float32 at 16 kHz."""

import io
import os
import wave
from typing import IO, Any

import numpy as np

from baseline_mfcc.corpus import decoding
from baseline_mfcc.corpus.channels import speech_channel
from baseline_mfcc.corpus.decoding import RATE as RATE
from baseline_mfcc.corpus.decoding import Limits, check_rate
from baseline_mfcc.corpus.decoding import TooLong as TooLong
from baseline_mfcc.corpus.decoding import resample as resample
from baseline_mfcc.corpus.edits import EditError, extract_segment
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.corpus.sources import LONGEST_UTTERANCE_S, read_file, read_source
from baseline_mfcc.runtime.errors import UtteranceError

SHORTEST_UTTERANCE_S = 0.1
UPLOAD_CHANNELS = 8
UPLOAD_SAMPLES_PER_S = 2 * 96000  # of the time limit: audio with more must be shorter
AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".opus", ".ogg", ".oga", ".m4a", ".mp4", ".aac", ".webm", ".sph"}
AUDIO_SUFFIXES |= {".aif", ".aiff", ".amr", ".3gp", ".caf"}
UNNAMED = "The audio"


def load(utterance: Utterance, rate: int = RATE) -> np.ndarray:
    source, is_segment = utterance.audio, bool(utterance.start) or utterance.end is not None
    sound = read_source(source, rate, utterance.runner, in_parts=is_segment)
    try:
        (samples,) = extract_segment(utterance.start, utterance.end, utterance.channel, sound).channels
    except EditError as error:
        raise UtteranceError(f"{source} {error}") from None
    name = f"The segment from {utterance.start:g} s of {source}" if is_segment else source
    return checked(samples, name, rate).copy()  # not a view of a recording that is kept for its next segment


def read_audio(source: str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]) -> np.ndarray:
    """A path, a file's bytes, or a binary file object, which is read from where it stands and left open."""
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
        return checked(speech_channel(read_file(path, LONGEST_UTTERANCE_S, RATE).channels, RATE), path)
    if isinstance(source, io.TextIOBase):
        raise UtteranceError("The audio file is open as text. Open it with mode 'rb'.")
    data = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else source.read()
    if not data:
        raise UtteranceError("The audio is empty. Record it again, or rewind the file object.")
    return _read_bytes(data, Limits(LONGEST_UTTERANCE_S))


def read_upload(data: bytes, longest_s: float) -> np.ndarray:
    """A stranger's file. Decoding stops at the first limit that it passes, however small the file is."""
    return _read_bytes(data, Limits(longest_s, UPLOAD_CHANNELS, samples=longest_s * UPLOAD_SAMPLES_PER_S))


def _read_bytes(data: bytes, limits: Limits) -> np.ndarray:
    sound = decoding.decode(io.BytesIO(data), UNNAMED, limits)
    return checked(speech_channel(sound.channels, RATE), UNNAMED)


def from_array(array: Any, rate: int) -> np.ndarray:
    """NumPy or torch samples of any scale: one channel, or several along either axis."""
    samples = np.asarray(array.detach().cpu().float() if hasattr(array, "detach") else array, np.float32)
    if samples.ndim not in (1, 2) or not samples.size:
        raise UtteranceError(f"The audio has shape {samples.shape}. Give samples, or channels by samples.")
    check_rate(rate, UNNAMED)
    if samples.ndim == 2:
        samples = speech_channel(samples if samples.shape[0] <= samples.shape[1] else samples.T, int(rate))
    return checked(resample(samples, int(rate)), UNNAMED)


def decode(file: IO[bytes], name: str) -> np.ndarray:
    """All channels of an audio file, shaped (channels, samples), whether or not they would do as an utterance."""
    return decoding.decode(file, name, Limits(LONGEST_UTTERANCE_S)).channels


def checked(samples: np.ndarray, name: str, rate: int = RATE) -> np.ndarray:
    if len(samples) < SHORTEST_UTTERANCE_S * rate:
        raise UtteranceError(f"{name} lasts only {len(samples) / rate:.2f} s. Record it again.")
    if len(samples) > LONGEST_UTTERANCE_S * rate:
        raise TooLong(f"{name} is longer than the limit of {LONGEST_UTTERANCE_S} s. Cut it into parts.")
    spread = float(samples.max()) - float(samples.min())
    if not np.isfinite(spread):
        raise UtteranceError(f"{name} holds samples that are not numbers. Export it again.")
    if spread == 0:
        raise UtteranceError(f"{name} is silent. Check the microphone and record it again.")
    return samples


def wav_bytes(samples: np.ndarray, rate: int = RATE) -> bytes:
    """16-bit PCM, the only kind that Kaldi reads."""
    data = io.BytesIO()
    with wave.open(data, "wb") as file:
        file.setparams((1, 2, rate, len(samples), "NONE", ""))
        file.writeframes(np.clip(np.rint(samples * 32768), -32768, 32767).astype("<i2").tobytes())
    return data.getvalue()


def encode(samples: np.ndarray, container: str, codec: str, bit_rate: int) -> bytes:
    import av

    data = io.BytesIO()
    with av.open(data, "w", format=container, options={"fflags": "+bitexact"}) as file:
        stream: Any = file.add_stream(codec, rate=RATE, layout="mono")
        stream.codec_context.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()
