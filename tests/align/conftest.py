import numpy as np
import pytest

from aspiration import bundled
from aspiration.align.hybrid import HybridModel
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.listening import listen_between_pauses
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import align_prompt, search
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.variants import load_accent


class Listener:
    """The search alone, as scoring and `align` call it."""

    def __init__(self, model, lang):
        self.model, self.lexicon = model, model.lexicon(lang)
        self.accent = load_accent(lang, can_say=model.has)

    def plan(self, prompt):
        return self.accent.plan(self.lexicon.words(prompt))

    def evidence(self, samples):
        return listen_between_pauses(self.model, features.normalise(samples.astype(np.float32)), self.model.listen)

    def follow(self, samples, prompt):
        return search(self.plan(prompt), self.model, self.evidence(samples), Disfluency()).alignment

    def align(self, samples, prompt):
        return align_prompt(exact_plan(self.lexicon.words(prompt)), self.model, self.evidence(samples)).alignment


@pytest.fixture(scope="session")
def network():
    return Listener(HybridModel(bundled.FOLDER), "en")


@pytest.fixture(scope="session")
def gaussians():
    return Listener(Model(bundled.FOLDER), "en")


@pytest.fixture(scope="session", params=["network", "gaussians"])
def listener(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def hindi_listener(network):
    return Listener(network.model, "hi")


@pytest.fixture(scope="session")
def sentences(shared_data):
    """Samples and prompt of TIMIT's sentences, without the two that every speaker reads."""
    utterances = read_corpus(shared_data / "timit-sample").utterances
    return [(audio.load(u), u.text) for u in utterances if "/sa" not in u.id]
