"""Lhotse's manifests: cuts, or recordings and supervisions."""

import math
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.corpus.conversions import anchored
from baseline_mfcc.corpus.json_lines import MALFORMED, Entry, fault, first_entry, numbered_entries
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.spreadsheet import listed_file
from baseline_mfcc.runtime.errors import InputError, UtteranceError

SUFFIXES = (".jsonl", ".jsonl.gz")


class _Supervision(NamedTuple):
    entry: Entry
    place: str  # its file and line
    recording: Entry | None = None  # a cut brings its own
    offset: float = 0.0


def lhotse_manifests(path: Path) -> list[Path]:
    """A cut manifest, or a folder's cuts, or else its recordings and supervisions."""
    if path.is_file():
        return [path] if path.name.endswith(SUFFIXES) else []
    found = sorted(file for file in path.glob("*.jsonl*") if file.name.endswith(SUFFIXES))
    cuts = [file for file in found if "cuts" in file.name]
    return cuts or [file for file in found if "recordings" in file.name or "supervisions" in file.name]


def read_lhotse(path: Path) -> Corpus:
    corpus, recordings = Corpus(path, "Lhotse manifests"), dict[str, Entry]()
    supervisions: list[_Supervision] = []
    for manifest in lhotse_manifests(path):
        if not first_entry(manifest).keys() & {"sources", "supervisions", "recording_id", "tracks"}:
            raise InputError(
                f"{manifest} is neither a Lhotse manifest of recordings, supervisions or cuts, nor a NeMo manifest "
                "with audio_filepath and text. Write it again, with a JSON object on each line."
            )
        for number, entry in numbered_entries(manifest):
            place = f"{manifest}, line {number}"
            if entry and "sources" in entry:
                recordings[str(entry.get("id"))] = entry
                continue
            try:
                supervisions += _supervisions(entry, place)
            except UtteranceError as error:
                corpus.fail(str((entry or {}).get("id", f"{manifest.name}-line-{number}")), f"{place} {error}")

    folder = path.parent if path.is_file() else path
    for supervision in supervisions:
        entry = supervision.entry
        utt, speaker = str(entry.get("id", supervision.place)), str(entry.get("speaker") or "")
        try:
            recording = supervision.recording or recordings.get(str(entry["recording_id"]))
            corpus.utterances.append(_utterance(entry, supervision.offset, recording, folder))
        except UtteranceError as error:
            corpus.fail(utt, f"{supervision.place} {error}", speaker)
        except MALFORMED as error:
            corpus.fail(utt, f"{supervision.place} {fault(error)}. Write it again with Lhotse.", speaker)
    return corpus


def _supervisions(entry: Entry | None, place: str) -> list[_Supervision]:
    if entry is None:
        raise UtteranceError("is not a JSON object. Write the manifest again with Lhotse.")
    if "tracks" in entry:
        raise UtteranceError("is a mixed cut. Save its audio with `save_audios`.")
    if "supervisions" not in entry:
        return [_Supervision(entry, place)]
    try:
        recording, offset = dict(entry["recording"]), float(entry["start"])
        return [_Supervision(dict(found), place, recording, offset) for found in entry["supervisions"]]
    except MALFORMED as error:
        raise UtteranceError(f"{fault(error)}. Write it again with Lhotse.") from None


def _utterance(supervision: Entry, offset: float, recording: Entry | None, folder: Path) -> Utterance:
    if not recording:
        raise UtteranceError("names a recording that is not listed. Give the folder with both manifests.")
    channels = supervision.get("channel", 0)
    channels = channels if isinstance(channels, list) else [channels]
    source = next((source for source in recording["sources"] if channels[0] in source["channels"]), None)
    if not source:
        raise UtteranceError(f"names channel {channels[0]}, which its recording lacks. Correct it.")
    transformed = any(transform["name"] != "Resample" for transform in recording.get("transforms") or ())
    if source["type"] not in ("file", "command") or transformed:
        raise UtteranceError("has audio that is transformed or not local. Save it with `save_audios`.")
    if source["type"] == "command":
        audio = anchored(source["source"].rstrip("| ") + " |", [folder])
    else:
        audio = listed_file(source["source"], folder)
    start = offset + supervision["start"]
    end = start + supervision["duration"]
    if not 0 <= start < end < math.inf:
        raise UtteranceError("does not lie within its cut or recording. Correct its times.")
    spans_source = len(channels) > 1 and set(channels) >= set(source["channels"])
    return Utterance(
        str(supervision["id"]),
        str(supervision.get("speaker") or recording["id"]),
        str(supervision.get("text") or ""),
        audio,
        start,
        end,
        sex=(supervision.get("gender") or "")[:1].lower(),
        channel=None if spans_source else source["channels"].index(channels[0]),
    )
