"""The practice page's material for each language: its drills, and a model speaker's recordings."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from aspiration.batch.scoring import References
from aspiration.server.drills import Drill, Offer, language_drills, language_of, read_drills
from aspiration.server.scorers import Scorers
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Utterance, evenly
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.progress import log

MODEL_DRILL_TITLE = "With a model recording"
MOST_MODEL_PROMPTS = 500
MOST_JOINED_WORDS = 4  # a minimal pair can be put together from single words, but not a sentence
PROMPTS_SAMPLED = 20


@dataclass
class Lessons:
    drills: list[Drill] = field(default_factory=list)
    references: References | None = None

    def add_first(self, drills: list[Drill]) -> None:
        """They replace any of the same title."""
        titles = {drill.title for drill in drills}
        self.drills = drills + [drill for drill in self.drills if drill.title not in titles]

    def model_utterances(self, prompt: str) -> list[Utterance]:
        """The model speaker's reading of the prompt, or else of each of its words; or none."""
        if not self.references:
            return []
        recorded, key = self.references.by_prompt, self.references.key(prompt)
        if key in recorded:
            return [recorded[key]]
        words = key.split()
        if len(words) <= MOST_JOINED_WORDS and all(word in recorded for word in words):
            return [recorded[word] for word in words]
        return []

    def model_samples(self, prompt: str) -> np.ndarray:
        utterances = self.model_utterances(prompt)
        if not utterances:
            raise InputError("There is no model recording of this prompt. Choose another.")
        try:
            return np.concatenate([audio.load(utterance) for utterance in utterances])
        except UtteranceError as error:
            log.warning("Warning: %s", error)  # it names a path, which is not for the learner
            raise InputError("The model recording cannot be read. Tell whoever runs this server.") from None


def _reference_language(path: Path, offers: dict[str, Offer], allow_commands: bool) -> str:
    if path.suffix.lower() in audio.AUDIO_SUFFIXES:
        raise InputError(f"{path} is one recording. Give --reference a corpus, in which each has its prompt.")
    lexicons = {code: offer.lexicon for code, offer in offers.items()}
    votes: Counter[str] = Counter()
    for utterance in evenly(read_corpus(path, allow_commands).utterances, PROMPTS_SAMPLED):
        with suppress(UtteranceError):
            votes[language_of([utterance.text], lexicons)] += 1
    if not votes:
        raise InputError(f"{path} has no prompts in {', '.join(offers)}. Give its language with --lang.")
    return votes.most_common(1)[0][0]


def load_lessons(
    scorers: Scorers,
    longest_prompt: int,
    drills: Path | None = None,
    reference: Path | None = None,
    allow_commands: bool = False,
) -> dict[str, Lessons]:
    """By language. A user's drills and recordings go to the first language that can read their prompts."""
    offers = {
        code: Offer(scorers.get(code).lexicon, scorers.l1s(code), scorers.targets(code)) for code in scorers.codes
    }
    lessons = {code: Lessons(language_drills(offer.lexicon.language)) for code, offer in offers.items()}
    if reference:
        code = _reference_language(reference, offers, allow_commands)
        references = lessons[code].references = References(reference, offers[code].lexicon, allow_commands)
        prompts = [one.text for one in references.by_prompt.values() if len(one.text) <= longest_prompt]
        if prompts:
            lessons[code].add_first([Drill(MODEL_DRILL_TITLE, [], prompts[:MOST_MODEL_PROMPTS])])
    if drills:
        for code, own in read_drills(drills, offers, longest_prompt).items():
            lessons[code].add_first(own)
    return lessons
