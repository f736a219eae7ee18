"""Other phone sets' labels as this project's IPA."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from baseline_mfcc.corpus.textgrid import PAUSE_LABELS
from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, numbered_lines, read_table
from baseline_mfcc.runtime.tables import LANG

READY_MAPS = {"en": ("ipa", "arpabet", "timit", "mfa"), "": ("ipa", "cls", "mfa")}
NOISE_LABELS = {"spn", "nsn", "lau", "noise", "laughter", "oov", "<unk>", "<oov>", "<noise>"}
CLOSURE_MARK = "<"
STRESS_MARKS = {"1": "ˈ", "2": "ˌ"}
PhoneMap = Mapping[str, str]


def read_phone_map(name: str) -> PhoneMap:
    """A ready map by name, or a file of `label phone` lines. Pauses map to the empty string."""
    ready = sorted({choice for choices in READY_MAPS.values() for choice in choices})
    if name not in ready and not Path(name).exists():
        raise InputError(f"--phone-map {name} is neither a file nor one of {', '.join(ready)}. Check its spelling.")
    return _ready_map(name) if name in ready else _read_file(Path(name))


@cache
def _ready_map(name: str) -> PhoneMap:
    own = {phone: phone for phone in known_phones()} | {"g": "ɡ", "spn": ""} if name in ("ipa", "mfa") else {}
    return own if name == "ipa" else own | _read_file(LANG / "phone_maps" / f"{name}.tsv")


def _spreadsheet_lines(path: Path) -> list[tuple[int, str]]:
    return [(int(row["line"]), f"{row['label']} {row['phone']}") for row in read_table(path, [["label"], ["phone"]])]


def _read_file(path: Path) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for number, line in _spreadsheet_lines(path) if path.suffix.lower() == ".csv" else numbered_lines(path):
        fields = nfc(line).split()
        if line[0] == "#" or [field.lower() for field in fields] == ["label", "phone"]:
            continue
        if len(fields) != 2 or fields[1].removesuffix(CLOSURE_MARK) not in (*known_phones(), "-"):
            raise InputError(
                f"{path}, line {number}: `{line}` is not a label and then a phone of lang/phones.tsv "
                "(or `-` for a pause). Correct it."
            )
        if mapping.setdefault(fields[0], fields[1].strip("-")) != fields[1].strip("-"):
            raise InputError(f"{path}, line {number}: {fields[0]} is listed twice, differently. Keep one line.")
    return mapping


def translate(label: str, mapping: PhoneMap) -> str | None:
    """A label's phone after its stress mark; empty for a pause; None if the map lacks it."""
    bare = re.sub("_[BIES]$", "", label)
    stress = STRESS_MARKS.get(bare[-1:], "")
    for key in label, bare, bare.rstrip("012"):
        if key in mapping:
            return mapping[key] and stress + mapping[key]
    return "" if bare.lower() in PAUSE_LABELS | NOISE_LABELS else None


def choose_phone_map(labels: Iterable[str], lang: str, name: str | None, source: object) -> PhoneMap:
    """The named map, or the ready one that covers `labels`. Labels that it lacks are named in an error."""
    labels = sorted(set(labels))
    maps = {choice: read_phone_map(choice) for choice in ([name] if name else READY_MAPS.get(lang, READY_MAPS[""]))}
    missing = {choice: [x for x in labels if translate(x, mapping) is None] for choice, mapping in maps.items()}
    best = min(maps, key=lambda choice: len(missing[choice]))
    if missing[best]:
        raise InputError(
            f"{source} has phones that the map `{best}` lacks: {' '.join(missing[best][:40])}. "
            "Give --phone-map a file with a line `label phone` for each label."
        )
    return maps[best]
