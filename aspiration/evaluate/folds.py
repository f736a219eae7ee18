"""Splits in which nothing is tested on a speaker or a prompt that it learned from."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from baseline_mfcc.runtime.errors import InputError

SPEAKER_FOLDS, PROMPT_FOLDS = 5, 2
# Below this share of repeated prompts, the repeats are just left out of training.
SHARED_PROMPTS = 0.1


class Fold(NamedTuple):
    train: np.ndarray  # indices of utterances
    test: np.ndarray


def _dealt(names: Sequence[str], count: int) -> np.ndarray:
    """Each name's group, when the distinct names are dealt out in sorted order."""
    group = {name: index % count for index, name in enumerate(sorted(set(names)))}
    return np.array([group[name] for name in names])


def make_folds(
    speakers: Sequence[str],
    prompts: Sequence[str],
    trains: np.ndarray,
    tested: np.ndarray,
    speaker_folds: int = SPEAKER_FOLDS,
) -> list[Fold]:
    """Each utterance marked in `tested` is tested once, by folds that learn from those marked in `trains`."""
    speaker_ids, prompt_ids = (np.unique(names, return_inverse=True)[1] for names in (speakers, prompts))
    readers = defaultdict(set)
    for index in np.flatnonzero(trains).tolist():
        readers[prompts[index]].add(speakers[index])
    other_readers = [readers[prompts[index]] - {speakers[index]} for index in np.flatnonzero(tested).tolist()]
    shared = np.mean([bool(others) for others in other_readers])
    same_speakers = bool(set(speaker_ids[trains]) & set(speaker_ids[tested]))
    groups = _dealt(speakers, speaker_folds if same_speakers else 1) * PROMPT_FOLDS
    groups += _dealt(prompts, PROMPT_FOLDS if shared > SHARED_PROMPTS else 1)
    folds = []
    for group in np.unique(groups[tested]):
        test = tested & (groups == group)
        other_speakers = trains & ~np.isin(speaker_ids, speaker_ids[test])
        train = other_speakers & ~np.isin(prompt_ids, prompt_ids[test])
        if not train.any():
            lacking = "different prompts" if other_speakers.any() else "speakers"
            raise InputError(
                f"Too few {lacking}: nothing may be tested on a speaker or a prompt that it learned from, and that "
                "leaves nothing to learn from. Give at least two of each (in a folder corpus, a folder for each "
                "speaker), or test on another corpus with --test."
            )
        folds.append(Fold(np.flatnonzero(train), np.flatnonzero(test)))
    return folds
