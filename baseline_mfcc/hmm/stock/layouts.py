"""Where Kaldi's recipes, Vosk and MFA keep a model's parts, in a folder or a zip."""

import os
import zipfile
from pathlib import Path

from baseline_mfcc.hmm.model import MANIFEST
from baseline_mfcc.hmm.stock import mfa
from baseline_mfcc.hmm.stock.base import Origin, StockModel
from baseline_mfcc.hmm.stock.front_end import FrontEnd
from baseline_mfcc.hmm.stock.gmm import GmmFiles, Projection, StockGmm
from baseline_mfcc.hmm.stock.ivectors import Extractor, OnlineCmvn, find_extractor, subfolders
from baseline_mfcc.hmm.stock.network import NetworkFeatures, NetworkFiles, StockNetwork
from baseline_mfcc.kaldi import options
from baseline_mfcc.kaldi.model_files import ModelFile, Place, parse_matrix
from baseline_mfcc.kaldi.nnet3 import is_nnet3, parse_nnet3
from baseline_mfcc.kaldi.options import Known, Options, read_options
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.progress import log

FOLDERS_UP = 3  # exp/<model> lies two below its recipe, and exp/<group>/<model> three
CHAIN_SUBSAMPLING = 3
GMM_CONFS = ("mfcc", "plp", "fbank")
NETWORK_CONFS = ("mfcc_hires", "mfcc", "fbank_hires", "fbank", "plp")
# What nearly all of Kaldi's recipes have in conf/mfcc.conf and conf/mfcc_hires.conf.
USUAL_MFCC = {"use-energy": "false"}
USUAL_HIRES_MFCC = USUAL_MFCC | {"num-mel-bins": "40", "num-ceps": "40", "low-freq": "20", "high-freq": "-400"}
VOSK_IVECTORS = {"max-count": "100"}


def is_stock_model(path: Path) -> bool:
    if path.is_file():
        return True
    root = _root(path)
    return root is not None and not (root / MANIFEST).exists() and not (root / ".aspiration").exists()


def open_stock_model(path: Path, lang: str, phone_map: str | None = None) -> StockModel:
    """Every file is read now, and nothing is unpacked to disk."""
    path = Path(os.path.abspath(path))
    if path.is_dir():
        return _Layout(path, path).model(lang, phone_map)
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        raise InputError(f"{path} is neither a folder nor a whole zip. Give --model the model's folder.") from None
    with archive:
        return _Layout(path, zipfile.Path(archive)).model(lang, phone_map)


def _root(folder: Place) -> Place | None:
    """The folder itself, or the only one in it, as a zip and its unpacked copy have."""
    inner = [path for path in subfolders(folder) if path.name != "__MACOSX"]
    for candidate in [folder, *inner] if len(inner) == 1 else [folder]:
        if (candidate / "final.mdl").is_file() or (candidate / "am/final.mdl").is_file():
            return candidate
    return None


