"""Corpora listed in a file: a CSV or TSV of paths and prompts, or Lhotse's manifests."""

import gzip
import json
import os
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, read_table

LHOTSE_SUFFIXES = (".jsonl", ".jsonl.gz")


def _located(path: str, listing: Path) -> str:
    return os.path.abspath(path if os.path.exists(path) else listing.parent / path)


def read_spreadsheet(listing: Path) -> Corpus:
    """Columns `path` and `prompt`, and optionally `id`, `speaker` and `sex`. Paths are never commands."""
    corpus = Corpus(listing, "table of paths and prompts")
    for row in read_table(listing, [("path", "audio", "file", "wav"), ("prompt", "text", "sentence", "transcript")]):
        path = row["path"].replace("\\", "/")
        if not path or path.endswith("|"):
            corpus.fail(
                row.get("id") or f"line-{row['line']}",
                f"{listing}, line {row['line']} names no file. Add one.",
            )
            continue
        utt = nfc(row.get("id") or os.path.normpath(os.path.splitext(path)[0]).lstrip("./"))
        speaker = nfc(row.get("speaker") or os.path.dirname(utt) or listing.stem)
        sex = (row.get("sex") or row.get("gender", ""))[:1].lower()
        corpus.utterances.append(Utterance(utt, speaker, row["prompt"], _located(path, listing), sex=sex))
    return corpus


def lhotse_manifests(path: Path) -> list[Path]:
    """A cut manifest, or a folder's cuts, or else its recordings and supervisions."""
    if path.is_file():
        return [path] if path.name.endswith(LHOTSE_SUFFIXES) else []
    found = sorted(file for file in path.glob("*.jsonl*") if file.name.endswith(LHOTSE_SUFFIXES))
    cuts = [file for file in found if "cuts" in file.name]
    return cuts or [file for file in found if "recordings" in file.name or "supervisions" in file.name]


def _entries(path: Path) -> Iterator[dict[str, Any]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        yield from (json.loads(line) for line in lines if line.strip())


def read_lhotse(path: Path) -> Corpus:
    corpus, recordings = Corpus(path, "Lhotse manifests"), {}
    supervisions: list[tuple[dict[str, Any], float, Path]] = []
    manifest = path
    try:
        for manifest in lhotse_manifests(path):
            for entry in _entries(manifest):
                if "sources" in entry:
                    recordings[entry["id"]] = entry
                elif "supervisions" in entry:
                    recordings[entry["recording"]["id"]] = entry["recording"]
                    supervisions += [(found, entry["start"], manifest) for found in entry["supervisions"]]
                else:
                    supervisions.append((entry, 0.0, manifest))
        for supervision, offset, manifest in supervisions:
            _add_supervision(corpus, supervision, offset, recordings.get(supervision["recording_id"]), manifest)
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error) as error:
        raise InputError(
            f"{manifest} is not a Lhotse manifest of recordings, supervisions or unmixed cuts ({error!r}). "
            "Write it again with Lhotse."
        ) from None
    return corpus


def _add_supervision(
    corpus: Corpus,
    supervision: dict[str, Any],
    offset: float,
    recording: dict[str, Any] | None,
    manifest: Path,
) -> None:
    utt, channel = str(supervision["id"]), supervision.get("channel", 0)
    channel = channel[0] if isinstance(channel, list) else channel
    sources = [source for source in recording["sources"] if channel in source["channels"]] if recording else []
    if not recording or not sources:
        return corpus.fail(utt, f"{manifest}: its recording is not listed. Pass the folder with both manifests.")
    source = sources[0]
    if source["type"] not in ("file", "command") or recording.get("transforms"):
        return corpus.fail(utt, f"{manifest}: its audio is transformed or not local. Save it with `save_audios`.")
    audio = f"{source['source']} |" if source["type"] == "command" else _located(source["source"], manifest)
    start = offset + supervision["start"]
    if not 0 <= start < start + supervision["duration"] < float("inf"):
        return corpus.fail(utt, f"{manifest}: it does not lie within its cut or recording. Correct its times.")
    corpus.utterances.append(
        Utterance(
            utt,
            str(supervision.get("speaker") or recording["id"]),
            str(supervision.get("text") or ""),
            audio,
            start,
            start + supervision["duration"],
            sex=(supervision.get("gender") or "")[:1].lower(),
            folder=str(manifest.parent),
            channel=source["channels"].index(channel),
        )
    )
