"""From an utterance to its alignment and plosives."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspiration import bundled
from aspiration.acoustics.learned_landmarks import LandmarkModel
from aspiration.align.boundaries import refine_boundaries
from aspiration.align.hybrid import HybridModel
from aspiration.align.tokens import Speech, find_plosives
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.hmm.user_alignments import UserAlignments
from baseline_mfcc.lexicon.plans import blind_plan, exact_plan
from baseline_mfcc.lexicon.words import Lexicon


@dataclass(frozen=True)
class Aligner:
    """Aligns with a model, blind to aspiration unless told otherwise, or takes a user's alignments."""

    source: Model | UserAlignments
    lexicon: Lexicon
    blind: bool = True

    def __call__(self, utterance: Utterance, samples: np.ndarray | None = None) -> Speech:
        samples, alignment = self.align(utterance, samples)
        return Speech(samples, alignment, find_plosives(alignment, self.lexicon.language), self._landmarks)

    @cached_property
    def _landmarks(self) -> LandmarkModel:
        return bundled.landmarks(self.source.folder if isinstance(self.source, Model) else bundled.FOLDER)

    def align(self, utterance: Utterance, samples: np.ndarray | None = None) -> tuple[np.ndarray, Alignment]:
        words, language = self.lexicon.words(utterance.text, utterance.phones), self.lexicon.language
        samples = features.normalise(audio.load(utterance) if samples is None else samples)
        if isinstance(self.source, UserAlignments):
            alignment = self.source.own(utterance, words, len(samples) / audio.RATE)
        else:
            plan = blind_plan if self.blind and language.aspiration == "phonemic" else exact_plan
            alignment = search(plan(words), self.source, self.source.listen(samples, utterance.id)).alignment
            alignment.fit_to(len(samples) / audio.RATE)
            # A GMM's alignments stay as Kaldi would give them, and the detectors learned from unrefined ones.
            if not self.blind and isinstance(self.source, HybridModel):
                refine_boundaries(alignment, samples)
        return samples, alignment
