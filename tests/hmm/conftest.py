"""A place for Kaldi's programs to make models in."""

import pytest

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus


@pytest.fixture(scope="module")
def workshop(mono, small, tmp_path_factory):
    """A folder with the small corpus as WAV files in wav.scp, and its monophone model as m."""
    folder = tmp_path_factory.mktemp("workshop")
    (folder / "m").symlink_to(mono)
    utterances = read_corpus(small).utterances
    for u in utterances:
        (folder / f"{u.id}.wav").write_bytes(audio.wav_bytes(audio.load(u)))
    (folder / "wav.scp").write_text("".join(f"{u.id} {folder / u.id}.wav\n" for u in utterances))
    return folder
