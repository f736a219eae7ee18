"""What runs in process gives what Kaldi's programs give."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.kaldi.binary import append_matrix
from baseline_mfcc.lexicon.plans import blind_plan, exact_plan
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.tables import pairs


def matrix(text):
    return np.array([row.split() for row in text.partition("[")[2].strip(" ]\n").splitlines()], float)


@pytest.fixture(scope="module")
def spoken(small):
    utterance = read_corpus(small).utterances[0]
    return Lexicon("hi").words(utterance.text), features.normalise(audio.load(utterance))


@pytest.fixture
def vectors(spoken, tmp_path):
    with (tmp_path / "feats.ark").open("wb") as ark:
        append_matrix(ark, "u", values := features.add_deltas(features.mfcc(spoken[1])))
    return values


def test_mfccs_and_deltas(kaldi, spoken, tmp_path):
    samples = np.rint(spoken[1])
    (tmp_path / "wav.ark").write_bytes(b"u " + audio.wav_bytes(samples / 32768))
    command = f"compute-mfcc-feats {' '.join(features.MFCC_CONF)} ark:wav.ark ark:- | add-deltas ark:- ark,t:-"
    np.testing.assert_allclose(
        features.add_deltas(features.raw_mfcc(samples)), matrix(kaldi(command, tmp_path)), atol=0.01
    )


def test_gaussians(kaldi, mono, vectors, tmp_path):
    expected = matrix(kaldi(f"gmm-compute-likes {mono}/final.mdl ark:feats.ark ark,t:-", tmp_path))
    pdfs = np.random.default_rng(0).permutation(expected.shape[1])
    np.testing.assert_allclose(Model(mono).gaussians.log_likelihoods(vectors, pdfs), expected[:, pdfs], rtol=1e-3)


@pytest.mark.parametrize("kind", ["mono", "tri"])
def test_search(request, kind, kaldi, spoken, vectors, tmp_path):
    folder = request.getfixturevalue(kind)
    (tmp_path / "m").symlink_to(folder)
    numbers = dict(line.split() for line in (folder / "lang/words.txt").read_text(encoding="utf-8").splitlines())
    (tmp_path / "text").write_text(" ".join(["u", *(numbers[word.text] for word in spoken[0])]) + "\n")
    command = (
        "compile-train-graphs m/tree m/final.mdl m/lang/L.fst ark:text ark:- | gmm-align-compiled --acoustic-scale=0.1 "
        "--transition-scale=0.1 --self-loop-scale=0.1 m/final.mdl ark:- ark:feats.ark ark:- | "
        "ali-to-pdf m/final.mdl ark:- ark,t:-"
    )
    expected, model = np.array(kaldi(command, tmp_path).split()[1:], int), Model(folder)
    found = search(exact_plan(spoken[0]), model, model.vector_evidence(vectors))
    assert model.tree.width == {"mono": 1, "tri": 3}[kind]
    assert np.mean(found.pdfs == expected) > 0.99


@pytest.mark.parametrize("kind", ["mono", "tri"])
@settings(max_examples=12)
@given(st.lists(st.sampled_from(list(pairs("hi/word_list.tsv"))), min_size=1, max_size=3), st.booleans())
def test_any_prompt_comes_back_whole_and_in_order(request, kind, vectors, prompt, disfluent):
    model, words = Model(request.getfixturevalue(kind)), Lexicon("hi").words(" ".join(prompt))
    evidence = model.vector_evidence(vectors)
    alignment = search(blind_plan(words), model, evidence, Disfluency() if disfluent else None, [1e4]).alignment
    for aligned, word in zip(alignment.words, words, strict=True):
        assert tuple(p.phone for p in aligned.phones) in [pron.phones for pron in word.pronunciations]
    for word in alignment.words:
        times = [time for phone in word.spoken() for time in (phone.start, phone.end)]
        assert times == sorted(times) and (disfluent or len(times) == 2 * len(word.phones))
