"""Words correct against the truth, on passages with miscues spliced into their audio.

A passage is one speaker's sentences joined. Each miscue is made of that speaker's own words, cut out by alignment.
The truth takes every other word as read right, so a reader's own slips count against the scorer.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np

from aspiration.align.aligner import Aligner
from aspiration.assess.miscues import Miscue
from aspiration.assess.scorer import Scorer
from aspiration.studies.findings import Findings, share
from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError, UtteranceError

KINDS: tuple[Miscue, ...] = get_args(Miscue)
ERRORS = ("substitution", "omission")
PASSAGE_WORDS = 50  # at least
WORDS_PER_MISCUE = 5
MOST_SHARED_PHONES = 0.5  # of a word and the one put in its place: more would be a wrong sound, not another word
RESTART_S = 0.3  # the pause before a word is said again
FADE = 48  # samples, at each splice


class Token(NamedTuple):
    """A word of a passage, in samples."""

    text: str
    phones: frozenset[str]
    start: int
    end: int


class Passage(NamedTuple):
    samples: np.ndarray
    tokens: list[Token]

    @property
    def prompt(self) -> str:
        return " ".join(token.text for token in self.tokens)


class Trial(NamedTuple):
    planted: dict[int, Miscue]  # by word
    errors: list[str | None]  # each word's `error` in the record
    words_correct: int
    counted: dict[str, Any]  # miscues by kind

    def miscount(self) -> float:
        """Words correct less the truth, for each fifty words."""
        truth = len(self.errors) - sum(kind in ERRORS for kind in self.planted.values())
        return (self.words_correct - truth) * PASSAGE_WORDS / len(self.errors)


def passages(aligner: Aligner, utterances: Sequence[Utterance]) -> Iterator[Passage]:
    """Sentences that will not align are left out, and so are the last ones if they are too few."""
    pieces: list[np.ndarray] = []
    tokens: list[Token] = []
    for utterance in utterances:
        try:
            samples, alignment = aligner.align(utterance)
        except UtteranceError:
            continue
        offset = sum(map(len, pieces))
        for word in alignment.words:
            start, end = (offset + round(time * RATE) for time in word.span() or (0, 0))
            tokens.append(Token(word.text, frozenset(phone.phone for phone in word.phones), start, end))
        pieces.append(samples / np.abs(samples).max())
        if len(tokens) >= PASSAGE_WORDS:
            yield Passage(np.concatenate(pieces), tokens)
            pieces, tokens = [], []


def plant(passage: Passage, rng: np.random.Generator) -> tuple[np.ndarray, dict[int, Miscue]]:
    """The audio with a miscue at one word in five, the kinds equally often and never side by side."""
    samples, tokens = passage
    blocks = len(tokens) // WORDS_PER_MISCUE
    kinds = rng.permutation(np.arange(blocks) % len(KINDS))
    pause = _room_tone(samples)
    pieces, planted, position = [], {}, 0
    for block in range(blocks):
        index = block * WORDS_PER_MISCUE + int(rng.integers(1, WORDS_PER_MISCUE))
        token, kind = tokens[index], KINDS[kinds[block]]
        unlike = [other for other in tokens if _is_unlike(other, tokens[index - 1 : index + 2])]
        if not unlike:
            continue
        other = unlike[rng.integers(len(unlike))]
        own, wrong = samples[token.start : token.end], samples[other.start : other.end]
        said = {
            "substitution": [wrong],
            "omission": [],
            "insertion": [wrong, own],
            "repetition": [own, pause, own],
            "self_correction": [wrong, pause, own],
        }
        pieces += [samples[position : token.start], *said[kind]]
        planted[index], position = kind, token.end
    pieces.append(samples[position:])
    return np.concatenate([_faded(piece) for piece in pieces]), planted


def _is_unlike(other: Token, tokens: Sequence[Token]) -> bool:
    shares = [len(other.phones & token.phones) / len(other.phones | token.phones) for token in tokens]
    return max(shares) <= MOST_SHARED_PHONES


def _room_tone(samples: np.ndarray) -> np.ndarray:
    length = round(RESTART_S * RATE)
    stretches = samples[: len(samples) // length * length].reshape(-1, length)
    return stretches[stretches.var(axis=1).argmin()]


def _faded(piece: np.ndarray) -> np.ndarray:
    from_edge = np.minimum(np.arange(len(piece)), np.arange(len(piece))[::-1])
    return piece * np.minimum(from_edge / FADE, 1).astype(np.float32)


def _trials(scorer: Scorer, utterances: Sequence[Utterance]) -> list[tuple[Trial, Trial]]:
    """For each of a speaker's passages: as it was read, and with miscues."""

    def trial(samples: np.ndarray, prompt: str, planted: dict[int, Miscue]) -> Trial:
        record = scorer.score(samples, prompt, rate=RATE)
        errors: list[str | None] = [word["error"] for word in record["words"]]
        return Trial(planted, errors, record["reading"]["words_correct"], dict(record["reading"]["miscues"]))

    rng = np.random.default_rng(zlib.crc32(utterances[0].id.encode()))
    aligner = Aligner(scorer.model, scorer.lexicon, blind=False)
    pairs = []
    for passage in passages(aligner, [replace(utterance, phones=None) for utterance in utterances]):
        samples, planted = plant(passage, rng)
        pairs.append((trial(passage.samples, passage.prompt, {}), trial(samples, passage.prompt, planted)))
    return pairs


