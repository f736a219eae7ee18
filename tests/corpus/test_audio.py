"""Recordings as people have them."""

import io
import os
import struct
import tracemalloc

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.runtime.errors import UtteranceError

pytestmark = pytest.mark.filterwarnings("error")


def tone(rate, seconds=2.0):
    """440 Hz in the second half only, so that a shift in time shows."""
    times = np.arange(round(rate * seconds)) / rate
    return (0.5 * np.sin(2 * np.pi * 440 * times) * (times > seconds / 2)).astype(np.float32)


def save(path, channels, rate, codec="pcm_s16le", title=None):
    channels = np.atleast_2d(channels)
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(str(path), "w") as file:
        file.metadata.update({"title": title} if title else {})
        stream = file.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return path


def save_sphere(path, coding="pcm"):
    fields = "sample_count -i 32000\nsample_rate -i 16000\nchannel_count -i 1\nsample_n_bytes -i 2\n"
    fields += f"sample_coding -s{len(coding)} {coding}\n"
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


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.sph", "a.aiff"])
def test_a_file_cut_short_is_refused(tmp_path, name):
    path, noise = tmp_path / name, np.random.default_rng(0).uniform(-0.5, 0.5, 32000)
    codec = {"a.flac": "flac", "a.aiff": "pcm_s16be"}.get(name, "pcm_s16le")
    save_sphere(path) if name == "a.sph" else save(path, noise, 16000, codec)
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


def test_a_plain_wav_gives_the_samples_that_ffmpeg_would(tmp_path):
    wav = audio.wav_bytes(tone(16000))
    samples = np.frombuffer(wav[44:], "<i2") / 32768
    for data in wav, save(tmp_path / "a.wav", samples, 16000, "pcm_f32le").read_bytes():
        np.testing.assert_array_equal(audio.read_audio(data), samples.astype(np.float32), strict=True)


@given(st.integers(0, 44), st.binary(min_size=1, max_size=4))
def test_a_damaged_header_gives_audio_or_a_reason(place, damage):
    wav = audio.wav_bytes(tone(16000))
    try:
        assert len(audio.read_upload(wav[:place] + damage + wav[place + len(damage) :], 120))
    except UtteranceError as error:
        assert str(error).startswith("The audio")


def test_bytes_and_file_objects(tmp_path):
    path = save(tmp_path / "a.flac", tone(16000), 16000, "flac")
    with path.open("rb") as file:
        for source in path.read_bytes(), io.BytesIO(path.read_bytes()), file:
            np.testing.assert_array_equal(audio.read_audio(source), audio.read_audio(path))
        with pytest.raises(UtteranceError, match="rewind"):
            audio.read_audio(file)


@pytest.mark.parametrize(("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.opus", "libopus")])
def test_tags_that_are_not_utf8(tmp_path, name, codec):
    data = save(tmp_path / name, tone(48000), 48000, codec, title="cafe au lait").read_bytes()
    if name.endswith("opus"):  # Ogg's pages have checksums, so the tag goes in an ID3 block before them
        frame = b"TIT2" + struct.pack(">IH", 5, 0) + b"\3caf\xe9"
        data = b"ID3\4\0\0" + struct.pack(">I", len(frame)) + frame + data
    else:
        data = data.replace(b"cafe au", b"caf\xe9 \xff\xfe")
    assert b"caf\xe9" in data
    assert_is_the_tone(audio.read_audio(data))


def test_an_estimated_length_is_not_believed(tmp_path):
    """FFmpeg estimates the length of bare AAC from its first frames, which are tiny if they are silent."""
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 6 * 44100)
    path = save(tmp_path / "a.aac", np.pad(noise, (6 * 44100, 0)), 44100, "aac")
    with av.open(str(path)) as file:
        assert file.duration / av.time_base > 30
    assert len(audio.read_upload(path.read_bytes(), 15)) / audio.RATE == pytest.approx(12, abs=0.1)


def test_an_aiff_file_written_to_a_pipe(tmp_path):
    sizes = 0x7F000050, 0x3F800000, 0x7F000008  # what sox declares when it cannot go back to the header
    data = bytearray(save(tmp_path / "a.aiff", tone(16000), 16000, "pcm_s16be").read_bytes())
    for offset, value in zip([4, data.index(b"COMM") + 10, data.index(b"SSND") + 4], sizes, strict=True):
        data[offset : offset + 4] = value.to_bytes(4)
    assert_is_the_tone(audio.read_upload(bytes(data), 120))


