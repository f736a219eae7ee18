"""Training speech with HMM states for each frame, one for each of a network's two outputs (see align/hybrid.py)."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from aspiration.align.boundaries import boundary_evidence, drift_s
from aspiration.align.tokens import find_plosives
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment, SpokenPhone, frame_span
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.model import GMM_SCALE, Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import Language, describe, is_vowel
from baseline_mfcc.lexicon.variants import Accent, load_accent
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.train.sources import Source

UNKNOWN = -1  # in place of a state that cannot be trusted
KEPT_SILENCE = 50  # frames at each end of an utterance
DRIFT_BOUNDARIES = 40  # of each utterance
# For some utterances, whether each expected phone was said wrongly, so must not be learned from.
Doubts = Mapping[str, Sequence[bool]]


class Syllable(NamedTuple):
    """A consonant and the vowel after it, from frame `first` up to `last`."""

    first: int
    last: int
    consonant: str
    vowel: str


class Labelled(NamedTuple):
    samples: np.ndarray  # 16-bit, features.HOP for each frame
    pdfs: np.ndarray  # (frames, OUTPUTS)
    syllables: list[Syllable]
    speaker: str
    weight: float = 1.0  # how often its frames are drawn, against others'


def _syllables(alignment: Alignment, pdfs: np.ndarray, offset: int) -> list[Syllable]:
    syllables = []
    for consonant, vowel in pairwise(alignment.spoken()):
        first, last = frame_span(consonant, len(pdfs))[0], frame_span(vowel, len(pdfs))[1]
        opens = is_vowel(vowel.said) and not is_vowel(consonant.said) and consonant.end == vowel.start
        if opens and UNKNOWN not in pdfs[first:last, 0]:
            syllables.append(Syllable(first - offset, last - offset, consonant.said, vowel.said))
    return syllables


def _phonemic_pdfs(pdfs: np.ndarray, alignment: Alignment, model: Model, language: Language) -> np.ndarray:
    """The states as a listener with the aspiration contrast would hear them. To her, the /k/ of "key" is kʰ.

    English plosives whose aspiration or voicing varies are left unknown, and so is /t/, which lies between hers.
    """
    if language.aspiration == "phonemic":
        return pdfs
    heard = pdfs.copy()
    for plosive in find_plosives(alignment, language):
        frames = slice(round(plosive.start / features.FRAME_S), round(plosive.end / features.FRAME_S))
        heard[frames] = UNKNOWN
        partner = describe(plosive.phone).partner
        if plosive.aspirated is None or not plosive.opens or not model.has(partner):
            continue
        own, wanted = model.units(plosive.phone), model.units(partner if plosive.aspirated else plosive.phone)
        for pdf, wanted_pdf in zip(model.pdfs_of(own[-1]), model.pdfs_of(wanted[-1]), strict=True):
            heard[frames][pdfs[frames] == pdf] = wanted_pdf
    return heard


def _label(
    model: Model, lexicon: Lexicon, accent: Accent, doubts: Doubts, utterance: Utterance
) -> tuple[Labelled, np.ndarray]:
    """With its `boundary_evidence`."""
    samples = features.normalise(audio.load(utterance))
    plan = accent.plan(lexicon.words(utterance.text, utterance.phones))
    # A network can tell a cut-off or misread take from a poor fit; Gaussians would skip good words.
    disfluency = None if model.scale == GMM_SCALE else Disfluency()
    decoded = search(plan, model, model.listen(samples), disfluency)
    pdfs = np.maximum(decoded.pdfs, UNKNOWN).astype(np.int16)[: len(samples) // features.HOP]
    expected = [phone for word in decoded.alignment.words for phone in word.phones]
    for phone, wrong in zip(expected, doubts.get(utterance.id, ()), strict=False):
        if wrong and isinstance(phone, SpokenPhone):
            pdfs[slice(*frame_span(phone, len(pdfs)))] = UNKNOWN
    pdfs = np.column_stack([pdfs, _phonemic_pdfs(pdfs, decoded.alignment, model, lexicon.language)])
    if utterance.id in doubts:  # a learner's sounds pass as the phones of her prompt, but define no other language's
        pdfs[~np.isin(pdfs[:, 0], model.pdfs_of(model.silence)), 1] = UNKNOWN
    spoken = list(decoded.alignment.spoken())
    if not spoken:
        raise UtteranceError("None of its words was heard. Check that the transcript is its own.")
    first = max(0, frame_span(spoken[0], len(pdfs))[0] - KEPT_SILENCE)
    last = min(len(pdfs), frame_span(spoken[-1], len(pdfs))[1] + KEPT_SILENCE)
    kept = samples[first * features.HOP : last * features.HOP].clip(-32767, 32767).astype(np.int16)
    labelled = Labelled(kept, pdfs[first:last], _syllables(decoded.alignment, pdfs, first), utterance.speaker)
    return labelled, boundary_evidence(decoded.alignment, samples)[1][:DRIFT_BOUNDARIES]


def _without_drift(labelled: list[Labelled], evidence: np.ndarray) -> list[Labelled]:
    """The audio is moved to meet its labels, which can be done by less than a frame."""
    late_s = drift_s(evidence) if len(evidence) else 0
    log.info("The labels lie %+.1f ms from the spectrum's changes, and are moved onto them.", 1000 * late_s)
    for own in labelled:
        own.samples[:] = np.roll(own.samples, round(late_s * audio.RATE))
    return labelled


def label_frames(sources: Sequence[Source], model: Model, doubts: Doubts, jobs: Jobs) -> list[Labelled]:
    """Natives' own variants are allowed, so that a फ said as /f/ teaches /f/.

    Small corpora are drawn more often than their size alone would have it.
    """
    labelled, evidence = [], []
    for corpus, lexicon in sources:
        label = partial(_label, model, lexicon, load_accent(lexicon.language.folder, can_say=model.has), doubts)
        found = [own for _, own in corpus.process(label, jobs, f"Labelling {corpus.name}")]
        weight = max(1, sum(len(own.pdfs) for own, _ in found)) ** -0.6
        labelled += [own._replace(weight=weight, speaker=f"{corpus.path}/{own.speaker}") for own, _ in found]
        evidence += [boundaries for _, boundaries in found]
    if not labelled:
        raise InputError("No utterance could be aligned. Check the corpora with `aspiration check`.")
    return _without_drift(labelled, np.concatenate(evidence))
