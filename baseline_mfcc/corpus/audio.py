"""Any recording as mono float32 at 16 kHz."""

import io
import os
import subprocess
import wave
from collections.abc import Iterator
from functools import lru_cache
from typing import IO, Any

import numpy as np

from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.runtime.errors import UtteranceError

RATE = 16000
LOWEST_RATE, HIGHEST_RATE = 4000, 384000
LONGEST_UTTERANCE_S = 3600
LONGEST_RECORDING_S = 4 * 3600  # one that `segments` cuts up
SHORTEST_UTTERANCE_S = 0.1
TRAILING_PACKETS = 8
SEGMENT_OVERSHOOT_S = 0.5  # as in Kaldi's extract-segments
EXACT_LENGTHS = ("flac", "mov", "nistsphere", "aiff")  # formats whose header gives the true length
MISSING_S, MISSING_BYTES = 0.25, 1024  # codecs' padding, and writers that miscount their headers
STREAMED_WAV_BYTES = 0x7FFF0000  # a writer that cannot seek declares about 2 GB or more
AUDIO_SUFFIXES = {".wav", ".flac", ".mp3", ".opus", ".ogg", ".oga", ".m4a", ".mp4", ".aac", ".webm", ".sph"}
AUDIO_SUFFIXES |= {".aif", ".aiff", ".amr", ".3gp", ".caf"}
# Self-contained formats only: a playlist could make FFmpeg open other files or addresses.
OPEN_OPTIONS = {
    "format_whitelist": "wav,w64,flac,mp3,ogg,mov,aac,matroska,nistsphere,aiff,amr,caf",
    "protocol_whitelist": "none",
    "max_size": "8192",  # of a WAV's packets
    "max_probe_packets": "1",  # FFmpeg searches 16-bit PCM for a hidden codec, which takes longer than reading it
}


class TooLong(UtteranceError):
    """The audio lasts longer than the caller allows."""


def read_upload(data: bytes, longest_s: float) -> np.ndarray:
    return read_audio(data, longest_s)


def decode(file: IO[bytes], name: str, longest_s: float = LONGEST_UTTERANCE_S, rate: int = RATE) -> np.ndarray:
    """All channels of an audio file, shaped (channels, samples)."""
    import av

    too_long = TooLong(f"{name} is longer than the limit of {longest_s:g} s. Cut it into shorter parts.")
    try:
        with av.open(file, mode="r", options=OPEN_OPTIONS) as container:
            if not container.streams.audio:
                raise UtteranceError(f"{name} holds no audio. Check the file.")
            stream = container.streams.audio[0]
            _check_rate(stream.rate, name)
            if container.duration and container.duration / av.time_base > longest_s:
                raise too_long
            blocks, length = [], 0
            for block in _resampled(_frames(container.demux(stream)), rate):
                blocks.append(block)
                if (length := length + block.shape[1]) > longest_s * rate:
                    raise too_long
            if container.format.name.startswith(EXACT_LENGTHS) and stream.duration and stream.time_base:
                _check_whole(length / rate, float(stream.duration * stream.time_base), name)
    except (av.FFmpegError, ValueError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UtteranceError(f"{name} is damaged or is not audio ({cause}). Record or export it again.") from None
    if not blocks:
        raise UtteranceError(f"{name} holds no samples. Record or export it again.")
    return np.concatenate(blocks, axis=1)


def _frames(packets: Any) -> Iterator[Any]:
    """Recorders and tags leave undecodable bytes near the end. Skipping any earlier would shift later times."""
    import av

    damage, packets_after = None, 0
    for packet in packets:
        try:
            frames = packet.decode()
        except av.InvalidDataError as error:
            damage = error
            continue
        if damage and frames and (packets_after := packets_after + 1) > TRAILING_PACKETS:
            raise damage
        yield from frames


def _check_whole(seconds: float, declared: float, name: str) -> None:
    if seconds < declared - MISSING_S:
        raise UtteranceError(f"{name} is cut short: it holds {seconds:.2f} s of {declared:.2f} s. Copy it again.")


def _check_wav_size(head: bytes, size: int, name: str) -> None:
    """FFmpeg takes a WAV's length from the file's, so it would not notice."""
    declared = int.from_bytes(head[4:8], "little")
    if head.startswith(b"RIFF") and size + MISSING_BYTES < declared < STREAMED_WAV_BYTES:
        raise UtteranceError(f"{name} is cut short: it holds {size} of {declared + 8} bytes. Copy it again.")


def _check_rate(rate: float, name: str) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UtteranceError(f"{name} has a sampling rate of {rate} Hz. Use {LOWEST_RATE} to {HIGHEST_RATE} Hz.")


def _resampled(frames: Any, rate: int) -> Iterator[np.ndarray]:
    import av

    # Small codec frames are pooled first: each call into the resampler costs more than its work.
    pool, resampler = av.AudioFifo(), av.AudioResampler("fltp", rate=rate)
    for frame in frames:
        frame.pts = None
        pool.write(frame)
        if pool.samples >= 1 << 17:
            yield from (block.to_ndarray() for block in resampler.resample(pool.read()))
    for rest in [pool.read(), None] if pool.samples else [None]:
        yield from (block.to_ndarray() for block in resampler.resample(rest))


def resample(samples: np.ndarray, rate: int, new_rate: int = RATE) -> np.ndarray:
    import av

    if rate == new_rate:
        return samples
    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "fltp", "mono")
    frame.sample_rate = rate
    return np.concatenate(list(_resampled([frame], new_rate)), axis=1)[0]