def test_shortened_mu_law_is_named_or_goes_through_the_users_sph2pipe(tmp_path, monkeypatch):
    path = save_sphere(tmp_path / "a.sph", "ulaw,embedded-shorten-v2.00")
    monkeypatch.delenv("KALDI_ROOT", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UtteranceError, match=r"a\.sph .* shortened mu-law.* sph2pipe"):
        audio.read_audio(path)
    wav = save(tmp_path / "decoded.wav", tone(8000), 8000)
    (tmp_path / "sph2pipe").write_text(f'#!/bin/sh\n[ "$*" = "-f wav -p {path}" ] && /bin/cat {wav}\n')
    (tmp_path / "sph2pipe").chmod(0o755)
    assert_is_the_tone(audio.load(Utterance("u", "s", "", f"/corpus/sph2pipe -f wav -c 1 {path} |")))


@pytest.mark.parametrize("hum_first", [True, False])
@pytest.mark.parametrize("kind", ["50 Hz", "60 Hz buzz", "hiss", "hum that starts late"])
def test_speech_is_preferred_to_a_louder_steady_channel(tmp_path, demo, kind, hum_first):
    speech = audio.read_audio(demo / "audio/f1-01.opus") / 10
    times = np.arange(len(speech)) / audio.RATE
    hum = {
        "50 Hz": np.sin(2 * np.pi * 50 * times),
        "60 Hz buzz": np.sign(np.sin(2 * np.pi * 60 * times)),
        "hiss": np.random.default_rng(0).uniform(-1, 1, len(speech)),
        "hum that starts late": np.sin(2 * np.pi * 50 * times) * (times > 1.05),
    }[kind]
    channels = np.array([0.5 * hum, speech][:: 1 if hum_first else -1])
    np.testing.assert_allclose(audio.read_audio(save(tmp_path / "a.wav", channels, 16000)), speech, atol=1e-4)
    np.testing.assert_allclose(audio.from_array(channels.T, 16000), speech)


def test_of_two_channels_of_speech_the_louder_is_used_unless_hum_makes_it_so(demo):
    speech = audio.read_audio(demo / "audio/f1-01.opus")
    hum = 3 * speech.std() * np.sin(2 * np.pi * 50 * np.arange(len(speech)) / audio.RATE)
    np.testing.assert_array_equal(audio.from_array([speech + hum, speech], 16000), speech)
    np.testing.assert_array_equal(audio.from_array([speech / 4, speech], 16000), speech)


def many_channels(count, seconds, rate=16000):
    samples = np.zeros((round(seconds * rate), count), "<i2")
    samples[:, -1] = tone(rate, seconds) * 32767
    fields = struct.pack("<IHHIIHH", 16, 1, count, rate, 2 * count * rate, 2 * count, 16)
    sizes = struct.pack("<I", samples.nbytes + 36), struct.pack("<I", samples.nbytes)
    return b"RIFF" + sizes[0] + b"WAVEfmt " + fields + b"data" + sizes[1] + samples.tobytes()


@pytest.mark.parametrize("count", [3, 8, 16])
def test_a_microphone_array(count):
    assert_is_the_tone(audio.read_audio(many_channels(count, 2)))


def test_an_upload_is_refused_at_the_first_limit_that_it_passes(tmp_path):
    long = save(tmp_path / "a.wav", np.zeros(300 * 8000), 8000, "pcm_mulaw").read_bytes()
    cases = [
        (many_channels(64, 2), "has 64 channels"),
        (many_channels(8, 2, 96000), "over the limit of length for 8 channels"),
        (long, "longer than the limit of 3 s"),
    ]
    for data, cause in cases:
        tracemalloc.start()
        with pytest.raises(UtteranceError, match=cause):
            audio.read_upload(data, 3)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert peak < 5e6
    assert_is_the_tone(audio.read_upload(many_channels(8, 2), 3))


PLAYLISTS = {
    "a.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\n{}\n#EXT-X-ENDLIST\n",
    "a.ffconcat": "ffconcat version 1.0\nfile other.mp3\n",
    "a.wav": "ffconcat version 1.0\nfile other.mp3\n",
}


@pytest.mark.parametrize("name", PLAYLISTS)
def test_a_playlist_does_not_bring_in_the_file_that_it_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    other = save(tmp_path / "other.mp3", tone(16000), 16000, "libmp3lame")
    (tmp_path / name).write_text(PLAYLISTS[name].format(other))
    for source in name, f"ffmpeg -i {name} -f wav - |", f"sox {name} -t wav - |":
        with pytest.raises(UtteranceError, match="not audio"):
            audio.load(Utterance("u", "s", "", source))


def test_a_named_pipe_in_a_corpus_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "a.wav")
    with pytest.raises(UtteranceError, match="a pipe"):
        audio.load(Utterance("u", "s", "", str(tmp_path / "a.wav")))


def test_segments(tmp_path):
    path = str(save(tmp_path / "a.wav", tone(16000), 16000))
    audio.load(Utterance("u", "s", "", path, 0.5, None))[:] = 0
    assert len(audio.load(Utterance("u", "s", "", path, 0.5, 2.2))) == 24000
    with pytest.raises(UtteranceError, match="past the recording's end"):
        audio.load(Utterance("u", "s", "", path, 0.5, 9))
