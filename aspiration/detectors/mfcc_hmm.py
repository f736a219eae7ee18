"""Patil and Rao's baseline: a forced choice between the MFCC-HMMs of a plosive's two forms."""

import numpy as np

from aspiration.align.tokens import Speech
from aspiration.detectors.base import Detector
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import SpokenPhone
from baseline_mfcc.hmm.fst import best_path
from baseline_mfcc.hmm.graph import StateGraph, UnitGraph
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import score_columns
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.plans import Choice, Slot, WordPlan
from baseline_mfcc.runtime.errors import UtteranceError

PAUSE_CONTEXT_S = 0.05
ADJOINING_S = 0.005
NO_PRUNING = 1e9


class MfccHmm(Detector):
    """Each form is aligned afresh with its two neighbours, so it may place its own boundaries."""

    name = "mfcc-hmm"

    def __init__(self, model: Model) -> None:
        self.model = model

    def log_ratios(self, speech: Speech) -> np.ndarray:
        evidence = self.model.evidence(features.mfcc(speech.samples))
        spoken = list(speech.alignment.spoken())
        index_at = {(phone.start, phone.end): index for index, phone in enumerate(spoken)}
        return np.array([self._choose(spoken, index_at[p.start, p.end], evidence) for p in speech.plosives])

    def _choose(self, spoken: list[SpokenPhone], index: int, evidence: Evidence) -> float:
        phone = spoken[index]
        before = [other for other in spoken[max(index - 1, 0) : index] if phone.start - other.end < ADJOINING_S]
        after = [other for other in spoken[index + 1 : index + 2] if other.start - phone.end < ADJOINING_S]
        start = before[0].start if before else phone.start - PAUSE_CONTEXT_S
        end = after[0].end if after else phone.end + PAUSE_CONTEXT_S
        first = max(0, round(start / features.FRAME_S))
        last = min(evidence.frames, round(end / features.FRAME_S))
        local = Evidence(
            last - first, lambda a, b, pdfs: evidence.scores(first + a, first + b, pdfs), evidence.pdf_count
        )
        forms = aspiration_pair(phone.phone)
        try:
            scores = [self._fit([*map(_either, before), (form,), *map(_either, after)], local) for form in forms]
        except UtteranceError:  # the model lacks one of these phones
            return np.nan
        return scores[-1] - scores[0] if np.isfinite(scores).all() else 0.0

    def _fit(self, phones: list[tuple[str, ...]], evidence: Evidence) -> float:
        slots = tuple(Slot(forms[0], 0, tuple(Choice((form,)) for form in forms)) for forms in phones)
        graph = StateGraph(UnitGraph([WordPlan("", (slots,))], self.model), self.model)
        found = best_path(graph.fst, score_columns(graph, self.model, evidence), NO_PRUNING)
        return found[1] if found else -np.inf


def _either(neighbour: SpokenPhone) -> tuple[str, ...]:
    return aspiration_pair(neighbour.phone)
