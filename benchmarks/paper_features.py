"""Patil and Rao's landmarks and features through the library: what praat_features.py does, and no more."""

import numpy as np
import plosives

from aspiration import bundled
from aspiration.acoustics.ap_features import paper_features
from aspiration.acoustics.excerpts import cut
from aspiration.acoustics.landmarks import paper_landmarks, unvoiced_onsets
from baseline_mfcc.corpus.audio import read_audio
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.features import normalise
from baseline_mfcc.lexicon.phones import describe

TREE = bundled.landmarks().tree


def measure(path: str, phones: list[Interval]) -> list[list[float]]:
    kinds = [describe(phone.label).kind for phone in phones]
    times = np.array([(start, np.nan, end) for start, end, _ in phones])
    flags = np.array([(kind.startswith("voiced"), kind.endswith("affricate"), True) for kind in kinds])
    excerpts = cut(normalise(read_audio(path)), *times.T, *flags.T)
    return paper_features(excerpts, paper_landmarks(excerpts, unvoiced_onsets(excerpts, TREE))).tolist()


if __name__ == "__main__":
    plosives.main(measure)
