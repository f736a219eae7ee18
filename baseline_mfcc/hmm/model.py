"""A trained model folder, loaded for use in process."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.gaussians import Gaussians
from baseline_mfcc.hmm.phone_sets import Units, with_fallbacks
from baseline_mfcc.kaldi.model_files import KaldiModel, TransitionState, read_kaldi_model
from baseline_mfcc.lexicon.phone_maps import entries_in_ipa, labels_of
from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.lexicon.words import Entries, Lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import read_json, write_json
from baseline_mfcc.runtime.progress import log

MANIFEST = "model.json"
FORMAT = 1
CHAIN_LOG_PROB = math.log(0.5)
GMM_SCALE = 0.1  # Kaldi's acoustic scale: brings log-likelihoods to the size of graph costs


@dataclass(frozen=True)
class Manifest:
    """What Kaldi's own files do not say about a model."""

    languages: list[str]
    phone_set: str
    units: Units
    lexicon: Entries = field(default_factory=dict)

    def write(self, folder: Path) -> None:
        write_json(folder / MANIFEST, {"format": FORMAT, **asdict(self)})

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        if not (folder / MANIFEST).is_file():
            raise InputError(f"{folder} is not a finished model: it has no {MANIFEST}. Run `aspiration train`.")
        stored = read_json(folder / MANIFEST)
        try:
            if stored["format"] > FORMAT:
                raise InputError(f"{folder} has model format {stored['format']}, which is newer. Upgrade aspiration.")
            units = with_fallbacks({phone: tuple(sequence) for phone, sequence in stored["units"].items()})
            return cls(stored["languages"], stored["phone_set"], units, stored["lexicon"])
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder / MANIFEST} is damaged ({error!r}). Train the model again.") from None


class HmmState(NamedTuple):
    pdf: int
    arcs: tuple[tuple[int, float], ...]  # destination state and log probability; past the last state is the exit


Hmm = tuple[HmmState, ...]


class KaldiState(NamedTuple):
    pdf: int
    loop_pdf: int
    arcs: tuple[tuple[int, float], ...]


class Evidence(NamedTuple):
    """An utterance as a model hears it: `scores(first, last, pdfs)` is (frames, pdfs) log-likelihoods."""

    frames: int
    scores: Callable[[int, int, np.ndarray], np.ndarray]
    pdf_count: int

    def best(self, first: int, last: int) -> np.ndarray:
        """Each frame's score in whichever state fits it best."""
        return self.scores(first, last, np.arange(self.pdf_count)).max(axis=1)


