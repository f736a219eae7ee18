"""Kaldi data directories: wav.scp and text, and the optional tables beside them."""

import math
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path

from baseline_mfcc.corpus.conversions import anchored
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import nfc, numbered_lines, write_lines

SIDE_NAMES = {"A": "A", "B": "B", "1": "A", "2": "B"}


def read_keyed(path: Path) -> dict[str, str]:
    """A Kaldi table: a key, white space, and the rest of the line. A missing file is an empty table."""
    entries: dict[str, str] = {}
    for number, line in numbered_lines(path) if path.exists() else ():
        key, value = [*line.split(None, 1), ""][:2]
        if entries.setdefault(nfc(key), value) != value:
            raise InputError(f"{path}, line {number}: {key} is listed twice, differently. Keep one line.")
    return entries


def read_kaldi_dir(folder: Path) -> Corpus:
    if not (folder / "text").is_file():
        raise InputError(f"{folder} has a wav.scp but no text. Add a line `<utterance> <prompt>` for each.")
    recordings, texts, segments, speakers, sexes = (
        read_keyed(folder / name) for name in ("wav.scp", "text", "segments", "utt2spk", "spk2gender")
    )
    phones, sides = _prescribed_phones(folder), _sides(folder / "reco2file_and_channel")
    # As in Kaldi, then beside the list, then from the corpus's root, as speechocean762 has it.
    locate = cache(partial(anchored, folders=[os.curdir, folder, os.path.dirname(os.path.abspath(folder))]))
    corpus = Corpus(folder, "Kaldi data directory")
    for utt in sorted({*(segments or recordings), *texts, *speakers}):
        try:
            if segments and utt not in segments:
                raise UtteranceError(f"{folder / 'segments'} has no line for it. Add one.")
            recording, start, end, channel = _segment(segments[utt], folder) if segments else (utt, 0, None, None)
            for name, table, key in ("wav.scp", recordings, recording), ("text", texts, utt):
                if not table.get(key):
                    raise UtteranceError(f"{folder / name} has nothing for {key}. Add it.")
            if speakers and not speakers.get(utt):
                raise UtteranceError(f"{folder / 'utt2spk'} names no speaker for it. Add one.")
        except UtteranceError as error:
            corpus.fail(utt, str(error), nfc(speakers.get(utt, "")))
            continue
        speaker, audio = nfc(speakers.get(utt, recording)), locate(recordings[recording])
        sex = sexes.get(speaker, "")[:1].lower()
        picked = sides.get(recording) if channel is None else channel
        corpus.utterances.append(
            Utterance(utt, speaker, texts[utt], audio, start, end, sex, phones.get(utt), channel=picked)
        )
    return corpus


def _sides(path: Path) -> dict[str, str]:
    """By recording. Recipes write a call's sides as A and B, or as 1 and 2; any other name picks no channel."""
    sides = {}
    for recording, line in read_keyed(path).items():
        if len(line.split()) != 2:
            raise InputError(f"{path} has `{line}` for {recording}. Write a file's name, then a side such as A.")
        if side := SIDE_NAMES.get(line.split()[1].upper()):
            sides[recording] = side
    return sides


def _segment(line: str, folder: Path) -> tuple[str, float, float | None, int | None]:
    try:
        recording, start_text, end_text, *rest = line.split()
        start, end = float(start_text), float(end_text)
        (channel,) = [int(value) for value in rest] if rest else (None,)
        if not (0 <= start < math.inf and (start < end < math.inf or end == -1) and (channel or 0) >= 0):
            raise ValueError
    except ValueError:
        raise UtteranceError(
            f"{folder / 'segments'} has `{line}` for it. Write a recording, then a start and a later end "
            "in seconds, with a decimal point (an end of -1 is the recording's end)."
        ) from None
    return nfc(recording), start, None if end == -1 else end, channel


def _prescribed_phones(folder: Path) -> dict[str, tuple[tuple[str, ...], ...]]:
    path = folder / "text-phone"
    if not path.exists():
        path = folder.resolve().parent / "resource/text-phone"  # where speechocean762 has it
    words: dict[str, dict[int, tuple[str, ...]]] = defaultdict(dict)
    for key, phones in read_keyed(path).items():
        utt, _, index = key.rpartition(".")
        if not index.isdecimal():
            raise InputError(f"{path}: the key {key} is not `<utterance>.<word index>`. Correct it.")
        words[utt][int(index)] = tuple(phones.split())
    return {utt: tuple(by_index[index] for index in sorted(by_index)) for utt, by_index in words.items()}


def write_kaldi_dir(folder: Path, utterances: Sequence[Utterance]) -> None:
    """A data directory that points to the utterances' own audio."""
    keyed = sorted((table_key(utterance.id), utterance) for utterance in utterances)
    cut = any(u.start or u.end or isinstance(u.channel, int) for _, u in keyed)
    tables = {
        "wav.scp": [f"{key} {u.audio}" for key, u in keyed],
        "text": [" ".join([key, *u.text.split()]) for key, u in keyed],
        "utt2spk": [f"{key} {table_key(u.speaker)}" for key, u in keyed],
        "spk2gender": sorted({f"{table_key(u.speaker)} {u.sex}" for _, u in keyed if u.sex}),
        "segments": [_segment_line(key, u) for key, u in keyed if cut],
        "reco2file_and_channel": [f"{key} {key} {u.channel}" for key, u in keyed if isinstance(u.channel, str)],
        "text-phone": [f"{key}.{n} {' '.join(word)}" for key, u in keyed for n, word in enumerate(u.phones or ())],
    }
    for name, lines in tables.items():
        if lines or name in ("wav.scp", "text"):
            write_lines(folder / name, lines)
        else:
            (folder / name).unlink(missing_ok=True)


def _segment_line(key: str, utterance: Utterance) -> str:
    line = f"{key} {key} {utterance.start} {utterance.end or -1}"
    return f"{line} {utterance.channel}" if isinstance(utterance.channel, int) else line
