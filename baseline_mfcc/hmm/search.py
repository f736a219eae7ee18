"""Viterbi search of a plan's graph, with Kaldi's decoder in process."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.arcs import FALSE_START, FILLER, TALK
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.hmm.graph import Disfluency, StateGraph, UnitGraph
from baseline_mfcc.hmm.long_readings import LOOKAHEAD_FRAMES, Window, follow
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.paths import (
    POOR_MISFIT,
    SAME_WORD_EXCESS,
    BestPath,
    Segment,
    alignment_of,
    attempts_in,
    usual_misfit,
)
from baseline_mfcc.hmm.short_pauses import ShortPauses
from baseline_mfcc.hmm.trellis import CHUNK_FRAMES, FillerMisfits, Found, Trellis, chunks_of_scores
from baseline_mfcc.lexicon.plans import WordPlan
from baseline_mfcc.runtime.errors import UtteranceError

# A prompt that fits at none of these beams is not what was said.
ALIGN_BEAMS = (20.0, 60.0, 150.0)
# With disfluencies there is always a way out, so no retry can mend a narrow beam: start wider than any jump costs.
OPEN_BEAMS = (50.0, 500.0)
# Two quicker beams are tried first, without jumps. A path of theirs stands only if it is orderly, and if no stretch of
# it would gain more than a limit by fitting as the reader's words do: only there could a pruned path be better.
FLUENT_BEAM, FLUENT_STRETCH = 19.0, 12.0
NEAR_BEAM, NEAR_STRETCH = 36.0, 28.0
PROBE_BEAMS = (42.0, 60.0, 500.0)  # just wide enough to jump, since every word of a long prompt is in play
MOST_WORDS_AT_ONCE = 150
FRAMES_PER_PHONE = 3
ALIGN_COSTS = Disfluency(hesitate=25.0)
ALIGN_MISFITS = FillerMisfits(talk=0.28)
NOT_ALIGNED = "It will not align with its prompt. Check that the recording is whole and says those words."


class Decoded(NamedTuple):
    alignment: Alignment
    log_likelihood: float  # of the best path, graph costs included, at the model's scale
    pdfs: np.ndarray  # for each frame; below 0 for speech that is not the prompt's


def search(
    plan: Sequence[WordPlan],
    model: Model,
    evidence: Evidence,
    disfluency: Disfluency | None = None,
    beams: Sequence[float] | None = None,
    shifts: Mapping[str, float] | None = None,
) -> Decoded:
    """Without `disfluency`, the whole recording is the whole prompt. `shifts` are added to the named rules' costs."""
    if not disfluency:
        require_room(_fewest_phones(plan), evidence.frames)
        trellis = Trellis(UnitGraph(plan, model, shifts=shifts), model, evidence, range(evidence.frames))
        return _decoded(plan, _path(trellis.best(beams or ALIGN_BEAMS)))

    shortened = ShortPauses(model, evidence) if evidence.frames > CHUNK_FRAMES else None
    heard = shortened.evidence if shortened else evidence
    decode = OpenSearch(plan, model, heard, disfluency, beams, shifts).decode
    if heard.frames <= CHUNK_FRAMES and len(plan) <= MOST_WORDS_AT_ONCE:
        path = decode(Window(range(heard.frames), range(len(plan)), place=0, open_ended=False))
    else:
        path = follow(decode, heard.frames, len(plan))
    return _decoded(plan, shortened.restored(path) if shortened else path)


def align_prompt(plan: Sequence[WordPlan], model: Model, evidence: Evidence) -> Decoded:
    """Every word of the prompt in order, wherever in the recording they were said.

    A recording that holds the prompt alone gets Kaldi's own forced alignment.
    """
    require_room(_fewest_phones(plan), evidence.frames)
    frames = range(evidence.frames)
    found = Trellis(UnitGraph(plan, model), model, evidence, frames).best(ALIGN_BEAMS[:1])
    if not found or found.worst_stretch(ALIGN_MISFITS.talk) > ALIGN_COSTS.talk:
        trellis = Trellis(UnitGraph(plan, model, ALIGN_COSTS, every_word=True), model, evidence, frames)
        found = trellis.best((*ALIGN_BEAMS[1:], OPEN_BEAMS[-1]), ALIGN_MISFITS)
    return _decoded(plan, _path(found))


def score_columns(graph: StateGraph, model: Model, evidence: Evidence) -> Iterator[np.ndarray]:
    """The scores of the input labels of a graph without fillers, in chunks of frames."""
    for scores in chunks_of_scores(model, evidence, range(evidence.frames), graph.pdfs):
        yield scores.columns


def require_room(phones: int, frames: int) -> None:
    if frames < FRAMES_PER_PHONE * phones:
        raise UtteranceError(
            f"The recording lasts {frames * FRAME_S:.2f} s, too short for the prompt's {phones} sounds. "
            "Check that it is whole and that the prompt is its own."
        )


