"""Mozilla Common Voice: clips/ and its lists."""

import re
from collections.abc import Iterator
from pathlib import Path

from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.spreadsheet import listed_file
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import read_text
from baseline_mfcc.runtime.progress import log

# invalidated.tsv is left out: listeners found that those clips do not say their sentence.
LISTS = ("validated.tsv", "train.tsv", "dev.tsv", "test.tsv", "other.tsv")
# A spreadsheet or a data frame quotes cells when it saves a list again. No quotation reaches over a tab.
CELL = re.compile(r'(?: *"((?:[^"\t]|"")*+)" *|([^\t\n]*))([\t\n])')


def common_voice_lists(path: Path) -> list[Path]:
    """The lists of a Common Voice tree, or `path` itself if it is one of them."""
    if path.is_file():
        return [path] if path.name in (*LISTS, "invalidated.tsv") and (path.parent / "clips").is_dir() else []
    return [path / name for name in LISTS if (path / name).is_file() and (path / "clips").is_dir()]


def read_common_voice(path: Path) -> Corpus:
    corpus, utterances = Corpus(path, "Common Voice"), dict[str, Utterance]()
    for listing in common_voice_lists(path):
        rows = _rows(listing)
        header = [name.lower() for name in next(rows, (0, []))[1]]
        if not {"client_id", "path", "sentence"} <= set(header):
            raise InputError(
                f"{listing} does not start with the columns client_id, path and sentence, parted by tabs. "
                "Use the published file."
            )
        clips = listing.parent / "clips"
        for number, cells in rows:
            row = dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
            utt = Path(row["path"]).stem or f"{listing.stem}-line-{number}"
            speaker = row["client_id"] or utt
            try:
                if any(cells[len(header) :]):
                    raise UtteranceError("has more cells than the header. Remove a tab.")
                clip = listed_file(row["path"], clips)
            except UtteranceError as error:
                corpus.fail(utt, f"{listing}, line {number} {error}", speaker)
                continue
            sex = {"fem": "f", "mal": "m"}.get(row.get("gender", "")[:3].lower(), "")
            utterances[utt] = Utterance(utt, speaker, row["sentence"], clip, sex=sex)
    corpus.utterances = [utterances[utt] for utt in sorted(utterances)]
    return corpus


def _rows(listing: Path) -> Iterator[tuple[int, list[str]]]:
    """Split by hand: as published, the lists are not quoted, and their sentences hold bare quotation marks."""
    text = read_text(listing)
    if not text.endswith("\n"):
        log.warning("Warning: %s does not end with a line break. If it was cut short, restore it.", listing)
    number, cells = 1, list[str]()
    for match in CELL.finditer(text + "\n"):
        quoted, bare, separator = match.groups()
        cells.append((bare if quoted is None else quoted.replace('""', '"')).strip())
        if separator == "\n":
            if any(cells):
                yield number, cells
            cells = []
        number += match[0].count("\n")
