"""From phones back to letters, for showing a learner where a sound is and what it became."""

import difflib
import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from baseline_mfcc.lexicon import scripts
from baseline_mfcc.lexicon.edits import pair_up
from baseline_mfcc.lexicon.languages import Language, language
from baseline_mfcc.lexicon.phones import is_vowel, nearest
from baseline_mfcc.lexicon.spelling import Sound, speller
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import table

Span = tuple[int, int]
UNASPIRATED_MARK = "˭"
TILDE = "\u0303"
LEAST_MATCHED = 0.5  # of a word's phones; below it the letters do not spell them, as in an abbreviation
SILENT_LETTER_COST, ODD_VOWEL_COST, UNWRITTEN_COST = 1.0, 0.8, 1.5


@cache
def _phone_rows() -> dict[str, dict[str, str]]:
    return {row["phone"]: row for row in table("phone_names.tsv")}


def letter_spans(text: str, phones: Sequence[str], lang: str) -> list[Span | None]:
    """For each phone of one of a word's pronunciations, the characters `text[start:end]` that spell it.

    An inherent vowel has its consonant's span. A phone that no letter spells, as in a number, has None.
    """
    tongue = language(lang)
    if any(character.isdigit() for character in text):
        return [None] * len(phones)
    if tongue.is_english or (scripts.is_indic(tongue) and re.search("[A-Za-z]", text)):
        spans = _latin_spans(text, phones)
    else:
        spans = _spelled_spans(text, phones, tongue)
    matched = sum(span is not None for span in spans)
    return spans if matched >= LEAST_MATCHED * len(phones) else [None] * len(phones)


def _spelled_spans(text: str, phones: Sequence[str], tongue: Language) -> list[Span | None]:
    known = set("".join(scripts.letters(tongue)))
    masked = "".join(c if c.lower() in known or unicodedata.category(c)[0] == "M" else " " for c in text)
    sounds: list[Sound] = []
    for run in re.finditer(r"\S+", masked):
        spelling = scripts.respell(run[0], tongue.script)
        try:
            readings = speller(tongue).by_rule(spelling)
        except ValueError:
            return [None] * len(phones)
        best = max(readings, key=lambda reading: difflib.SequenceMatcher(None, reading.phones, phones).ratio())
        typed = [run.start() + offset for offset in _typed_offsets(spelling, run[0])]
        sounds += [Sound(phone, typed[start], typed[end]) for phone, start, end in best.sounds]
    spans: list[Span | None] = [None] * len(phones)
    for spelled, said in pair_up([sound.phone for sound in sounds], list(phones)):
        if spelled is not None and said is not None and is_vowel(sounds[spelled].phone) == is_vowel(phones[said]):
            spans[said] = sounds[spelled].start, sounds[spelled].end
    return spans


def _typed_offsets(spelling: str, typed: str) -> list[int]:
    """For each offset into a clean spelling, the offset into the word as it was typed."""
    offsets: list[int] = []
    for _, start, end, typed_start, typed_end in difflib.SequenceMatcher(None, spelling, typed).get_opcodes():
        offsets += [min(typed_start + step, typed_end) for step in range(end - start)]
    return [*offsets, len(typed)]


def _latin_spans(text: str, phones: Sequence[str]) -> list[Span | None]:
    """The cheapest alignment of the phones with their usual spellings."""
    plain = "".join(unicodedata.normalize("NFD", character.lower())[0] for character in text)
    # For each count of letters used: the least cost, and the spans of the phones so far.
    paths: dict[int, tuple[float, list[Span | None]]] = {0: (0.0, [])}
    for phone in phones:
        spellings = _phone_rows().get(phone, {}).get("spellings", "").split()
        steps: list[tuple[int, float, list[Span | None]]] = []
        for used, (cost, spans) in paths.items():
            shared = spans[-1] if spans and spans[-1] and plain[used - 1] in "xu" else None  # as in box and cute
            steps.append((used, cost + (ODD_VOWEL_COST if shared else UNWRITTEN_COST), [*spans, shared]))
            for start in range(used, min(used + 4, len(plain))):
                skipped = cost + SILENT_LETTER_COST * (start - used)
                ends = [(start + len(s), skipped) for s in spellings if plain.startswith(s, start)]
                if is_vowel(phone) and plain[start] in "aeiouy":
                    ends.append((start + 1, skipped + ODD_VOWEL_COST))
                steps += [(end, total, [*spans, (start, end)]) for end, total in ends]
        paths = {used: (cost, spans) for used, cost, spans in sorted(steps, key=lambda step: -step[1])}
    best = min(paths, key=lambda used: paths[used][0] + SILENT_LETTER_COST * (len(plain) - used))
    return paths[best][1]


def phone_name(phone: str, lang: str) -> str:
    """What a learner calls a phone: its usual letter (ध), or in English a short phrase (th as in “this”)."""
    tongue = language(lang)
    if phone.endswith(UNASPIRATED_MARK):
        plain = phone_name(phone[:-1], lang)
        return f"{plain} with no puff of air" if tongue.is_english else plain
    if tongue.is_english:
        return _phone_rows().get(phone, {}).get("english", phone)
    usual = _usual_letters(tongue)
    decomposed = unicodedata.normalize("NFD", phone)
    if phone not in usual and TILDE in decomposed:
        return phone_name(nfc(decomposed.replace(TILDE, "")), lang) + usual.get("~", "")
    return usual.get(nearest(phone, usual) or "") or _phone_rows().get(phone, {}).get("roman") or phone


@cache
def _usual_letters(tongue: Language) -> dict[str, str]:
    """The first letter for each phone. A letter that the rules settle, such as Bengali's স, keeps its usual sound."""
    letters = scripts.letters(tongue)
    usual: dict[str, str] = {}
    for letter, (kind, readings) in letters.items():
        if len(readings[0]) == 1 and kind not in ("sign", "subjoined"):
            usual.setdefault(readings[0][0], letter)
    for row in table("devanagari.tsv") if scripts.is_indic(tongue) else []:
        letter = scripts.transposed(row["letter"], "devanagari", tongue.script)
        if letter and row["kind"] == "consonant":
            unchanged = letters[letter].readings[0] == (row["phones"],)
            if unchanged or row["phones"] not in usual or letters[letter].readings[0][0] not in _phone_rows():
                usual[row["phones"]] = letter
    return usual


def roman(phones: Sequence[str], lang: str) -> str:
    """A pronunciation in Roman letters, as in Hindi textbooks (thālī). Empty for a language written in them."""
    if language(lang).script == "latin":
        return ""
    return "".join(_phone_rows().get(phone, {}).get("roman", phone) for phone in phones)
