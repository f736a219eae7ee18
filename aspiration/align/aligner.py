"""The one aligner: from a recording and its words to their alignment and plosives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from aspiration import bundled
from aspiration.acoustics.learned_landmarks import LandmarkModel
from aspiration.align.boundaries import refine_boundaries
from aspiration.align.hybrid import HybridModel
from aspiration.align.tokens import Speech, find_plosives
from aspiration.align.variant_decoding import decode_consistently
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.graph import Disfluency
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.search import align_prompt
from baseline_mfcc.hmm.user_alignments import UserAlignments
from baseline_mfcc.lexicon.plans import blind_plan, exact_plan
from baseline_mfcc.lexicon.variants import Accent, load_accent
from baseline_mfcc.lexicon.words import Lexicon, Word
from baseline_mfcc.runtime.steps import Steps, finished


@dataclass(frozen=True)
class Aligner:
    """Aligns with a model, blind to aspiration unless told otherwise, or takes a user's alignments.

    With no `accent`, the words are a transcript, and each must be found. With one they are a prompt: the reader may
    use the accent's variants, and skip, repeat or add words.
    """

    source: Model | UserAlignments
    lexicon: Lexicon
    blind: bool = True
    accent: Accent | None = None
    disfluency: Disfluency = field(default_factory=Disfluency)

    @classmethod
    def as_in_scoring(cls, model: Model, lexicon: Lexicon) -> Self:
        """For learning from natives, so that a part learns on the boundaries that it will meet."""
        phonemic = lexicon.language.aspiration == "phonemic"
        return cls(model, lexicon, accent=load_accent(lexicon.language.folder, blind=phonemic, can_say=model.has))

    def __call__(self, utterance: Utterance, samples: np.ndarray | None = None) -> Speech:
        return self.speech(*self.align(utterance, samples))

    def speech(self, samples: np.ndarray, alignment: Alignment) -> Speech:
        return Speech(samples, alignment, find_plosives(alignment, self.lexicon.language), self._landmarks)

    @cached_property
    def _landmarks(self) -> LandmarkModel:
        return bundled.landmarks(self.source.folder if isinstance(self.source, Model) else bundled.FOLDER)

    def align(self, utterance: Utterance, samples: np.ndarray | None = None) -> tuple[np.ndarray, Alignment]:
        """The normalised samples, and their alignment. `samples` stand in for the utterance's own audio."""
        return finished(self.aligning(utterance, samples))

    def aligning(self, utterance: Utterance, samples: np.ndarray | None = None) -> Steps[tuple[np.ndarray, Alignment]]:
        """`align` in steps."""
        words = self.lexicon.words(utterance.text, utterance.phones)
        samples = features.normalise(audio.load(utterance) if samples is None else samples)
        yield
        if isinstance(self.source, UserAlignments):
            return samples, self.source.own(utterance, words, len(samples) / audio.RATE)
        evidence = self.source.listen(samples, utterance.id)
        yield
        return samples, (yield from self._finding(words, samples, self.source, evidence))

    def find(self, words: Sequence[Word], samples: np.ndarray, model: Model, evidence: Evidence) -> Alignment:
        return finished(self._finding(words, samples, model, evidence))

    def _finding(
        self, words: Sequence[Word], samples: np.ndarray, model: Model, evidence: Evidence
    ) -> Steps[Alignment]:
        if self.accent:
            alignment = decode_consistently(self.accent.plan(words), model, evidence, self.disfluency).alignment
            alignment.reclaim_squeezed_phones()
        else:
            plan = blind_plan if self.blind and self.lexicon.language.aspiration == "phonemic" else exact_plan
            alignment = align_prompt(plan(words), model, evidence).alignment
        alignment.fit_to(len(samples) / audio.RATE)
        # A GMM's alignments stay as Kaldi would give them, and the detectors learned from unrefined ones.
        if not self.blind and isinstance(model, HybridModel):
            yield
            refine_boundaries(alignment, samples)
        return alignment
