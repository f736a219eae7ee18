"""What detectors see of a corpus's plosives, and of altered copies of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from aspiration.acoustics import degradations
from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import Observations, TokenDetector, concatenate, select
from baseline_mfcc.corpus.records import Utterance, seeded
from baseline_mfcc.runtime.errors import InputError

ALIGNER_ERROR_S = 0.008


class Observed(NamedTuple):
    plosives: list[Plosive]
    observations: dict[str, list[Observations]]  # by detector: of the recording itself, then of each copy


def altered(speech: Speech, rng: np.random.Generator) -> Speech:
    """The same words by another voice, in another room, through another codec and another aligner."""
    samples = speech.samples
    if rng.random() < 0.6:
        samples = degradations.shift_voice(samples, rng.choice([0.9, 1.1, 1.2, 1.3, 1.45]))
    if rng.random() < 0.3:
        samples = degradations.reverberate(samples, rng.uniform(0.2, 0.6), rng.uniform(3, 15), rng)
    if rng.random() < 0.7:
        samples = degradations.add_noise(samples, rng.uniform(10, 35), rng, slope=int(rng.integers(2)))
    if rng.random() < 0.15:
        samples = degradations.compress(samples, "mp3", int(rng.choice([8000, 16000, 32000])))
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
