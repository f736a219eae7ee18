"""Viterbi search of a plan's graph, with Kaldi's decoder in process."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, SpokenPhone, UnsaidPhone
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.hmm.graph import FILLER, PAUSE, Disfluency, StateGraph, Tag, UnitGraph
from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.lexicon.plans import Slot, WordPlan
from baseline_mfcc.runtime.errors import UtteranceError

# A prompt that fits at none of these beams is not what was said.
ALIGN_BEAMS = (20.0, 60.0, 150.0)
# With disfluencies there is always a way out, so no retry can mend a narrow beam: start wide.
OPEN_BEAMS = (50.0, 500.0)
# Tried before those, at a quarter of the cost, and trusted only if `_is_fluent`.
FLUENT_BEAM, USUAL_SHORTFALL, WORST_STRETCH = 24.0, 0.7, 14.0
MOST_ACTIVE = 3000
CHUNK_FRAMES = 4000
FRAMES_PER_PHONE = 3
NOT_ALIGNED = "It will not align with its prompt. Check that the recording is whole and says those words."


class Decoded(NamedTuple):
    alignment: Alignment
    log_likelihood: float  # of the best path, graph costs included, at the model's scale
    pdfs: np.ndarray  # for each frame; -1 in a filler


class Segment(NamedTuple):
    tag: Tag
    start: float
    end: float


def require_room(phones: int, frames: int) -> None:
    if frames < FRAMES_PER_PHONE * phones:
        raise UtteranceError(
            f"The recording lasts {frames * FRAME_S:.2f} s, too short for the prompt's {phones} sounds. "
            "Check that it is whole and that the prompt is its own."
        )


def score_columns(
    graph: StateGraph, model: Model, evidence: Evidence, filler_frame: float | None
) -> Iterator[np.ndarray]:
    """The graph's scores in chunks of frames, so that memory does not grow with a long recording."""
    for first in range(0, evidence.frames, CHUNK_FRAMES):
        last = min(first + CHUNK_FRAMES, evidence.frames)
        columns = np.zeros((last - first, len(graph.pdfs) + 1), np.float32)
        np.multiply(evidence.scores(first, last, graph.pdfs), model.scale, out=columns[:, 1:])
        if filler_frame is not None:
            columns[:, 0] = evidence.best(first, last) * model.scale - filler_frame
        yield columns


def best_path(fst: Any, chunks: Iterable[np.ndarray], beam: float) -> tuple[np.ndarray, float] | None:
    """The output labels of the best path that reaches the end, and its log-likelihood."""
    import kaldi_decoder
    import kaldifst

    decoder = kaldi_decoder.FasterDecoder(fst, kaldi_decoder.FasterDecoderOptions(beam, MOST_ACTIVE, min_active=0))
    decoder.init_decoding()
    for chunk in chunks:
        decoder.advance_decoding(kaldi_decoder.DecodableCtc(chunk, decoder.num_frames_decoded()))
    if not decoder.reached_final():
        return None
    _, _, labels, weight = kaldifst.get_linear_symbol_sequence(decoder.get_best_path()[1])
    return np.array(labels), -(weight.value1 + weight.value2)


def search(
    plan: Sequence[WordPlan],
    model: Model,
    evidence: Evidence,
    disfluency: Disfluency | None = None,
    beams: Sequence[float] | None = None,
) -> Decoded:
    if not disfluency:
        require_room(
            sum(min(sum(all(c.phones for c in s.choices) for s in f) for f in w.forms) for w in plan),
            evidence.frames,
        )
    graph = StateGraph(UnitGraph(plan, model, disfluency), model)
    columns = partial(score_columns, graph, model, evidence, disfluency.filler_frame if disfluency else None)
    whole = list(columns()) if evidence.frames <= CHUNK_FRAMES else None

    def attempt(beam: float) -> Decoded | None:
        if not (found := best_path(graph.fst, whole or columns(), beam)):
            return None
        states = found[0] - 1
        alignment = _alignment(plan, _segments(states, graph), evidence.frames * FRAME_S)
        return Decoded(alignment, found[1], graph.state_pdfs[states])

    if disfluency and whole and not beams and (quick := attempt(FLUENT_BEAM)):
        own = whole[0][np.arange(evidence.frames), graph.columns_of(quick.pdfs)]
        if _is_fluent(quick.alignment, whole[0][:, 0] + disfluency.filler_frame - own):
            return quick
    for decoded in filter(None, map(attempt, beams or (OPEN_BEAMS if disfluency else ALIGN_BEAMS))):
        return decoded
    raise UtteranceError(NOT_ALIGNED)


