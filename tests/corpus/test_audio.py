"""Recordings as people have them."""

import av
import numpy as np
import pytest

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.runtime.errors import UtteranceError


def tone(rate, seconds=2.0):
    """440 Hz in the second half only, so that a shift in time shows."""
    times = np.arange(round(rate * seconds)) / rate
    return (0.5 * np.sin(2 * np.pi * 440 * times) * (times > seconds / 2)).astype(np.float32)


def save(path, channels, rate, codec="pcm_s16le"):
    channels = np.atleast_2d(channels)
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def save_sphere(path):
    fields = "sample_count -i 32000\nsample_rate -i 16000\nchannel_count -i 1\nsample_n_bytes -i 2\n"
    header = f"NIST_1A\n   1024\n{fields}sample_byte_format -s2 01\nend_head\n".encode().ljust(1024)
    path.write_bytes(header + (tone(16000) * 32767).astype("<i2").tobytes())
    return path


def assert_is_the_tone(samples):
    assert np.flatnonzero(np.abs(samples) > 0.25)[0] / audio.RATE == pytest.approx(1, abs=0.01)
    assert np.abs(np.fft.rfft(samples[:32000], 32000)).argmax() / 2 == pytest.approx(440, abs=1)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.wav", "pcm_s16le", 8000),
        ("a.wav", "pcm_s24le", 96000),
        ("a.wav", "pcm_f32le", 44100),
        ("a.flac", "flac", 22050),
        ("a.mp3", "libmp3lame", 44100),
        ("a.m4a", "aac", 48000),
        ("a.webm", "libopus", 48000),
    ],
)
def test_every_format_keeps_time_and_pitch(tmp_path, name, codec, rate):
    assert_is_the_tone(audio.read_audio(save(tmp_path / name, tone(rate), rate, codec)))


def test_sphere_named_wav(tmp_path):
    assert_is_the_tone(audio.read_audio(save_sphere(tmp_path / "a.wav")))


@pytest.mark.parametrize("gains", [(1, 0), (0, 1), (1, -1)])
def test_speech_on_either_channel(tmp_path, gains):
    assert_is_the_tone(audio.read_audio(save(tmp_path / "a.wav", np.outer(gains, tone(16000)), 16000)))


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.sph"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    path, noise = tmp_path / name, np.random.default_rng(0).uniform(-0.5, 0.5, 32000)
    save_sphere(path) if name == "a.sph" else save(path, noise, 16000, "flac" if "flac" in name else "pcm_s16le")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(UtteranceError, match=f"{name} is (cut short|damaged)"):
        audio.read_audio(path)


def test_a_streamed_wav_header_is_not_taken_for_damage(tmp_path):
    data = bytearray(audio.wav_bytes(tone(16000)))
    data[4:8] = data[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(data)
    assert_is_the_tone(audio.read_audio(tmp_path / "a.wav"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a shopping list", "not audio"),
        (audio.wav_bytes(np.zeros(16000)), "is silent"),
        (audio.wav_bytes(np.ones(16)), "lasts only"),
    ],
    ids=["empty", "text", "silent", "brief"],
)
def test_unusable_audio_names_its_cause(tmp_path, content, cause):
    (tmp_path / "a.wav").write_bytes(content)
    with pytest.raises(UtteranceError, match=cause):
        audio.read_audio(tmp_path / "a.wav")


def test_a_recording_past_the_limit_is_refused(tmp_path):
    with save(tmp_path / "a.wav", tone(8000), 8000).open("rb") as file, pytest.raises(UtteranceError, match="limit"):
        audio.decode(file, "a.wav", longest_s=1)


def test_segments_and_commands(tmp_path):
    path = str(save(tmp_path / "a.wav", tone(16000), 16000))
    assert len(audio.load(Utterance("u", "s", "", path, 0.5, None))) == 24000
    assert len(audio.load(Utterance("u", "s", "", path, 0.5, 2.2))) == 24000
    assert_is_the_tone(audio.load(Utterance("u", "s", "", "cat a.wav |", folder=str(tmp_path))))
    with pytest.raises(UtteranceError, match="past the recording's end"):
        audio.load(Utterance("u", "s", "", path, 0.5, 9))
    with pytest.raises(UtteranceError, match="status 3"):
        audio.load(Utterance("u", "s", "", "exit 3 |"))
