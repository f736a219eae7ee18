"""Small corpora and models, made once with real Kaldi."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.kaldi import install
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.files import write_lines


@pytest.fixture(scope="session")
def kaldi():
    """Runs a shell command with Kaldi's programs on PATH, and returns its standard output."""

    def call(command, cwd):
        result = subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", command], cwd=cwd, env=install.environment(), capture_output=True
        )
        assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")[-3000:]
        return result.stdout.decode(errors="replace")

    return call


@pytest.fixture(scope="session")
def small(demo, subset, tmp_path_factory):
    """Three speakers with the same eight prompts."""
    return subset(demo, tmp_path_factory.mktemp("corpus") / "small", 8, 3)


@pytest.fixture(scope="session")
def tiny(demo, subset, tmp_path_factory):
    return subset(demo, tmp_path_factory.mktemp("corpus") / "tiny", 2, 2)


@pytest.fixture(scope="session")
def mono(run, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "mono"
    run("train", small, "--lang", "hi", "--out", folder, "--gaussians", 300, "--nj", 2)
    return folder


@pytest.fixture(scope="session")
def tri(run, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model") / "tri"
    run("train", small, "--lang", "hi", "--out", folder, "--context", "tri", "--gaussians", 400, "--leaves", 200)
    return folder


@pytest.fixture(scope="session")
def egs():
    """Kaldi's egs/wsj/s5 if KALDI_EGS names it. No package has it, so without it tests use Kaldi's programs alone."""
    return Path(os.environ["KALDI_EGS"]) if os.environ.get("KALDI_EGS") else None


@pytest.fixture(scope="session")
def stock_inputs(small):
    """Writes data/train and data/dict for a stock recipe: 8 kHz audio, and phones in the common label set."""

    def write(folder):
        label = {phone: name for name, phone in reversed(read_phone_map("cls").items())}
        utterances, lexicon = read_corpus(small).utterances, Lexicon("hi")
        words = sorted({word for u in utterances for word in lexicon.words(u.text)})
        entries = {word.text: [label[phone] for phone in word.pronunciations[0].phones] for word in words}
        for u in utterances:
            (folder / f"{u.id}.wav").write_bytes(audio.wav_bytes(audio.load(u, 8000), 8000))
        tables = {
            "train/wav.scp": [f"{u.id} {folder / u.id}.wav" for u in utterances],
            "train/text": [f"{u.id} {u.text}" for u in utterances],
            "train/utt2spk": [f"{u.id} {u.speaker}" for u in utterances],
            "dict/lexicon.txt": ["<unk> SPN", *(" ".join([word, *phones]) for word, phones in entries.items())],
            "dict/nonsilence_phones.txt": sorted({phone for phones in entries.values() for phone in phones}),
            "dict/silence_phones.txt": ["SIL", "SPN"],
            "dict/optional_silence.txt": ["SIL"],
        }
        for name, lines in tables.items():
            write_lines(folder / "data" / name, lines)
        return folder

    return write


@pytest.fixture(scope="session")
def stock_recipe(egs, kaldi, stock_inputs, tmp_path_factory):
    folder = stock_inputs(tmp_path_factory.mktemp("stock"))
    script = Path(__file__).with_name("stock_recipe.sh" if egs else "stock_programs.sh")
    kaldi(f"bash {shlex.quote(str(script))}", folder)
    return folder
