"""A long recording's evidence with each long pause shortened, so that a window of it always holds speech."""

import itertools

import numpy as np

from baseline_mfcc.hmm.model import Evidence, Model
from baseline_mfcc.hmm.paths import BestPath

KEPT_FRAMES = 40  # at each end of a pause
BLOCK = 4000


class ShortPauses:
    def __init__(self, model: Model, whole: Evidence) -> None:
        self._whole = whole
        silent_pdfs = np.array(model.pdfs_of(model.silence))
        self._silent_pdf = silent_pdfs[len(silent_pdfs) // 2]
        speech = np.empty(whole.frames, bool)
        for first in range(0, whole.frames, BLOCK):
            scores = whole.scores(first, min(first + BLOCK, whole.frames), np.arange(whole.pdf_count))
            speech[first : first + BLOCK] = scores.max(axis=1) > scores[:, silent_pdfs].max(axis=1)
        speech[[0, -1]] = True
        self._kept = np.flatnonzero(np.convolve(speech, np.ones(2 * KEPT_FRAMES + 1), "same"))
        self.evidence = Evidence(len(self._kept), self._scores, whole.pdf_count)

    def _scores(self, first: int, last: int, pdfs: np.ndarray) -> np.ndarray:
        frames = self._kept[first:last]
        runs = np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
        return np.concatenate([self._whole.scores(int(run[0]), int(run[-1]) + 1, pdfs) for run in runs])

    def restored(self, path: BestPath) -> BestPath:
        """A path through `evidence`, in the whole recording's frames."""
        edges = [*self._kept[[segment.start for segment in path.segments]].tolist(), self._whole.frames]
        spans = zip(path.segments, itertools.pairwise(edges), strict=True)
        segments = [segment._replace(start=start, end=end) for segment, (start, end) in spans]
        pdfs = np.full(self._whole.frames, self._silent_pdf)
        pdfs[self._kept] = path.pdfs
        return BestPath(segments, pdfs, path.log_likelihood)
