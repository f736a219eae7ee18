"""Follow a long reading through its prompt a window at a time, so that time is linear and memory flat."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm.arcs import HESITATION, PAUSE
from baseline_mfcc.hmm.paths import (
    SAME_WORD_EXCESS,
    BestPath,
    Segment,
    attempts_in,
    joined,
    usual_misfit,
)

WINDOW_FRAMES = 1500
LOOKAHEAD_FRAMES = 250  # a window's end is decoded again with the next, since it has not heard what follows
WORDS_BEHIND, WORDS_AHEAD = 25, 75
RUN_WORDS = 4  # so many words in the prompt's order are seldom chance
RECENT_WORDS = 100  # that the reader's usual misfit is taken from
# The reader's place is lost when a window has this much speech, and either too little of it follows the prompt
# or its path jumps about.
LOST_FRAMES, LOST_SHARE, LOST_JUMPS = 120, 0.3, 3
PROBE_FRAMES, PROBE_WORDS = 400, 1000  # it is then looked for in this much audio, this far to each side
PROBE_INTERVAL = 3  # windows, once two in a row have not found it


class Window(NamedTuple):
    frames: range
    words: range
    place: int  # the word that is expected first
    open_ended: bool  # the recording goes on, so the path may end at any word
    usual_misfit: float | None = None  # the reader's, once it is known
    is_probe: bool = False  # the reader is not at `place`, but might be at any word


def follow(decode: Callable[[Window], BestPath], frames: int, words: int) -> BestPath:
    """The log-likelihood is the sum of each window's, in proportion to the frames kept of it."""
    segments: list[Segment] = []
    recent: deque[Segment] = deque(maxlen=RECENT_WORDS)
    pdfs, log_likelihood = [], 0.0
    start = place = windows_lost = 0
    while start < frames:
        end = start + WINDOW_FRAMES if start + WINDOW_FRAMES + LOOKAHEAD_FRAMES < frames else frames
        nearby = _around(place, WORDS_BEHIND, WORDS_AHEAD, words)
        window = Window(range(start, end), nearby, place, end < frames, usual_misfit(recent) if recent else None)
        path = decode(window)
        windows_lost = windows_lost + 1 if _is_lost(path, window) else 0
        if windows_lost and len(nearby) < words and (windows_lost <= 2 or windows_lost % PROBE_INTERVAL == 0):
            found = _relocated(decode, window, path, words)
            if found:
                path, windows_lost = found, 0

        cut = _cut(path, window, words)
        segments += [segment._replace(end=min(segment.end, cut)) for segment in path.segments if segment.start < cut]
        pdfs.append(path.pdfs[: cut - start])
        log_likelihood += path.log_likelihood * (cut - start) / len(window.frames)
        read = sorted({word for run in _runs(path) for word in run if word.end <= cut}, key=lambda word: word.start)
        if read and not windows_lost:  # in talk, a run of words is chance, and would carry the place away
            recent += read
            place = read[-1].word + 1
        start = cut
    return BestPath(segments, np.concatenate(pdfs), log_likelihood)


def _around(place: int, behind: int, ahead: int, words: int) -> range:
    return range(max(0, place - behind), min(words, place + ahead))


def _runs(path: BestPath) -> list[list[Segment]]:
    """Every RUN_WORDS finished attempts in a row that are in the prompt's order, each as one segment."""
    said = [attempt.whole() for attempt in attempts_in(path.segments) if not attempt.broken_off]
    runs = [said[first : first + RUN_WORDS] for first in range(len(said) - RUN_WORDS + 1)]
    return [run for run in runs if all(one.word + 1 == other.word for one, other in itertools.pairwise(run))]


def _anchors(path: BestPath, window: Window) -> list[Segment]:
    """The words that surely were read, in order of time."""
    runs = _runs(path)
    usual = window.usual_misfit
    if usual is None:
        usual = usual_misfit([joined(run) for run in runs])
    limit = usual + SAME_WORD_EXCESS
    sure = {word for run in runs if joined(run).misfit < limit for word in run if word.misfit < limit}
    return sorted(sure, key=lambda word: word.start)


def _speech(path: BestPath) -> list[Segment]:
    return [segment for segment in path.segments if segment.word not in (PAUSE, HESITATION)]


def _frames(segments: Sequence[Segment]) -> int:
    return sum(segment.end - segment.start for segment in segments)


def _jumps(said: Sequence[Segment]) -> list[int]:
    """The indexes of the words that are far from the one before."""
    return [index for index in range(1, len(said)) if abs(said[index].word - said[index - 1].word) > RUN_WORDS]


def _is_lost(path: BestPath, window: Window) -> bool:
    speech = _frames(_speech(path))
    if speech < LOST_FRAMES:
        return False
    jumps = _jumps([attempt.whole() for attempt in attempts_in(path.segments)])
    return len(jumps) >= LOST_JUMPS or _frames(_anchors(path, window)) < LOST_SHARE * speech


def _relocated(decode: Callable[[Window], BestPath], window: Window, path: BestPath, words: int) -> BestPath | None:
    """The window's path through the part of the prompt that its last speech is from, if that fits better."""
    end = _speech(path)[-1].end
    frames = range(max(window.frames.start, end - PROBE_FRAMES), end)
    far = _around(window.place, PROBE_WORDS, PROBE_WORDS, words)
    probe = decode(window._replace(frames=frames, words=far, open_ended=True, is_probe=True))
    anchors = _anchors(probe, window)
    if not anchors:
        return None
    place = anchors[len(anchors) // 2].word
    found = decode(window._replace(words=_around(place, WORDS_AHEAD, WORDS_BEHIND, words), place=place))
    return found if found.log_likelihood > path.log_likelihood and not _is_lost(found, window) else None


def _without_stray_end(anchors: list[Segment]) -> list[Segment]:
    """A few words after a jump may match by chance, where the reader went to words that the window lacks."""
    jumps = _jumps(anchors)
    end = len(anchors)
    while jumps and end - jumps[-1] < 2 * RUN_WORDS:
        end = jumps.pop()
    return anchors[:end]


def _cut(path: BestPath, window: Window, words: int) -> int:
    """The frame up to which a window's path stands: the end of its last sure word, where it has one."""
    start, end = window.frames.start, window.frames.stop
    limit = end - LOOKAHEAD_FRAMES if window.open_ended else end
    anchors = _without_stray_end([anchor for anchor in _anchors(path, window) if anchor.end <= limit])
    if not window.open_ended:
        # Much speech after the last sure word may be from another part of the prompt than this window holds.
        unsure = [segment for segment in _speech(path) if anchors and segment.start >= anchors[-1].end]
        return anchors[-1].end if len(window.words) < words and _frames(unsure) >= LOST_FRAMES else end
    if anchors:
        return anchors[-1].end
    for attempt in attempts_in(path.segments):
        whole = attempt.whole()
        if start < whole.start < limit < whole.end:
            return whole.start
    return limit
