"""Models that Kaldi's own recipes made: mono, deltas, LDA+MLLT and SAT.

Their features come from Kaldi's programs with the folder's own settings, normalised and adapted by speaker
as in its align_fmllr.sh. So they are computed for a whole corpus at once, by `prepare`.
"""

import os
import re
import shutil
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.hmm.graph import StateGraph, UnitGraph
from baseline_mfcc.hmm.model import MANIFEST, Manifest, Model
from baseline_mfcc.hmm.phone_sets import Units
from baseline_mfcc.hmm.search import ALIGN_BEAMS, best_path, score_columns
from baseline_mfcc.kaldi.binary import read_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import read_model, read_symbols
from baseline_mfcc.lexicon.phone_maps import CLOSURE_MARK, PhoneMap, choose_phone_map, translate
from baseline_mfcc.lexicon.phones import SILENCE, known_phones, nearest
from baseline_mfcc.lexicon.plans import blind_plan
from baseline_mfcc.lexicon.words import Entries, Lexicon, Pronunciation
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import numbered_lines, read_text, write_lines
from baseline_mfcc.runtime.progress import log

USUAL_MFCC_CONF = "--use-energy=false"
FOLDERS_UP = 3  # exp/<model> lies two below its recipe, and exp/<group>/<model> three


def _units(folder: Path, symbols: list[str], mapping: PhoneMap) -> tuple[Units, dict[str, str]]:
    """The units of each phone, also under `phone_B` and so on; and each unit's phone."""
    marked = {symbol: translate(symbol, mapping) or "" for symbol in symbols}
    labels = {symbol: phone.lstrip("ˈˌ").removesuffix(CLOSURE_MARK) for symbol, phone in marked.items()}
    pauses = sorted((symbol for symbol in symbols if not labels[symbol]), key=lambda symbol: symbol.lower() != SILENCE)
    if not pauses:
        raise InputError(f"{folder / 'phones.txt'} has no silence phone. Map one to `-` with --phone-map.")
    found: dict[str, dict[str, str]] = defaultdict(dict)
    # Of a vowel's stress variants, the one with primary stress is trained best.
    for symbol in sorted(symbols, key=lambda symbol: (CLOSURE_MARK in marked[symbol], "ˈ" not in marked[symbol])):
        position = re.search("_[BIES]$", symbol)
        found[labels[symbol]].setdefault(position[0] if position else "", symbol)
    units: Units = {SILENCE: (pauses[0],)}
    for phone in known_phones():
        if stand_in := nearest(phone, found):
            units[phone] = (found[stand_in].get("_I") or next(iter(found[stand_in].values())),)
            units |= {phone + position: (symbol,) for position, symbol in found[stand_in].items()}
    return units, labels


