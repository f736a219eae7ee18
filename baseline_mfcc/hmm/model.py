"""A trained model folder, loaded for use in process."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.gaussians import Gaussians
from baseline_mfcc.hmm.phone_sets import Units
from baseline_mfcc.kaldi.model_files import read_model, read_symbols, read_tree
from baseline_mfcc.lexicon.phone_maps import entries_in_ipa, labels_of
from baseline_mfcc.lexicon.phones import SILENCE
from baseline_mfcc.lexicon.words import Entries, Lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import read_json, write_json

MANIFEST = "model.json"
FORMAT = 1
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
            units = {phone: tuple(sequence) for phone, sequence in stored["units"].items()}
            return cls(stored["languages"], stored["phone_set"], units, stored["lexicon"])
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"{folder / MANIFEST} is damaged ({error!r}). Train the model again.") from None


class HmmState(NamedTuple):
    pdf: int
    arcs: tuple[tuple[int, float], ...]  # destination state and log probability; past the last state is the exit


Hmm = tuple[HmmState, ...]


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

    def __init__(self, folder: Path, manifest: Manifest | None = None, name: str = "final.mdl") -> None:
        self.folder = folder
        self.manifest = manifest or Manifest.read(folder)
        self._transitions, mixtures = read_model(folder / name)
        self.gaussians = Gaussians(mixtures)
        self.tree = read_tree(folder / "tree")
        self.unit_ids = read_symbols(folder / "phones.txt")
        self.silence = self.manifest.units[SILENCE][0]
        self._hmms: dict[tuple[str, str, str], Hmm] = {}

    def lexicon(self, lang: str, extra: Entries | None = None) -> Lexicon:
        """`extra` is in the symbols that the model was trained with, or in those of any ready phone map."""
        entries = extra or {}
        in_own_symbols = self.manifest.lexicon and all(self.has(label.lstrip("ˈˌ")) for label in labels_of(entries))
        if entries and not in_own_symbols:
            entries = entries_in_ipa(entries, lang)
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
            first, phone = 1 - self.tree.centre, self.unit_ids[unit]
            context = [self.unit_ids[name] for name in (left, unit, right)[first : first + self.tree.width]]
            states = []
            for index, (pdf_class, destinations) in enumerate(self._transitions.topologies[phone][:-1]):
                pdf = self.tree.pdf(context, pdf_class)
                log_probs = self._transitions.log_probs[phone, index, pdf]
                states.append(HmmState(pdf, tuple(zip(destinations, log_probs, strict=True))))
            self._hmms[key] = tuple(states)
        return self._hmms[key]

    def pdfs_of(self, unit: str) -> list[int]:
        """Every pdf of a unit, in any context."""
        return sorted({pdf for phone, _, pdf in self._transitions.log_probs if phone == self.unit_ids[unit]})

    def pdfs_by_state(self, label: str, states: int) -> list[list[int]]:
        """The pdfs of the units with one label, for each of `states` positions from first to last."""
        phones = {
            number
            for unit, number in self.unit_ids.items()
            if number in self._transitions.topologies and self.label(unit) == label
        }
        by_state: dict[int, set[int]] = {}
        for phone, state, pdf in self._transitions.log_probs:
            if phone in phones:
                by_state.setdefault(state, set()).add(pdf)
        return [sorted(by_state[position * len(by_state) // states]) for position in range(states)]

    def transition_of_pdf(self) -> dict[int, int]:
        """One of Kaldi's transition ids for each pdf."""
        pdfs = [pdf for (_, _, pdf), log_probs in self._transitions.log_probs.items() for _ in log_probs]
        return {pdf: number for number, pdf in enumerate(pdfs, 1)}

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
        return Evidence(
            len(vectors),
            lambda a, b, pdfs: self.gaussians.log_likelihoods(vectors[a:b], pdfs),
            len(self.gaussians),
        )
