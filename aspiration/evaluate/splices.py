"""Splices: a word whose first plosive and vowel come from another of the speaker's, with the other aspiration.

A model that guesses the sound from the rest of the word passes every test on natives, and fails this one.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aspiration.align.tokens import Speech
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance, seeded
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import SpokenPhone
from baseline_mfcc.lexicon.phones import describe, is_vowel

MOST_OF_EACH = 6  # for one speaker and plosive, or का and के would be all there is
FADE = np.linspace(0, 1, 48, dtype=np.float32)


class Onset(NamedTuple):
    """A word's first plosive and its vowel."""

    utterance: Utterance
    word_index: int
    plosive: str
    vowel: str
    start: float
    end: float


class Splice(NamedTuple):
    host: Onset
    donor: Onset


def word_onsets(utterance: Utterance, speech: Speech) -> list[Onset]:
    onsets = []
    for plosive in speech.plosives:
        phones = speech.alignment.words[plosive.word_index].phones
        if plosive.initial and plosive.counts and len(phones) > 1:
            vowel = phones[1]
            if isinstance(vowel, SpokenPhone) and is_vowel(vowel.phone):
                onsets.append(
                    Onset(utterance, plosive.word_index, plosive.phone, vowel.phone, plosive.start, vowel.end)
                )
    return onsets


def pair_onsets(onsets: Sequence[Onset]) -> list[Splice]:
    """A donor has the same vowel if the speaker has one that does."""
    groups = defaultdict(list)
    for onset in onsets:
        groups[onset.utterance.speaker, onset.plosive].append(onset)
    splices = []
    for (speaker, plosive), hosts in groups.items():
        donors, rng = groups.get((speaker, describe(plosive).partner), []), seeded(speaker + plosive)
        for index in rng.permutation(len(hosts))[:MOST_OF_EACH].tolist() if donors else ():
            fitting = [donor for donor in donors if donor.vowel == hosts[index].vowel] or donors
            splices.append(Splice(hosts[index], fitting[int(rng.integers(len(fitting)))]))
    return splices


def spliced_samples(splice: Splice) -> np.ndarray:
    host, donor = (features.normalise(audio.load(onset.utterance)) for onset in splice)
    (first, last), (start, end) = ((round(o.start * audio.RATE), round(o.end * audio.RATE)) for o in splice)
    taken = donor[start:end] * host[first:last].std() / donor[start:end].std()
    pieces = [piece.copy() for piece in (host[:first], taken, host[last:]) if len(piece) > 2 * len(FADE)]
    for piece in pieces:
        piece[: len(FADE)] *= FADE
        piece[-len(FADE) :] *= FADE[::-1]
    return np.concatenate(pieces)
