"""A corpus into scores.jsonl, speakers.csv, TextGrids and report.html."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from aspiration.assess.scorer import Assessment, Scorer
from aspiration.assess.standings import Speaker, ranked
from aspiration.batch.aligning import TextGrids, textgrid_name
from aspiration.report.class_report import recording_element, write_class_report
from aspiration.report.standings import speaker_tables, write_speakers
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.layouts import read_corpus
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.hmm.user_alignments import UserAlignments
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import atomic
from baseline_mfcc.runtime.outputs import Output


class References:
    """A model speaker's readings: one recording for every utterance, or a corpus matched by prompt."""

    def __init__(self, path: Path, lexicon: Lexicon, allow_commands: bool = False) -> None:
        self._lexicon = lexicon
        self.by_prompt: dict[str, Utterance] = {}
        self._only = audio.read_audio(path) if path.suffix.lower() in audio.AUDIO_SUFFIXES else None
        if self._only is not None:
            return
        for utterance in read_corpus(path, allow_commands).utterances:
            try:
                self.by_prompt.setdefault(self.key(utterance.text, utterance.phones), utterance)
            except UtteranceError:
                continue  # a learner with the same prompt fails for the same reason, and is told so

    def key(self, prompt: str, phones: Sequence[Sequence[str]] | None = None) -> str:
        """The prompt without its case and punctuation."""
        return " ".join(word.text.casefold() for word in self._lexicon.words(prompt, phones))

    def samples_for(self, utterance: Utterance) -> np.ndarray | None:
        """None where the model speaker did not read the prompt: native norms serve there."""
        found = self.by_prompt.get(self.key(utterance.text, utterance.phones))
        return audio.load(found) if found else self._only


@dataclass(frozen=True)
class CorpusScorer:
    scorer: Scorer
    given: UserAlignments | None = None
    references: References | None = None
    timed: bool = False

    def __call__(self, utterance: Utterance) -> Assessment:
        words = self.scorer.lexicon.words(utterance.text, utterance.phones)
        given = self.given.own(utterance, words, len(audio.load(utterance)) / audio.RATE) if self.given else None
        reference = self.references.samples_for(utterance) if self.references else None
        return self.scorer.assess(
            audio.load(utterance),
            utterance.text,
            words,
            utterance.id,
            utterance.speaker,
            reference,
            given,
            timed=self.timed,
        )


def _score(assess: CorpusScorer, grids: TextGrids, report: bool, utterance: Utterance) -> tuple[str, str]:
    """The utterance's line of scores.jsonl, and its part of the report."""
    assessment = assess(utterance)
    assessment.reading.alignment.write_textgrid(grids.path(utterance), assessment.tiers())
    line = json.dumps(assessment.record, ensure_ascii=False, allow_nan=False)
    return line, recording_element(assessment, assess.scorer.lexicon.language.folder) if report else ""


def _add_failures(corpus: Corpus, by_name: dict[str, Speaker]) -> None:
    """So that a speaker whose recordings all failed is still in the class."""
    speaker_of = corpus.speakers()
    for utt in sorted({utt for utt, _ in corpus.failures}):
        if name := speaker_of.get(utt):
            by_name.setdefault(name, Speaker(name)).failed.append(utt)


def score_corpus(
    corpus: Corpus,
    scorer: Scorer,
    output: Output,
    jobs: Jobs,
    given: UserAlignments | None = None,
    references: References | None = None,
    report: bool = True,
    timed: bool = False,
) -> str:
    """Returns a summary for the terminal."""
    names = ["scores.jsonl", "speakers.csv", *["report.html"] * report]
    folder = output.draft([*names, "failed.tsv", *map(textgrid_name, corpus.usable())])
    grids = TextGrids(folder, output.scratch)
    score = partial(_score, CorpusScorer(scorer, given, references, timed), grids, report)
    by_name: dict[str, Speaker] = {}
    # The report's overview comes first but is known last, so its recordings wait on disk.
    elements = output.scratch / "recordings.html"
    with atomic(folder / "scores.jsonl") as records, elements.open("w", encoding="utf-8", newline="") as waiting:
        for utterance, (line, element) in corpus.process(score, jobs, "Scoring"):
            records.write(line + "\n")
            waiting.write(element)
            speaker = by_name.setdefault(utterance.speaker, Speaker(utterance.speaker))
            speaker.add(json.loads(line), scorer.lexicon.language.folder)
    grids.join(corpus)
    _add_failures(corpus, by_name)
    speakers = ranked(by_name.values())
    write_speakers(folder / "speakers.csv", speakers)
    if report:
        write_class_report(folder / "report.html", corpus.name, speakers, corpus.failures, scorer, elements)
    tables = speaker_tables(speakers) if corpus.usable() else []
    return "\n".join([*map(str, tables), f"{output.folder}: {len(corpus.usable())} utterances in {', '.join(names)}\n"])
