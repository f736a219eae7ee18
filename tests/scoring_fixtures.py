import pytest

import aspiration
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus


@pytest.fixture(scope="session")
def hindi():
    return aspiration.Scorer("hi")


@pytest.fixture(scope="session")
def english():
    return aspiration.Scorer("en", l1="hindi")


@pytest.fixture(scope="session")
def synthetic(demo):
    """Samples and prompt of one demo recording."""
    utterance = next(u for u in read_corpus(demo).utterances if u.id == "m1-02")
    return audio.load(utterance), utterance.text


@pytest.fixture(scope="session")
def timit(shared_data):
    return {u.id: (audio.load(u), u.text) for u in read_corpus(shared_data / "timit-sample").utterances}


@pytest.fixture(scope="session")
def sentence(timit):
    """`She had your dark suit in greasy wash water all year.`"""
    return timit["dr2-marc0/sa1"]
