"""Controls that differ from ap-gmm in their features alone: the tokens, landmarks and mixtures are its own."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from aspiration.acoustics.ap_features import CLASS_FEATURES
from aspiration.align.tokens import Speech
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.base import Observations
from baseline_mfcc.hmm.features import FRAME_S, mfcc

# Through the release, and at the paper's earliest and latest instants in the vowel.
AFTER_BURST_S, AFTER_VOWEL_ONSET_S = (0.010, 0.030, 0.050), (0.008, 0.023)


def cepstra_at(cepstra: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """Interpolated between frames, each of which stands for the middle of its 10 ms."""
    centres = (np.arange(len(cepstra)) + 0.5) * FRAME_S
    return np.stack([np.interp(seconds, centres, track) for track in cepstra.T], axis=-1)


class ApMfccGmm(ApGmm):
    """The acoustic-phonetic features and the MFCCs together."""

    name = "ap-mfcc-gmm"

    @staticmethod
    def observe(speech: Speech) -> Observations:
        """What ap-gmm observes, and mfcc-hmm's 13 cepstra at five instants."""
        observations = ApGmm.observe(speech)
        burst, vowel_onset = np.hsplit(observations["landmarks_s"], 2)
        instants = np.hstack([burst + AFTER_BURST_S, vowel_onset + AFTER_VOWEL_ONSET_S])
        cepstra = cepstra_at(mfcc(speech.samples), instants)
        return observations | {"cepstra": cepstra.reshape(len(instants), -1).astype(np.float32)}

    @staticmethod
    def points(observations: Observations, instants: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.hstack([ApGmm.points(observations, instants, columns), observations["cepstra"]])


class MfccGmm(ApMfccGmm):
    """The MFCCs alone."""

    name = "mfcc-gmm"
    class_features: ClassVar[Mapping[str, Sequence[str]]] = dict.fromkeys(CLASS_FEATURES, ())
