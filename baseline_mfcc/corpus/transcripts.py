"""The utterances in a TextGrid that serves as a recording's transcript."""

import itertools
import re
import statistics
from pathlib import Path

from baseline_mfcc.corpus.records import Recording, Utterance
from baseline_mfcc.corpus.textgrid import PAUSE_LABELS, SPEAKER_MARK, Interval, Tier, read_grid
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.progress import log

# What a tier holds, by its name in the singular. A tier of any other name is a speaker's, as in MFA.
PROMPT_KINDS = ("word", "text", "utterance", "sentence", "transcript", "transcription")
OTHER_KINDS = ("phone", "phoneme", "segment", "syllable", "ipa", "vot", "note", "comment", "translation", "gloss")
LONGEST_WORD_S = 0.6  # of the median word in running speech
PAUSE_BETWEEN_UTTERANCES_S = 1.0
EDGE_S = 0.001


def textgrid_utterances(path: Path, whole: Utterance) -> list[Utterance]:
    """`whole` is the recording as one utterance, without its text."""
    grid = read_grid(path)
    speech = _speech_by_speaker(grid.tiers, path)
    if not speech:
        raise UtteranceError(f"{path} has no labelled tier of words, of text, or of a speaker. Add the prompt.")
    if len(speech) == 1:
        ((speaker, (intervals, are_words)),) = speech.items()
        start, end, _ = intervals[0]
        fills_grid = len(intervals) == 1 and start < EDGE_S and end > grid.end - EDGE_S
        if are_words or fills_grid:
            return [_part(whole, whole.id, whole.speaker, _joined(intervals).label)]

    marked = [
        (speaker or whole.speaker, interval)
        for speaker, (intervals, are_words) in speech.items()
        for interval in (_runs(intervals) if are_words else intervals)
    ]
    recording = Recording(whole.id, max(grid.end, *(end for _, (_, end, _) in marked)), len(speech))
    if len(marked) == 1:
        start, end, text = marked[0][1]
        return [_part(whole, whole.id, whole.speaker, text, (start, end), recording)]
    utterances = []
    for speaker, (start, end, text) in sorted(marked, key=lambda pair: pair[1].start):
        name = re.sub(r"[\s/\\]+", "_", speaker)
        utt = f"{whole.id}-{name}-{round(1000 * start):07d}-{round(1000 * end):07d}"
        utterances.append(_part(whole, utt, speaker, text, (start, end), recording))
    return utterances


def _part(
    whole: Utterance,
    utt: str,
    speaker: str,
    text: str,
    span: tuple[float, float | None] = (0.0, None),
    recording: Recording | None = None,
) -> Utterance:
    return Utterance(utt, speaker, " ".join(text.split()), whole.audio, *span, part_of=recording)


def _speech_by_speaker(tiers: list[Tier], path: Path) -> dict[str, tuple[list[Interval], bool]]:
    """Each speaker's intervals, and whether they are single words. A tier that names nobody has the speaker ""."""
    by_speaker: dict[str, dict[str, list[Interval]]] = {}
    for number, (name, intervals) in enumerate(tiers, 1):
        speaker, _, kind = name.rpartition(SPEAKER_MARK)
        kind = kind.lower().removesuffix("s")
        if kind not in PROMPT_KINDS + OTHER_KINDS:
            speaker, kind = name or f"tier {number}", ""
        labelled = [interval for interval in intervals if interval.label.lower() not in PAUSE_LABELS]
        if labelled and kind not in OTHER_KINDS:
            by_speaker.setdefault(speaker.strip(), {}).setdefault(kind, []).extend(labelled)

    if "" in by_speaker:  # beside the prompt's own tier, one of another name is some further annotation
        others = [speaker for speaker, kinds in by_speaker.items() if kinds.keys() == {""}]
        if others and "word" not in by_speaker[""]:
            log.warning(
                "Warning: %s has a tier for the prompt, so %s is not read. If each is a speaker's, name each so.",
                path,
                " and ".join(others),
            )
        by_speaker = {speaker: kinds for speaker, kinds in by_speaker.items() if speaker not in others}

    speech = {}
    for speaker, kinds in by_speaker.items():
        kind = next(kind for kind in (*PROMPT_KINDS, "") if kind in kinds)
        intervals = sorted(kinds[kind])
        speech[speaker] = intervals, _are_words(intervals, kind)
    return speech


def _are_words(intervals: list[Interval], kind: str) -> bool:
    single = statistics.fmean(" " not in label for _, _, label in intervals)
    if kind == "word":
        return single > 0.5
    touching = sum(after.start - before.end < EDGE_S for before, after in itertools.pairwise(intervals))
    brief = statistics.median(end - start for start, end, _ in intervals) < LONGEST_WORD_S
    return single == 1 and brief and 2 * touching >= len(intervals)


def _runs(words: list[Interval]) -> list[Interval]:
    """Words joined into utterances, which long pauses part."""
    runs = [[words[0]]]
    for before, word in itertools.pairwise(words):
        if word.start - before.end > PAUSE_BETWEEN_UTTERANCES_S:
            runs.append([])
        runs[-1].append(word)
    return [_joined(run) for run in runs]


def _joined(intervals: list[Interval]) -> Interval:
    return Interval(intervals[0].start, intervals[-1].end, " ".join(label for _, _, label in intervals))
