"""Recognise a corpus by what it holds."""

from collections import Counter
from pathlib import Path

from baseline_mfcc.corpus.common_voice import common_voice_lists, read_common_voice
from baseline_mfcc.corpus.folder import files_by_stem, read_folder
from baseline_mfcc.corpus.kaldi_dir import read_kaldi_dir
from baseline_mfcc.corpus.librispeech import is_librispeech, read_librispeech
from baseline_mfcc.corpus.manifests import lhotse_manifests, read_lhotse, read_spreadsheet
from baseline_mfcc.corpus.records import Corpus
from baseline_mfcc.corpus.timit import SUBSETS, is_timit, read_timit
from baseline_mfcc.runtime.errors import InputError


def read_corpus(path: Path | str, allow_commands: bool = False) -> Corpus:
    """Read any supported layout. `TIMIT:train` and `TIMIT:core-test` pick that corpus's standard lists."""
    path = Path(path)
    root, _, subset = str(path).rpartition(":")
    if subset in SUBSETS and root and not path.exists():
        corpus = read_timit(Path(root), files_by_stem(Path(root)), subset)
    else:
        corpus = _read_layout(path)
    if not corpus.size:
        raise InputError(
            f"{path} holds no utterances. Give a Kaldi data directory, a folder of audio with a .lab, .txt or "
            ".TextGrid beside each file, a CSV of paths and prompts, or a TIMIT, LibriSpeech or Common Voice tree."
        )
    for utt, count in Counter(utterance.id for utterance in corpus.utterances).items():
        if count > 1:
            raise InputError(f"{path} lists {utt} {count} times. Give each utterance an id of its own.")
        if {"", ".", ".."} & set(utt.split("/")) or "\0" in utt or len(Path(utt).name.encode()) > 200:
            corpus.fail(utt, "Its id cannot name a file inside the output folder. Rename it.")
    return corpus


def _read_layout(path: Path) -> Corpus:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if common_voice_lists(path):
        return read_common_voice(path)
    if (path / "wav.scp").is_file():
        return read_kaldi_dir(path)
    if lhotse_manifests(path):
        return read_lhotse(path)
    if path.is_file():
        if path.suffix.lower() in (".csv", ".tsv"):
            return read_spreadsheet(path)
        raise InputError(f"{path} is a single file. Give a corpus folder, a .csv or .tsv, or a Lhotse manifest.")
    files = files_by_stem(path)
    if is_timit(files):
        return read_timit(path, files)
    return read_librispeech(path, files) if is_librispeech(files) else read_folder(path, files)