class StockModel(Model):
    def __init__(self, folder: Path, lang: str, phone_map: str | None = None) -> None:
        read_model(folder / "final.mdl")  # refuses a neural model before anything else is asked of the folder
        symbols = [name for name in read_symbols(folder / "phones.txt") if name != "<eps>" and name[0] != "#"]
        self._mapping = choose_phone_map(symbols, lang, phone_map, folder / "phones.txt")
        units, self._labels = _units(folder, symbols, self._mapping)
        super().__init__(folder, Manifest([lang], "stock", units))
        places = [folder, *folder.parents[:FOLDERS_UP]]
        self._conf = next((path for place in places if (path := place / "conf/mfcc.conf").is_file()), None)
        if not self._conf:
            log.warning(
                "Warning: no conf/mfcc.conf is in or above %s, so its MFCCs are taken to be the usual %s at 16 kHz. "
                "If its recipe's differ, copy that file into a conf/ folder there.",
                folder,
                USUAL_MFCC_CONF,
            )
        conf = read_text(self._conf) if self._conf else USUAL_MFCC_CONF
        self._settings = [line.partition("#")[0].strip() for line in conf.splitlines()]
        rates = [line.partition("=")[2] for line in self._settings if line.startswith("--sample-frequency=")]
        self._rate = round(float(rates[-1])) if rates else audio.RATE
        if any(re.match(r"--frame-shift=(?!10(\.0*)?$)", line) for line in self._settings):
            raise InputError(f"{self._conf} sets a frame shift other than 10 ms. Align in Kaldi, and use --alignments.")
        self._features: dict[str, tuple[Path, int]] = {}

    def lexicon(self, lang: str, extra: Entries | None = None) -> Lexicon:
        """The entries are in IPA, or else in the model's own labels, as its recipe's lexicon.txt is."""
        entries = extra or {}
        labels = {label for prons in entries.values() for pron in prons for label in pron}
        if set(Pronunciation.from_marked(sorted(labels)).phones) <= known_phones().keys():
            return Lexicon(lang, entries)
        if unknown := sorted(label for label in labels if translate(label, self._mapping) is None):
            raise InputError(
                f"--lexicon has phones that {self.folder} lacks: {' '.join(unknown[:40])}. "
                "Write it all in IPA, or all in that model's labels."
            )
        phone = {label: translate(label, self._mapping) or "" for label in labels}
        spoken = {word: [[phone[x] for x in pron if phone[x]] for pron in prons] for word, prons in entries.items()}
        return Lexicon(lang, {word: list(filter(None, prons)) for word, prons in spoken.items() if any(prons)})

    def label(self, unit: str) -> str:
        return self._labels[unit]

    def _option(self, name: str) -> str:
        return " ".join(read_text(self.folder / name).split()) if (self.folder / name).exists() else ""

    def decoder_input(self, samples: np.ndarray, utt: str = "") -> np.ndarray:
        if utt in self._features:
            return read_matrix(*self._features[utt])
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "0.wav.ark").write_bytes(
                b"u " + audio.wav_bytes(audio.resample(samples, audio.RATE, self._rate) / 32768, self._rate)
            )
            self._compute(folder, [{"u": "u"}], Jobs(1))
            return read_matrix(*_index(folder, "0.scp")["u"])

    def _compute(self, folder: Path, shards: list[dict[str, str]], jobs: Jobs) -> None:
        """From <n>.wav.ark to <n>.ark and <n>.scp, before any adaptation. A shard maps keys to speakers."""
        write_lines(folder / "mfcc.conf", self._settings)
        transform = f"add-deltas {self._option('delta_opts')} ark:-"
        if (self.folder / "final.mat").exists():
            shutil.copyfile(self.folder / "final.mat", folder / "final.mat")
            transform = f"splice-feats {self._option('splice_opts')} ark:- ark:- | transform-feats final.mat ark:-"
        commands = {}
        for n, speakers in enumerate(shards):
            write_lines(folder / f"{n}.utt2spk", (f"{key} {speaker}" for key, speaker in speakers.items()))
            by_speaker = defaultdict(list)
            for key, speaker in speakers.items():
                by_speaker[speaker].append(key)
            write_lines(folder / f"{n}.spk2utt", (" ".join([speaker, *keys]) for speaker, keys in by_speaker.items()))
            # Kaldi's dither starts from a fixed seed, so this is repeatable. Unsnipped edges keep frame times true.
            commands[f"features.{n}"] = (
                "compute-mfcc-feats --config=mfcc.conf --snip-edges=false "
                f"ark:{n}.wav.ark ark,scp:{n}.raw,{n}.raw.scp && "
                f"compute-cmvn-stats --spk2utt=ark:{n}.spk2utt scp:{n}.raw.scp ark:{n}.cmvn && "
                f"apply-cmvn {self._option('cmvn_opts')} --utt2spk=ark:{n}.utt2spk "
                f"ark:{n}.cmvn scp:{n}.raw.scp ark:- | "
                f"{transform} ark,scp:{n}.ark,{n}.scp && rm {n}.wav.ark {n}.raw"
            )
        jobs.run(commands, folder)
        found = read_matrix(*next(iter(_index(folder, "0.scp").values()))).shape[1]
        if found != self.gaussians.dimension:
            raise InputError(
                f"{self.folder} wants features of {self.gaussians.dimension} dimensions, but "
                f"{self._conf or USUAL_MFCC_CONF} gives {found}. "
                "Models on pitch, PLP or filterbanks are not read: align in Kaldi, and use --alignments."
            )

    def _wav(self, utterance: Utterance) -> bytes:
        samples = audio.resample(audio.load(utterance), audio.RATE, self._rate)
        return audio.wav_bytes(samples / max(1.0, float(np.abs(samples).max())), self._rate)

    def prepare(self, corpus: Corpus, lexicon: Lexicon, folder: Path, jobs: Jobs) -> None:
        """Compute the corpus's features in `folder`. Each speaker is one job, whatever the number of jobs."""
        by_speaker, keys = defaultdict(list), dict[str, str]()
        for utterance in corpus.usable():
            by_speaker[utterance.speaker].append(utterance)
        ordered = [utterance for own in by_speaker.values() for utterance in own]
        shards: dict[str, dict[str, str]] = {}
        folder.mkdir(parents=True, exist_ok=True)
        for utterance, wav in corpus.process(self._wav, jobs, "Reading audio", ordered):
            key = keys[utterance.id] = f"u{len(keys):08d}"
            shards.setdefault(utterance.speaker, {})[key] = "speaker"
            with (folder / f"{len(shards) - 1}.wav.ark").open("ab") as ark:
                ark.write(f"{key} ".encode() + wav)
        if not shards:
            return
        self._compute(folder, list(shards.values()), jobs)
        self._read_index(folder, "scp", len(shards), keys)
        if (self.folder / "final.alimdl").exists():
            self._adapt(corpus, lexicon, folder, list(shards), keys, jobs)

    def _read_index(self, folder: Path, suffix: str, count: int, keys: dict[str, str]) -> None:
        index = {key: place for n in range(count) for key, place in _index(folder, f"{n}.{suffix}").items()}
        self._features |= {utt: index[key] for utt, key in keys.items()}

    def _first_pass(self, unadapted: Model, lexicon: Lexicon, utterance: Utterance) -> str:
        """Kaldi's text form of posteriors over transition ids, leaving out silence; empty if it will not align."""
        graph = StateGraph(UnitGraph(blind_plan(lexicon.words(utterance.text, utterance.phones)), self), self)
        evidence = unadapted.vector_evidence(read_matrix(*self._features[utterance.id]))
        if not (found := best_path(graph.fst, score_columns(graph, self, evidence, None), ALIGN_BEAMS[-1])):
            return ""
        silent, ids = set(self.pdfs_of(self.silence)), self.transition_of_pdf()
        return " ".join(
            "[ ]" if pdf in silent else f"[ {ids[pdf]} 1 ]" for pdf in graph.state_pdfs[found[0] - 1].tolist()
        )

    def _adapt(
        self,
        corpus: Corpus,
        lexicon: Lexicon,
        folder: Path,
        speakers: list[str],
        keys: dict[str, str],
        jobs: Jobs,
    ) -> None:
        """Estimate each speaker's fMLLR transform from a first pass with the speaker-independent model."""
        for name in "final.mdl", "final.alimdl":
            shutil.copyfile(self.folder / name, folder / name)
        posteriors: dict[str, list[str]] = defaultdict(list)
        first_pass = partial(self._first_pass, Model(self.folder, self.manifest, "final.alimdl"), lexicon)
        for utterance, line in corpus.process(first_pass, jobs, "First pass"):
            posteriors[utterance.speaker] += [f"{keys[utterance.id]} {line}"] * bool(line)
        commands = {}
        for n, speaker in enumerate(speakers):
            write_lines(folder / f"{n}.post", sorted(posteriors[speaker]))
            commands[f"fmllr.{n}"] = (
                f"gmm-post-to-gpost final.alimdl scp:{n}.scp ark:{n}.post ark:- | "
                f"gmm-est-fmllr-gpost --spk2utt=ark:{n}.spk2utt final.mdl scp:{n}.scp ark,s,cs:- ark:{n}.trans && "
                f"transform-feats --utt2spk=ark:{n}.utt2spk ark:{n}.trans scp:{n}.scp ark,scp:{n}.fmllr,{n}.fmllr.scp"
                if posteriors[speaker]
                else f"cp {n}.scp {n}.fmllr.scp"
            )
        jobs.run(commands, folder)
        self._read_index(folder, "fmllr.scp", len(speakers), keys)


def _index(folder: Path, scp: str) -> dict[str, tuple[Path, int]]:
    entries = (re.split("[ :]", line) for _, line in numbered_lines(folder / scp))
    return {key: (folder / ark, int(offset)) for key, ark, offset in entries}


def is_stock_model(path: Path) -> bool:
    ours = (path / MANIFEST).exists() or (path / ".aspiration").exists()
    return not ours and (path / "final.mdl").exists()


def open_stock_model(path: Path, lang: str, phone_map: str | None = None) -> StockModel:
    return StockModel(Path(os.path.abspath(path)), lang, phone_map)
