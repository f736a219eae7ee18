"""Other phone sets' labels as this project's IPA."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path

from baseline_mfcc.corpus.textgrid import PAUSE_LABELS
from baseline_mfcc.lexicon.languages import language
from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import nfc, numbered_lines, read_table
from baseline_mfcc.runtime.tables import LANG

READY_MAPS = {"en": ("ipa", "arpabet", "timit", "mfa"), "": ("ipa", "cls", "mfa")}
NOISE_LABELS = {
    *("spn", "nsn", "lau", "gbg", "brh", "cgh", "smk", "noise", "laughter", "oov"),
    *("<unk>", "<oov>", "<noise>", "<blank>", "<blk>", "<b>", "<pad>", "[pad]", "|"),
}
CLOSURE_MARK = "<"
STRESS_MARKS = {"1": "ˈ", "2": "ˌ"}
# Tie bars go, ligatures come apart, and breathy voice is written as aspiration.
RESPELLINGS = str.maketrans(
    {"\u0361": "", "\u035c": "", "ʧ": "tʃ", "ʤ": "dʒ", "g": "ɡ", ":": "ː", "\u0324": "ʱ"},
)
# Secondary articulation, syllabicity, release, voicing and half length. Aspiration is never among them.
FINE_DETAIL = re.compile("[ʲʷˠᵊˑ\u0329\u032f\u031a\u0325\u0306]")
PhoneMap = Mapping[str, str]
Dictionary = dict[str, list[list[str]]]


def read_phone_map(name: str, lang: str = "en") -> PhoneMap:
    """A ready map by name, or a file of `label phone` lines. Pauses map to the empty string."""
    ready = sorted({choice for choices in READY_MAPS.values() for choice in choices})
    if name in ready:
        return _ready_map("mfa_indic" if name == "mfa" and not language(lang).is_english else name)
    if not Path(name).exists():
        raise InputError(f"--phone-map {name} is neither a file nor one of {', '.join(ready)}. Check its spelling.")
    return _read_file(Path(name))


@cache
def _ready_map(name: str) -> PhoneMap:
    own = {phone: phone for phone in known_phones()}
    if name == "ipa":
        return own
    listed = _read_file(LANG / "phone_maps" / f"{name}.tsv")
    return own | listed if name.startswith("mfa") else listed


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


def _ipa_spellings(symbol: str) -> Iterator[str]:
    """The symbol in the table's conventions, then with ever less detail."""
    spelled = unicodedata.normalize("NFD", symbol).translate(RESPELLINGS)
    spelled = spelled.replace("ʱ\u032a", "\u032aʱ")
    if spelled.startswith(tuple("bdɖɡɟɽr")):
        spelled = spelled.replace("ʰ", "ʱ")
    yield nfc(spelled)
    plain = nfc(FINE_DETAIL.sub("", spelled))
    yield plain
    yield plain.replace("ː", "")


def translate(label: str, mapping: PhoneMap) -> str | None:
    """A label's phone after its stress mark; empty for a pause; None if the map lacks it."""
    keys, stress, is_pause = _label_parts(label)
    for key in keys:
        if key in mapping:
            return mapping[key] and stress + mapping[key]
    return "" if is_pause else None


@lru_cache(maxsize=4096)
def _label_parts(label: str) -> tuple[tuple[str, ...], str, bool]:
    """The keys under which a map may hold it, its stress mark, and whether it names a pause or a noise."""
    label = nfc(label)
    bare = re.sub("_[BIES]$", "", label)
    symbol = bare.lstrip("ˈˌ").rstrip("012")
    stress = bare[0] if bare.startswith(("ˈ", "ˌ")) else STRESS_MARKS.get(bare[-1:], "")
    return (label, bare, symbol, *_ipa_spellings(symbol)), stress, bare.lower() in PAUSE_LABELS | NOISE_LABELS


def _candidates(labels: list[str], lang: str) -> list[str]:
    """The ready maps, the likeliest first."""
    names = list(READY_MAPS.get(language(lang).code, READY_MAPS[""]))
    phones = {translate(label, read_phone_map("ipa")) for label in labels}
    if not language(lang).is_english and phones & {"t", "d"} and not phones & {"t̪", "d̪", "t̪ʰ", "d̪ʱ"}:
        names.remove("ipa")  # its t and d are the dentals, written without their mark
    return names


def _best_map(labels: Iterable[str], lang: str, name: str | None = None) -> tuple[str, list[str]]:
    """The name of the map that lacks the fewest labels, and those labels."""
    labels = sorted(set(labels))
    missing = {}
    for choice in [name] if name else _candidates(labels, lang):
        mapping = read_phone_map(choice, lang)
        missing[choice] = [label for label in labels if translate(label, mapping) is None]
    return min(missing.items(), key=lambda item: len(item[1]))


def choose_phone_map(labels: Iterable[str], lang: str, name: str | None, source: object) -> PhoneMap:
    """The named map, or the ready one that covers `labels`. Labels that it lacks are named in an error."""
    best, missing = _best_map(labels, lang, name)
    if missing:
        raise InputError(
            f"{source} has phones that the map `{best}` lacks: {' '.join(missing[:40])}. "
            "Give --phone-map a file with a line `label phone` for each label."
        )
    return read_phone_map(best, lang)


def labels_of(entries: Dictionary) -> set[str]:
    return {label for pronunciations in entries.values() for labels in pronunciations for label in labels}


def translate_entries(entries: Dictionary, mapping: PhoneMap) -> Dictionary:
    """Pauses and noises go, with the words that hold nothing else. A label that the map lacks stays as it is."""
    phones = {label: translate(label, mapping) for label in labels_of(entries)}
    translated: Dictionary = {}
    for word, pronunciations in entries.items():
        for labels in pronunciations:
            spoken = [phones[label] or label for label in labels if phones[label] != ""]
            if spoken and spoken not in translated.get(word, []):
                translated.setdefault(word, []).append(spoken)
    return translated


def entries_in_ipa(entries: Dictionary, lang: str) -> Dictionary:
    """A dictionary in ARPAbet, MFA's IPA or any other ready map's labels, in this project's phones."""
    name, missing = _best_map(labels_of(entries), lang)
    is_english = all(word.isascii() for word in entries)
    if is_english and not _best_map(labels_of(entries), lang, "ipa")[1]:
        name = "ipa"  # English words keep their alveolar t and d in any language's prompts
    elif missing and not language(lang).is_english and not _best_map(labels_of(entries), lang, "arpabet")[1]:
        name = "arpabet"
    return translate_entries(entries, read_phone_map(name, lang))
