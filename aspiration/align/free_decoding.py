"""Free phone recognition with a null grammar: lattices from Kaldi's decoder, and error rates."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.labels import to_phones
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.binary import append_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.edits import Counts, count_edits, operations, total
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.files import atomic, numbered_lines, remove, write_lines
from baseline_mfcc.train.lang_dir import write_fst

# State-level lattices: with a null grammar, determinising them takes a hundred times as long as the search.
SEARCH = "--beam=9 --lattice-beam=2 --max-active=2000 --determinize-lattice=false"
# Lattices hold good paths only for penalties near the one they were made with. Further off, they are made again.
FIRST_PENALTY, LATTICE_REACH, SETTLED = 0.5, 2.0, 0.6
PENALTY_STEPS, MOST_ROUNDS = 8, 8
BALANCED = 0.002  # insertions less deletions, as a share of the reference's phones
PILOT_UTTERANCES = 16
UTTERANCES_PER_SHARD, MOST_SHARDS = 150, 32
FOLDER_CONTENTS = ["lattices", "graph", "log", "per_utt", "hypotheses.txt"]


@dataclass(frozen=True)
class FreeDecoding:
    counts: Counts
    penalty: float  # in nats for each phone, at the model's scale
    log_likelihood_per_frame: float

    def figures(self) -> dict[str, float]:
        counts = self.counts
        return {
            "phone_error_rate": 100 - counts.percent_accurate,
            "percent_correct": counts.percent_correct,
            "percent_accurate": counts.percent_accurate,
            **counts._asdict(),
            "penalty": self.penalty,
            "log_likelihood_per_frame": self.log_likelihood_per_frame,
        }

    def __str__(self) -> str:
        """In the manner of Kaldi's compute-wer."""
        counts = self.counts
        return (
            f"%PER {100 - counts.percent_accurate:.2f} [ {sum(counts[1:])} / {counts.length}, {counts.inserted} ins, "
            f"{counts.deleted} del, {counts.substituted} sub ] insertion penalty {self.penalty:.2f}"
        )


def surface_phones(utterance: Utterance) -> list[str]:
    """What TIMIT's labellers heard."""
    return [phone.phone for phone in to_phones(read_labels(utterance, ".phn"), read_phone_map("timit"))]


def _prepare(model: Model, lexicon: Lexicon, surface: bool, utterance: Utterance) -> tuple[list[str], np.ndarray]:
    words = lexicon.words(utterance.text, utterance.phones)
    phones = surface_phones(utterance) if surface else [p for word in words for p in word.pronunciations[0].phones]
    reference = [model.label(unit) for phone in phones for unit in model.units(phone) if unit != model.silence]
    return reference, model.decoder_input(features.normalise(audio.load(utterance)), utterance.id)


