"""NeMo's manifests: `audio_filepath` and `text` on each line, and optionally `offset`, `duration` and `speaker`."""

import math
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

from baseline_mfcc.corpus.json_lines import MALFORMED, Entry, fault, first_entry, numbered_entries
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.spreadsheet import listed_file
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import nfc

SUFFIXES = (".json", ".jsonl", ".json.gz", ".jsonl.gz", ".manifest")


def is_nemo(path: Path) -> bool:
    try:
        return path.is_file() and path.name.lower().endswith(SUFFIXES) and "audio_filepath" in first_entry(path)
    except InputError:
        return False


def read_nemo(manifest: Path) -> Corpus:
    """An utterance's id is its audio's relative path without the suffix, and its times if it is only a part."""
    corpus, listed = Corpus(manifest, "NeMo manifest"), []
    for number, entry in numbered_entries(manifest):
        utt, place = f"line-{number}", f"{manifest}, line {number}"
        if entry is None:
            corpus.fail(utt, f"{place} is not a JSON object. Correct it.")
            continue
        try:
            listed.append(_unnamed_utterance(entry, manifest.parent))
        except UtteranceError as error:
            corpus.fail(utt, f"{place} {error}", _speaker(entry))
        except MALFORMED as error:
            corpus.fail(utt, f"{place} {fault(error)}. Correct it.", _speaker(entry))

    root, uses = _root(manifest, listed), Counter(utterance.audio for utterance in listed)
    for utterance in listed:
        stem = nfc(os.path.splitext(os.path.relpath(utterance.audio, root))[0])
        speaker = utterance.speaker or os.path.dirname(stem) or manifest.name.partition(".")[0]
        if utterance.start or uses[utterance.audio] > 1:
            times = (utterance.start, utterance.end) if utterance.end else (utterance.start,)
            stem += "".join(f"-{round(1000 * time):07d}" for time in times)
        corpus.utterances.append(replace(utterance, id=stem, speaker=speaker))
    return corpus


def _unnamed_utterance(entry: Entry, folder: Path) -> Utterance:
    audio, text = listed_file(entry["audio_filepath"], folder), entry["text"]
    if not isinstance(text, str):
        raise UtteranceError("has no prompt in its text. Add it.")
    start, duration = float(entry.get("offset") or 0), float(entry.get("duration") or 0)
    if not (0 <= start < math.inf and 0 <= duration < math.inf):
        raise UtteranceError("has an offset or a duration that is not a number of seconds. Correct it.")
    # Without an offset, the duration is only the file's length, rounded, for sorting into batches.
    end = start + duration if duration and entry.get("offset") is not None else None
    sex = str(entry.get("gender") or "")[:1].lower()
    return Utterance("", _speaker(entry), text, audio, start, end, sex)


def _speaker(entry: Entry) -> str:
    names = [entry.get(key) for key in ("speaker", "speaker_id")]
    return nfc(next((str(name) for name in names if name is not None), ""))


def _root(manifest: Path, utterances: list[Utterance]) -> str:
    """The manifest's folder if all the audio is under it, or else the deepest folder that holds it all."""
    own = os.path.abspath(manifest.parent)
    common = os.path.commonpath([os.path.dirname(utterance.audio) for utterance in utterances] or [own])
    return own if os.path.commonpath([own, common]) == own else common
