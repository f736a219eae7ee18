"""Online i-vectors and online CMVN, as Kaldi's nnet3 recipes compute them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from baseline_mfcc.kaldi import options as kaldi_options
from baseline_mfcc.kaldi.binary import from_archive, to_archive
from baseline_mfcc.kaldi.model_files import ModelFile, Place
from baseline_mfcc.kaldi.options import Options, as_arguments, as_config, read_options
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.runtime.errors import InputError

PERIOD = 10  # frames for each i-vector
FILE_OPTIONS = {
    "final.ie": "--ivector-extractor=",
    "final.dubm": "--diag-ubm=",
    "final.mat": "--lda-matrix=",
    "global_cmvn.stats": "--global-cmvn-stats=",
}


def _one_speaker(count: int, prefix: str) -> Piped:
    """A spk2utt table for the keys of `to_archive`."""
    return Piped(" ".join(["speaker", *map(str, range(count)), "\n"]).encode(), prefix)


@dataclass(frozen=True)
class OnlineCmvn:
    global_stats: ModelFile
    options: Options

    def __call__(self, utterances: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The features of one speaker's utterances, in order."""
        options: list[str | Piped] = [*as_arguments(self.options), _one_speaker(len(utterances), "--spk2utt=ark:")]
        inputs = Piped(self.global_stats.data), Piped(to_archive(utterances), "ark:")
        return from_archive(run_program("apply-cmvn-online", *options, *inputs, "ark:-", about=self.global_stats.name))


@dataclass(frozen=True)
class Extractor:
    name: str
    options: Options
    inputs: list[Piped]

    @classmethod
    def read(cls, folder: Place, options: Options) -> "Extractor":
        """From a recipe's extractor/, an online model's ivector_extractor/ or Vosk's ivector/."""
        inputs = [Piped(ModelFile.read(folder / name).data, option) for name, option in FILE_OPTIONS.items()]
        splice = read_options(ModelFile.first_of(folder / "splice.conf", folder / "splice_opts"), kaldi_options.SPLICE)
        cmvn = read_options(ModelFile.first_of(folder / "online_cmvn.conf"), kaldi_options.ONLINE_CMVN)
        inputs += [Piped(as_config(splice), "--splice-config="), Piped(as_config(cmvn), "--cmvn-config=")]
        if (folder / "online_cmvn_iextractor").is_file():
            options = options | {"online-cmvn-iextractor": "true"}
        return cls(f"the i-vector extractor in {folder}", options | {"ivector-period": str(PERIOD)}, inputs)

    def __call__(self, utterances: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The i-vectors of one speaker's utterances, each starting from what the earlier ones showed."""
        options: list[str | Piped] = ["--num-threads=1", *as_arguments(self.options), *self.inputs]
        tables = _one_speaker(len(utterances), "ark:"), Piped(to_archive(utterances), "ark:")
        return from_archive(run_program("ivector-extract-online2", *options, *tables, "ark:-", about=self.name))


def subfolders(folder: Place) -> list[Place]:
    try:
        return sorted((path for path in folder.iterdir() if path.is_dir()), key=str)
    except OSError:
        return []


def find_extractor(model: Place, above: Iterable[Place]) -> Place:
    """In the model's folder, or else in the nearest folder above it, where recipes keep it as nnet3/extractor."""
    found = [folder for folder in subfolders(model) if (folder / "final.ie").is_file()]
    wanted_id = ModelFile.first_of(model / "final.ie.id")
    for parent in above:
        if found:
            break
        near = [folder for group in (parent, *subfolders(parent)) for folder in subfolders(group)]
        found = [folder for folder in near if folder.name.startswith("extractor") and _has_id(folder, wanted_id)]
    if not found:
        raise InputError(
            f"{model} takes i-vectors, but its extractor is neither in it nor beside it. "
            "Copy or link the folder with final.ie into it, as ivector_extractor."
        )
    if len({ModelFile.read(folder / "final.ie").data for folder in found}) > 1:
        raise InputError(
            f"{model} takes i-vectors, and could mean {' or '.join(map(str, found))}. "
            "Keep only its own extractor in it, as ivector_extractor."
        )
    return found[0]


def _has_id(folder: Place, wanted: ModelFile | None) -> bool:
    own = ModelFile.first_of(folder / "final.ie.id")
    return (folder / "final.ie").is_file() and not (own and wanted and own.data.strip() != wanted.data.strip())
