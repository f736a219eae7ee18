"""Give a monophone model a network: learn from the Gaussians' alignments, realign, and learn on."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from aspiration.align.hybrid import BANDS, NETWORK_FILE, HybridModel
from aspiration.nets.fitting import fit
from aspiration.nets.layers import Conv, Network, save_arrays
from aspiration.training.hybrid_batches import CROP_FRAMES, CROPS, UNKNOWN, Crops, Labelled
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.words import Lexicon, Word
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.train.sources import Source

WIDTH = 224
HIDDEN = [Conv(WIDTH, 5), *(Conv(WIDTH, 3, dilation) for dilation in (1, 2, 4, 3)), Conv(WIDTH, 1)]
FIRST_ROUND = 0.2  # share of the steps before realigning
FEWEST_STEPS = 50
RATE, DECAY = 0.003, 0.05
# For some utterances, whether each expected phone was said wrongly, so must not be learned from.
Doubts = Mapping[str, Sequence[bool]]


def _labels(words: Sequence[Word], model: Model, evidence: Evidence, doubted: Sequence[bool]) -> np.ndarray:
    alignment, _, pdfs = search(exact_plan(words), model, evidence)
    for phone, wrong in zip(alignment.spoken(), doubted, strict=False):
        if wrong and phone.start is not None and phone.end is not None:
            pdfs[round(phone.start / features.FRAME_S) : round(phone.end / features.FRAME_S)] = UNKNOWN
    return pdfs.astype(np.int16)


def _first_labels(model: Model, lexicon: Lexicon, doubts: Doubts, utterance: Utterance) -> Labelled:
    samples = features.normalise(audio.load(utterance))
    words, doubted = lexicon.words(utterance.text, utterance.phones), doubts.get(utterance.id, ())
    log_power = features.log_power(features.mel_power(samples, BANDS)).astype(np.float16)
    return Labelled(log_power, _labels(words, model, model.listen(samples), doubted))


def _new_labels(model: HybridModel, item: tuple[Labelled, Sequence[Word], Sequence[bool]]) -> np.ndarray:
    labelled, words, doubted = item
    try:
        return _labels(words, model, model.hear(np.exp(labelled.log_power.astype(np.float32))), doubted)
    except UtteranceError:
        return labelled.pdfs


def add_network(sources: Sequence[Source], folder: Path, epochs: float, jobs: Jobs, doubts: Doubts) -> None:
    """Small corpora are drawn more often than their size alone would have it."""
    model, rng, items = Model(folder), np.random.default_rng(0), []
    for corpus, lexicon in sources:
        found = list(corpus.process(partial(_first_labels, model, lexicon, doubts), jobs, "Labelling frames"))
        weight = max(1, sum(len(labelled.pdfs) for _, labelled in found)) ** -0.4
        for u, labelled in found:
            items.append((labelled._replace(weight=weight), lexicon.words(u.text, u.phones), doubts.get(u.id, ())))
    utterances = [labelled for labelled, _, _ in items]
    network = Network.random(BANDS, [*HIDDEN, Conv(len(model.gaussians), 1)], rng)
    for share in FIRST_ROUND, 1 - FIRST_ROUND:
        if share != FIRST_ROUND:
            labels = jobs.map(partial(_new_labels, HybridModel(folder)), items, "Realigning")
            utterances = [old._replace(pdfs=pdfs) for old, pdfs in zip(utterances, labels, strict=True)]
        crops = Crops(utterances, model.pdfs_of(model.silence), rng)
        steps = max(FEWEST_STEPS, round(share * epochs * len(crops.pdfs) / (CROPS * CROP_FRAMES)))
        fit(network, crops.draw, steps, RATE, DECAY, "Acoustic network")
        log_priors = np.log(crops.priors(len(model.gaussians))).astype(np.float32)
        units = np.array(model.inventory())
        save_arrays(folder / NETWORK_FILE, network.arrays() | {"log_priors": log_priors, "units": units})
