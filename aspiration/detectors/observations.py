"""What detectors see of a corpus's plosives, and of altered copies of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from aspiration.acoustics.augmentation import Conditions
from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import Observations, TokenDetector, concatenate, select
from baseline_mfcc.corpus.records import Utterance, seeded
from baseline_mfcc.runtime.errors import InputError

ALIGNER_ERROR_S = 0.008
MILDER_DB = 4  # a detector may distort its copies further


class Observed(NamedTuple):
    plosives: list[Plosive]
    observations: dict[str, list[Observations]]  # by detector: of the recording itself, then of each copy


def altered(speech: Speech, rng: np.random.Generator) -> Speech:
    """The same words by another voice, in another room, through another codec and another aligner."""
    samples = Conditions.draw(1, rng, MILDER_DB).record(speech.samples, rng, keep_timing=True)
    plosives = [replace(p, end=p.end + rng.normal(0, ALIGNER_ERROR_S)) for p in speech.plosives]
    return replace(speech, samples=samples, plosives=plosives)


def _checked(detector: type[TokenDetector], speech: Speech) -> Observations:
    found = detector.observe(speech)
    if not isinstance(found, dict) or any(np.shape(rows)[:1] != (len(speech.plosives),) for rows in found.values()):
        raise InputError(
            f"The detector {detector.name}'s `observe` must return a dict of arrays, each with a row for each of "
            "`speech.plosives`. Correct it."
        )
    return found


def observe(speech: Speech, detectors: Sequence[type[TokenDetector]], utt: str, copies: int | None = None) -> Observed:
    """`copies` overrides the number that each detector asks for, if it asks for any. `utt` seeds them."""
    if not speech.plosives:
        return Observed([], {})
    rng = seeded(utt)
    versions, observations = [speech], {}
    for detector in detectors:
        wanted = detector.copies if copies is None or not detector.copies else copies
        while len(versions) <= wanted:
            versions.append(altered(speech, rng))
        observations[detector.name] = [_checked(detector, version) for version in versions[: 1 + wanted]]
    return Observed(speech.plosives, observations)


@dataclass(frozen=True)
class TokenSet:
    utterances: list[Utterance]  # for each token
    plosives: list[Plosive]
    observations: dict[str, list[Observations]]

    @classmethod
    def join(cls, parts: Sequence[tuple[Utterance, Observed]]) -> Self:
        parts = [part for part in parts if part[1].plosives]
        observations = {}
        for name in parts[0][1].observations:
            by_version = zip(*(observed.observations[name] for _, observed in parts), strict=True)
            observations[name] = [concatenate(version) for version in by_version]
        utterances = [utterance for utterance, observed in parts for _ in observed.plosives]
        return cls(utterances, [plosive for _, observed in parts for plosive in observed.plosives], observations)

    def clean(self, detector: type[TokenDetector], rows: np.ndarray) -> Observations:
        return select(self.observations[detector.name][0], rows)

    def training(self, detector: type[TokenDetector], rows: np.ndarray) -> tuple[Observations, list[Plosive]]:
        """The labelled tokens among `rows`, with their copies."""
        rows = np.array([row for row in rows if self.plosives[row].aspirated is not None], int)
        copies = self.observations[detector.name]
        return concatenate([select(copy, rows) for copy in copies]), [self.plosives[row] for row in rows] * len(copies)

    def field(self, name: str) -> np.ndarray:
        return np.array([getattr(plosive, name) for plosive in self.plosives])
