"""A corpus into the shuffled clips of a listening test, as in Patil and Rao's section 5.2.2."""

import random
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from aspiration.align.aligner import Aligner
from aspiration.assess.standings import is_target
from aspiration.detectors.base import Calibrated, verdict_of
from aspiration.measurements import measure
from aspiration.studies.listening.agreement import KEY_COLUMNS, KEY_FILE, read_key
from baseline_mfcc.corpus.audio import RATE, wav_bytes
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import atomic, write_table
from baseline_mfcc.runtime.outputs import Output, digest

SHEET_FILE = "labels.csv"
PAST_ONSET_S = 0.04
FADE_S = 0.003  # a cut would click, and a click sounds like a burst
PEAK = 0.7
DRAW_DIGITS = 6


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
        if p.opens and is_target(p.phone, p.aspirated, p.initial, aligner.lexicon.language.folder):
            # The aligner can put the closure's start after the burst, which the clip must hold.
            start, end = (
                max(0.0, min(p.start, burst - 2 * FADE_S)),
                min(onset + PAST_ONSET_S, speech.alignment.duration),
            )
            target = "aspirated" if p.aspirated else "unaspirated"
            row = [utterance.id, utterance.speaker, p.word, p.phone, p.kind, target, start, end, *judged]
            clips.append((row, _clip(speech.samples, start, end)))
    return clips


def _clip_names(rows: Sequence[Sequence[Any]]) -> list[str]:
    """The names carry a digest of the draw, so that a sheet fits no key but its own."""
    tokens = [row[: len(KEY_COLUMNS) - 1] for row in rows]  # without the detectors' verdicts
    draw = digest(tokens)[:DRAW_DIGITS]
    width = len(str(len(rows)))
    return [f"clip-{draw}-{number:0{width}}.wav" for number in range(1, len(rows) + 1)]


def _require_same_draw(output: Output, names: Sequence[str]) -> None:
    """Listeners' sheets may be out, and without their key they are worthless."""
    if output.request.overwrite or not (output.folder / KEY_FILE).exists():
        return
    earlier = list(read_key(output.folder))
    if earlier and earlier != names:
        raise InputError(
            f"{output.folder} holds a listening test with other clips, and its sheets need its {KEY_FILE}. "
            "Choose another --out, or give --overwrite to replace it."
        )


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
    draft = output.draft([KEY_FILE, SHEET_FILE, "clips", "failed.tsv"])
    rows: list[list[Any]] = []
    for _, clips in corpus.process(partial(_clips, aligner, detectors), jobs, "Cutting clips"):
        for row, wav in clips:
            (output.scratch / str(len(rows))).write_bytes(wav)
            rows.append(row)
    if not rows and not corpus.failures:
        raise InputError(f"{corpus.path} has no word that starts with a plosive to judge. Record words that do.")
    order = random.Random(seed).sample(range(len(rows)), len(rows))[:limit]
    names = _clip_names([rows[index] for index in order])
    _require_same_draw(output, names)
    # Copied, not moved: the files' dates would give the corpus's order away.
    for name, index in zip(names, order, strict=True):
        with atomic(draft / "clips" / name, "wb") as file:
            file.write((output.scratch / str(index)).read_bytes())
    write_table(draft / SHEET_FILE, ["clip", "label"], ([name, ""] for name in names))
    key = ([name, *rows[index]] for name, index in zip(names, order, strict=True))
    write_table(draft / KEY_FILE, [*KEY_COLUMNS, *detectors], key)
    return len(names)