def _fewest_phones(plan: Sequence[WordPlan]) -> int:
    total = 0
    for word in plan:
        needed = [[slot for slot in form if all(choice.phones for choice in slot.choices)] for form in word.forms]
        total += min(map(len, needed))
    return total


def _decoded(plan: Sequence[WordPlan], path: BestPath) -> Decoded:
    return Decoded(alignment_of(plan, path.segments, len(path.pdfs)), path.log_likelihood, path.pdfs)


def _path(found: Found | None) -> BestPath:
    if not found:
        raise UtteranceError(NOT_ALIGNED)
    return found.path


@dataclass(frozen=True)
class OpenSearch:
    """The search of a reading that may leave its prompt, one window at a time."""

    plan: Sequence[WordPlan]
    model: Model
    evidence: Evidence
    costs: Disfluency
    beams: Sequence[float] | None
    shifts: Mapping[str, float] | None

    def decode(self, window: Window) -> BestPath:
        path = self._probe(window) if window.is_probe else self._decode(window)
        first_word = window.words.start
        if not first_word:
            return path
        segments = [s._replace(word=s.word + first_word) if s.word >= 0 else s for s in path.segments]
        return path._replace(segments=segments)

    def _probe(self, window: Window) -> BestPath:
        misfits = self._misfits(POOR_MISFIT if window.usual_misfit is None else window.usual_misfit)
        return _path(self._trellis(window, self.costs.jump).best(PROBE_BEAMS, misfits._replace(talk=misfits.filler)))

    def _decode(self, window: Window) -> BestPath:
        """Words are numbered from the window's first."""
        nearby = self._trellis(window, jump=None)
        usual = window.usual_misfit
        found = nearby.best([FLUENT_BEAM], self._misfits(POOR_MISFIT if usual is None else usual))
        if usual is None:
            usual = _usual_misfit(found.path) if found else POOR_MISFIT
        misfits = self._misfits(usual)
        if not self.beams:
            if found and _stands(found, window, usual, FLUENT_STRETCH, most_departure=0):
                return found.path
            found = nearby.best([NEAR_BEAM], misfits)
            if found and _stands(found, window, usual, NEAR_STRETCH, most_departure=1):
                return found.path

        anywhere = self._trellis(window, self.costs.jump)
        path = _path(anywhere.best(self.beams or OPEN_BEAMS, misfits))
        if window.usual_misfit is None and _usual_misfit(path) < usual - SAME_WORD_EXCESS / 2:
            # The first path had the words in the wrong place, and made the reader seem poorer than they are.
            misfits = self._misfits(_usual_misfit(path))
            path = _path(anywhere.best(self.beams or OPEN_BEAMS, misfits))
        if any(segment.word == TALK for segment in path.segments) and _departure(path.segments, window) > 1:
            # Talk scores so well that a path may jump over a poorly recorded reading to call it talk.
            path = _path(anywhere.best(self.beams or OPEN_BEAMS, misfits._replace(talk=misfits.filler)))
        return path

    def _trellis(self, window: Window, jump: float | None) -> Trellis:
        costs = replace(self.costs, jump=jump, stop_early=0.0 if window.open_ended else self.costs.stop_early)
        words = self.plan[window.words.start : window.words.stop]
        units = UnitGraph(words, self.model, costs, shifts=self.shifts, first_word=window.place - window.words.start)
        return Trellis(units, self.model, self.evidence, window.frames)

    def _misfits(self, usual: float) -> FillerMisfits:
        return FillerMisfits(usual + self.costs.talk_excess, usual + self.costs.filler_excess)


def _usual_misfit(path: BestPath) -> float:
    return usual_misfit([attempt.whole() for attempt in attempts_in(path.segments)])


def _stands(found: Found, window: Window, usual: float, worst_stretch: float, most_departure: int) -> bool:
    frames = window.frames[:-LOOKAHEAD_FRAMES] if window.open_ended else window.frames
    if found.worst_stretch(usual + SAME_WORD_EXCESS, len(frames)) > worst_stretch:
        return False
    segments = [segment for segment in found.path.segments if segment.start < frames.stop]
    return _departure(segments, window) <= most_departure


def _departure(segments: Sequence[Segment], window: Window) -> int:
    """The most words by which a path leaves the prompt's order at once. Other speech counts as one."""
    said = [window.words.start + attempt.word for attempt in attempts_in(segments)]
    order = [window.place - 1, *said] if window.open_ended else [window.place - 1, *said, window.words.stop]
    other_speech = any(segment.word in (FILLER, TALK, FALSE_START) for segment in segments)
    return int(np.abs(np.diff(order) - 1).max(initial=other_speech))
