"""Evidence for a recording of any length, in which a long pause is silence whatever noise fills it."""

import bisect
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm.features import HOP, frame_count, normalise
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.pauses import LONGEST_SPEECH, MARGIN, STEP, Stretch, speech_stretches

# At the model's scale: how far every phone scores below silence in a pause, and at most above it in its margins.
PAUSE_LEAD, MARGIN_LEAD = 5.0, 0.1
MARGIN_FRAMES = MARGIN * STEP // HOP


class Source(NamedTuple):
    """Where the scores of a stretch of speech are: in `evidence`, from frame `offset` on."""

    evidence: Evidence
    offset: int


def listen_between_pauses(model: Model, samples: np.ndarray, hear: Callable[[np.ndarray], Evidence]) -> Evidence:
    """`hear` gets the speech without its long pauses, up to 12 s at a time, each piece normalised by itself.

    So neither a pause nor the rest of a long recording moves the means that a model subtracts, and pauses cost no time.
    """
    stretches = speech_stretches(samples)
    if len(stretches) == 1 and not stretches[0].pause:
        return hear(samples)
    sources = {}
    for group in _heard_together(stretches):
        evidence = hear(normalise(np.concatenate([samples[start:end] for start, end, _ in group])))
        offset = 0
        for stretch in group:
            sources[stretch] = Source(evidence, offset)
            offset += (stretch.end - stretch.start) // HOP
    return _joined(model, stretches, sources, frame_count(len(samples)))


def silence_pauses(model: Model, samples: np.ndarray, evidence: Evidence) -> Evidence:
    """For a model that must hear the recording whole, as one that adapts to its speaker does."""
    stretches = speech_stretches(samples)
    sources = {stretch: Source(evidence, stretch.start // HOP) for stretch in stretches if not stretch.pause}
    return _joined(model, stretches, sources, evidence.frames)


def _heard_together(stretches: Sequence[Stretch]) -> list[list[Stretch]]:
    """The words on both sides of a pause are heard as one piece where they fit in one."""
    groups: list[list[Stretch]] = []
    room = 0
    for stretch in stretches:
        if stretch.pause:
            continue
        length = stretch.end - stretch.start
        if length > room:
            groups.append([])
            room = LONGEST_SPEECH * STEP
        groups[-1].append(stretch)
        room -= length
    return groups


def _margins(stretches: Sequence[Stretch], index: int, start: int, end: int) -> Iterator[tuple[int, int]]:
    """The frames at the ends of a stretch of speech that border on a pause."""
    if index > 0 and stretches[index - 1].pause:
        yield start, min(start + MARGIN_FRAMES, end)
    if index + 1 < len(stretches) and stretches[index + 1].pause:
        yield max(end - MARGIN_FRAMES, start), end


def _joined(model: Model, stretches: Sequence[Stretch], sources: dict[Stretch, Source], frames: int) -> Evidence:
    edges = [stretch.start // HOP for stretch in stretches] + [frames]
    pdf_count = next((source.evidence.pdf_count for source in sources.values()), None)
    pause = np.full(pdf_count or max(model.transition_of_pdf()) + 1, -PAUSE_LEAD / model.scale, np.float32)
    silent = np.isin(np.arange(len(pause)), model.pdfs_of(model.silence))
    pause[silent] = 0
    # A margin holds the pause's noise, which the model may never have met and may take for a phone.
    least_silence = np.full(frames, -np.inf, np.float32)
    for index, stretch in enumerate(stretches):
        if source := sources.get(stretch):
            shift = source.offset - edges[index]
            for start, end in _margins(stretches, index, edges[index], edges[index + 1]):
                best = source.evidence.best(start + shift, end + shift)
                least_silence[start:end] = best - MARGIN_LEAD / model.scale

    def scores(first: int, last: int, pdfs: np.ndarray) -> np.ndarray:
        table = np.empty((last - first, len(pdfs)), np.float32, order="F")  # as its sources lie
        for index in range(bisect.bisect_right(edges, first) - 1, bisect.bisect_left(edges, last)):
            start, end = max(first, edges[index]), min(last, edges[index + 1])
            if source := sources.get(stretches[index]):
                shift = source.offset - edges[index]
                table[start - first : end - first] = source.evidence.scores(start + shift, end + shift, pdfs)
            else:
                table[start - first : end - first] = pause[pdfs]
        table[:, silent[pdfs]] = np.maximum(table[:, silent[pdfs]], least_silence[first:last, None])
        return table

    return Evidence(frames, scores, len(pause))
