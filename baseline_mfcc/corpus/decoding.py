"""An audio file's bytes into samples, through FFmpeg's libraries, within limits."""

import io
import itertools
import wave
from collections.abc import Iterable, Iterator
from typing import IO, Any, NamedTuple

import numpy as np

from baseline_mfcc.runtime.errors import UtteranceError

RATE = 16000
LOWEST_RATE, HIGHEST_RATE = 4000, 384000
TRAILING_PACKETS = 8
POOLED_SAMPLES = 1 << 17
# Other formats' lengths are estimates from the bit rate, or whatever a writer that cannot seek put there.
EXACT_LENGTHS = ("flac", "mov", "nistsphere")
MISSING_S, MISSING_BYTES = 0.25, 1024  # codecs' padding, and writers that miscount their headers
STREAMED_BYTES = 0x7E000000  # a writer that cannot seek declares about 2 GB or more
# Self-contained formats only: a playlist could make FFmpeg open other files or addresses.
FORMATS = ("wav", "w64", "flac", "mp3", "ogg", "mov", "aac", "matroska", "nistsphere", "aiff", "amr", "caf")
FORMATS_OF_OLDER_CORPORA = ("au", "shn", "wv", "asf", "avi")
OPEN_OPTIONS = {
    "format_whitelist": ",".join(FORMATS + FORMATS_OF_OLDER_CORPORA),
    "protocol_whitelist": "none",
    "max_streams": "32",
    "max_pixels": "1",  # or FFmpeg decodes cover art and video, of any size, while it opens the file
    "max_size": "8192",  # of a WAV's packets
    "max_probe_packets": "1",  # FFmpeg searches 16-bit PCM for a hidden codec, which takes longer than reading it
}


class TooLong(UtteranceError):
    """The audio lasts longer than the caller allows."""


class UnknownCoding(UtteranceError):
    """The file is audio, in a coding that FFmpeg cannot decode."""


class Limits(NamedTuple):
    seconds: float
    channels: int = 64
    channel_seconds: float = 8 * 3600  # 1.8 GB at 16 kHz
    samples: float = float("inf")  # of all channels, at the file's own rate


class Headerless(NamedTuple):
    """How to read samples that come without a header."""

    coding: str  # FFmpeg's name, such as s16le or mulaw
    rate: int
    channels: int


class Sound(NamedTuple):
    channels: np.ndarray  # shaped (channels, samples)
    rate: int  # of `channels`
    file_rate: int  # before resampling

    @property
    def seconds(self) -> float:
        return self.channels.shape[1] / self.rate


def decode(file: IO[bytes], name: str, limits: Limits, rate: int = RATE, headerless: Headerless | None = None) -> Sound:
    """All channels of the first audio stream, resampled to `rate`. `file` must be able to seek."""
    if not headerless:
        _check_size(file, name)
        if sound := _plain_wav(file, limits, rate):
            return sound
        file.seek(0)
    return _through_ffmpeg(file, name, limits, rate, headerless)


def _plain_wav(file: IO[bytes], limits: Limits, rate: int) -> Sound | None:
    """Kaldi's usual file, which takes a tenth of the time without FFmpeg: whole, mono, 16-bit and at `rate`."""
    try:
        with wave.open(file) as wav:
            channels, width, file_rate, count, *_ = wav.getparams()
            if (channels, width, file_rate) != (1, 2, rate) or not 0 < count <= limits.seconds * rate:
                return None
            data = wav.readframes(count)
    except (wave.Error, EOFError, RuntimeError):
        return None
    return Sound(_scaled(np.frombuffer(data, np.int16))[None], rate, rate) if len(data) == 2 * count else None


def _scaled(samples: np.ndarray) -> np.ndarray:
    return samples * np.float32(1 / 32768)


