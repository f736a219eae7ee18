"""A corpus into TextGrids and phones.ctm."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from aspiration.align.aligner import Aligner
from baseline_mfcc.corpus.records import Corpus, Recording, Utterance
from baseline_mfcc.corpus.textgrid import SPEAKER_MARK, Interval, read_grid, write_textgrid
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.files import atomic
from baseline_mfcc.runtime.outputs import Output
from baseline_mfcc.runtime.steps import Steps, Stepwise


def textgrid_name(utterance: Utterance) -> str:
    """Utterances that were marked in one TextGrid share its name."""
    return f"{utterance.part_of.id if utterance.part_of else utterance.id}.TextGrid"


@dataclass(frozen=True)
class TextGrids:
    """Where jobs write each utterance's TextGrid. Parts of a recording wait in `scratch` until they are joined."""

    folder: Path
    scratch: Path

    def path(self, utterance: Utterance) -> Path:
        place = self.scratch / "parts" if utterance.part_of else self.folder
        return place / f"{utterance.id}.TextGrid"

    def join(self, corpus: Corpus) -> None:
        """Call once every utterance is written or has failed."""
        parts: dict[Recording, list[Utterance]] = defaultdict(list)
        for utterance in corpus.usable():
            if utterance.part_of:
                parts[utterance.part_of].append(utterance)
        for recording, utterances in parts.items():
            path = self.folder / textgrid_name(utterances[0])
            write_textgrid(path, recording.seconds, self._joined_tiers(utterances, recording))

    def _joined_tiers(self, utterances: list[Utterance], recording: Recording) -> dict[str, list[Interval]]:
        """In the recording's times, and named as MFA names them."""
        tiers: dict[str, list[Interval]] = {}
        for utterance in utterances:
            prefix = utterance.speaker + SPEAKER_MARK if recording.speakers > 1 else ""
            offset = utterance.start
            for name, intervals in read_grid(self.path(utterance)).tiers:
                moved = [Interval(start + offset, end + offset, label) for start, end, label in intervals]
                tiers.setdefault(prefix + name, []).extend(moved)
        return tiers


def _align(aligner: Aligner, grids: TextGrids, utterance: Utterance) -> Steps[str]:
    _, alignment = yield from aligner.aligning(utterance)
    yield
    alignment.write_textgrid(grids.path(utterance))
    return alignment.ctm(utterance.id)


def align_corpus(corpus: Corpus, aligner: Aligner, output: Output, jobs: Jobs) -> int:
    """Returns how many utterances aligned."""
    folder = output.draft(["phones.ctm", "failed.tsv", *map(textgrid_name, corpus.usable())])
    grids = TextGrids(folder, output.scratch)
    with atomic(folder / "phones.ctm") as ctm:
        for _, lines in corpus.process(Stepwise(partial(_align, aligner, grids)), jobs, "Aligning"):
            ctm.write(lines)
    grids.join(corpus)
    return len(corpus.usable())
