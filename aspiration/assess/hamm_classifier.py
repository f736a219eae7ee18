"""Tepperman and Narayanan's classifier: a nearest-mean rule on the eight articulator averages of a phone."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from aspiration.assess.evidence import spoken_rows
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.streams import Hamm, phone_averages
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_json, write_json

FORMAT = 1
RULES_FILE = "hamm.json"
ARROW = " -> "


def pair_name(phone: str, error: str) -> str:
    return f"{phone}{ARROW}{error or '0'}"


class NearestMean(NamedTuple):
    """Equal priors: only the distances to the two means count. A stream with no position is passed over."""

    right: np.ndarray
    wrong: np.ndarray

    @classmethod
    def fit(cls, vectors: np.ndarray, wrong: np.ndarray) -> Self:
        means = (
            np.nansum(side, axis=0) / np.maximum(np.isfinite(side).sum(axis=0), 1)
            for side in (vectors[~wrong], vectors[wrong])
        )
        return cls(*means)

    def flags(self, vectors: np.ndarray) -> np.ndarray:
        return np.nansum((vectors - self.wrong) ** 2 - (vectors - self.right) ** 2, axis=-1) < 0


def write_error_rules(path: Path, rules: Mapping[str, NearestMean]) -> None:
    write_json(path, {"format": FORMAT, "rules": {name: np.round(rule, 4).tolist() for name, rule in rules.items()}})


class HammClassifier:
    """Rules that `aspiration study articulators` learned, applied to new readings."""

    def __init__(self, streams: Path, path: Path) -> None:
        try:
            self._rules = {
                name: NearestMean(*np.array(means, float).reshape(2, 8))
                for name, means in read_json(path)["rules"].items()
            }
        except (KeyError, TypeError, ValueError, AttributeError):
            raise InputError(f"{path} is not a {RULES_FILE}. Make one with `aspiration study articulators`.") from None
        self._hamm = Hamm(streams)

    def errors(self, samples: np.ndarray, alignment: Alignment) -> dict[tuple[int, int], list[str]]:
        """For each spoken phone that has rules, by word and place in it, the errors whose mean is the nearer."""
        vectors, found = phone_averages(self._hamm.decode(features.mfcc(samples)), alignment), {}
        for number, (word, rows) in enumerate(zip(alignment.words, spoken_rows(alignment), strict=True)):
            for index, (phone, row) in enumerate(zip(word.phones, rows, strict=False)):
                own = {name: rule for name, rule in self._rules.items() if name.startswith(phone.phone + ARROW)}
                if own and row is not None:
                    flagged = [name for name, rule in own.items() if rule.flags(vectors[row])]
                    found[number, index] = [name.partition(ARROW)[2] for name in flagged]
        return found
