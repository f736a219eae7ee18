"""All that is known about one reading before any verdict: its phones' evidence, its measures and its prosody."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from aspiration.align.tokens import Speech
from aspiration.assess.evidence import Observation, WordEvidence
from aspiration.assess.prosody import Prosody
from aspiration.measurements import Measurements
from aspiration.nets.encoders import Encoder
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.streams import PosteriorStreams

CHUNK_FRAMES = 4000


class Embedded(NamedTuple):
    """What was kept of an encoder's frames."""

    encoder: Encoder
    frames: np.ndarray


@dataclass(frozen=True)
class Reading:
    observation: Observation
    evidence: list[WordEvidence]
    measurements: Measurements
    prosody: Prosody
    articulators: PosteriorStreams
    embedded: Embedded | None = None

    @property
    def speech(self) -> Speech:
        return self.observation.speech

    @property
    def alignment(self) -> Alignment:
        return self.speech.alignment

    @cached_property
    def streams(self) -> np.ndarray:
        """Each articulator's position in each frame."""
        states = self.observation.heard.states
        chunks = [states[first : first + CHUNK_FRAMES] for first in range(0, len(states), CHUNK_FRAMES)]
        return np.concatenate([self.articulators.positions(chunk.astype(np.float32, copy=False)) for chunk in chunks])
