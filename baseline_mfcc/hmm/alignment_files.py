"""Phone labels from a CTM file, a Kaldi alignment folder or TextGrids, matched to a corpus's utterances."""

import gzip
import math
import os
import zlib
from collections import Counter, defaultdict
from functools import lru_cache
from pathlib import Path

from baseline_mfcc.corpus.folder import files_by_stem
from baseline_mfcc.corpus.kaldi_dir import read_keyed
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key
from baseline_mfcc.corpus.textgrid import Interval, read_tiers, utterance_tiers
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.hmm.labels import Labels, labels_beside, tier_labels
from baseline_mfcc.kaldi.model_files import ModelFile, read_symbols
from baseline_mfcc.kaldi.pipes import Piped, run_program
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import nfc, numbered_lines, read_text

Rows = dict[str, list[Interval]]


def read_ctm(path: Path) -> Rows:
    """By the first column, whatever the channel."""
    return _without_channels(_read_channels(path))


def _read_channels(path: Path) -> dict[tuple[str, str], list[Interval]]:
    rows = defaultdict(list)
    for number, line in numbered_lines(path):
        if line.startswith(";;"):
            continue
        try:
            key, channel, start, length, label, *_ = nfc(line).split()
            if not 0 <= float(start) <= float(start) + float(length) < math.inf:
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {number}: `{line[:80]}` is not `utterance channel start duration phone`, "
                "with times in seconds and a decimal point. Correct it."
            ) from None
        rows[key, channel].append(Interval(float(start), round(float(start) + float(length), 5), label))
    return {key: sorted(intervals) for key, intervals in rows.items()}


def _without_channels(channels: dict[tuple[str, str], list[Interval]]) -> Rows:
    rows: Rows = defaultdict(list)
    for (key, _), intervals in channels.items():
        rows[key] += intervals
    return {key: sorted(intervals) for key, intervals in rows.items()}


def _table(corpus: Corpus, name: str) -> dict[str, str]:
    return read_keyed(corpus.path / name) if corpus.path.is_dir() else {}


def ctm_labels(path: Path, corpus: Corpus) -> dict[str, Labels]:
    """A CTM is keyed by utterance, by recording, or by the file and channel of reco2file_and_channel."""
    channels = _read_channels(path)
    rows = _without_channels(channels)
    for recording, place in _table(corpus, "reco2file_and_channel").items():
        file, side = [*nfc(place).split(), "", ""][:2]
        if (file, side) in channels:
            rows[recording] = channels[file, side]
    return _by_utterance(rows, corpus)


def _by_utterance(rows: Rows, corpus: Corpus) -> dict[str, Labels]:
    """A recording's rows have the recording's times."""
    segments = _table(corpus, "segments")
    labels: dict[str, Labels] = {}
    for utterance in corpus.utterances:
        phones = rows.get(utterance.id) or rows.get(table_key(utterance.id))
        if not phones and segments.get(utterance.id):
            recording = rows.get(nfc(segments[utterance.id].split()[0]), [])
            phones = utterance_tiers({"phones": recording}, "", utterance.start, utterance.end)["phones"]
        if phones:
            labels[utterance.id] = [], phones
    return labels


def _setting(path: Path, default: float) -> float:
    try:
        value = float(read_text(path)) if path.exists() else default
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise InputError(f"{path} does not hold one positive number. Restore it.")
    return value


def kaldi_labels(folder: Path, corpus: Corpus) -> dict[str, Labels]:
    for name in "final.mdl", "phones.txt":
        if not (folder / name).is_file():
            raise InputError(f"{folder} has alignments but no {name}. Copy in the one they were made with.")
    shift = _setting(folder / "frame_shift", FRAME_S) * _setting(folder / "frame_subsampling_factor", 1)
    model = ModelFile.read(folder / "final.mdl")
    names = {number: name for name, number in read_symbols(folder / "phones.txt").items()}
    sources = read_keyed(folder / "data/utt2source")  # of a model that this package trained
    rows: Rows = {}
    for path in sorted(folder.glob("ali.*.gz")):
        for key, lengths in _phone_lengths(model, ModelFile.read(path)).items():
            intervals, frame = [], 0
            for phone, length in lengths:
                if phone not in names:
                    raise InputError(f"{folder / 'phones.txt'} names no phone {phone}. If it was cut, restore it.")
                intervals.append(Interval(round(frame * shift, 5), round((frame + length) * shift, 5), names[phone]))
                frame += length
            rows[sources.get(key, key)] = intervals
    return _by_utterance(rows, corpus)


def _phone_lengths(model: ModelFile, alignments: ModelFile) -> dict[str, list[tuple[int, int]]]:
    try:
        ark = gzip.decompress(alignments.data)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{alignments.name} is cut short or damaged ({error}). Align again.") from None
    arguments = "--write-lengths", Piped(model.data), Piped(ark, "ark:"), "ark,t:-"
    text = run_program("ali-to-phones", *arguments, about=f"{alignments.name} with {model.name}")
    lengths = {}
    for line in text.decode(errors="replace").split("\n")[:-1]:
        key, _, pairs = line.partition(" ")
        numbers = [int(number) for number in pairs.replace(";", " ").split()]
        lengths[nfc(key)] = list(zip(numbers[::2], numbers[1::2], strict=True))
    return lengths


def textgrid_folder_labels(path: Path, corpus: Corpus) -> tuple[dict[str, Labels], dict[str, str]]:
    """The labels, and why others could not be read.

    Files are matched by relative path, or by name alone where that is unique, as MFA files them under speakers.
    """
    files = files_by_stem(path) if path.is_dir() else {nfc(path.stem): {".textgrid": path}}
    by_name: dict[str, list[dict[str, Path]]] = defaultdict(list)
    for stem, found in files.items():
        if found.keys() & {".textgrid", ".phn"}:
            by_name[os.path.basename(stem)].append(found)
    stems = {u.id: u.part_of.id if u.part_of else u.id for u in corpus.utterances}
    bearers = Counter(os.path.basename(stem) for stem in set(stems.values()))
    read_once = lru_cache(maxsize=16)(read_tiers)  # a long recording's utterances share a file
    labels, problems = {}, {}
    for utterance in corpus.utterances:
        name = os.path.basename(stems[utterance.id])
        is_unique = len(by_name[name]) == bearers[name] == 1
        found = files.get(stems[utterance.id]) or (by_name[name][0] if is_unique else {})
        try:
            if ".textgrid" in found:
                tiers = read_once(found[".textgrid"])
                if utterance.part_of:
                    tiers = utterance_tiers(tiers, utterance.speaker, utterance.start, utterance.end)
                labels[utterance.id] = tier_labels(tiers, found[".textgrid"])
            elif ".phn" in found:
                labels[utterance.id] = labels_beside(Utterance(utterance.id, "", "", str(found[".phn"])))
        except UtteranceError as error:
            problems[utterance.id] = str(error)
    return labels, problems