def count_figures(trials: Sequence[Trial]) -> dict[str, Any]:
    miscounts = np.array([trial.miscount() for trial in trials])
    untouched = [error for trial in trials for index, error in enumerate(trial.errors) if index not in trial.planted]
    return {
        "passages": len(trials),
        "words": sum(len(trial.errors) for trial in trials),
        "mean_miscount": float(np.abs(miscounts).mean()),
        "bias": float(miscounts.mean()),
        "within_one": share(np.mean(np.abs(miscounts) <= 1)),
        "untouched_words_called_errors": share(np.mean([error in ERRORS for error in untouched])),
    }


def kind_figures(trials: Sequence[Trial]) -> dict[str, dict[str, Any]]:
    errors: dict[str, list[str | None]] = defaultdict(list)
    counted: Counter[str] = Counter()
    for trial in trials:
        counted.update(trial.counted)
        for index, kind in trial.planted.items():
            errors[kind].append(trial.errors[index])
    figures: dict[str, dict[str, Any]] = {}
    for kind in KINDS:
        figures[kind] = {"planted": len(errors[kind]), "counted": counted[kind]}
        for error in ERRORS:
            figures[kind][f"word_called_{error}"] = share(errors[kind].count(error) / max(len(errors[kind]), 1))
    return figures


def study_miscues(corpus: Corpus, scorer: Scorer, jobs: Jobs) -> Findings:
    by_speaker = defaultdict(list)
    for utterance in corpus.usable():
        by_speaker[utterance.speaker].append(utterance)
    results = jobs.map(partial(_trials, scorer), list(by_speaker.values()), "Speakers")
    pairs = [pair for own in results for pair in own]
    if not pairs:
        raise InputError(f"No speaker of {corpus.path} reads {PASSAGE_WORDS} words that align. Give longer readings.")
    as_read, planted = zip(*pairs, strict=True)
    unheard = [Trial(trial.planted, [None] * len(trial.errors), len(trial.errors), {}) for trial in planted]
    rows = {"as_read": as_read, "planted": planted, "planted_and_every_word_passed": unheard}

    findings = Findings("Words correct, with planted miscues", corpus.name)
    note = "A miscount is words correct less the truth, for each fifty words."
    findings.add("counts", "Words correct", {name: count_figures(trials) for name, trials in rows.items()}, note)
    findings.add("kinds", "Planted miscues by kind", kind_figures(planted))
    return findings
