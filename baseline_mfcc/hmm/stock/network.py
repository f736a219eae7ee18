"""Stock nnet3 and chain models, with or without i-vectors."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from baseline_mfcc.hmm.features import frame_count
from baseline_mfcc.hmm.model import GMM_SCALE, Evidence
from baseline_mfcc.hmm.stock import ivectors
from baseline_mfcc.hmm.stock.base import Heard, Origin, Speakers, StockModel
from baseline_mfcc.hmm.stock.front_end import FrontEnd, add_deltas, apply_cmvn, moments
from baseline_mfcc.kaldi.binary import HEADER, append_matrix, read_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import ModelFile, Transitions, assemble, parse_gmm
from baseline_mfcc.kaldi.nnet3 import Network
from baseline_mfcc.kaldi.options import Options, is_set
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import InputError

CHAIN_SCALE = 1.0
UTTERANCES_PER_BATCH = 100  # a speaker's i-vector starts afresh with each; it remembers only 10 s anyway
Inputs = tuple[np.ndarray, np.ndarray | None]  # a network's features and i-vectors


@dataclass(frozen=True)
class NetworkFiles:
    transitions: Transitions
    transitions_file: ModelFile
    tree: ModelFile | None  # most of Vosk's models have none
    network: Network
    subsampling: int


@dataclass(frozen=True)
class NetworkFeatures:
    """What lies between the front end and the network."""

    cmvn: Options | ivectors.OnlineCmvn
    deltas: Options | None
    extractor: ivectors.Extractor | None

    def __call__(self, utterances: Sequence[Heard]) -> list[Inputs]:
        """For utterances of one speaker."""
        raw = [heard.features for heard in utterances]
        if isinstance(self.cmvn, ivectors.OnlineCmvn):
            features = self.cmvn(raw)
        else:
            features = [apply_cmvn(heard.features, heard.moments, self.cmvn) for heard in utterances]
        if self.deltas is not None:
            features = [add_deltas(matrix, self.deltas) for matrix in features]
        return list(zip(features, self.extractor(raw) if self.extractor else [None] * len(raw), strict=True))

    def dimension(self, front_end: FrontEnd) -> int:
        trial = front_end.trial()
        return (trial if self.deltas is None else add_deltas(trial, self.deltas)).shape[1]


class StockNetwork(StockModel):
    """A network that gives a row every 30 ms is presented at 10 ms, each row three times at a third of its weight."""

    decoder = "latgen-faster-mapped"

    def __init__(
        self, origin: Origin, files: NetworkFiles, front_ends: Sequence[FrontEnd], features: NetworkFeatures
    ) -> None:
        """Of the `front_ends`, the first whose features fit the network serves."""
        wanted = files.network.input_dimension
        front_end = next((front_end for front_end in front_ends if features.dimension(front_end) == wanted), None)
        if front_end is None:
            raise InputError(
                f"{origin.path} wants features of {wanted} dimensions, but {front_ends[0].source} gives "
                f"{features.dimension(front_ends[0])}. Copy its recipe's conf/ folder into it."
            )
        if files.subsampling > 1:
            # A row stands for the 30 ms that start with its frame, and a snipped frame is centred near their middle.
            front_end = replace(front_end, snip_edges=is_set(front_end.options, "snip-edges", default=True))
        self._network, self._features, self.subsampling = files.network, features, files.subsampling
        self._pools: list[list[int]] | None = None
        if files.tree:
            transitions, self._transitions_file, self._tree_file = files.transitions, files.transitions_file, files.tree
        else:
            self._transitions_file, self._tree_file = _monophones(files.transitions_file)
            transitions = parse_gmm(self._transitions_file)[0]
            self._pools = _pools(transitions, files.transitions)
        super().__init__(origin, assemble(transitions, self._tree_file, origin.phones), front_end)
        is_chain = transitions.is_chain or files.subsampling > 1
        self.scale = (CHAIN_SCALE if is_chain else GMM_SCALE) / files.subsampling
        if not self._pools:
            self.log_priors = files.network.log_priors
        self._inputs: dict[str, tuple[Path, int, int | None]] = {}  # an utterance's archive and two offsets
        self._try_out(files.transitions.pdf_count)

    def _try_out(self, pdf_count: int) -> None:
        """So that a fault of the model's is reported once, and not for every utterance."""
        trial = self._front_end.trial()
        ((features, vectors),) = self._features([Heard(trial, moments(trial), None)])
        if vectors is not None and vectors.shape[1] != self._network.ivector_dimension:
            raise InputError(
                f"{self.folder} wants i-vectors of {self._network.ivector_dimension} dimensions, but its extractor "
                f"gives {vectors.shape[1]}. Copy its own extractor into it, as ivector_extractor."
            )
        outputs = self._network.outputs(features, vectors, ivectors.PERIOD, self.subsampling).shape[1]
        if outputs != pdf_count:
            raise InputError(f"{self._network.name} has {outputs} outputs for {pdf_count} pdfs. Train it again.")

    def graph_files(self) -> dict[str, bytes]:
        return {"final.mdl": self._transitions_file.data, "tree": self._tree_file.data}

    def listen(self, samples: np.ndarray, utt: str = "") -> Evidence:
        table = self.decoder_input(samples, utt)
        frames = frame_count(len(samples))
        rows = np.minimum(np.arange(frames) // self.subsampling, len(table) - 1)
        return Evidence(frames, lambda first, last, pdfs: table[np.ix_(rows[first:last], pdfs)], table.shape[1])

    def decoder_input(self, samples: np.ndarray, utt: str = "") -> np.ndarray:
        """Log-likelihoods at the network's own frame rate."""
        heard = self._heard(samples, utt)
        features, vectors = self._features([heard])[0] if heard.speaker is None else self._stored_inputs(utt)
        table = self._network.outputs(features, vectors, ivectors.PERIOD, self.subsampling)
        if self._network.log_priors is not None:
            table = table - self._network.log_priors
        if self._pools:
            return np.column_stack([table[:, pool].max(axis=1) for pool in self._pools])
        return table

    def _stored_inputs(self, utt: str) -> Inputs:
        path, features, vectors = self._inputs[utt]
        return read_matrix(path, features), None if vectors is None else read_matrix(path, vectors)

    def _batch_inputs(self, utts: list[str]) -> list[Inputs]:
        return self._features([self._prepared(utt) for utt in utts])

    def _adapt(self, speakers: Speakers, lexicon: Lexicon, folder: Path, jobs: Jobs) -> None:
        batches = [
            [utterance.id for utterance in utterances[first : first + UTTERANCES_PER_BATCH]]
            for utterances in speakers.values()
            for first in range(0, len(utterances), UTTERANCES_PER_BATCH)
        ]
        path = folder / "inputs.ark"
        with path.open("wb") as ark:
            for index, inputs in enumerate(jobs.map(self._batch_inputs, batches, "Adapting")):
                for utt, (features, vectors) in zip(batches[index], inputs, strict=True):
                    features_at = append_matrix(ark, "-", features)
                    self._inputs[utt] = path, features_at, None if vectors is None else append_matrix(ark, "-", vectors)


def _monophones(model: ModelFile) -> tuple[ModelFile, ModelFile]:
    """A context-independent model and tree with the same topology."""
    start = model.data.index(b"<Topology> ")
    end = model.data.index(b"</Topology> ") + len(b"</Topology> ")
    both = run_program("gmm-init-mono", Piped(HEADER + model.data[start:end]), "1", "-", "-", about=model.name)
    tree_start = both.rindex(HEADER + b"ContextDependency ")
    return ModelFile(model.name, both[:tree_start]), ModelFile(model.name, both[tree_start:])


def _pools(monophones: Transitions, tied: Transitions) -> list[list[int]]:
    """For each pdf of the monophones, the pdfs that its state has in any context."""
    monophone_state = {(state.phone, state.state): state for state in monophones.log_probs}
    pools = defaultdict(set)
    for state in tied.log_probs:
        pooled = monophone_state[state.phone, state.state]
        pools[pooled.pdf].add(state.pdf)
        pools[pooled.loop_pdf].add(state.loop_pdf)
    return [sorted(pools[pdf]) for pdf in range(monophones.pdf_count)]