class _Recogniser:
    """Makes lattices in `folder`, and reads best paths off them."""

    def __init__(self, corpus: Corpus, model: Model, lexicon: Lexicon, folder: Path, jobs: Jobs) -> None:
        self._corpus, self._model, self._folder, self._jobs = corpus, model, folder, jobs
        self._prepare = partial(_prepare, model, lexicon, corpus.layout == "TIMIT")
        self._units = model.inventory(lexicon)
        self._labels = sorted(set(map(model.label, self._units)))  # the graph's output symbols, counted from 1
        self._scale = model.scale * model.subsampling  # for rows of the decoder's input
        self._graph_penalty = 0.0
        self.references: dict[str, list[str]] = {}
        self.frames = 0

    def _write_graph(self, penalty: float) -> None:
        folder, model, labels = self._folder / "graph", self._model, self._labels
        write_lines(folder / "words.txt", (f"{label} {n}" for n, label in enumerate(["<eps>", *labels])))
        for name, data in model.graph_files().items():
            (folder / name).write_bytes(data)
        arcs = [f"0 0 {model.unit_ids[unit]} {labels.index(model.label(unit)) + 1}" for unit in self._units]
        write_fst(folder / "L.fst", [*arcs, f"0 0 {model.unit_ids[model.silence]} 0", "0"])
        write_fst(folder / "G.fst", [*(f"0 0 {n} {n} {penalty}" for n in range(1, len(labels) + 1)), "0"])
        inputs = " ".join(f"graph/{name}" for name in ("tree", "final.mdl", "L.fst", "G.fst", "HCLG.fst"))
        scales = f"--transition-scale={self._scale} --self-loop-scale={self._scale}"
        self._jobs.run({"graph": f"compile-graph {scales} {inputs}"}, self._folder)
        self._graph_penalty = penalty

    def make_lattices(self, penalty: float, every: int = 1) -> None:
        """For each `every`th utterance, in place of any earlier lattices."""
        remove(self._folder / "lattices")
        self._write_graph(penalty)
        self.references, self.frames = {}, 0
        utterances, count = self._corpus.usable()[::every], self._jobs.count
        size = max(1, min(UTTERANCES_PER_SHARD, -(-len(utterances) // count)), -(-len(utterances) // MOST_SHARDS))
        shards = list(enumerate((utterances[first : first + size] for first in range(0, len(utterances), size)), 1))
        options = f"{SEARCH} --acoustic-scale={self._scale}"
        # A few shards at a time, as a network's scores take far more disk than their lattices.
        for first in range(0, len(shards), count):
            commands = {
                f"decode.{n}": f"{self._model.decoder} {options} --allow-partial graph/final.mdl graph/HCLG.fst "
                f"ark:lattices/{n}.ark ark:- | gzip -1n >lattices/{n}.partial && "
                f"mv lattices/{n}.partial lattices/lat.{n}.gz"
                for n, members in shards[first : first + count]
                if self._write_inputs(members, self._folder / f"lattices/{n}.ark")
            }
            self._jobs.run(commands, self._folder)
            for ark in self._folder.glob("lattices/*.ark"):
                ark.unlink()

    def _write_inputs(self, utterances: Sequence[Utterance], path: Path) -> bool:
        """Returns whether any utterance was usable."""
        with atomic(path, "wb") as ark:
            for utterance, (reference, matrix) in self._corpus.process(
                self._prepare, self._jobs, "Features", utterances
            ):
                self.references[utterance.id] = reference
                self.frames += len(matrix)
                append_matrix(ark, table_key(utterance.id), matrix)
            return ark.tell() > 0

    def best_paths(self, penalty: float) -> tuple[dict[str, list[str]], float]:
        """Each utterance's best phones, and their total acoustic log-likelihood."""
        shards = sorted(path.name.split(".")[1] for path in self._folder.glob("lattices/lat.*.gz"))
        # Not lattice-1best's own --word-ins-penalty, which ignores a negative value.
        rescore = f"lattice-add-penalty --word-ins-penalty={penalty - self._graph_penalty} ark:- ark:-"
        commands = {
            f"best_path.{n}": f"gunzip -c lattices/lat.{n}.gz | {rescore} | "
            f"lattice-1best --acoustic-scale={self._scale} ark:- ark:- | "
            f"nbest-to-linear ark:- ark:/dev/null ark,t:lattices/{n}.words ark:/dev/null ark,t:lattices/{n}.costs"
            for n in shards
        }
        self._jobs.run(commands, self._folder)
        rows: dict[str, list[list[str]]] = {"words": [], "costs": []}
        for n, kind in itertools.product(shards, rows):
            rows[kind] += [line.split() for _, line in numbered_lines(self._folder / f"lattices/{n}.{kind}")]
            (self._folder / f"lattices/{n}.{kind}").unlink()
        paths = {key: [self._labels[int(number) - 1] for number in numbers] for key, *numbers in rows["words"]}
        found = {utt: paths[table_key(utt)] for utt in self.references if table_key(utt) in paths}
        return found, -math.fsum(float(cost) for _, cost in rows["costs"])

    def _surplus(self, penalty: float) -> float:
        paths = self.best_paths(penalty)[0]
        expected = sum(len(self.references[utt]) for utt in paths)
        return (sum(map(len, paths.values())) - expected) / max(expected, 1)

    def _bisect(self) -> float:
        """The penalty within the lattices' reach at which insertions come nearest to deletions."""
        penalty, step, tried = self._graph_penalty, LATTICE_REACH, {}
        for _ in range(PENALTY_STEPS):
            tried[penalty] = abs(surplus := self._surplus(penalty))
            if tried[penalty] <= BALANCED:
                break
            step /= 2
            penalty += math.copysign(step, surplus)
        return min(tried, key=tried.__getitem__)

    def tune(self, penalty: float, every: int = 1) -> float:
        for _ in range(MOST_ROUNDS):
            self.make_lattices(penalty, every)
            made_at, penalty = penalty, self._bisect()
            if abs(penalty - made_at) <= SETTLED:
                break
        return penalty


def decode(
    corpus: Corpus, model: Model, lexicon: Lexicon, folder: Path, jobs: Jobs, penalty: float | None = None
) -> FreeDecoding:
    """Without a `penalty`, it is tuned on this corpus until insertions equal deletions, as Bhat et al. did."""
    for name in "graph", "log":
        remove(folder / name)
    recogniser = _Recogniser(corpus, model, lexicon, folder, jobs)
    if penalty is None:
        # A sample finds the neighbourhood, so that the whole corpus is usually decoded once.
        every = len(corpus.usable()) // PILOT_UTTERANCES
        penalty = recogniser.tune(recogniser.tune(FIRST_PENALTY, every) if every > 1 else FIRST_PENALTY)
    else:
        recogniser.make_lattices(penalty)
    (hypotheses, log_likelihood), references = recogniser.best_paths(penalty), recogniser.references
    for utt in references.keys() - hypotheses.keys():
        corpus.fail(utt, f"Kaldi's decoder gave no lattice for it. See {folder / 'log'}.")
    write_lines(folder / "hypotheses.txt", (" ".join([table_key(utt), *phones]) for utt, phones in hypotheses.items()))
    write_lines(folder / "per_utt", (line for u, p in hypotheses.items() for line in _details(u, references[u], p)))
    counts = total([count_edits(references[utt], phones) for utt, phones in hypotheses.items()])
    return FreeDecoding(counts, penalty, log_likelihood / max(recogniser.frames, 1))


def _details(utt: str, reference: list[str], hypothesis: list[str]) -> list[str]:
    """The four lines that Kaldi's wer_per_utt_details.pl writes for an utterance."""
    steps = operations(reference, hypothesis)
    rows = [" ".join(step[column] for step in steps) for column in range(3)]
    rows.append(" ".join(map(str, count_edits(reference, hypothesis))))
    return [f"{table_key(utt)} {name} {row}" for name, row in zip(("ref", "hyp", "op", "#csid"), rows, strict=True)]
