"""Phone boundaries for a CTC aligner's output, which marks each phone with a spike of a frame or two."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from baseline_mfcc.hmm.alignment import Alignment, SpokenPhone
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.plans import blind_plan
from baseline_mfcc.lexicon.words import Pronunciation, Word

LONGEST_SPIKE_S, SHORTEST_GAP_S, SHARE_WITH_GAPS = 0.045, 0.005, 0.25
SLACK_S = 0.04  # a spike may come a little before or after its sound
REACH_S = 0.5  # no phone extends further than this from its spike
OUT_OF_PLACE = 5.0  # the cost of a frame beyond those limits, at the model's scale


def are_spikes(utterances: Iterable[Sequence[SpokenPhone]]) -> bool:
    """Whether most phones are very short and many are followed by a gap."""
    pairs = [pair for phones in utterances for pair in pairwise(phones)]
    if not pairs:
        return False
    length = np.median([phone.seconds for phone, _ in pairs])
    gapped = np.mean([following.start - phone.end > SHORTEST_GAP_S for phone, following in pairs])
    return bool(length < LONGEST_SPIKE_S and gapped > SHARE_WITH_GAPS)


def fill_gaps(alignment: Alignment, model: Model, evidence: Evidence) -> None:
    """Widen each phone to the boundaries that `model` finds between its neighbours' spikes, blind to aspiration."""
    words = []
    for word in alignment.words:
        if said := tuple(phone.said for phone in word.spoken()):
            words.append(Word(word.text, (Pronunciation(said, (0,) * len(said)),)))
    spikes = list(alignment.spoken())
    found = search(blind_plan(words), model, _anchored(evidence, model, spikes)).alignment
    found.fit_to(alignment.duration)
    for spike, phone in zip(spikes, found.spoken(), strict=True):
        spike.start, spike.end, spike.release = phone.start, phone.end, None


def _anchored(evidence: Evidence, model: Model, spikes: Sequence[SpokenPhone]) -> Evidence:
    """The evidence, with each phone's pdfs marked down wherever no spike of that phone is near."""
    pairs = sorted({aspiration_pair(spike.said) for spike in spikes})
    is_near = np.zeros((evidence.frames, len(pairs) + 1), bool)
    is_near[:, -1] = True  # silence
    earliest = [0.0, *(spike.start - SLACK_S for spike in spikes[:-1])]
    latest = [*(spike.end + SLACK_S for spike in spikes[1:]), np.inf]
    for spike, start, end in zip(spikes, earliest, latest, strict=True):
        first = round(max(start, spike.start - REACH_S, 0) / FRAME_S)
        last = round(min(end, spike.end + REACH_S) / FRAME_S)
        is_near[first:last, pairs.index(aspiration_pair(spike.said))] = True
    owns = np.zeros((len(pairs) + 1, evidence.pdf_count), np.float32)
    owns[-1, model.pdfs_of(model.silence)] = 1
    for index, pair in enumerate(pairs):
        for unit in {unit for phone in pair for unit in model.units(phone)}:
            owns[index, model.pdfs_of(unit)] = 1

    def scores(first: int, last: int, pdfs: np.ndarray) -> np.ndarray:
        is_out_of_place = is_near[first:last] @ owns[:, pdfs] == 0
        return evidence.scores(first, last, pdfs) - np.float32(OUT_OF_PLACE / model.scale) * is_out_of_place

    return Evidence(evidence.frames, scores, evidence.pdf_count)
