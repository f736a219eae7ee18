"""Recognise a corpus by what it holds."""

import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

from baseline_mfcc.corpus.commands import CommandRunner, refusal
from baseline_mfcc.corpus.common_voice import common_voice_lists, read_common_voice
from baseline_mfcc.corpus.conversions import is_command, understand
from baseline_mfcc.corpus.folder import Files, files_by_stem, read_folder
from baseline_mfcc.corpus.kaldi_dir import read_kaldi_dir
from baseline_mfcc.corpus.l2_arctic import is_l2_arctic, read_l2_arctic
from baseline_mfcc.corpus.lhotse import lhotse_manifests, read_lhotse
from baseline_mfcc.corpus.librispeech import is_librispeech, read_librispeech
from baseline_mfcc.corpus.nemo import is_nemo, read_nemo
from baseline_mfcc.corpus.records import Corpus, Utterance, printable
from baseline_mfcc.corpus.spreadsheet import read_spreadsheet
from baseline_mfcc.corpus.timit import SUBSETS, is_timit, read_timit
from baseline_mfcc.runtime.errors import InputError

LONGEST_NAME_BYTES, LONGEST_ID_BYTES = 200, 1000  # leaves room for a suffix, and for the output folder's path
# An id's folders must not take the place of a result, or of the output folder's own state.
RESULT_NAME = re.compile(r"\.aspiration|.*\.(textgrid|ctm|csv|tsv|jsonl?|html|ark|scp)", re.IGNORECASE)


def read_corpus(path: Path | str, allow_commands: bool = False) -> Corpus:
    """Read any supported layout. `TIMIT:train` and `TIMIT:core-test` pick that corpus's standard lists.

    Unless `allow_commands`, an utterance fails if its audio needs a command that is not a plain conversion.
    """
    path = Path(path)
    root, _, subset = str(path).rpartition(":")
    if subset in SUBSETS and root and not path.exists():
        corpus = read_timit(Path(root), files_by_stem(Path(root)), subset)
    else:
        corpus = _read_layout(path)
    if not corpus.size:
        raise InputError(
            f"{path} holds no utterances. Give a Kaldi data directory, a folder of audio with a .lab, .txt or "
            ".TextGrid beside each file, a CSV of paths and prompts, a Lhotse or NeMo manifest, "
            "or a TIMIT, LibriSpeech, Common Voice or L2-ARCTIC tree."
        )
    for utt, count in Counter(utterance.id for utterance in corpus.utterances).items():
        if count > 1:
            raise InputError(f"{path} lists {printable(utt)} {count} times. Give each utterance an id of its own.")
    _drop_unwritable(corpus)
    _settle_commands(corpus, allow_commands)
    return corpus


def _read_layout(path: Path) -> Corpus:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if common_voice_lists(path):
        return read_common_voice(path)
    if (path / "wav.scp").is_file():
        return read_kaldi_dir(path)
    if is_nemo(path):
        return read_nemo(path)
    if lhotse_manifests(path):
        return read_lhotse(path)
    if path.is_file():
        if path.suffix.lower() in (".csv", ".tsv"):
            return read_spreadsheet(path)
        raise InputError(
            f"{path} is a single file, and not a list of utterances. Give a corpus folder, a .csv or .tsv, "
            "or a Lhotse or NeMo manifest in UTF-8, with a JSON object on each line."
        )
    return _read_tree(path, files_by_stem(path))


def _read_tree(folder: Path, files: Files) -> Corpus:
    if is_timit(files):
        return read_timit(folder, files)
    if is_librispeech(files):
        return read_librispeech(folder, files)
    if is_l2_arctic(files):
        return read_l2_arctic(folder, files)
    corpus = read_folder(folder, files)
    if corpus.utterances:
        return corpus
    manifests = [file for file in sorted(folder.glob("[!.]*")) if is_nemo(file)]
    parts = [file.parent for file in sorted(folder.glob("*/wav.scp"))]
    if len(manifests) == 1 and not parts:
        return read_nemo(manifests[0])
    if manifests or parts:
        raise InputError(f"{folder} holds corpora of its own. Give one of {', '.join(map(str, manifests + parts))}.")
    return corpus


def _drop_unwritable(corpus: Corpus) -> None:
    kept = []
    for utterance in corpus.utterances:
        if reason := _why_unwritable(utterance):
            corpus.fail(utterance.id, reason, utterance.speaker)
        else:
            kept.append(utterance)
    corpus.utterances = kept


def _why_unwritable(utterance: Utterance) -> str | None:
    """Results bear the id as a file's name, and hold its id, speaker, prompt and path as UTF-8."""
    for field, text in ("id", utterance.id), ("speaker", utterance.speaker), ("path", utterance.audio):
        if printable(text) != text or "\n" in text:
            return f"Its {field}, {text[:200]!r}, is not UTF-8 or holds a control character. Rename it."
    if re.search("[\ud800-\udfff]", utterance.text):
        return "Its prompt holds half of a surrogate pair, which is no character. Correct it."
    *folders, _ = parts = utterance.id.split("/")
    if max(len(part.encode()) for part in parts) > LONGEST_NAME_BYTES or len(utterance.id.encode()) > LONGEST_ID_BYTES:
        return (
            f"Its id is too long to name a file: over {LONGEST_NAME_BYTES} bytes between slashes, "
            f"or {LONGEST_ID_BYTES} in all. Shorten it."
        )
    if {"", ".", ".."} & set(parts) or any(map(RESULT_NAME.fullmatch, folders)):
        return "Its id cannot name a file inside the output folder. Rename it."
    return None


def _settle_commands(corpus: Corpus, allowed: bool) -> None:
    commands = {utterance.audio for utterance in corpus.utterances if is_command(utterance.audio)}
    if commands and allowed:
        runner = CommandRunner.spooling()
        corpus.utterances = [replace(utterance, runner=runner) for utterance in corpus.utterances]
        return
    refused = {command for command in commands if not understand(command)}
    for utterance in corpus.utterances:
        if utterance.audio in refused:
            corpus.fail(utterance.id, refusal(utterance.audio), utterance.speaker)
    corpus.utterances = [utterance for utterance in corpus.utterances if utterance.audio not in refused]
