"""Viterbi training of GMM-HMMs with Kaldi's programs.

The flat start settles on a fifth of the data and the Gaussians grow on parts, so that few passes read it all.
The data is dealt into shards by its size alone: the model does not depend on the number of jobs.
"""

import gzip
import heapq
import itertools
import math
import os
import shutil
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm.search import FRAMES_PER_PHONE
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import read_symbols
from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.lexicon.words import fewest_phones
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import atomic, numbered_lines, write_lines
from baseline_mfcc.runtime.progress import track
from baseline_mfcc.train.data_dir import Example
from baseline_mfcc.train.lang_dir import write_fst

SHARD_FRAMES, MOST_DOUBLINGS = 100_000, 6
SUBSET_SHARE, SMALLEST_SUBSET_FRAMES, LARGEST_SUBSET_FRAMES = 0.2, 50_000, 400_000
# Of each phone. Fitted to a token or two, its Gaussians grow too narrow ever to align another.
FEWEST_SUBSET_TOKENS = 20
# A pass is "A" to align all the data and re-estimate, "a" to do so on the next part of it, or "e" to re-estimate on
# the last alignment, which is far cheaper. "R" is "A" without aligning the latest part again. Gaussians are added up
# to the bar.
LABELLED_PASSES = "eeeee|ee"
TRI_PASSES = "eeeeeeAeeee|eAeeee"
PART_FRAMES_PER_GAUSSIAN = 100
HALVED_SHARDS = 4  # of a flat start that alternates between halves
SILENCE_KEPT = 30  # frames at each end of its utterances
SCALES = "--transition-scale=1.0 --acoustic-scale=0.1 --self-loop-scale=0.1"
FLAT_START_BEAM, BEAM, LAST_BEAM = 6, 8, 1000
GAUSSIANS_PER_LEAF = 8


class Schedule(NamedTuple):
    flat_start: str
    monophones: str
    retry_beam: int

    @property
    def in_halves(self) -> bool:
        return "a" in self.flat_start


# Early models are rough, so half of the data moves them as far as all of it does.
ON_PARTS = Schedule("aaaaaaaaeaeae|e", "aeeeaeee|eeRe", retry_beam=50)
# With so few passes after it, the flat start must settle further.
QUICK = Schedule("AAAAAAeAeAeAeAe|Ae", "AeeeA|ee", retry_beam=40)


@dataclass(frozen=True)
class _Shards:
    """Examples written out once with their deltas and transcripts, as work/<name>.<n>.*"""

    name: str
    members: dict[int, Sequence[Example]]
    fewest_parts: int = 1

    def commands(self, log: str, template: str) -> dict[str, str]:
        return {f"{log}.{n}": template.replace("SHARD", f"work/{self.name}.{n}") for n in self.members}

    def files(self, suffix: str) -> list[str]:
        return [f"work/{self.name}.{n}.{suffix}" for n in self.members]

    def only(self, numbers: Sequence[int]) -> "_Shards":
        return _Shards(self.name, {n: self.members[n] for n in numbers})

    def parts(self, frames: int) -> list["_Shards"]:
        """As many equal parts as have `frames` each, and two shards."""
        total, count = sum(example.frames for own in self.members.values() for example in own), self.fewest_parts
        while 2 * count <= min(total / frames, len(self.members) / 2):
            count *= 2
        return [self.only(list(self.members)[first::count]) for first in range(count)]


def _loud_frames(example: Example) -> np.ndarray:
    level = np.convolve(example.cepstra()[:, 0], np.ones(9) / 9, "valid")
    return np.flatnonzero(level >= np.percentile(level, [5, 95]).mean()) + 4


def _without_outer_silence(example: Example) -> Example:
    loud = _loud_frames(example)
    first, end = max(0, int(loud[0]) - SILENCE_KEPT), min(example.frames, int(loud[-1]) + SILENCE_KEPT)
    # A cough may be all that is loud.
    has_room = end - first >= 2 * FRAMES_PER_PHONE * fewest_phones(example.words)
    return replace(example, first=first, frames=end - first) if has_room else example


