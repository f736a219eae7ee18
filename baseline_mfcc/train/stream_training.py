"""Train the eight articulator streams with Kaldi, from phone alignments expanded into positions."""

import itertools
import math
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.hmm.streams import BACKGROUND, NO_POSITION, expected_streams
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.articulators import stream_classes
from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import write_lines
from baseline_mfcc.train.data_dir import Example
from baseline_mfcc.train.gmm_training import Trainer
from baseline_mfcc.train.lang_dir import write_lang

GAUSSIANS_PER_STATE = 4
BACKGROUND_EVERY = 20  # one utterance in so many trains the background model, whatever is said in it
BACKGROUND_FRAMES = 12
KEPT_FILES = ("final.mdl", "tree", "phones.txt")
Runs = list[tuple[str, int]]


def _positions(model: Model, example: Example) -> np.ndarray | None:
    try:
        evidence = model.listen(features.normalise(audio.load(example.utterance)))
        return expected_streams(search(exact_plan(example.words), model, evidence).alignment, example.frames)
    except UtteranceError:
        return None


def _runs(track: np.ndarray, classes: Sequence[str], background: bool) -> Runs:
    """Units and their lengths. A run too short for three states joins the one before."""
    if background:
        track = np.where(track == NO_POSITION, NO_POSITION, np.arange(len(track)) // BACKGROUND_FRAMES)
    runs: Runs = []
    for position, frames in itertools.groupby(track.tolist()):
        unit = SILENCE if position == NO_POSITION else BACKGROUND if background else classes[position]
        length = len(list(frames))
        if runs and min(length, runs[-1][1]) < 3:
            runs[-1] = runs[-1][0], runs[-1][1] + length
        else:
            runs.append((unit, length))
    return runs


def bigram(labels: Mapping[str, Runs], classes: Sequence[str]) -> list[str]:
    """Lines `from to cost`. A position is followed only by its neighbours, silence or the background."""
    counts = Counter((a[0], b[0]) for runs in labels.values() for a, b in itertools.pairwise(runs))
    units, lines = [SILENCE, BACKGROUND, *classes], []
    for index, first in enumerate(units):
        allowed = [u for i, u in enumerate(units) if i != index and (min(i, index) < 2 or abs(i - index) == 1)]
        total = sum(counts[first, second] + 1 for second in allowed)
        lines += [f"{first} {second} {-math.log((counts[first, second] + 1) / total):.3f}" for second in allowed]
    return lines


def train_streams(examples: Sequence[Example], aligner: Model, work: Path, folder: Path, jobs: Jobs) -> None:
    """Kaldi's folders and logs go under `work`, and what decoding needs under `folder`."""
    tracks = jobs.map(partial(_positions, aligner), examples, "Aligning")
    aligned = [(example, track) for example, track in zip(examples, tracks, strict=True) if track is not None]
    for number, (stream, classes) in enumerate(stream_classes().items()):
        labels = {
            example.key: _runs(track[:, number], classes, index % BACKGROUND_EVERY == 0)
            for index, (example, track) in enumerate(aligned)
        }
        units = [BACKGROUND, *classes]
        write_lang(work / stream / "lang", {unit: [(unit,)] for unit in units}, units)
        trainer = Trainer(work / stream, [example for example, _ in aligned], dict.fromkeys(labels, ()), jobs)
        trainer.train_on_labels(labels, 3 * GAUSSIANS_PER_STATE * (len(units) + 1))
        write_lines(folder / stream / "bigram.txt", bigram(labels, classes))
        for name in KEPT_FILES:
            shutil.copyfile(work / stream / name, folder / stream / name)
