"""A corpus into the shuffled clips of a listening test, as in Patil and Rao's section 5.2.2."""

import random
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from aspiration.align.aligner import Aligner
from aspiration.assess.standings import is_target
from aspiration.detectors.base import Calibrated, verdict_of
from aspiration.measurements import measure
from aspiration.studies.listening.agreement import KEY_COLUMNS, KEY_FILE
from baseline_mfcc.corpus.audio import RATE, wav_bytes
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import atomic, write_table
from baseline_mfcc.runtime.outputs import Output

SHEET_FILE = "labels.csv"
PAST_ONSET_S = 0.04
FADE_S = 0.003  # a cut would click, and a click sounds like a burst
PEAK = 0.7


def _clip(samples: np.ndarray, start: float, end: float) -> bytes:
    clip = samples[round(start * RATE) : round(end * RATE)]
    from_edge = np.minimum(np.arange(len(clip)), np.arange(len(clip))[::-1])
    return wav_bytes(clip * np.minimum(1, from_edge / (FADE_S * RATE)) * PEAK / np.abs(clip).max())


def _clips(
    aligner: Aligner, detectors: Mapping[str, Calibrated], utterance: Utterance
) -> list[tuple[list[Any], bytes]]:
    """For each word-initial plosive that opens into a vowel or sonorant, its row of the key and its WAV."""
    speech, clips = aligner(utterance), []
    measured = measure(speech, brief=True)
    verdicts = [[verdict_of(ratio, d.unsure) for ratio in d.log_ratios(speech)] for d in detectors.values()]
    landmarks = measured.column("burst").tolist(), measured.column("vowel_onset").tolist()
    for p, burst, onset, *judged in zip(speech.plosives, *landmarks, *verdicts, strict=True):
        if p.opens and is_target(p.phone, p.aspirated, p.initial, aligner.lexicon.language.code):
            # The aligner can put the closure's start after the burst, which the clip must hold.
            start, end = (
                max(0.0, min(p.start, burst - 2 * FADE_S)),
                min(onset + PAST_ONSET_S, speech.alignment.duration),
            )
            target = "aspirated" if p.aspirated else "unaspirated"
            row = [utterance.id, utterance.speaker, p.word, p.phone, p.kind, target, start, end, *judged]
            clips.append((row, _clip(speech.samples, start, end)))
    return clips


def export_clips(
    corpus: Corpus,
    aligner: Aligner,
    detectors: Mapping[str, Calibrated],
    output: Output,
    jobs: Jobs,
    seed: int,
    limit: int | None,
) -> int:
    """Writes clips/, the sheet and the key, and returns the number of clips."""
    output.claim([KEY_FILE, SHEET_FILE, "failed.tsv"])
    rows: list[list[Any]] = []
    for _, clips in corpus.process(partial(_clips, aligner, detectors), jobs, "Cutting clips"):
        for row, wav in clips:
            (output.scratch / str(len(rows))).write_bytes(wav)
            rows.append(row)
    if not rows and not corpus.failures:
        raise InputError(f"{corpus.path} has no word that starts with a plosive to judge. Record words that do.")
    order = random.Random(seed).sample(range(len(rows)), len(rows))[:limit]
    names = [f"clip-{number:0{len(str(len(order)))}}.wav" for number in range(1, len(order) + 1)]
    output.claim((f"clips/{name}" for name in names), keep=True)
    # Copied, not moved: the files' dates would give the corpus's order away.
    for name, index in zip(names, order, strict=True):
        with atomic(output.folder / "clips" / name, "wb") as file:
            file.write((output.scratch / str(index)).read_bytes())
    write_table(output.folder / SHEET_FILE, ["clip", "label"], ([name, ""] for name in names))
    key = ([name, *rows[index]] for name, index in zip(names, order, strict=True))
    write_table(output.folder / KEY_FILE, [*KEY_COLUMNS, *detectors], key)
    return len(names)
