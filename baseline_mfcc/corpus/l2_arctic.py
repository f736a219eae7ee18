"""L2-ARCTIC: a folder for each speaker, with wav/, transcript/, textgrid/ and annotation/ apart."""

import os
from pathlib import Path

from baseline_mfcc.corpus.folder import Files, read_folder, recordings_among
from baseline_mfcc.corpus.records import Corpus

LAYOUT = "L2-ARCTIC"
SPONTANEOUS = "suitcase_corpus"  # has a file for each speaker, named after them


def _sibling(stem: str, own: str, other: str) -> str | None:
    """`ABA/transcript/a1` for `ABA/wav/a1`, or None for a stem that is not in a folder named `own`."""
    folder, name = os.path.split(stem)
    speaker, kind = os.path.split(folder)
    return os.path.join(speaker, other, name) if kind == own else None


def is_l2_arctic(files: Files) -> bool:
    recorded = (stem for stem, found in files.items() if recordings_among(found))
    return any(".txt" in files.get(_sibling(stem, "wav", "transcript") or "", {}) for stem in recorded)


def read_l2_arctic(folder: Path, files: Files) -> Corpus:
    beside: Files = {}
    for stem, found in files.items():
        place = _sibling(stem, "transcript", "wav") or stem
        beside[place] = beside.get(place, {}) | found

    def speaker_of(utt: str) -> str:
        *folders, name = [folder.resolve().name, *utt.split("/")]
        owner = folders[-2] if len(folders) > 1 and folders[-1] == "wav" else folders[-1]
        return name.upper() if owner == SPONTANEOUS else owner

    corpus = read_folder(folder, dict(sorted(beside.items())), speaker_of)
    corpus.layout = LAYOUT
    return corpus
