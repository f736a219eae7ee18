"""Patil and Rao's Tables 6 and 7: each feature by phone, and t-tests between sexes and between corpora."""

from typing import NamedTuple

import numpy as np

from aspiration.acoustics import ap_features
from aspiration.acoustics.ap_features import PAPER_INSTANTS_MS, SWEPT_INSTANTS_MS
from aspiration.detectors.ap_gmm import ApGmm
from aspiration.detectors.observations import TokenSet
from baseline_mfcc.lexicon.phones import known_phones

SIGNIFICANCE = 0.01


class Row(NamedTuple):
    phone: str
    group: str
    tokens: int
    means: np.ndarray
    deviations: np.ndarray
    p_values: np.ndarray  # against the row it is compared with; NaN if there is none


def paper_values(tokens: TokenSet) -> np.ndarray:
    """Each token's features at the paper's instants."""
    swept = tokens.observations[ApGmm.name][0]["features"]
    unvoiced, voiced = (
        ap_features.at_instants(swept, *map(SWEPT_INSTANTS_MS.index, PAPER_INSTANTS_MS[v])) for v in (False, True)
    )
    return np.where(tokens.field("voiced")[:, None], voiced, unvoiced).astype(float)


def t_test(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two-sample, with equal variances as in the paper, for each column."""
    from scipy.stats import ttest_ind_from_stats

    if min(len(first), len(second)) < 2:
        return np.full(first.shape[1], np.nan)
    one, other = ((side.mean(axis=0), side.std(axis=0, ddof=1) + 1e-9, len(side)) for side in (first, second))
    return ttest_ind_from_stats(*one, *other).pvalue


def by_phone(tokens: TokenSet, groups: dict[str, np.ndarray]) -> list[Row]:
    """Word-initial tokens. A second group is tested against the first; a lone one, aspirated against unaspirated."""
    values, phones = paper_values(tokens), tokens.field("phone")
    usable, first = tokens.field("initial") & tokens.field("opens"), next(iter(groups.values()))
    rows = []
    for phone, described in known_phones().items():
        for index, (name, members) in enumerate(groups.items()):
            own = values[usable & members & (phones == phone)]
            counterpart = phone if index else described.partner if described.aspirated and len(groups) == 1 else ""
            if len(own):
                p_values = t_test(own, values[usable & first & (phones == counterpart)])
                rows.append(Row(phone, name, len(own), own.mean(axis=0), own.std(axis=0), p_values))
    return rows