class Trainer:
    """Trains in `folder`, which holds lang/. Paths in commands are relative to it, so any name is safe."""

    def __init__(
        self,
        folder: Path,
        examples: Sequence[Example],
        transcripts: Mapping[str, Sequence[str]],
        jobs: Jobs,
        schedule: Schedule = QUICK,
        one_shard: bool = False,
    ) -> None:
        self._schedule, self._fewest_shards = schedule, 1 if one_shard else 2
        self._folder, self._examples, self._transcripts, self._jobs = folder, examples, transcripts, jobs
        self._words = read_symbols(folder / "lang/words.txt")
        self._phones = read_symbols(folder / "lang/phones.txt")
        entries = [line.split() for _, line in numbered_lines(folder / "lang/lexicon.txt")]
        self._first_pronunciation = {word: phones for word, *phones in reversed(entries)}
        self._states = 3 * len((folder / "lang/phones/sets.int").read_text().split())
        self._pass = 0
        for name in "work", "log":
            shutil.rmtree(folder / name, ignore_errors=True)
        (folder / "work").mkdir()
        self._arks = {ark: f"work/mfcc.{n}.ark" for n, ark in enumerate(sorted({e.ark for e in examples}))}
        for ark, link in self._arks.items():
            (folder / link).symlink_to(os.path.relpath(ark.resolve(), (folder / "work").resolve()))

    def train(self, gaussians: int, context: str, leaves: int | None = None) -> set[str]:
        """Write tree, final.mdl and ali.1.gz. Returns the keys of the examples that aligned."""
        if gaussians < self._states:
            raise InputError(f"--gaussians {gaussians} is fewer than the model's {self._states} states. Raise it.")
        mono = gaussians if context == "mono" else min(gaussians, 5 * self._states)
        subset = self._subset()
        is_all = len(subset) == len(self._examples)
        if self._schedule.in_halves and not is_all:
            early = self._halves("subset", list(map(_without_outer_silence, subset)))
        else:
            early = self._shard("subset", subset)
        self._flat_start(early)
        midway = max(self._states, mono // 2)
        self._passes(early, self._schedule.flat_start, self._states, midway, "flat start")
        everything = early
        if not is_all:
            everything = self._shard("all", self._examples)
            self._compile_graphs(everything)
        if context == "mono":
            self._passes(everything, self._schedule.monophones, midway, gaussians, "monophones")
        else:
            self._passes(everything, "A|", midway, mono, "monophones")
            leaves = leaves or max(self._states, gaussians // GAUSSIANS_PER_LEAF)
            self._build_tree(everything, leaves)
            self._passes(everything, TRI_PASSES, leaves, gaussians, "triphones")
        return self._finish(everything)

    def train_on_labels(self, labels: Mapping[str, Sequence[tuple[str, int]]], gaussians: int) -> None:
        """Estimate from each example's units and their lengths in frames, without realigning."""
        shards = self._shard("all", self._examples)
        self._initialise(shards)
        for name, members in zip(shards.files("ali"), shards.members.values(), strict=True):
            lines = ([e.key, *(i for run in labels[e.key] for i in self._transition_ids(*run))] for e in members)
            write_lines(self._folder / name, map(" ".join, lines))
        self._passes(shards, LABELLED_PASSES, self._states, gaussians, "on labels")
        self._finish(shards)

    def _transition_ids(self, unit: str, frames: int) -> list[str]:
        """A third of the frames in each state. gmm-init-mono numbers each state's loop, then its exit."""
        ids = []
        for state in range(3):
            loop, length = 6 * (self._phones[unit] - 1) + 2 * state + 1, (frames + 2 - state) // 3
            ids += [str(loop)] * (length - 1) + [str(loop + 1)] * bool(length)
        return ids

    def _run(self, commands: Mapping[str, str]) -> None:
        self._jobs.run(commands, self._folder)

    def _subset(self) -> Sequence[Example]:
        total = sum(example.frames for example in self._examples)
        wanted = np.clip(SUBSET_SHARE * total, SMALLEST_SUBSET_FRAMES, LARGEST_SUBSET_FRAMES)
        if 1.5 * wanted > total:
            return self._examples
        # Short utterances suit a flat start; the noise keeps a mix of speakers and prompts.
        lengths = np.array([example.frames for example in self._examples])
        order = np.argsort(lengths * np.random.default_rng(0).lognormal(0, 0.5, len(lengths)))
        shortest = np.searchsorted(lengths[order].cumsum(), wanted) + 1
        chosen, tokens = [], Counter[str]()
        for rank, index in enumerate(order.tolist()):
            phones = self._phones_of(self._examples[index])
            if rank < shortest or any(tokens[phone] < FEWEST_SUBSET_TOKENS for phone in set(phones)):
                chosen.append(index)
                tokens.update(phones)
        return [self._examples[index] for index in sorted(chosen)]

    def _phones_of(self, example: Example) -> list[str]:
        return [phone for word in self._transcripts[example.key] for phone in self._first_pronunciation[word]]

    def _shard(self, name: str, examples: Sequence[Example], count: int | None = None) -> _Shards:
        frames = sum(example.frames for example in examples)
        doublings = min(math.floor(math.log2(frames / SHARD_FRAMES)), MOST_DOUBLINGS)
        count = min(count or max(2**doublings, self._fewest_shards), len(examples))
        # Dealt at random, so that each shard has every speaker and the prompts do not fall into step with it.
        shard_of = np.random.default_rng(0).permutation(len(examples)) % count
        shards = _Shards(name, {n + 1: list(itertools.compress(examples, shard_of == n)) for n in range(count)})
        for members, scp, text in zip(shards.members.values(), shards.files("scp"), shards.files("text"), strict=True):
            write_lines(self._folder / scp, (f"{e.key} {self._arks[e.ark]}:{e.offset}{e.rows}" for e in members))
            numbered = (" ".join([e.key, *(str(self._words[w]) for w in self._transcripts[e.key])]) for e in members)
            write_lines(self._folder / text, numbered)
        self._run(shards.commands(f"deltas.{name}", "add-deltas scp:SHARD.scp ark:SHARD.feats"))
        return shards

    def _halves(self, name: str, examples: Sequence[Example]) -> _Shards:
        shards = self._shard(name, examples, HALVED_SHARDS)
        return replace(shards, fewest_parts=min(2, len(shards.members)))

    def _compile_graphs(self, shards: _Shards) -> None:
        command = "compile-train-graphs --read-disambig-syms=lang/phones/disambig.int work/tree work/mdl lang/L.fst"
        self._run(shards.commands(f"compile_graphs.{self._pass}", f"{command} ark:SHARD.text ark:SHARD.fsts"))

    def _initialise(self, shards: _Shards) -> None:
        sample = f"subset-feats --n=100 ark:{shards.files('feats')[0]} ark:-"
        self._run({"init": f"gmm-init-mono --train-feats='ark:{sample} |' lang/topo 39 work/mdl work/tree"})

    def _flat_start(self, shards: _Shards) -> None:
        self._initialise(shards)
        for name, members in zip(shards.files("phones"), shards.members.values(), strict=True):
            write_lines(self._folder / name, (" ".join([e.key, *self._even_phones(e)]) for e in members))
        loop = [f"0 0 {phone} {phone}" for phone in range(1, self._states // 3 + 1)]
        write_fst(self._folder / "work/phone_loop.fst", [*loop, "0"])
        graphs = "compile-train-graphs work/tree work/mdl work/phone_loop.fst ark:SHARD.phones ark:-"
        self._estimate(shards, f"{graphs} | align-equal-compiled ark:- ark:SHARD.feats ark:-", self._states)
        self._compile_graphs(shards)

    def _even_phones(self, example: Example) -> list[str]:
        """The phones, with silence repeated at each end so that equal shares put it where the audio is quiet."""
        phones = self._phones_of(example)
        loud = _loud_frames(example)
        per_frame = len(phones) / max(loud[-1] - loud[0], 1)
        room = max(0, example.frames // 3 - len(phones)) // 2
        before, after = (min(round(frames * per_frame), room) for frames in (loud[0], example.frames - loud[-1]))
        return [str(self._phones[phone]) for phone in [SILENCE] * before + phones + [SILENCE] * after]

    def _passes(self, shards: _Shards, plan: str, first_size: int, last_size: int, label: str) -> None:
        growing, passes = plan.index("|"), plan.replace("|", "")
        parts = itertools.cycle(shards.parts(PART_FRAMES_PER_GAUSSIAN * last_size))
        current = shards
        for step, kind in enumerate(track(passes, f"Training {label}, passes", len(passes)), 1):
            aligned = current.members if kind == "R" and len(current.members) < len(shards.members) else {}
            current = shards if kind in "AR" else next(parts) if kind == "a" else current
            size = first_size + (last_size - first_size) * min(step, growing) // growing
            self._estimate(current, None if kind == "e" else self._aligner(), size, aligned)

    def _aligner(self) -> str:
        beam = FLAT_START_BEAM if self._pass == 1 else BEAM
        files = "work/mdl ark:SHARD.fsts ark:SHARD.feats ark:-"
        retries = self._schedule.retry_beam, LAST_BEAM
        first, last = (f"gmm-align-compiled {SCALES} --beam={beam} --retry-beam={retry} {files}" for retry in retries)
        # It fails only if nothing in the shard aligned, as with the rough early models of a tiny corpus.
        return f"{{ {first} || {last}; }}"

    def _estimate(self, shards: _Shards, aligner: str | None, gaussians: int, aligned: Container[int] = ()) -> None:
        """The shards with the numbers in `aligned` keep their alignments."""
        accumulate = "gmm-acc-stats-ali work/mdl ark:SHARD.feats ark,s,cs:SHARD.ali SHARD.acc"
        stale = [n for n in shards.members if aligner and n not in aligned]
        kept = [n for n in shards.members if n not in stale]
        aligning = shards.only(stale).commands(f"align.{self._pass}", f"{aligner} >SHARD.ali && {accumulate}")
        self._run(aligning | shards.only(kept).commands(f"acc.{self._pass}", accumulate))
        occupancy = 3 if self._pass == 0 else 10
        update = (
            f"gmm-est --min-gaussian-occupancy={occupancy} --mix-up={gaussians} --power=0.25 --write-occs=work/occs"
        )
        accumulators = " ".join(shards.files("acc"))
        if len(shards.members) > 1:
            update = f"gmm-sum-accs - {accumulators} | {update} work/mdl - work/mdl"
        else:
            update = f"{update} work/mdl {accumulators} work/mdl"
        self._run({f"update.{self._pass}": update})
        self._pass += 1

    def _build_tree(self, shards: _Shards, leaves: int) -> None:
        statistics = "acc-tree-stats --ci-phones=1 work/mdl ark:SHARD.feats ark,s,cs:SHARD.ali SHARD.treeacc"
        self._run(shards.commands("acc_tree", statistics))
        steps = [
            f"sum-tree-stats work/treeacc {' '.join(shards.files('treeacc'))}",
            "cluster-phones work/treeacc lang/phones/sets.int work/questions",
            "cat lang/phones/extra_questions.int >>work/questions",
            "compile-questions lang/topo work/questions work/questions.qst",
            f"build-tree --max-leaves={leaves} work/treeacc lang/phones/roots.int work/questions.qst "
            "lang/topo work/tree",
            "mv work/mdl work/mono.mdl",
            "gmm-init-model work/tree work/treeacc lang/topo work/mdl",
        ]
        self._run({"build_tree": " && ".join(steps)})
        convert = "convert-ali work/mono.mdl work/mdl work/tree ark:SHARD.ali ark:SHARD.new && mv SHARD.new SHARD.ali"
        self._run(shards.commands("convert", convert))
        self._compile_graphs(shards)

    def _finish(self, shards: _Shards) -> set[str]:
        """One archive of alignments, so that Kaldi's scripts need not split the data as it was split here."""
        self._run(shards.commands("ali_to_text", "copy-int-vector ark:SHARD.ali ark,t:SHARD.txt"))
        aligned = set()
        with atomic(self._folder / "ali.1.gz", "wb") as file, ExitStack() as stack:
            archive = stack.enter_context(gzip.GzipFile("", "wb", 1, file, 0))
            for line in heapq.merge(*(stack.enter_context((self._folder / n).open("rb")) for n in shards.files("txt"))):
                archive.write(line)
                aligned.add(line.partition(b" ")[0].decode())
        write_lines(self._folder / "num_jobs", ["1"])
        write_lines(self._folder / "cmvn_opts", [""])
        shutil.copyfile(self._folder / "lang/phones.txt", self._folder / "phones.txt")
        for name, final in ("tree", "tree"), ("occs", "final.occs"), ("mdl", "final.mdl"):
            (self._folder / "work" / name).replace(self._folder / final)
        shutil.rmtree(self._folder / "work")
        return aligned