def _through_ffmpeg(file: IO[bytes], name: str, limits: Limits, rate: int, headerless: Headerless | None) -> Sound:
    import av

    try:
        with _open(file, headerless) as container:
            stream = _audio_stream(container, name)
            file_rate, declared_s = stream.codec_context.sample_rate, _declared_seconds(container, stream)
            check_rate(file_rate, name)
            _check_limits(declared_s, file_rate, stream.codec_context.layout.nb_channels, limits, name)
            pooled = _within(limits, _pooled(_frames(container.demux(stream))), name)
            blocks = list(_resampled(pooled, rate))
    except av.error.MemoryError:
        raise UtteranceError(f"{name} asks for more memory than there is. Export it again.") from None
    except (av.FFmpegError, ValueError, OSError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UtteranceError(f"{name} is damaged or is not audio ({cause}). Record or export it again.") from None
    if not blocks:
        raise UtteranceError(f"{name} holds no samples. Record or export it again.")
    sound = Sound(np.concatenate(blocks).T, rate, file_rate)
    if sound.seconds < declared_s - MISSING_S:
        raise UtteranceError(
            f"{name} is cut short: it holds {sound.seconds:.2f} s of {declared_s:.2f} s. Copy it again."
        )
    return sound


def _check_size(file: IO[bytes], name: str) -> None:
    """FFmpeg would not notice that a WAV or AIFF file is shorter than its header says."""
    head, size = file.read(8), file.seek(0, io.SEEK_END)
    file.seek(0)
    if not size:
        raise UtteranceError(f"{name} is empty. Record or copy it again.")
    declared = int.from_bytes(head[4:], "big" if head.startswith(b"FORM") else "little")
    if head.startswith((b"RIFF", b"FORM")) and size + MISSING_BYTES < declared < STREAMED_BYTES:
        raise UtteranceError(f"{name} is cut short: it holds {size} of {declared + 8} bytes. Copy it again.")


def _open(file: IO[bytes], headerless: Headerless | None) -> Any:
    import av

    # Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told otherwise.
    arguments: dict[str, Any] = {"metadata_errors": "ignore"} if int(av.__version__.split(".")[0]) < 19 else {}
    options = dict(OPEN_OPTIONS)
    if headerless:
        arguments["format"] = options["format_whitelist"] = headerless.coding
        options |= {"sample_rate": str(headerless.rate), "ch_layout": f"{headerless.channels}c"}
    return av.open(file, mode="r", options=options, **arguments)


def _audio_stream(container: Any, name: str) -> Any:
    if not container.streams.audio:
        raise UtteranceError(f"{name} holds no audio. Check the file.")
    stream = container.streams.audio[0]
    if stream.codec_context is None:
        is_sphere = container.format.name == "nistsphere"
        advice = "Put sph2pipe on PATH, or convert" if is_sphere else "Convert"
        coding = "a SPHERE coding, such as shortened mu-law," if is_sphere else "a coding"
        raise UnknownCoding(f"{name} is in {coding} that FFmpeg cannot decode. {advice} it to WAV or FLAC.")
    return stream


def _declared_seconds(container: Any, stream: Any) -> float:
    """Zero unless the header can be believed."""
    if container.format.name.startswith(EXACT_LENGTHS) and stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return 0.0


def check_rate(rate: float, name: str) -> None:
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UtteranceError(f"{name} has a sampling rate of {rate} Hz. Use {LOWEST_RATE} to {HIGHEST_RATE} Hz.")


def _check_limits(seconds: float, rate: int, channels: int, limits: Limits, name: str) -> None:
    if channels > limits.channels:
        raise UtteranceError(f"{name} has {channels} channels, over the limit of {limits.channels}. Save it as mono.")
    if seconds > limits.seconds:
        raise TooLong(f"{name} is longer than the limit of {limits.seconds:g} s. Cut it into shorter parts.")
    if seconds * channels > limits.channel_seconds or seconds * channels * rate > limits.samples:
        raise TooLong(f"{name} is over the limit of length for {channels} channels at {rate} Hz. Save it as mono.")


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
        if damage and frames:
            packets_after += 1
            if packets_after > TRAILING_PACKETS:
                raise damage
        yield from frames


def _pooled(frames: Iterable[Any]) -> Iterator[Any]:
    """Codecs' small frames joined into large ones: each call into the resampler costs more than its work."""
    import av

    pool = av.AudioFifo()
    for frame in frames:
        frame.pts = None
        pool.write(frame)
        if pool.samples >= POOLED_SAMPLES:
            yield pool.read()
    if pool.samples:
        yield pool.read()


def _within(limits: Limits, frames: Iterable[Any], name: str) -> Iterator[Any]:
    samples = 0
    for frame in frames:
        samples += frame.samples
        check_rate(frame.sample_rate, name)
        _check_limits(samples / frame.sample_rate, frame.sample_rate, frame.layout.nb_channels, limits, name)
        yield frame


def _resampled(frames: Iterable[Any], rate: int) -> Iterator[np.ndarray]:
    """Blocks shaped (samples, channels). Interleaved, since older PyAV crashes on eight planes or more."""
    import av

    resampler = av.AudioResampler("flt", rate=rate)
    for frame in itertools.chain(frames, [None]):
        if frame and frame.sample_rate == rate and frame.format.name == "s16":  # setting the resampler up is slow
            yield _scaled(frame.to_ndarray().reshape(frame.samples, -1))
            continue
        for block in resampler.resample(frame):
            yield block.to_ndarray().reshape(block.samples, -1)


def resample(samples: np.ndarray, rate: int, new_rate: int = RATE) -> np.ndarray:
    if rate == new_rate or not len(samples):
        return samples
    import av

    frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32)[None], "flt", "mono")
    frame.sample_rate = rate
    return np.concatenate([np.empty((0, 1), np.float32), *_resampled([frame], new_rate)])[:, 0]
