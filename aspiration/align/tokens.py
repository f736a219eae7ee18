"""The plosives of an aligned utterance."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from aspiration.acoustics import contours
from aspiration.acoustics.excerpts import Excerpts, cut
from aspiration.acoustics.landmarks import Landmarks, unvoiced_onsets
from aspiration.acoustics.learned_landmarks import LandmarkModel, landmark_chances, likeliest_landmarks
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, SpokenPhone
from baseline_mfcc.lexicon.phones import UNRELIABLY_SPELLED, Language, describe, is_plosive, is_vowel

BATCH = 64  # plosives measured at a time


@dataclass(frozen=True, slots=True)
class Plosive:
    word_index: int
    phone_index: int
    word: str
    phone: str
    aspirated: bool | None  # what the prompt expects; None where either form is right
    initial: bool
    before: str  # the broad class of the next phone, or empty before a pause
    start: float
    end: float
    release: float | None

    @property
    def kind(self) -> str:
        return describe(self.phone).kind

    @property
    def place(self) -> str:
        return describe(self.phone).place

    @property
    def voiced(self) -> bool:
        return self.kind.startswith("voiced")

    @property
    def opens(self) -> bool:
        """Whether it is released into a vowel or a sonorant, so has a vowel onset to measure from."""
        return self.before in ("vowel", "sonorant")

    @property
    def counts(self) -> bool:
        """Whether its spelling is a usable label."""
        return self.aspirated is not None and self.phone not in UNRELIABLY_SPELLED


@dataclass(frozen=True)
class PlosiveBatch:
    """Some of an utterance's plosives, with the analyses that detectors and measures share."""

    excerpts: Excerpts
    model: LandmarkModel

    @cached_property
    def wideband(self) -> np.ndarray:
        return contours.wideband(self.excerpts.samples)

    @cached_property
    def chances(self) -> np.ndarray:
        return landmark_chances(self.excerpts, self.wideband, self.model.network)

    @cached_property
    def tree_onsets(self) -> np.ndarray:
        return unvoiced_onsets(self.excerpts, self.model.tree)

    @cached_property
    def landmarks(self) -> Landmarks:
        return likeliest_landmarks(self.excerpts, self.chances)


@dataclass(frozen=True)
class Speech:
    """An utterance, aligned blind to its aspiration."""

    samples: np.ndarray  # from `features.normalise`
    alignment: Alignment
    plosives: list[Plosive]
    landmark_model: LandmarkModel

    def batches(self) -> Iterator[PlosiveBatch]:
        """Only the first is kept, so that a sentence is analysed once and a long recording needs little memory."""
        for first in range(0, len(self.plosives), BATCH):
            yield self._batch(first) if first else self._first

    @cached_property
    def _first(self) -> PlosiveBatch:
        return self._batch(0)

    def _batch(self, first: int) -> PlosiveBatch:
        return PlosiveBatch(excerpts_of(self.samples, self.plosives[first : first + BATCH]), self.landmark_model)


def excerpts_of(samples: np.ndarray, plosives: Sequence[Plosive]) -> Excerpts:
    times = np.array([(p.start, np.nan if p.release is None else p.release, p.end) for p in plosives])
    flags = np.array([(p.voiced, p.kind.endswith("affricate"), p.opens) for p in plosives])
    return cut(samples, *times.T, *flags.T)


def find_plosives(alignment: Alignment, language: Language) -> list[Plosive]:
    # By the start of the phone before.
    following = {a.start: b for a, b in itertools.pairwise(alignment.spoken()) if b.start - a.end < 0.005}
    plosives = []
    for word_index, word in enumerate(alignment.words):
        for index, phone in enumerate(word.phones):
            if is_plosive(phone.phone) and isinstance(phone, SpokenPhone):
                after = following.get(phone.start)
                plosives.append(
                    Plosive(
                        word_index,
                        index,
                        word.text,
                        phone.phone,
                        _spelled(phone) if language.aspiration == "phonemic" else _by_position(word, index),
                        index == 0,
                        describe(after.phone).kind if after else "",
                        phone.start,
                        phone.end,
                        phone.release,
                    )
                )
    return plosives


def _spelled(phone: SpokenPhone) -> bool | None:
    row = describe(phone.phone)
    return row.aspirated if row.partner else None


def _by_position(word: AlignedWord, index: int) -> bool | None:
    """English /p t k/ are aspirated before a stressed vowel, but not after /s/. Elsewhere speakers vary."""
    phone, *rest = word.phones[index:]
    if phone.phone not in ("p", "t", "k") or not rest:
        return None
    if index and word.phones[index - 1].phone == "s":
        return False if index == 1 else None
    glide = rest[0].phone in ("ɹ", "j", "w") or (rest[0].phone == "l" and phone.phone != "t")
    vowel = rest[1] if glide and len(rest) > 1 else rest[0]
    return (
        True
        if is_vowel(vowel.phone) and vowel.stress == 1 and word.text.lower() not in ("to", "can", "could")
        else None
    )