class _Layout:
    def __init__(self, path: Path, top: Place) -> None:
        root = _root(top)
        if root is None:
            raise InputError(f"{path} holds no final.mdl. Give --model an acoustic model.")
        if (root / MANIFEST).is_file():
            raise InputError(f"{path} is a packed model of aspiration's own. Unpack it, and give --model its folder.")
        self._path, self._root = path, root
        self._above: list[Place] = list(root.parents[:FOLDERS_UP]) if isinstance(root, Path) else []

    def _find(self, *names: str) -> ModelFile | None:
        """Vosk keeps the acoustic model's files in am/."""
        return ModelFile.first_of(*(folder / name for name in names for folder in (self._root, self._root / "am")))

    def _required(self, name: str) -> ModelFile:
        return self._find(name) or ModelFile.read(self._root / name)

    def _options(self, name: str, known: Known, skip_unknown: bool = False) -> Options:
        return read_options(self._find(name), known, skip_unknown)

    def model(self, lang: str, phone_map: str | None) -> StockModel:
        model = self._required("final.mdl")
        meta_file = None if is_nnet3(model) else self._find(mfa.META)
        meta = mfa.Meta(meta_file) if meta_file else None
        origin = Origin(self._path, lang, phone_map, self._phones(meta))
        if is_nnet3(model):
            return self._network(origin, model)
        files = GmmFiles(model, self._required("tree"), self._find("final.alimdl"))
        lda_file = self._find("final.mat", "lda.mat") if meta else self._find("final.mat")
        lda = parse_matrix(lda_file) if lda_file else None
        if meta:
            projection = Projection(lda, meta.splice() if lda_file else {})
            return StockGmm(origin, files, meta.front_ends(), meta.cmvn(), projection)
        cmvn = self._options("cmvn_opts", options.CMVN)
        splice, deltas = self._options("splice_opts", options.SPLICE), self._options("delta_opts", options.DELTAS)
        projection = Projection(lda, splice if lda_file else deltas)
        return StockGmm(origin, files, self._front_ends(GMM_CONFS, USUAL_MFCC), cmvn, projection)

    def _phones(self, meta: mfa.Meta | None) -> ModelFile:
        graphs = [folder / "phones.txt" for folder in subfolders(self._root) if folder.name.startswith("graph")]
        phones = self._find("phones.txt") or ModelFile.first_of(*graphs) or (meta.phones() if meta else None)
        if not phones:
            raise InputError(
                f"{self._root} has no phones.txt, so its phones have no names. "
                "Copy in that of the lang folder it was trained with, or ask its maker for it."
            )
        return phones

    def _front_ends(self, names: tuple[str, ...], usual: Options) -> list[FrontEnd]:
        """Those that the nearest folder with any settings describes, each without pitch and then with it."""
        for folder in [self._root / "conf", self._root, *(parent / "conf" for parent in self._above)]:
            files = {name: file for name in names if (file := ModelFile.first_of(folder / f"{name}.conf"))}
            plain = [
                FrontEnd(file.name, name.partition("_")[0], read_options(file, options.SPECTRAL))
                for name, file in files.items()
            ]
            if not plain:
                continue
            pitch_names = ["online_pitch.conf", "pitch.conf"] if names is NETWORK_CONFS else ["pitch.conf"]
            if not (pitch_file := ModelFile.first_of(*(folder / name for name in pitch_names))):
                return plain
            pitch = read_options(pitch_file, options.PITCH)
            return plain + [FrontEnd(each.source, each.kind, each.options, pitch) for each in plain]
        settings = " ".join(options.as_arguments(usual))
        log.warning(
            "Warning: no conf/%s.conf is in or above %s, so its MFCCs are taken to be the usual %s at 16 kHz. "
            "If its recipe's differ, copy that file into a conf/ folder there.",
            *(names[0], self._root, settings),
        )
        return [FrontEnd(settings, "mfcc", usual)]

    def _network(self, origin: Origin, model: ModelFile) -> StockNetwork:
        transitions, transitions_file, network = parse_nnet3(model)
        subsampling = self._subsampling() or (CHAIN_SUBSAMPLING if transitions.is_chain else 1)
        files = NetworkFiles(transitions, transitions_file, self._find("tree"), network, subsampling)
        extractor = self._extractor() if network.ivector_dimension else None
        deltas = self._options("delta_opts", options.DELTAS) if self._find("delta_opts") else None
        features = NetworkFeatures(self._network_cmvn(extractor), deltas, extractor)
        return StockNetwork(origin, files, self._front_ends(NETWORK_CONFS, USUAL_HIRES_MFCC), features)

    def _is_vosk(self) -> bool:
        return any((self._root / name).is_file() for name in ("am/final.mdl", "mfcc.conf", "ivector/final.ie"))

    def _subsampling(self) -> int | None:
        name = "frame-subsampling-factor"
        if file := self._find("frame_subsampling_factor"):
            return int(options.checked({name: file.text().strip()}, options.DECODING, file.name)[name])
        decoding = read_options(self._find("conf/model.conf", "conf/online.conf"), options.DECODING, skip_unknown=True)
        return int(decoding[name]) if name in decoding else None

    def _extractor(self) -> Extractor:
        # The paths in this file are those of the machine that wrote it, so only its numbers are read.
        settings = self._options("conf/ivector_extractor.conf", options.IVECTORS, skip_unknown=True)
        defaults = VOSK_IVECTORS if self._is_vosk() else {}
        return Extractor.read(find_extractor(self._root, self._above[:2]), defaults | settings)

    def _network_cmvn(self, extractor: Extractor | None) -> Options | OnlineCmvn:
        if self._find("online_cmvn") or (self._root / "am/global_cmvn.stats").is_file():
            confs = [folder / "conf/online_cmvn.conf" for folder in (self._root, *self._above)]
            settings = read_options(self._find("online_cmvn.conf") or ModelFile.first_of(*confs), options.ONLINE_CMVN)
            return OnlineCmvn(self._required("global_cmvn.stats"), settings)
        if self._find("cmvn_opts"):
            return self._options("cmvn_opts", options.CMVN)
        if extractor or self._is_vosk() or self._find("conf/online.conf"):
            return {"norm-means": "false"}
        log.warning(
            "Warning: %s has no cmvn_opts, so each speaker's mean is subtracted, as Kaldi's scripts would. "
            "If it was trained on raw features, write --norm-means=false into that file.",
            self._root,
        )
        return {}
