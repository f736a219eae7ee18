"""A record's errors in a learner's words: in the prompt's own letters, grouped, and the most important first."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from aspiration.assess.record_types import Record, WordRecord
from aspiration.assess.standings import Confusion, errors_in, reads_prompt
from baseline_mfcc.lexicon.letters import UNASPIRATED_MARK, phone_name, roman

FINDINGS = {
    "replaced": "{phone} sounded like {heard}",
    "deleted": "{phone} was left out",
    "added_before": "{heard} was added before {phone}",
    "added_after": "{heard} was added after {phone}",
}


class Fault(NamedTuple):
    finding: str
    advice: str | None
    roman: str | None = None  # the finding again, for one who cannot read the script


@dataclass
class Correction:
    fault: Fault
    places: list[tuple[int, int | None]] = field(default_factory=list)  # a word, and a phone in it
    lowest_score: float = 100


def finding(confusion: Confusion, lang: str) -> str:
    """As in "ध sounded like द". `lang` is a code or a folder."""
    phone, kind, heard = confusion
    if kind == "replaced" and heard == phone:
        return f"{phone_name(phone, lang)} was not clear"
    if heard == phone + UNASPIRATED_MARK:
        return f"{phone_name(phone, lang)} had no puff of air"
    names = {"phone": phone_name(phone, lang), "heard": heard and phone_name(heard, lang)}
    if kind == "replaced" and names["phone"] == names["heard"]:  # the script has one letter for both
        names["heard"] = f"/{heard}/"
    return FINDINGS[kind].format(**names)


def _roman_finding(confusion: Confusion, lang: str) -> str | None:
    phone, heard = roman([confusion.phone], lang), roman([confusion.heard], lang)
    if confusion.kind == "replaced":
        return f"{phone} like {heard}" if phone != heard else None
    return (phone if confusion.kind == "deleted" else heard) or None


def _faults(word: WordRecord, lang: str) -> Iterator[tuple[Fault, int | None]]:
    """Each with the position of its phone."""
    if word["error"] == "omission":
        yield Fault("Not heard", "Read every word aloud."), None
    elif word["error"] == "substitution":
        yield Fault("Read as another word", "Look at each letter, and read the word again."), None
    for confusion, position, _, advice in errors_in(word):
        yield Fault(finding(confusion, lang), advice, _roman_finding(confusion, lang)), position


def corrections(record: Record, lang: str) -> list[Correction]:
    """The commonest first, as it is the likeliest to be real and mends the most; then the furthest off."""
    if not reads_prompt(record):
        return []
    by_finding: dict[str, Correction] = {}
    for index, word in enumerate(record["words"]):
        for fault, position in _faults(word, lang):
            correction = by_finding.setdefault(fault.finding, Correction(fault))
            correction.places.append((index, position))
            score = word["score"] if position is None else word["phones"][position]["score"]
            correction.lowest_score = min(correction.lowest_score, score)
    return sorted(by_finding.values(), key=lambda correction: (-len(correction.places), correction.lowest_score))
