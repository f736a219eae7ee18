"""Stock GMM models: mono, deltas, LDA+MLLT and SAT, adapted by speaker as in Kaldi's align_fmllr.sh."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus.records import Utterance, evenly
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.gaussians import Gaussians
from baseline_mfcc.hmm.model import Evidence, gaussian_evidence
from baseline_mfcc.hmm.search import search
from baseline_mfcc.hmm.stock.base import Heard, Origin, Speakers, StockModel
from baseline_mfcc.hmm.stock.front_end import FrontEnd, add_deltas, apply_cmvn, splice, transform
from baseline_mfcc.kaldi.binary import from_archive, to_archive
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import ModelFile, assemble, parse_gmm
from baseline_mfcc.kaldi.options import Options
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.lexicon.plans import blind_plan
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError

# A speaker's transform is estimated from at most this much speech, spread over their utterances.
FMLLR_UTTERANCES, FMLLR_FRAMES = 200, 60_000


@dataclass(frozen=True)
class Projection:
    """From normalised features to what the Gaussians model: LDA on spliced frames, or else deltas."""

    lda: np.ndarray | None
    options: Options  # those of splice-feats or add-deltas

    def __call__(self, features: np.ndarray) -> np.ndarray:
        if self.lda is None:
            return add_deltas(features, self.options)
        return transform(splice(features, self.options), self.lda)

    def mismatch(self, trial: np.ndarray, wanted: int) -> str:
        """Why features like `trial` do not suit Gaussians of `wanted` dimensions; empty if they do."""
        if self.lda is not None:
            spliced = splice(trial, self.options).shape[1]
            if self.lda.shape[1] not in (spliced, spliced + 1):
                return f"its LDA matrix wants {self.lda.shape[1]} dimensions, and splicing gives {spliced}"
        found = self(trial).shape[1]
        return "" if found == wanted else f"it wants features of {wanted} dimensions, and gets {found}"


@dataclass(frozen=True)
class GmmFiles:
    model: ModelFile
    tree: ModelFile
    unadapted: ModelFile | None  # final.alimdl, which marks a speaker-adapted model


class StockGmm(StockModel):
    def __init__(
        self, origin: Origin, files: GmmFiles, front_ends: Sequence[FrontEnd], cmvn: Options, projection: Projection
    ) -> None:
        """Of the `front_ends`, the first whose features fit the model serves."""
        transitions, mixtures = parse_gmm(files.model)
        kaldi = assemble(transitions, files.tree, origin.phones, mixtures)
        dimension = mixtures[0].inverse_variances.shape[1]
        fitting = (front_end for front_end in front_ends if not projection.mismatch(front_end.trial(), dimension))
        front_end = next(fitting, None)
        if front_end is None:
            raise InputError(
                f"{origin.path} does not fit {front_ends[0].source}: "
                f"{projection.mismatch(front_ends[0].trial(), dimension)}. "
                "Copy its recipe's conf/ folder into it."
            )
        super().__init__(origin, kaldi, front_end)
        self._files, self._cmvn, self._projection = files, cmvn, projection
        self._unadapted = Gaussians(parse_gmm(files.unadapted)[1]) if files.unadapted else self.gaussians
        if (len(self._unadapted), self._unadapted.dimension) != (len(self.gaussians), dimension):
            raise InputError(f"The final.alimdl of {origin.path} is another model's. Replace it.")
        self._transforms: dict[str | None, np.ndarray] = {}  # fMLLR, by speaker

    def graph_files(self) -> dict[str, bytes]:
        return {"final.mdl": self._files.model.data, "tree": self._files.tree.data}

    def evidence(self, cepstra: np.ndarray) -> Evidence:
        if self._projection.lda is None and self.gaussians.dimension == 3 * features.CEPSTRA:
            return gaussian_evidence(self._unadapted, features.add_deltas(cepstra))
        return super().evidence(cepstra)

    def listen(self, samples: np.ndarray, utt: str = "") -> Evidence:
        heard = self._heard(samples, utt)
        gaussians = self.gaussians if heard.speaker in self._transforms else self._unadapted
        return gaussian_evidence(gaussians, self._vectors(heard))

    def decoder_input(self, samples: np.ndarray, utt: str = "") -> np.ndarray:
        return self._vectors(self._heard(samples, utt))

    def _vectors(self, heard: Heard) -> np.ndarray:
        vectors = self._projection(apply_cmvn(heard.features, heard.moments, self._cmvn))
        return transform(vectors, self._transforms[heard.speaker]) if heard.speaker in self._transforms else vectors

    def _adapt(self, speakers: Speakers, lexicon: Lexicon, folder: Path, jobs: Jobs) -> None:
        if not self._files.unadapted:
            return
        estimate = partial(self._estimate_fmllr, self._files.unadapted, lexicon)
        transforms = list(jobs.map(estimate, list(speakers.values()), "Adapting"))
        for speaker, matrix in zip(speakers, transforms, strict=True):
            if matrix is not None:
                self._transforms[speaker] = matrix

    def _first_pass(self, lexicon: Lexicon, utterances: list[Utterance]) -> tuple[list[np.ndarray], list[int]]:
        """The speech frames of the utterances that align under the speaker-independent model, and their pdfs."""
        frames: list[np.ndarray] = []
        pdfs: list[int] = []
        for utterance in evenly(utterances, FMLLR_UTTERANCES):
            vectors = self._vectors(self._prepared(utterance.id))
            try:
                plan = blind_plan(lexicon.words(utterance.text, utterance.phones))
                path = search(plan, self, gaussian_evidence(self._unadapted, vectors)).pdfs
            except UtteranceError:
                continue  # it is reported when its own turn comes
            is_speech = (path >= 0) & ~np.isin(path, self.pdfs_of(self.silence))
            frames.append(vectors[is_speech])
            pdfs += path[is_speech].tolist()
            if len(pdfs) >= FMLLR_FRAMES:
                break
        return frames, pdfs

    def _estimate_fmllr(self, unadapted: ModelFile, lexicon: Lexicon, utterances: list[Utterance]) -> np.ndarray | None:
        """None where Kaldi finds too little speech to estimate from."""
        frames, pdfs = self._first_pass(lexicon, utterances)
        if not pdfs:
            return None
        transition_ids = self.transition_of_pdf()
        posteriors = " ".join(["0", *(f"[ {transition_ids[pdf]} 1 ]" for pdf in pdfs), "\n"]).encode()
        ark = Piped(to_archive([np.concatenate(frames)]), "ark:")
        by_gaussian = run_program(
            "gmm-post-to-gpost", Piped(unadapted.data), ark, Piped(posteriors, "ark:"), "ark:-", about=unadapted.name
        )
        model = self._files.model
        estimated = run_program(
            "gmm-est-fmllr-gpost", Piped(model.data), ark, Piped(by_gaussian, "ark:"), "ark:-", about=model.name
        )
        matrix = from_archive(estimated)[0]
        return None if np.array_equal(matrix, np.eye(*matrix.shape)) else matrix
