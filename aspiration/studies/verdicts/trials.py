"""Score one native reading in every way that the study needs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from aspiration.acoustics import degradations
from aspiration.acoustics.degradations import Change
from aspiration.assess.evidence import Observation
from aspiration.assess.scorer import Scorer
from aspiration.evaluate.splices import Onset, Splice, spliced_samples, word_onsets
from aspiration.evaluate.swaps import CONSONANT_KINDS, VOWEL_KINDS, Swap
from aspiration.evaluate.word_marks import Mark, plant_words, word_marks
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance, seeded
from baseline_mfcc.hmm import features
from baseline_mfcc.lexicon.phones import UNRELIABLY_SPELLED, describe

CLEAN = "as recorded"
CONDITIONS: dict[str, Change] = {
    "telephone band": lambda samples, _: degradations.band_pass(samples),
    "pink noise at 15 dB": lambda samples, rng: degradations.add_noise(samples, 15, rng, slope=1),
    "voice raised by 1.3": lambda samples, _: degradations.shift_voice(samples, 1.3),
}
PLANTINGS = 2


class Token(NamedTuple):
    """A word-initial plosive. `log_ratio` is NaN if its word was not found."""

    kind: str
    aspirated: bool
    log_ratio: float
    word: str


class Trial(NamedTuple):
    speaker: str
    overall: int
    marks: dict[str, list[Mark]]  # by condition, for each word
    aspirate_first: list[bool]  # for each word
    planted: dict[str, list[tuple[Swap, Mark]]]  # by condition
    tokens: list[Token]
    onsets: list[Onset]
    kept: bool  # as a reading of its own prompt
    taken_for_drill: bool | None  # None if there is no drill that it does not hold


def _log_ratio(scorer: Scorer, seen: Observation, word_index: int) -> float:
    found = scorer.evidence(seen)[word_index].phones[0].aspiration
    return found.log_ratio if found else np.nan


def _tokens(scorer: Scorer, seen: Observation) -> list[Token]:
    tokens = []
    for word, evidence in zip(seen.words, scorer.evidence(seen), strict=True):
        first = evidence.phones[0]
        row = describe(first.phone.phone)
        if scorer.examiner.phonemic and row.partner and first.phone.phone not in UNRELIABLY_SPELLED:
            log_ratio = first.aspiration.log_ratio if first.aspiration else np.nan
            tokens.append(Token(row.kind, row.aspirated, log_ratio, word.text))
    return tokens


def _planted(
    scorer: Scorer, seen: Observation, kinds: Sequence[str], rng: np.random.Generator
) -> list[tuple[Swap, Mark]]:
    prompt, swaps = plant_words(seen.words, scorer.lexicon.phones(), kinds, rng)
    marks = word_marks(scorer, scorer.examiner.observe(seen.speech.samples, seen.heard, prompt))
    return [(swap, marks[index]) for index, swap in swaps.items()]


def _taken_for_drill(scorer: Scorer, seen: Observation, drills: Sequence[str], rng: np.random.Generator) -> bool | None:
    said = {word.text for word in seen.words}
    unrelated = [drill for drill in drills if not said & set(drill.split())]
    if not unrelated:
        return None
    prompt = scorer.lexicon.words(unrelated[int(rng.integers(len(unrelated)))])
    return not scorer.refusal(scorer.examiner.observe(seen.speech.samples, seen.heard, prompt))


def run_trial(scorer: Scorer, drills: Sequence[str], conditions: Sequence[str], utterance: Utterance) -> Trial:
    samples, rng = audio.load(utterance), seeded(utterance.id)
    words = scorer.lexicon.words(utterance.text, utterance.phones)
    assessment = scorer.assess(samples, utterance.text, words, utterance.id)
    seen = assessment.reading.observation
    marks = {CLEAN: word_marks(scorer, seen)}
    planted = {
        CLEAN: [
            own for kinds in [CONSONANT_KINDS] * PLANTINGS + [VOWEL_KINDS] for own in _planted(scorer, seen, kinds, rng)
        ]
    }
    taken = _taken_for_drill(scorer, seen, drills, rng)
    for name in conditions:
        changed = features.normalise(CONDITIONS[name](samples, rng))
        again = scorer.examiner.observe(changed, scorer.examiner.hear(changed), words)
        marks[name], planted[name] = word_marks(scorer, again), _planted(scorer, again, CONSONANT_KINDS, rng)
    return Trial(
        utterance.speaker,
        assessment.record["scores"]["overall"],
        marks,
        [describe(word.pronunciations[0].phones[0]).aspirated for word in words],
        planted,
        _tokens(scorer, seen),
        word_onsets(utterance, seen.speech),
        not scorer.refusal(seen),
        taken,
    )


def run_splice(scorer: Scorer, splice: Splice) -> Token:
    """Scored against the host's own prompt. The right answer is the donor's aspiration."""
    samples, utterance = features.normalise(spliced_samples(splice)), splice.host.utterance
    words = scorer.lexicon.words(utterance.text, utterance.phones)
    seen = scorer.examiner.observe(samples, scorer.examiner.hear(samples), words)
    donor, at = describe(splice.donor.plosive), splice.host.word_index
    return Token(donor.kind, donor.aspirated, _log_ratio(scorer, seen, at), words[at].text)
