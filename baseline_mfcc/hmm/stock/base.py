"""What all stock models share: their own phone labels, and features that are normalised by speaker."""

import re
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import PAUSE_LABELS
from baseline_mfcc.hmm.features import frame_count
from baseline_mfcc.hmm.model import Evidence, Manifest, Model
from baseline_mfcc.hmm.phone_sets import Units
from baseline_mfcc.hmm.stock.front_end import FULL_SCALE, FrontEnd, moments
from baseline_mfcc.kaldi.binary import append_matrix, read_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import KaldiModel, ModelFile
from baseline_mfcc.lexicon.phone_maps import (
    CLOSURE_MARK,
    PhoneMap,
    choose_phone_map,
    entries_in_ipa,
    labels_of,
    translate,
    translate_entries,
)
from baseline_mfcc.lexicon.phones import SILENCE, known_phones, nearest
from baseline_mfcc.lexicon.words import Entries, Lexicon
from baseline_mfcc.runtime.errors import InputError

SNIPPED_FRAMES = 20  # at most this many are lost where a model's front end snips the edges
Speakers = dict[str, list[Utterance]]


@dataclass(frozen=True)
class Origin:
    """Where a model is, and how its phones are to be read."""

    path: Path  # its folder or zip
    lang: str
    phone_map: str | None
    phones: ModelFile


class Heard(NamedTuple):
    features: np.ndarray  # straight from the front end
    moments: np.ndarray  # the speaker's, or else the utterance's own
    speaker: str | None  # None for a recording that `prepare` did not see


class StockModel(Model, ABC):
    """A lone recording is heard in memory. `prepare` lets each utterance of a corpus gain from its speaker's others."""

    def __init__(self, origin: Origin, kaldi: KaldiModel, front_end: FrontEnd) -> None:
        symbols = [name for name, number in kaldi.symbols.items() if number in kaldi.transitions.topologies]
        self._mapping = choose_phone_map(symbols, origin.lang, origin.phone_map, origin.phones.name)
        self._labels = {symbol: _phone_of(symbol, self._mapping) for symbol in symbols}
        units = _units(self._labels, self._mapping, kaldi)
        if SILENCE not in units:
            raise InputError(f"{origin.phones.name} has no silence phone. Map one to `-` with --phone-map.")
        super().__init__(origin.path, Manifest([origin.lang], "stock", units), kaldi)
        self._front_end = front_end
        self._stored: dict[str, tuple[str, Path, int]] = {}  # an utterance's speaker, archive and offset
        self._moments: dict[str, np.ndarray] = {}  # by speaker

    def lexicon(self, lang: str, extra: Entries | None = None) -> Lexicon:
        """The entries are in the model's own labels, as its recipe's lexicon.txt is, or in any ready map's."""
        entries = extra or {}
        labels = labels_of(entries)
        own = {re.sub("_[BIES]$", "", symbol) for symbol in self._labels}
        if labels <= own:
            return Lexicon(lang, translate_entries(entries, self._mapping))
        for candidate in entries_in_ipa(entries, lang), translate_entries(entries, self._mapping):
            unknown = sorted(label for label in labels_of(candidate) if label.lstrip("ˈˌ") not in known_phones())
            if not unknown:
                return Lexicon(lang, candidate)
        raise InputError(
            f"--lexicon has phones that {self.folder} lacks: {' '.join(unknown[:40])}. "
            "Write it all in IPA, or all in that model's labels."
        )

    def label(self, unit: str) -> str:
        return self._labels[unit]

    def evidence(self, cepstra: np.ndarray) -> Evidence:
        raise InputError(
            f"The mfcc-hmm detector needs Gaussians on MFCCs with deltas, which {self.folder} lacks. "
            "Choose another --detector, or a model from `aspiration train`."
        )

    def prepare(self, corpus: Corpus, lexicon: Lexicon, folder: Path, jobs: Jobs) -> None:
        """Keep the corpus's features in `folder`, and adapt to each of its speakers."""
        folder.mkdir(parents=True, exist_ok=True)
        path = folder.absolute() / "features.ark"
        speakers: Speakers = defaultdict(list)
        with path.open("wb") as ark:
            for utterance, features in corpus.process(self._recorded_features, jobs, "Features"):
                speaker = utterance.speaker
                speakers[speaker].append(utterance)
                self._stored[utterance.id] = speaker, path, append_matrix(ark, "-", features)
                self._moments[speaker] = self._moments.get(speaker, 0) + moments(features)
        self._adapt(speakers, lexicon, path.parent, jobs)

    @abstractmethod
    def _adapt(self, speakers: Speakers, lexicon: Lexicon, folder: Path, jobs: Jobs) -> None: ...

    def _recorded_features(self, utterance: Utterance) -> np.ndarray:
        return self._front_end(audio.load(utterance))

    def _prepared(self, utt: str) -> Heard:
        speaker, path, offset = self._stored[utt]
        return Heard(read_matrix(path, offset), self._moments[speaker], speaker)

    def _heard(self, samples: np.ndarray, utt: str) -> Heard:
        if utt in self._stored:
            prepared = self._prepared(utt)
            if abs(frame_count(len(samples)) - len(prepared.features)) <= SNIPPED_FRAMES:
                return prepared
        features = self._front_end(samples / FULL_SCALE)
        return Heard(features, moments(features), None)


def _phone_of(symbol: str, mapping: PhoneMap) -> str:
    return (translate(symbol, mapping) or "").lstrip("ˈˌ").removesuffix(CLOSURE_MARK)


def _units(labels: dict[str, str], mapping: PhoneMap, kaldi: KaldiModel) -> Units:
    """The unit for each phone, also under `phone_B` and so on. `labels` gives each unit's phone."""
    pdf_counts = Counter(phone for phone, _ in {(state.phone, state.pdf) for state in kaldi.transitions.log_probs})

    def rank(symbol: str) -> tuple[bool, bool, int, bool]:
        """Of units with one phone, the best trained comes first: a stressed vowel, or the one with most pdfs."""
        marked = translate(symbol, mapping) or ""
        is_exact = re.sub("_[BIES]$", "", symbol) == marked
        return CLOSURE_MARK in marked, "ˈ" not in marked, -pdf_counts[kaldi.symbols[symbol]], not is_exact

    by_position: dict[str, dict[str, str]] = defaultdict(dict)
    for symbol in sorted(labels, key=rank):
        position = re.search("_[BIES]$", symbol)
        by_position[labels[symbol]].setdefault(position[0] if position else "", symbol)
    units: Units = {}
    if pauses := [symbol for symbol, phone in labels.items() if not phone]:
        units[SILENCE] = (min(pauses, key=lambda name: (name.lower() != SILENCE, name.lower() not in PAUSE_LABELS)),)
    for phone in known_phones():
        if stand_in := nearest(phone, by_position):
            symbols = by_position[stand_in]
            units[phone] = (symbols.get("_I") or next(iter(symbols.values())),)
            units |= {phone + position: (symbol,) for position, symbol in symbols.items()}
    return units
