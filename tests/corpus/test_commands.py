"""wav.scp and Lhotse commands: conversions are understood, and all else runs only when allowed."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
import wave
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.conversions import understand
from baseline_mfcc.corpus.kaldi_dir import write_kaldi_dir
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.corpus.to_wav import wav_command
from baseline_mfcc.kaldi import install
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import UtteranceError

RATE = audio.RATE
PCM = np.random.default_rng(0).integers(-8000, 8000, (2, 2 * RATE)).astype("<i2") // np.array([[1], [2]], "<i2")
LEFT, RIGHT = PCM / 32768
MIXED = (LEFT + RIGHT) / 2


@pytest.fixture
def folder(tmp_path):
    """With stereo.wav, and its left channel as `my left.wav` and left.raw."""
    with wave.open(str(tmp_path / "stereo.wav"), "wb") as file:
        file.setparams((2, 2, RATE, 0, "NONE", ""))
        file.writeframes(PCM.T.tobytes())
    (tmp_path / "my left.wav").write_bytes(audio.wav_bytes(LEFT))
    (tmp_path / "left.raw").write_bytes(PCM[0].tobytes())
    return tmp_path


def corpus_of(folder, command, allow_commands=False):
    (folder / "wav.scp").write_text(f"u {command}\n")
    (folder / "text").write_text("u थाली\n", encoding="utf-8")
    return read_corpus(folder, allow_commands)


def loaded(folder, command, allow_commands=False):
    corpus = corpus_of(folder, command, allow_commands)
    assert not corpus.failures
    return audio.load(corpus.utterances[0])


CONVERSIONS = {
    "cat 'my left.wav' |": LEFT,
    'cat "my left.wav"|': LEFT,
    r"wav-copy my\ left.wav - |": LEFT,
    "wav-copy 'sox stereo.wav -t wav - remix 2 |' - |": RIGHT,
    "/opt/kaldi/tools/sph2pipe_v2.5/sph2pipe -f wav -p -c 2 stereo.wav |": RIGHT,
    "$KALDI_ROOT/tools/sph2pipe -f rif -c1 -t 0.5:1.5 stereo.wav |": LEFT[8000:24000],
    "sph2pipe -f wav -s 4000: -c 2 stereo.wav |": RIGHT[4000:],
    "flac -c -d -s 'my left.wav' |": LEFT,
    "flac -cds --skip=0:00.5 --until=+4000 'my left.wav' |": LEFT[8000:12000],
    "flac --decode --stdout stereo.wav | sox -t wav - -t wav - remix 2 |": RIGHT,
    "sox stereo.wav -r 16k -b 16 -c 1 -e signed-integer -t wav - |": MIXED,
    "sox -V1 stereo.wav -t wav - remix 2 trim 0.5 1 2>/dev/null |": RIGHT[8000:24000],
    "sox stereo.wav -t wav - trim 8000s =0:01.5 remix 1,2 |": MIXED[8000:24000],
    "sox stereo.wav -t wav - trim 0.5 -0.25 channels 1 |": MIXED[8000:28000],
    "sox -t wav - -t wav - remix 1 < stereo.wav |": LEFT,
    "sox -t raw -r 16000 -e signed -b 16 -c 1 left.raw -t wav - |": LEFT,
    "ffmpeg -v 8 -nostdin -i stereo.wav -ar 16000 -ac 1 -acodec pcm_s16le -f wav - |": MIXED,
    "ffmpeg -threads 1 -i stereo.wav -map_channel 0.0.1 -f wav -threads 1 pipe:1 |": RIGHT,
    "ffmpeg -ss 00:00:00.5 -i stereo.wav -to 750ms -af 'pan=mono|c0=c1' -f wav pipe: |": RIGHT[8000:20000],
    "ffmpeg -i 'my left.wav' -ss 0.5 -to 1.5 -f wav - </dev/null |": LEFT[8000:24000],
    "ffmpeg -f s16le -ar 16000 -ac 1 -i left.raw -t 1 -f wav - |": LEFT[:16000],
}


@pytest.mark.parametrize("command", CONVERSIONS)
def test_conversions_need_no_flag_and_no_program(folder, monkeypatch, command):
    monkeypatch.setenv("PATH", "")
    np.testing.assert_allclose(loaded(folder, command), CONVERSIONS[command], atol=1e-6)


@pytest.mark.skipif(not shutil.which("sox"), reason="needs sox")
@pytest.mark.parametrize(
    "command",
    [command for command in CONVERSIONS if command.startswith("sox")]
    + [f"sox stereo.wav -t wav - remix 1 rate 8000 {effect} |" for effect in ("", "speed 0.9", "trim 4000s 4000s")],
)
def test_conversions_match_sox(folder, command):
    theirs = subprocess.run(command[:-1], shell=True, cwd=folder, capture_output=True, check=True).stdout
    ours, theirs = loaded(folder, command), audio.read_audio(theirs)
    assert len(ours) == pytest.approx(len(theirs), abs=2)
    length = min(len(ours), len(theirs))
    assert np.corrcoef(ours[:length], theirs[:length])[0, 1] > 0.9


def test_a_lower_rate_loses_the_upper_band(folder):
    spectrum = np.abs(np.fft.rfft(loaded(folder, "ffmpeg -i stereo.wav -ar 8000 -f wav - |"), RATE))
    assert spectrum[5000:].max() < spectrum[:3000].mean() / 10


def test_a_conversion_of_what_is_not_there_names_the_file(folder):
    for command, cause in [
        ("sox gone.wav -t wav - |", f"Cannot read {folder}/gone.wav"),
        ("sph2pipe -f wav -c 2 'my left.wav' |", "left.wav has no channel 1"),
        ("sox stereo.wav -t wav - trim 5 1 |", "stereo.wav lasts 2.00 s"),
    ]:
        with pytest.raises(UtteranceError, match=cause):
            loaded(folder, command)


@pytest.mark.parametrize(
    "command",
    [
        "touch ran; cat stereo.wav |",
        "touch ran && cat stereo.wav |",
        "cat stereo.wav | tee ran |",
        "cat stereo.wav > ran |",
        "cat stereo.wav 2>ran |",
        "cat $(touch ran) |",
        'cat "`touch ran`" |',
        "cat stereo.wav stereo.wav |",
        "cat *.wav |",
        "sox stereo.wav -t wav ran |",
        "sox '|touch ran' -t wav - |",
        "sox stereo.wav -t wav - noiseprof ran |",
        "sox stereo.wav -t wav - trim 0 1 reverse |",
        "sph2pipe -f wav stereo.wav ran |",
        "flac -d -o ran stereo.wav |",
        "ffmpeg -i stereo.wav -f wav - -f wav ran |",
        "ffmpeg -report -i stereo.wav -f wav - |",
        "ffmpeg -i http://example.invalid/a.wav -f wav - |",
        "ffmpeg -i concat:stereo.wav -f wav - |",
        "ffmpeg -f concat -i list -f wav - |",
        "ffmpeg -i stereo.wav -af ametadata=print:file=ran -f wav - |",
        "wav-copy 'touch ran |' - |",
        "wav-copy stereo.wav '| touch ran' |",
        "wav-copy scp:other.scp - |",
        "python -m baseline_mfcc.corpus.to_wav 'touch ran |' 0 -1 None '' |",
        'python -c \'open("ran", "w")\' |',
    ],
)
def test_any_other_command_is_named_and_not_run(folder, monkeypatch, command):
    monkeypatch.chdir(folder)
    ((utt, reason),) = corpus_of(folder, command).failures
    assert utt == "u" and command in reason and "--allow-commands" in reason
    with pytest.raises(UtteranceError, match="--allow-commands"):
        audio.load(Utterance("u", "s", "", command))
    assert not (folder / "ran").exists()


WORDS = [word for command in CONVERSIONS for word in command.split()] + ["nan", "1e9", "''", "cd", "&&", "<", "\0"]


@given(st.sampled_from(list(CONVERSIONS)), st.integers(0, 12), st.integers(0, 2), st.sampled_from(WORDS))
def test_a_changed_conversion_gives_audio_or_a_reason(folder, command, place, replaced, word):
    words = command.split()[:-1] or [command]
    words[place : place + replaced] = [word]
    try:
        assert audio.load(Utterance("u", "s", "", f"cd {folder} && {' '.join(words)} |")).ndim == 1
    except UtteranceError as error:
        assert str(folder) in str(error) or word.startswith(("/", "$"))


def test_a_lhotse_command_follows_the_same_rules_from_the_manifests_folder(folder):
    for command, allowed in ("sox stereo.wav -t wav - remix 2", False), ("head -c 999999 stereo.wav", True):
        source = {"type": "command", "channels": [0, 1][: 1 + allowed], "source": command}
        said = {"id": "u", "start": 0, "duration": 1, "channel": int(allowed), "text": "थाली"}
        cut = {"id": "c", "start": 0, "recording": {"id": "r", "sources": [source]}, "supervisions": [said]}
        (folder / "cuts.jsonl").write_text(json.dumps(cut))
        assert len(read_corpus(folder).failures) == allowed
        np.testing.assert_allclose(audio.load(read_corpus(folder, allowed).utterances[0]), RIGHT[:RATE])


def test_the_command_of_a_stored_data_folder(folder):
    inner = "sox stereo.wav -t wav - trim 0.25 |"
    released = shlex.join(
        ["/gone/bin/python3", "-m", "baseline_mfcc.corpus.to_wav", inner, "0.5", "1", "1", str(folder)]
    )
    current = wav_command(Utterance("u", "s", "", f"cd {folder} && {inner}", 0.5, 1, channel="B"))
    (folder / "data").mkdir()
    expected = RIGHT[12000:20000] / (2 * abs(RIGHT[12000:20000]).max())
    for command in f"{released} |", current:
        assert understand(command)
        np.testing.assert_allclose(loaded(folder / "data", command), expected, atol=1e-6)
    by_kaldi = subprocess.run(current[:-1], shell=True, capture_output=True, check=True).stdout
    np.testing.assert_allclose(audio.read_audio(by_kaldi), expected, atol=1e-4)


def test_an_archive_that_kaldi_wrote(folder):
    (folder / "in.scp").write_text("a my left.wav\nb stereo.wav\nc my left.wav\n")
    copy = "wav-copy scp:in.scp ark,scp:x.ark,out.scp"
    subprocess.run(copy, shell=True, cwd=folder, env=install.environment(), check=True, capture_output=True)
    entries = [line.split()[1] for line in (folder / "out.scp").read_text().splitlines()]
    for entry in entries[0], entries[2], f"wav-copy {entries[1]} - |":
        np.testing.assert_allclose(loaded(folder, entry), LEFT)
    with pytest.raises(UtteranceError, match=r"No WAV file starts at .*x\.ark:7"):
        loaded(folder, "x.ark:7")


def test_sides_of_calls_survive_being_written_again(folder, tmp_path_factory):
    tables = {
        "wav.scp": "a stereo.wav\nb stereo.wav\nc sph2pipe -f wav -c 2 stereo.wav |\n",
        "text": "a x\nb x\nc x\n",
        "reco2file_and_channel": "a call A\nb call B\nc call B\n",
    }
    for name, text in tables.items():
        (folder / name).write_text(text)
    elsewhere = tmp_path_factory.mktemp("split")
    write_kaldi_dir(elsewhere, read_corpus(folder).utterances)
    for place in folder, elsewhere:
        np.testing.assert_allclose([audio.load(u) for u in read_corpus(place).utterances], [LEFT, RIGHT, RIGHT])


def test_an_allowed_command_runs_once_with_kaldi_on_its_path(folder):
    (folder / "segments").write_text("".join(f"u{n} {'uv'[n % 2]} {n / 5} {n / 5 + 0.2}\n" for n in range(8)))
    (folder / "text").write_text("".join(f"u{n} x\n" for n in range(8)))
    good, bad = "wav-copy 'my left.wav' - 2>&-", "cat stereo.wav; echo broken >&2; exit 3"
    (folder / "wav.scp").write_text(f"u echo u >> runs; {good} |\nv echo v >> runs; {bad} |\n")
    corpus = read_corpus(folder, allow_commands=True)
    for jobs in Jobs(2), Jobs(1):
        results = list(corpus.process(audio.load, jobs, "Reading", only=corpus.utterances))
        assert [utterance.id for utterance, _ in results] == ["u0", "u2", "u4", "u6"]
        np.testing.assert_allclose(results[1][1], LEFT[6400:9600])
    assert all("status 3 (broken)" in reason for _, reason in corpus.failures)
    assert sorted((folder / "runs").read_text().split()) == ["u", "v"]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_an_allowed_command_and_its_output_die_with_the_run(folder):
    corpus_of(folder, "sleep 60 & echo $! > pid; wait |")
    (folder / "tmp").mkdir()
    script = "from baseline_mfcc.corpus import audio, layouts; audio.load(layouts.read_corpus('.', True).utterances[0])"
    environment = os.environ | {"TMPDIR": str(folder / "tmp"), "PYTHONPATH": str(Path(audio.__file__).parents[2])}
    with subprocess.Popen([sys.executable, "-c", script], cwd=folder, env=environment) as process:
        eventually(lambda: (folder / "pid").exists() and (folder / "pid").read_text().strip())
        process.kill()
    state = ["ps", "-o", "stat=", "-p", (folder / "pid").read_text().strip()]
    eventually(lambda: subprocess.run(state, capture_output=True).stdout.strip()[:1] in (b"", b"Z"))
    eventually(lambda: not any((folder / "tmp").iterdir()))