class Model:
    """A Kaldi GMM-HMM."""

    scale = GMM_SCALE
    decoder = "gmm-latgen-faster"  # the Kaldi program that takes `decoder_input`
    subsampling = 1  # 10 ms frames for each row of `decoder_input`
    log_priors: np.ndarray | None = None  # by pdf, where the scores are posteriors divided by priors

    def __init__(self, folder: Path, manifest: Manifest | None = None, kaldi: KaldiModel | None = None) -> None:
        self.folder = folder
        self.manifest = manifest or Manifest.read(folder)
        self._transitions, self.tree, self.unit_ids, mixtures = kaldi or read_kaldi_model(folder)
        if mixtures:
            self.gaussians = Gaussians(mixtures)
        named = {unit for units in self.manifest.units.values() for unit in units}
        if SILENCE not in self.manifest.units or not named <= self.unit_ids.keys():
            raise InputError(f"{folder / MANIFEST} and {folder / 'phones.txt'} do not match. Train the model again.")
        self.silence = self.manifest.units[SILENCE][0]
        self._hmms: dict[tuple[str, str, str], Hmm] = {}

    def lexicon(self, lang: str, extra: Entries | None = None) -> Lexicon:
        """`extra` is in the symbols that the model was trained with, or in those of any ready phone map."""
        entries = extra or {}
        in_own_symbols = self.manifest.lexicon and all(self.has(label.lstrip("ˈˌ")) for label in labels_of(entries))
        if entries and not in_own_symbols:
            entries = entries_in_ipa(entries, lang)
            if lacking := sorted(label for label in labels_of(entries) if not self.has(label.lstrip("ˈˌ"))):
                log.warning(
                    "Warning: --lexicon has phones that %s lacks: %s. Prompts that need them will fail. "
                    "Write them as phones of lang/phones.tsv.",
                    self.folder,
                    " ".join(lacking[:40]),
                )
        return Lexicon(lang, self.manifest.lexicon | entries)

    def has(self, phone: str) -> bool:
        return phone in self.manifest.units

    def units(self, phone: str, position: str = "") -> tuple[str, ...]:
        """`position` in the word is B, I, E or S; only models with position-dependent phones use it."""
        units = self.manifest.units.get(f"{phone}_{position}") or self.manifest.units.get(phone)
        if not units:
            raise UtteranceError(
                f"The model {self.folder} has no phone {phone}. Respell the word in --lexicon, "
                "or use a model trained on this language."
            )
        return units

    def hmm(self, left: str, unit: str, right: str) -> Hmm:
        """A unit's states between two neighbours, which a monophone model ignores."""
        key = (left, unit, right) if self.tree.width > 1 else ("", unit, "")
        if key not in self._hmms:
            first = 1 - self.tree.centre
            context = [self.unit_ids[name] for name in (left, unit, right)[first : first + self.tree.width]]
            try:
                states = self._kaldi_states(self.unit_ids[unit], context)
            except (LookupError, TypeError):
                raise InputError(
                    f"The tree of {self.folder} does not fit its final.mdl at the phone {unit}. "
                    "Copy in the tree that the model was trained with."
                ) from None
            self._hmms[key] = _at_full_rate(states, self.subsampling)
        return self._hmms[key]

    def _kaldi_states(self, phone: int, context: list[int]) -> list[KaldiState]:
        states = []
        for index, state in enumerate(self._transitions.topologies[phone][:-1]):
            pdf, loop_pdf = self.tree.pdf(context, state.pdf_class), self.tree.pdf(context, state.loop_pdf_class)
            log_probs = self._transitions.log_probs[TransitionState(phone, index, pdf, loop_pdf)]
            states.append(KaldiState(pdf, loop_pdf, tuple(zip(state.destinations, log_probs, strict=True))))
        return states

    @property
    def pdf_count(self) -> int:
        return self._transitions.pdf_count

    @cached_property
    def _states_by_phone(self) -> dict[int, list[TransitionState]]:
        by_phone: dict[int, list[TransitionState]] = {}
        for state in self._transitions.log_probs:
            by_phone.setdefault(state.phone, []).append(state)
        return by_phone

    def all_units(self) -> list[str]:
        """Every unit that has an HMM, in the order of phones.txt."""
        return [unit for unit, number in self.unit_ids.items() if number in self._states_by_phone]

    def pdfs_of(self, unit: str) -> list[int]:
        """Every pdf of a unit, in any context."""
        states = self._states_by_phone.get(self.unit_ids[unit], [])
        return sorted({pdf for state in states for pdf in (state.pdf, state.loop_pdf)})

    def pdfs_by_state(self, label: str, states: int) -> list[list[int]]:
        """The pdfs of the units with one label, for each of `states` positions from first to last."""
        units = [unit for unit in self.all_units() if self.label(unit) == label]
        own = [state for unit in units for state in self._states_by_phone[self.unit_ids[unit]]]
        length = 1 + max(state.state for state in own)
        by_position = []
        for position in range(states):
            here = [state for state in own if state.state == position * length // states]
            # A chain model's phone starts with its forward pdf, and may be over before its self-loop.
            loop_pdfs = {state.loop_pdf for state in here} if position else set()
            by_position.append(sorted({state.pdf for state in here} | loop_pdfs))
        return by_position

    def transition_of_pdf(self) -> dict[int, int]:
        """One of Kaldi's transition ids for each pdf."""
        pdfs = [
            state.loop_pdf if destination == state.state else state.pdf
            for state in self._transitions.log_probs
            for destination in self._transitions.topologies[state.phone][state.state].destinations
        ]
        return {pdf: number for number, pdf in enumerate(pdfs, 1)}

    def graph_files(self) -> dict[str, bytes]:
        """What Kaldi's compile-graph and `decoder` read, by file name."""
        return {name: (self.folder / name).read_bytes() for name in ("final.mdl", "tree")}

    def inventory(self, lexicon: Lexicon | None = None) -> list[str]:
        """A pooled model's units for one language, or else all. Silence is left out."""
        wanted = lexicon.phones() if lexicon and self.manifest.phone_set == "pooled" else self.manifest.units.keys()
        return sorted({u for phone in wanted for u in self.manifest.units.get(phone, ())} - {self.silence})

    def label(self, unit: str) -> str:
        """How users see a unit."""
        return unit

    def listen(self, samples: np.ndarray, utt: str = "") -> Evidence:
        """`samples` come from `features.normalise`. Only a model that adapts to speakers needs `utt`."""
        return self.vector_evidence(self.decoder_input(samples, utt))

    def decoder_input(self, samples: np.ndarray, utt: str = "") -> np.ndarray:
        return features.add_deltas(features.mfcc(samples))

    def evidence(self, cepstra: np.ndarray) -> Evidence:
        """By the Gaussians, from `features.mfcc`."""
        return self.vector_evidence(features.add_deltas(cepstra))

    def vector_evidence(self, vectors: np.ndarray) -> Evidence:
        return gaussian_evidence(self.gaussians, vectors)


def gaussian_evidence(gaussians: Gaussians, vectors: np.ndarray) -> Evidence:
    def scores(first: int, last: int, pdfs: np.ndarray) -> np.ndarray:
        return gaussians.log_likelihoods(vectors[first:last], pdfs)

    return Evidence(len(vectors), scores, len(gaussians))


def _at_full_rate(states: list[KaldiState], subsampling: int) -> Hmm:
    """Kaldi's states as ones that take 10 ms and have one pdf each.

    A chain model's state becomes a row of `subsampling` states for its first frame, then one for its self-loop. Each
    step carries the whole log probability of its transition, since the model's scale is divided by `subsampling`.

    Chain transitions are all one half. That cost, the same in every frame, is taken out: speech outside the prompt does
    not pay it, and would fit better than a right reading.
    """
    if subsampling == 1 and all(state.pdf == state.loop_pdf for state in states):
        return tuple(HmmState(state.pdf, state.arcs) for state in states)
    states = [state._replace(arcs=tuple((to, p - CHAIN_LOG_PROB) for to, p in state.arcs)) for state in states]
    loops = [dict(state.arcs).get(index) for index, state in enumerate(states)]
    firsts = [0, *accumulate(subsampling + (loop is not None) for loop in loops)]
    expanded: list[HmmState] = []
    for index, (state, loop) in enumerate(zip(states, loops, strict=True)):
        arcs = [(firsts[destination], log_prob) for destination, log_prob in state.arcs if destination != index]
        leaving = max(log_prob for _, log_prob in arcs)
        for step in range(1, subsampling):
            expanded.append(HmmState(state.pdf, ((firsts[index] + step, leaving),)))
        if loop is not None:
            arcs.append((firsts[index] + subsampling, loop))
        expanded.append(HmmState(state.pdf, tuple(arcs)))
        if loop is not None:
            expanded.append(HmmState(state.loop_pdf, tuple(arcs)))
    return tuple(expanded)
