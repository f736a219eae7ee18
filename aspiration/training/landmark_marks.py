"""Bursts and vowel onsets that people marked: TIMIT's phone labels, or a TextGrid tier named `vot`."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from aspiration.align.tokens import Plosive, find_plosives
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import Interval, find_tier, read_tiers
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.labels import labels_beside, to_alignment
from baseline_mfcc.lexicon.phone_maps import choose_phone_map
from baseline_mfcc.lexicon.phones import language

TIMIT_RELEASES = {"p", "t", "k", "b", "d", "g", "ch", "jh"}


class Marked(NamedTuple):
    """An utterance with the plosives that have marks, as the corpus's own alignment places them."""

    utterance: Utterance
    samples: np.ndarray
    plosives: list[Plosive]
    marks_s: np.ndarray  # (plosives, 2): burst and vowel onset


def match_marks(plosives: list[Plosive], marks: list[Interval]) -> tuple[list[Plosive], np.ndarray]:
    """The plosives, among those released into a vowel or sonorant, that a marked release overlaps most."""
    pairs = {}
    for mark in marks if plosives else ():
        overlaps = [min(p.end + 0.01, mark.end) - max(p.start, mark.start) for p in plosives]
        if max(overlaps) > 0 and (best := plosives[int(np.argmax(overlaps))]).opens:
            pairs[best] = mark[:2]
    return list(pairs), np.array(list(pairs.values())).reshape(-1, 2)


def release_marks(corpus: Corpus, utterance: Utterance) -> list[Interval]:
    if corpus.layout == "TIMIT":
        return [label for label in read_labels(utterance, ".phn") if label.label in TIMIT_RELEASES]
    return find_tier(read_tiers(Path(utterance.audio).with_suffix(".TextGrid")), "vot") or []


def read_marked(corpus: Corpus) -> list[Marked]:
    marked = []
    for utterance in corpus.utterances:
        samples, (words, phones) = features.normalise(audio.load(utterance)), labels_beside(utterance)
        mapping = choose_phone_map((phone.label for phone in phones), "en", None, utterance.audio)
        plosives = find_plosives(to_alignment(words, phones, mapping, len(samples) / audio.RATE), language("en"))
        plosives, marks_s = match_marks(plosives, release_marks(corpus, utterance))
        if plosives:
            marked.append(Marked(utterance, samples, plosives, marks_s))
    return marked
