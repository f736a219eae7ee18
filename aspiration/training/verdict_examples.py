"""What the verdict model learns from: natives' readings under prompts with planted errors, and under other prompts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aspiration.acoustics import degradations
from aspiration.acoustics.augmentation import Conditions
from aspiration.align.confusions import learner_confusions
from aspiration.align.tokens import Plosive
from aspiration.assess.cues import DELETION, match_cues
from aspiration.assess.evidence import Examiner, Observation, spoken_rows
from aspiration.assess.fits import Heard
from aspiration.evaluate import swaps
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance, seeded
from baseline_mfcc.hmm import features
from baseline_mfcc.lexicon.words import Word

PLANTED_WORDS, STRAY_ERRORS = 0.5, 0.2  # shares of the words, and of their errors
PLANTINGS = 2
LONGEST_S = 7.0
DRILL_MARGIN_S = 0.02


class PhoneExamples(NamedTuple):
    """A row for each candidate error."""

    cues: np.ndarray
    kinds: list[str]
    expected: list[str]
    true: np.ndarray  # whether this candidate is the planted error
    planted: np.ndarray  # whether its phone holds one
    first: np.ndarray  # whether it is its phone's first candidate


class Examples(NamedTuple):
    phones: list[PhoneExamples]
    plosives: list[tuple[Plosive, np.ndarray]]  # with their `aspiration_cues`
    matches: list[tuple[np.ndarray, bool]]  # `match_cues`, and whether it was a reading of the prompt


class Gatherer:
    def __init__(self, examiner: Examiner, prompts: Sequence[str]) -> None:
        self._examiner, self._lexicon, self._prompts = examiner, examiner.aligner.lexicon, prompts
        self._inventory = sorted(filter(examiner.model.has, self._lexicon.phones()))
        self._kinds = set(learner_confusions().values())

    def __call__(self, utterance: Utterance) -> Examples:
        """From the recording as it is, and from a worse one of it."""
        examples, rng = Examples([], [], []), seeded(utterance.id)
        words, samples = self._lexicon.words(utterance.text, utterance.phones), audio.load(utterance)
        if len(samples) > LONGEST_S * audio.RATE:
            words, samples = self._opening(self._observe(*self._hear(samples), words))
        if not words:
            return examples
        telephone = degradations.band_pass(samples)
        worse = telephone if rng.random() < 0.3 else Conditions.draw(1, rng).record(samples, rng)
        for version in samples, worse:
            self._add(examples, version, words, rng)
        return examples

    def _hear(self, samples: np.ndarray) -> tuple[np.ndarray, Heard]:
        samples = features.normalise(samples)
        return samples, self._examiner.hear(samples)

    def _observe(self, samples: np.ndarray, heard: Heard, words: Sequence[Word]) -> Observation:
        return self._examiner.observe(samples, heard, words)

    def _opening(self, seen: Observation) -> tuple[list[Word], np.ndarray]:
        ends = [(span[1], index) for index, word in enumerate(seen.speech.alignment.words) if (span := word.span())]
        end, last = max((pair for pair in ends if pair[0] < LONGEST_S), default=(0, -1))
        return list(seen.words[: last + 1]), seen.speech.samples[: round(end * audio.RATE)]

    def _add(self, examples: Examples, samples: np.ndarray, words: Sequence[Word], rng: np.random.Generator) -> None:
        recording = self._hear(samples)
        true = self._observe(*recording, words)
        if not all(word.span() for word in true.speech.alignment.words):  # cut off, or misread
            return
        examples.plosives.extend(zip(true.speech.plosives, true.aspiration_cues(), strict=True))
        examples.phones.append(_phone_examples(true, {}))
        said = [
            word._replace(pronunciations=(own.pronunciation(),))
            for word, own in zip(words, true.speech.alignment.words, strict=True)
        ]
        for _ in range(PLANTINGS):
            prompt, planted = self._plant(said, PLANTED_WORDS, rng)
            seen = self._observe(*recording, prompt)
            if seen.fits.phones:
                examples.phones.append(_phone_examples(seen, planted))
        self._add_matches(examples, recording, said, rng)
        self._add_drill(examples, true, said, rng)

    def _plant(
        self, words: Sequence[Word], share: float, rng: np.random.Generator
    ) -> tuple[list[Word], dict[int, swaps.Swap]]:
        prompt, planted = list(words), {}
        for index in np.flatnonzero(rng.random(len(words)) < share).tolist():
            options = swaps.learner_swaps(words[index], self._inventory, self._kinds)
            if rng.random() < STRAY_ERRORS or not options:
                planted[index] = swaps.stray_swap(words[index], self._inventory, rng)
            else:
                # Consonants are what this product teaches, and natives' vowels vary most.
                weights = np.array([0.3 if option.kind in swaps.VOWEL_KINDS else 1 for option in options])
                planted[index] = options[rng.choice(len(options), p=weights / weights.sum())]
            prompt[index] = swaps.swapped(words[index], planted[index])
        return prompt, planted

    def _others(self, count: int, said: Sequence[Word], rng: np.random.Generator) -> list[Word]:
        """Up to `count` words in a row from another prompt, none of which was said."""
        texts = {word.text for word in said}
        words = self._lexicon.words(self._prompts[int(rng.integers(len(self._prompts)))])
        words = [word for word in words if word.text not in texts]
        first = rng.integers(max(1, len(words) - count + 1))
        return words[first : first + count]

    def _match(
        self, examples: Examples, recording: tuple[np.ndarray, Heard], prompt: Sequence[Word], true: bool
    ) -> None:
        if not prompt:
            return
        samples, heard = recording
        alignment = self._examiner.aligner.find(prompt, samples, self._examiner.model, heard.evidence)
        if any(alignment.spoken()):
            examples.matches.append((match_cues(alignment, self._examiner.fitter.fit(alignment, heard)), true))

    def _add_matches(
        self, examples: Examples, recording: tuple[np.ndarray, Heard], said: Sequence[Word], rng: np.random.Generator
    ) -> None:
        """A strong accent, a half-read passage, misread words and talk after the prompt are all readings."""
        accented = self._plant(said, rng.random(), rng)[0]
        self._match(examples, recording, accented, True)
        if len(said) >= 6:
            others = self._others(len(said), said, rng)
            misread = [other if rng.random() < 0.4 else word for word, other in zip(accented, others, strict=False)]
            cases = [accented + others, misread + accented[len(misread) :], accented[: len(said) // 2 + 1]]
            self._match(examples, recording, cases[rng.integers(len(cases))], True)
        for count in 1, 2, rng.integers(3, 15):
            self._match(examples, recording, self._others(int(count), said, rng), False)

    def _add_drill(self, examples: Examples, true: Observation, said: Sequence[Word], rng: np.random.Generator) -> None:
        """A word or two cut out of the sentence stand in for a drill."""
        count = min(len(said), int(rng.integers(1, 3)))
        first = int(rng.integers(len(said) - count + 1))
        spans = [span for word in true.speech.alignment.words[first : first + count] if (span := word.span())]
        start, end = (round(time * audio.RATE) for time in (spans[0][0], spans[-1][1] + DRILL_MARGIN_S))
        recording = self._hear(np.pad(true.speech.samples[start:end], audio.RATE // 4))
        drill = said[first : first + count]
        self._match(examples, recording, drill, True)
        self._match(examples, recording, self._plant(drill, 1, rng)[0], True)
        self._match(examples, recording, self._others(count, said, rng), False)


def _phone_examples(seen: Observation, planted: dict[int, swaps.Swap]) -> PhoneExamples:
    """With planted errors, only those words: the rest were taken from the true prompt."""
    candidates, rows = seen.candidates(), spoken_rows(seen.speech.alignment)
    kinds = np.array(candidates.kinds)
    true, in_error = np.zeros((2, len(kinds)), bool)
    kept = np.full(len(kinds), not planted)
    for index, swap in planted.items():
        if (row := rows[index][swap.at]) is None:
            continue
        own = candidates.rows == row
        named = own & np.array([heard == swap.said for heard in candidates.heard])
        if swap.said not in seen.fits.phones[row].accepted_forms or swap.kind == "aspiration":
            true |= named if named.any() else own & (kinds == swap.kind)
        if (true & own).any():
            in_error |= own
            kept |= own
        # The phones beside it are disturbed, and must learn not to take the blame.
        kept |= (
            (np.abs(candidates.rows - row) == 1) & (swap.kind != DELETION) & ~_of_rows(candidates.rows, rows, planted)
        )
    expected = [seen.fits.phones[row].phone for row in candidates.rows[kept]]
    first = np.diff(candidates.rows[kept], prepend=-1) != 0
    return PhoneExamples(candidates.cues[kept], kinds[kept].tolist(), expected, true[kept], in_error[kept], first)


def _of_rows(owners: np.ndarray, rows: list[list[int | None]], planted: dict[int, swaps.Swap]) -> np.ndarray:
    """Which candidates belong to a phone that was swapped."""
    return np.isin(owners, [row for index, swap in planted.items() if (row := rows[index][swap.at]) is not None])
