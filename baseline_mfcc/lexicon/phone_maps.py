"""Other phone sets' labels as this project's IPA."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from baseline_mfcc.corpus.textgrid import PAUSE_LABELS
from baseline_mfcc.errors import InputError
from baseline_mfcc.files import nfc, numbered_lines
from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.tables import LANG

READY_MAPS = {"en": ("ipa", "arpabet", "timit", "mfa"), "": ("ipa", "cls", "mfa")}
CLOSURE_MARK = "<"
STRESS_MARKS = {"1": "ˈ", "2": "ˌ"}
PhoneMap = Mapping[str, str]


def read_phone_map(name: str) -> PhoneMap:
    """A ready map by name, or a file of `label phone` lines. Pauses map to the empty string."""
    return _ready_map(name) if any(name in names for names in READY_MAPS.values()) else _read_file(Path(name))


@cache
def _ready_map(name: str) -> PhoneMap:
    own = {phone: phone for phone in known_phones()} | {"g": "ɡ", "spn": ""} if name in ("ipa", "mfa") else {}
    return own if name == "ipa" else own | _read_file(LANG / "phone_maps" / f"{name}.tsv")


def _read_file(path: Path) -> dict[str, str]:
    mapping = {}
    for number, line in numbered_lines(path):
        fields = nfc(line).split()
        if line[0] == "#" or fields == ["label", "phone"]:
            continue
        if len(fields) != 2 or fields[1].removesuffix(CLOSURE_MARK) not in (*known_phones(), "-"):
            raise InputError(
                f"{path}, line {number}: `{line}` is not a label and then a phone of lang/phones.tsv "
                "(or `-` for a pause). Correct it."
            )
        mapping[fields[0]] = fields[1].strip("-")
    return mapping


def translate(label: str, mapping: PhoneMap) -> str | None:
    """A label's phone after its stress mark; empty for a pause; None if the map lacks it."""
    bare = re.sub("_[BIES]$", "", label)
    stress = STRESS_MARKS.get(bare[-1:], "")
    for key in label, bare, bare.rstrip("012"):
        if key in mapping:
            return mapping[key] and stress + mapping[key]
    return "" if bare.lower() in PAUSE_LABELS else None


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
