"""The English errors that planted prompts cannot teach the verdict networks, since natives never make them.

A Hindi phone, a missing aspiration and an added phone each have one cue. `training/english_limits.py` scales it to log
odds by how far natives' values reach.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from aspiration.assess.fits import Fits
from baseline_mfcc.hmm.features import FRAME_S

INSERTION = "insertion"
ANY_FOREIGN = "foreign"  # for a Hindi phone whose error has no scale of its own
EVEN_MARGIN = 10.0  # at which a chosen variant is as likely an error as not
NEAREST_RIVALS, AROUND, GAP_WEIGHT = 10, 40, 3.0


class Scale(NamedTuple):
    slope: float = 1.0
    offset: float = 0.0


Scales = Mapping[str, tuple[float, float]]  # by `scale_key`


def scale_key(phone: str, heard: str | None, kind: str) -> str:
    return kind if kind in ("aspiration", INSERTION) else f"{phone}>{heard or 0}"


def scaled(cue: float, scales: Scales, key: str, foreign: bool = False) -> float:
    slope, offset = scales.get(key) or (scales.get(ANY_FOREIGN) if foreign else None) or Scale()
    return slope * cue + offset


def chosen_variant_odds(fits: Fits, row: int) -> float:
    """For a listed error that the search chose. It then fits well, and the networks take that for a right phone."""
    said = fits.phones[row].said
    if said not in fits.labels:
        return -np.inf
    return float(np.arcsinh(fits.margins[row, fits.labels.index(said)]) - np.arcsinh(EVEN_MARGIN))


def foreign_cue(fits: Fits, row: int, heard: str) -> float:
    """A Hindi phone's margin for each frame, over the expected phone and every other that no rule predicts.

    It is below 0 even for Indian speakers: the model hears which language is spoken, and favours its phones. Where the
    model is unsure of a voice, every margin comes near 0. So English rivals' margins and a poor fit count against it.
    """
    margins = fits.margins[row]
    unpredicted = np.sort(np.delete(margins, fits.contests[row].listed))[-NEAREST_RIVALS:]
    lead = margins[fits.labels.index(heard)] - max(unpredicted[-1], 0) - min(unpredicted.mean(), 0) / 2
    frames = max(fits.phones[row].seconds / FRAME_S, 1)
    usual_gap = fits.frame_gaps[max(0, row - AROUND) : row + AROUND].mean()
    return float(lead / frames + GAP_WEIGHT * usual_gap)
