"""Training batches for acoustic networks: spliced stretches of speech, in other voices, rooms and channels.

A network that knows the language can guess a sound from the rest of its word, which fails every learner. So a
share of the syllables is replaced by others of the same speaker, and the labels follow the sound.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from aspiration.acoustics.augmentation import Conditions
from aspiration.align.confusions import confused_with
from aspiration.align.hybrid import OUTPUTS
from aspiration.training.frame_labels import UNKNOWN, Labelled, Syllable
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.features import HOP

SPLICED_CROPS, SPLICED_SYLLABLES = 0.7, 0.25
SAME_CONSONANT = 0.3  # of splices, or a join would itself say that the word is not what it seems
PAUSED_CROPS, SILENT_CROPS = 0.15, 0.02
TEMPO_RANGE = 0.7, 1.4
FADE = np.linspace(0, 1, 32, dtype=np.float32)


class Piece(NamedTuple):
    samples: np.ndarray
    pdfs: np.ndarray


def _cut(utterance: Labelled, first: int, last: int) -> Piece:
    return Piece(utterance.samples[first * HOP : last * HOP].astype(np.float32), utterance.pdfs[first:last])


def _joined(pieces: Sequence[Piece]) -> Piece:
    pieces = [piece for piece in pieces if len(piece.pdfs)]
    for piece in pieces:
        piece.samples[: len(FADE)] *= FADE
        piece.samples[-len(FADE) :] *= FADE[::-1]
    return Piece(np.concatenate([p.samples for p in pieces]), np.concatenate([p.pdfs for p in pieces]))


class Crops:
    def __init__(self, utterances: Sequence[Labelled], silence: Sequence[int]) -> None:
        self._utterances = utterances
        self._cumulative = np.cumsum([len(utterance.pdfs) * utterance.weight for utterance in utterances])
        self._by_speaker: dict[str, list[Labelled]] = defaultdict(list)
        self._syllables: dict[tuple[str, ...], list[tuple[Labelled, Syllable]]] = defaultdict(list)
        for utterance in utterances:
            self._by_speaker[utterance.speaker].append(utterance)
            for syllable in utterance.syllables:
                self._syllables[utterance.speaker, syllable.consonant].append((utterance, syllable))
                self._syllables[utterance.speaker, syllable.consonant, syllable.vowel].append((utterance, syllable))
        pooled = np.concatenate([own.pdfs[:, 0] for own in utterances])
        counts = np.bincount(pooled[pooled != UNKNOWN])
        self._pause = max(silence, key=lambda pdf: counts[pdf] if pdf < len(counts) else 0)
        self.frames = int(counts.sum())

    def counts(self, states: int) -> np.ndarray:
        """Each state's frames in a sample of the crops, splices included, (OUTPUTS, states)."""
        rng = np.random.default_rng(0)
        pdfs = np.concatenate([self._speech(300, rng).pdfs for _ in range(min(4000, self.frames // 100 + 1))])
        return np.array([np.bincount(own[own != UNKNOWN], minlength=states) for own in pdfs.T])

    def batch(
        self, count: int, frames: int, inputs: Callable[[np.ndarray], np.ndarray], rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """`inputs` of each crop's samples, (count, frames, channels), and their states, (count, frames, OUTPUTS)."""
        all_inputs, all_pdfs = [], []
        for _ in range(count):
            conditions, tempo = Conditions.draw(1, rng), rng.uniform(*TEMPO_RANGE)
            samples, pdfs = self._speech(round(frames * tempo) + 2, rng)
            heard = inputs(features.normalise(conditions.record(samples, rng)))
            # Raising the voice also hurried it, so the frames are picked again at the wanted tempo.
            times = (np.arange(frames) + 0.5) * tempo
            all_inputs.append(heard[np.minimum((times / conditions.voice.item()).astype(int), len(heard) - 1)])
            all_pdfs.append(pdfs[times.astype(int)])
        return np.stack(all_inputs), np.stack(all_pdfs).astype(np.int64)

    def _speech(self, frames: int, rng: np.random.Generator) -> Piece:
        """One speaker's, running on into other utterances if the first is too short."""
        if rng.random() < SILENT_CROPS:
            return Piece(Conditions.draw(1, rng).noise(frames * HOP, rng), np.full((frames, OUTPUTS), self._pause))
        utterance = self._utterances[np.searchsorted(self._cumulative, rng.uniform(0, self._cumulative[-1]))]
        same_speaker = self._by_speaker[utterance.speaker]
        spliced = SPLICED_SYLLABLES if rng.random() < SPLICED_CROPS else 0
        spare = max(0, len(utterance.pdfs) - frames)
        first = int(np.clip(rng.uniform(-0.2, 1.2), 0, 1) * spare)
        pieces, missing = [], frames
        if rng.random() < PAUSED_CROPS:
            length = int(rng.integers(1, frames // 2))
            pieces.append(Piece(np.zeros(length * HOP, np.float32), np.full((length, OUTPUTS), self._pause)))
            first, missing = 0, frames - length
        while missing > 0:
            own = self._spliced(utterance, first, min(len(utterance.pdfs), first + missing), spliced, rng)
            pieces += own
            missing -= sum(len(piece.pdfs) for piece in own)
            utterance, first = same_speaker[rng.integers(len(same_speaker))], 0
        samples, pdfs = _joined(pieces)
        return Piece(samples[: frames * HOP], pdfs[:frames])

    def _spliced(
        self, utterance: Labelled, first: int, last: int, share: float, rng: np.random.Generator
    ) -> list[Piece]:
        pieces = []
        for syllable in utterance.syllables:
            if first <= syllable.first and syllable.last <= last and rng.random() < share:
                pieces += [_cut(utterance, first, syllable.first), self._stand_in(utterance, syllable, rng)]
                first = syllable.last
        return [*pieces, _cut(utterance, first, last)]

    def _stand_in(self, utterance: Labelled, syllable: Syllable, rng: np.random.Generator) -> Piece:
        """The speaker's syllable with a consonant that learners confuse with this one, at this one's level."""
        others = [other for other in confused_with(syllable.consonant) if (utterance.speaker, other) in self._syllables]
        changed = others and rng.random() > SAME_CONSONANT
        key = utterance.speaker, others[rng.integers(len(others))] if changed else syllable.consonant
        same_vowel = self._syllables.get((*key, syllable.vowel), [])
        donors = same_vowel if len(same_vowel) > 2 else self._syllables[key]
        donor, taken = donors[rng.integers(len(donors))]
        samples, pdfs = _cut(donor, taken.first, taken.last)
        level = _cut(utterance, syllable.first, syllable.last).samples.std()
        return Piece(samples * np.clip(level / (samples.std() + 1), 0.5, 2), pdfs)