def align_prompt(plan: Sequence[WordPlan], model: Model, evidence: Evidence) -> Decoded:
    """Every word of the prompt, in order."""
    return search(plan, model, evidence)


def _is_fluent(alignment: Alignment, shortfalls: np.ndarray) -> bool:
    """Whether the prompt was read straight through and no stretch fits so badly that a pruned path might be better.

    `shortfalls` is how far each frame scores below its best state.
    """
    excess = np.cumsum(shortfalls - USUAL_SHORTFALL)
    fits = (excess - np.minimum.accumulate(excess)).max() < WORST_STRETCH
    return fits and not alignment.extras and all(word.span() for word in alignment.words)


def _segments(states: np.ndarray, graph: StateGraph) -> list[Segment]:
    """One for each pass through a unit."""
    changes = np.flatnonzero(np.diff(states, prepend=-1))
    starts = [
        (frame, state)
        for frame, state in zip(changes.tolist(), states[changes].tolist(), strict=True)
        if not graph.depths[state]
    ]
    times = [round(frame * FRAME_S, 2) for frame, _ in starts] + [round(len(states) * FRAME_S, 2)]
    return [
        Segment(graph.tags[state], *span) for (_, state), span in zip(starts, itertools.pairwise(times), strict=True)
    ]


def _alignment(plan: Sequence[WordPlan], segments: list[Segment], duration: float) -> Alignment:
    attempts: dict[int, list[Segment]] = {}
    extras, previous = [], Tag(PAUSE)
    for segment in segments:
        tag = segment.tag
        if tag.word == FILLER:
            extras.append(Interval(segment.start, segment.end, ""))
        elif tag.word != PAUSE:
            if tag[:2] != previous[:2] or (tag.slot, *tag[4:]) <= (previous.slot, *previous[4:]):
                while attempts and next(reversed(attempts)) >= tag.word:  # of repeated words, the last attempt counts
                    index, earlier = attempts.popitem()
                    extras.append(Interval(earlier[0].start, earlier[-1].end, plan[index].text))
                attempts[tag.word] = []
            attempts[tag.word].append(segment)
        previous = tag
    words = [_word(word, attempts.get(index, [])) for index, word in enumerate(plan)]
    return Alignment(words, duration, sorted(extras))


def _word(plan: WordPlan, segments: list[Segment]) -> AlignedWord:
    form = plan.forms[segments[0].tag.form if segments else 0]
    said: dict[int, list[SpokenPhone]] = {}
    for tag, start, end in segments:
        if tag.unit:
            phone = said[tag.slot][-1]
            phone.release, phone.end = start, end
        else:
            choice = form[tag.slot].choices[tag.choice]
            name = choice.phones[tag.phone]
            phone = SpokenPhone(name, name, start, end, 0, None, choice.rule, choice.accepted)
            said.setdefault(tag.slot, []).append(phone)
    word = AlignedWord(plan.text, [])
    for index, slot in enumerate(form):
        phones = said.get(index, [])
        if slot.phone and phones:
            # Of several phones said for one, the expected one stands for it if it is there, else the first.
            main = phones.pop(next((i for i, phone in enumerate(phones) if phone.said == slot.phone), 0))
            main.accepted |= bool(phones) and main.said == slot.phone
            main.phone, main.stress = slot.phone, slot.stress
            word.phones.append(main)
        elif slot.phone:
            deletions = [choice for choice in slot.choices if segments and not choice.phones]
            rule, accepted = min(deletions, key=lambda choice: choice.cost)[2:] if deletions else ("", False)
            word.phones.append(UnsaidPhone(slot.phone, slot.stress, rule, accepted))
        if slot.phone:
            word.phones[-1].accepted_forms = _first_phones(slot, accepted=True)
            word.phones[-1].listed_errors = _first_phones(slot, accepted=False)
        word.inserted += phones
    return word


def _first_phones(slot: Slot, accepted: bool) -> tuple[str, ...]:
    firsts = [choice.phones[0] for choice in slot.choices if choice.phones and choice.accepted == accepted]
    return tuple(dict.fromkeys(firsts))
