"""Folders of audio with a transcript beside each file."""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from baseline_mfcc.corpus.audio import AUDIO_SUFFIXES
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.transcripts import textgrid_utterances
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, read_text

TRANSCRIPT_SUFFIXES = (".lab", ".txt", ".textgrid")
Files = dict[str, dict[str, Path]]


def files_by_stem(folder: Path) -> Files:
    """Every visible file below `folder`, by its relative path without the suffix, then by lower-case suffix."""
    files: Files = defaultdict(dict)
    seen = set()
    for parent, folders, names in os.walk(folder.absolute(), followlinks=True):
        real = os.path.realpath(parent)
        folders[:] = sorted(name for name in folders if name[0] != "." and real not in seen)
        prefix = os.path.relpath(parent, folder).removeprefix(".")
        for name in sorted(names) if real not in seen else ():
            stem, suffix = os.path.splitext(name)
            if name[0] != ".":
                files[nfc(os.path.join(prefix, stem))][suffix.lower()] = Path(parent, name)
        seen.add(real)
    return dict(sorted(files.items()))


def recordings_among(files: dict[str, Path]) -> list[Path]:
    return [path for suffix, path in files.items() if suffix in AUDIO_SUFFIXES]


def read_folder(folder: Path, files: Files, speaker_of: Callable[[str], str] = os.path.dirname) -> Corpus:
    corpus = Corpus(folder, "folder of audio and transcripts")
    folders_with_audio = {os.path.dirname(utt) for utt, found in files.items() if recordings_among(found)}
    own_name = corpus.name
    for utt, found in files.items():
        recordings, speaker = recordings_among(found), speaker_of(utt) or own_name
        transcripts = [found[suffix] for suffix in TRANSCRIPT_SUFFIXES if suffix in found]
        if len(recordings) > 1:
            corpus.fail(utt, f"{' and '.join(map(str, recordings))} share one name. Keep one, or rename one.", speaker)
        elif recordings and not transcripts:
            corpus.fail(utt, f"{recordings[0]} has no .lab, .txt or .TextGrid beside it. Add its prompt.", speaker)
        elif recordings:
            try:
                corpus.utterances += _utterances(transcripts[0], Utterance(utt, speaker, "", str(recordings[0])))
            except InputError as error:
                corpus.fail(utt, str(error), speaker)
        elif transcripts and os.path.dirname(utt) in folders_with_audio and not _is_documentation(utt):
            corpus.fail(utt, f"{transcripts[0]} has no recording. Add it, or remove the transcript.", speaker)
    return corpus


def _is_documentation(stem: str) -> bool:
    return os.path.basename(stem).lower() in ("readme", "license", "licence", "notes", "lexicon")


def _utterances(transcript: Path, whole: Utterance) -> list[Utterance]:
    if transcript.suffix.lower() == ".textgrid":
        return textgrid_utterances(transcript, whole)
    return [replace(whole, text=" ".join(read_text(transcript).split()))]