def loudest_channel(channels: np.ndarray) -> np.ndarray:
    """Not the mean, which halves speech that is on one channel and cancels it when one is inverted."""
    return channels[0] if len(channels) == 1 else channels[channels.var(axis=1).argmax()].copy()


def checked(samples: np.ndarray, name: str) -> np.ndarray:
    if len(samples) < SHORTEST_UTTERANCE_S * RATE:
        raise UtteranceError(f"{name} lasts only {len(samples) / RATE:.2f} s. Record it again.")
    if len(samples) > LONGEST_UTTERANCE_S * RATE:
        raise UtteranceError(f"{name} is longer than the limit of {LONGEST_UTTERANCE_S} s. Cut it into parts.")
    spread = float(samples.max()) - float(samples.min())
    if not np.isfinite(spread):
        raise UtteranceError(f"{name} holds samples that are not numbers. Export it again.")
    if spread == 0:
        raise UtteranceError(f"{name} is silent. Check the microphone and record it again.")
    return samples


def from_array(array: Any, rate: int) -> np.ndarray:
    """NumPy or torch samples of any scale: one channel, or several along either axis."""
    samples = np.asarray(array.detach().cpu().float() if hasattr(array, "detach") else array, np.float32)
    if samples.ndim not in (1, 2) or not samples.size:
        raise UtteranceError(f"The audio has shape {samples.shape}. Give samples, or channels by samples.")
    _check_rate(rate, "The audio")
    if samples.ndim == 2:
        samples = loudest_channel(samples if samples.shape[0] <= samples.shape[1] else samples.T)
    return checked(resample(samples, int(rate)), "The audio")


def read_audio(
    source: str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes], longest_s: float = LONGEST_UTTERANCE_S
) -> np.ndarray:
    """A path, a file's bytes, or a binary file object, which is read from where it stands and left open."""
    if isinstance(source, str | os.PathLike):
        return checked(loudest_channel(_read_file(os.fspath(source), longest_s, RATE)), os.fspath(source))
    if isinstance(source, io.TextIOBase):
        raise UtteranceError("The audio file is open as text. Open it with mode 'rb'.")
    data = bytes(source) if isinstance(source, bytes | bytearray | memoryview) else source.read()
    if not data:
        raise UtteranceError("The audio is empty. Record it again, or rewind the file object.")
    _check_wav_size(data[:8], len(data), "The audio")
    return checked(loudest_channel(decode(io.BytesIO(data), "The audio", longest_s)), "The audio")


def _read_file(path: str, longest_s: float, rate: int) -> np.ndarray:
    try:
        file = open(path, "rb")  # noqa: SIM115
    except OSError as error:
        raise UtteranceError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    with file:
        if not file.peek(1):
            raise UtteranceError(f"{path} is empty. Record or copy it again.")
        if os.path.isfile(path):
            _check_wav_size(file.peek(8), os.path.getsize(path), path)
        return decode(file, path, longest_s, rate)


def _run_command(command: str, folder: str) -> bytes:
    for cwd in dict.fromkeys([os.getcwd(), folder or os.getcwd()]):
        result = subprocess.run(command[:-1], shell=True, cwd=cwd, capture_output=True, stdin=subprocess.DEVNULL)
        if result.returncode == 0 and result.stdout:
            return result.stdout
    said = result.stderr.decode(errors="replace").strip()[-200:] or "no output"
    raise UtteranceError(f"The command `{command}` ended with status {result.returncode} ({said}). Fix wav.scp.")


def _read_source(source: str, folder: str, longest_s: float, rate: int) -> np.ndarray:
    if source.endswith("|"):
        return decode(io.BytesIO(_run_command(source, folder)), f"The output of `{source}`", longest_s, rate)
    return _read_file(source, longest_s, rate)


@lru_cache(maxsize=1)
def _read_recording(source: str, folder: str, rate: int, version: object) -> np.ndarray:
    """Segments of one recording come in a row, so the last recording is kept until its file changes."""
    return _read_source(source, folder, LONGEST_RECORDING_S, rate)


def load(utterance: Utterance, rate: int = RATE) -> np.ndarray:
    source, name = utterance.audio, utterance.audio
    if utterance.start == 0 and utterance.end is None:
        channels = _read_source(source, utterance.folder, LONGEST_UTTERANCE_S, rate)
    else:
        status = os.stat(source) if os.path.isfile(source) else None
        channels = _read_recording(source, utterance.folder, rate, status and (status.st_ctime_ns, status.st_size))
        duration, name = channels.shape[1] / rate, f"The segment from {utterance.start:g} s of {source}"
        end = duration if utterance.end is None else utterance.end
        if utterance.start >= duration or end > duration + SEGMENT_OVERSHOOT_S:
            raise UtteranceError(f"{name} runs past the recording's end at {duration:.2f} s. Fix its times.")
        channels = channels[:, round(utterance.start * rate) : round(end * rate)]
    if utterance.channel is not None:
        if utterance.channel >= len(channels):
            raise UtteranceError(f"{source} has no channel {utterance.channel}. Fix the segment's channel.")
        channels = channels[utterance.channel : utterance.channel + 1]
    return checked(loudest_channel(channels), name)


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
        stream.bit_rate = bit_rate
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()
