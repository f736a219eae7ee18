"""A CSV or TSV of paths and prompts."""

import os
from pathlib import Path

from baseline_mfcc.corpus.conversions import anchored, is_command
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import nfc, read_table


def listed_file(path: str, folder: Path) -> str:
    """A path in a list resolves from the list's own folder: the working directory may hold another pupil's."""
    if not path.strip() or is_command(path):
        raise UtteranceError("names no file. Add one.")
    return anchored(path, [folder])


def read_spreadsheet(listing: Path) -> Corpus:
    """Columns `path` and `prompt`, and optionally `id`, `speaker` and `sex`."""
    corpus = Corpus(listing, "table of paths and prompts")
    for row in read_table(listing, [("path", "audio", "file", "wav"), ("prompt", "text", "sentence", "transcript")]):
        path = row["path"].replace("\\", "/")
        try:
            audio = listed_file(path, listing.parent)
        except UtteranceError as error:
            utt = row.get("id") or f"line-{row['line']}"
            corpus.fail(nfc(utt), f"{listing}, line {row['line']} {error}", nfc(row.get("speaker", "")))
            continue
        utt = nfc(row.get("id") or os.path.normpath(os.path.splitext(path)[0]).lstrip("./"))
        speaker = nfc(row.get("speaker") or os.path.dirname(utt) or listing.stem)
        sex = (row.get("sex") or row.get("gender", ""))[:1].lower()
        corpus.utterances.append(Utterance(utt, speaker, row["prompt"], audio, sex=sex))
    return corpus
