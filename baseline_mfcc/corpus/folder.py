"""Folders of audio with a transcript beside each file."""

import os
from collections import defaultdict
from pathlib import Path

from baseline_mfcc.corpus.audio import AUDIO_SUFFIXES
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import PAUSE_LABELS, find_tier, read_tiers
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


def read_folder(folder: Path, files: Files) -> Corpus:
    corpus = Corpus(folder, "folder of audio and transcripts")
    folders_with_audio = {os.path.dirname(utt) for utt, found in files.items() if recordings_among(found)}
    for utt, found in files.items():
        recordings = recordings_among(found)
        transcripts = [found[suffix] for suffix in TRANSCRIPT_SUFFIXES if suffix in found]
        if len(recordings) > 1:
            corpus.fail(utt, f"{' and '.join(map(str, recordings))} share one name. Keep one, or rename one.")
        elif recordings and not transcripts:
            corpus.fail(utt, f"{recordings[0]} has no .lab, .txt or .TextGrid beside it. Add its prompt.")
        elif recordings:
            try:
                speaker = os.path.dirname(utt) or corpus.name
                corpus.utterances.append(Utterance(utt, speaker, _prompt(transcripts[0]), str(recordings[0])))
            except InputError as error:
                corpus.fail(utt, str(error))
        elif transcripts and os.path.dirname(utt) in folders_with_audio and not _is_documentation(utt):
            corpus.fail(utt, f"{transcripts[0]} has no recording beside it. Add it, or remove the transcript.")
    return corpus


def _is_documentation(stem: str) -> bool:
    return os.path.basename(stem).lower() in ("readme", "license", "licence", "notes", "lexicon")


def _prompt(path: Path) -> str:
    if path.suffix.lower() != ".textgrid":
        return " ".join(read_text(path).split())
    tiers = read_tiers(path)
    intervals = find_tier(tiers, "word", "text", "utterance", "sentence", "transcript")
    if intervals is None and len(tiers) != 1:
        raise InputError(f"{path} has no tier named words or text. Rename the tier that holds the prompt.")
    labels = [label for _, _, label in (next(iter(tiers.values())) if intervals is None else intervals)]
    return " ".join(label for label in labels if label.lower() not in PAUSE_LABELS)
