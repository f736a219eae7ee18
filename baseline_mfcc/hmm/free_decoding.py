"""Free phone recognition with a null grammar: lattices from Kaldi's decoder, and error rates."""

import math
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key
from baseline_mfcc.corpus.timit import read_labels
from baseline_mfcc.files import atomic, numbered_lines, write_lines
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.imported import to_phones
from baseline_mfcc.hmm.lang_dir import write_fst
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.binary import append_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.edits import Counts, count_edits, operations, total
from baseline_mfcc.lexicon.phone_maps import read_phone_map
from baseline_mfcc.lexicon.words import Lexicon

BEAM, LATTICE_BEAM = 9, 2.5
GRAPH_PENALTY = 1.0  # near the usual optimum, so that the lattices hold the paths that tuning looks for
PENALTY_RANGE, PENALTY_STEPS = (-2.0, 4.0), 7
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


def _write_graph(folder: Path, model: Model, lexicon: Lexicon, jobs: Jobs) -> list[str]:
    """Returns the labels of the graph's output symbols, which count from 1."""
    units = model.inventory(lexicon)
    labels = sorted(set(map(model.label, units)))
    (folder / "graph").mkdir()
    for name in "tree", "final.mdl":
        shutil.copyfile(model.folder / name, folder / "graph" / name)
    write_lines(folder / "graph/words.txt", (f"{label} {n}" for n, label in enumerate(["<eps>", *labels])))
    arcs = [f"0 0 {model.unit_ids[unit]} {labels.index(model.label(unit)) + 1}" for unit in units]
    write_fst(folder / "graph/L.fst", [*arcs, f"0 0 {model.unit_ids[model.silence]} 0", "0"])
    write_fst(folder / "graph/G.fst", [*(f"0 0 {n} {n} {GRAPH_PENALTY}" for n in range(1, len(labels) + 1)), "0"])
    inputs = " ".join(f"graph/{name}" for name in ("tree", "final.mdl", "L.fst", "G.fst", "HCLG.fst"))
    jobs.run(
        {"graph": f"compile-graph --transition-scale={model.scale} --self-loop-scale={model.scale} {inputs}"},
        folder,
    )
    return labels


def decode(
    corpus: Corpus, model: Model, lexicon: Lexicon, folder: Path, jobs: Jobs, penalty: float | None = None
) -> FreeDecoding:
    """Without a `penalty`, it is tuned on this corpus until insertions equal deletions, as Bhat et al. did."""
    for name in "lattices", "graph", "log":
        shutil.rmtree(folder / name, ignore_errors=True)
    labels, references, frames = _write_graph(folder, model, lexicon, jobs), {}, 0
    size = max(min(UTTERANCES_PER_SHARD, -(-corpus.size // jobs.count)), -(-corpus.size // MOST_SHARDS))
    usable, prepare = corpus.usable(), partial(_prepare, model, lexicon, corpus.layout == "TIMIT")
    shards = range(1, math.ceil(len(usable) / size) + 1)
    options = f"--beam={BEAM} --lattice-beam={LATTICE_BEAM} --max-active=2000 --acoustic-scale={model.scale}"
    for first in range(0, len(shards), jobs.count):
        commands = {}
        for shard in shards[first : first + jobs.count]:
            with atomic(folder / f"lattices/{shard}.ark", "wb") as ark:
                members = usable[(shard - 1) * size : shard * size]
                for utterance, (reference, matrix) in corpus.process(prepare, jobs, "Features", members):
                    references[utterance.id], frames = reference, frames + len(matrix)
                    append_matrix(ark, table_key(utterance.id), matrix)
            if (folder / f"lattices/{shard}.ark").stat().st_size:
                commands[f"decode.{shard}"] = (
                    f"{model.decoder} {options} --allow-partial graph/final.mdl graph/HCLG.fst "
                    f"ark:lattices/{shard}.ark ark:- | gzip -1n >lattices/lat.{shard}.gz"
                )
        jobs.run(commands, folder)
        for ark_path in folder.glob("lattices/*.ark"):
            ark_path.unlink()

    def best_paths(value: float) -> tuple[dict[str, list[str]], float]:
        return _best_paths(folder, list(references), labels, model.scale, value - GRAPH_PENALTY, jobs)

    def errors(hypotheses: Mapping[str, list[str]]) -> Counts:
        return total([count_edits(references[utt], phones) for utt, phones in hypotheses.items()])

    if penalty is None:
        low, high = PENALTY_RANGE
        for _ in range(PENALTY_STEPS):
            surplus = sum(len(phones) - len(references[u]) for u, phones in best_paths((low + high) / 2)[0].items())
            low, high = ((low + high) / 2, high) if surplus > 0 else (low, (low + high) / 2)
        penalty = (low + high) / 2
    hypotheses, log_likelihood = best_paths(penalty)
    for utt in references.keys() - hypotheses.keys():
        corpus.fail(utt, f"Kaldi's decoder gave no lattice for it. See {folder / 'log'}.")
    write_lines(folder / "hypotheses.txt", (" ".join([table_key(utt), *phones]) for utt, phones in hypotheses.items()))
    write_lines(folder / "per_utt", (line for u, p in hypotheses.items() for line in _details(u, references[u], p)))
    return FreeDecoding(errors(hypotheses), penalty, log_likelihood / max(frames, 1))


def _best_paths(
    folder: Path, utts: Sequence[str], labels: Sequence[str], scale: float, penalty: float, jobs: Jobs
) -> tuple[dict[str, list[str]], float]:
    """Each utterance's best phones under an added penalty, and their total acoustic log-likelihood."""
    lattices = sorted(path.name for path in folder.glob("lattices/lat.*.gz"))
    commands = {
        f"best_path.{name.split('.')[1]}": f"gunzip -c lattices/{name} | lattice-1best --acoustic-scale={scale} "
        f"--word-ins-penalty={penalty} ark:- ark:- | nbest-to-linear ark:- ark:/dev/null ark,t:lattices/{name}.words "
        f"ark:/dev/null ark,t:lattices/{name}.costs"
        for name in lattices
    }
    jobs.run(commands, folder)
    rows: dict[str, list[list[str]]] = {"words": [], "costs": []}
    for name in lattices:
        for kind, found in rows.items():
            found += [line.split() for _, line in numbered_lines(folder / f"lattices/{name}.{kind}")]
            (folder / f"lattices/{name}.{kind}").unlink()
    paths = {key: [labels[int(number) - 1] for number in numbers] for key, *numbers in rows["words"]}
    return {utt: paths[table_key(utt)] for utt in utts if table_key(utt) in paths}, -sum(
        float(cost) for _, cost in rows["costs"]
    )


def _details(utt: str, reference: list[str], hypothesis: list[str]) -> list[str]:
    """The four lines that Kaldi's wer_per_utt_details.pl writes for an utterance."""
    steps = operations(reference, hypothesis)
    rows = [" ".join(step[column] for step in steps) for column in range(3)]
    rows.append(" ".join(map(str, count_edits(reference, hypothesis))))
    return [f"{table_key(utt)} {name} {row}" for name, row in zip(("ref", "hyp", "op", "#csid"), rows, strict=True)]
