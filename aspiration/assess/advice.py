"""What to tell a learner about a wrong sound."""

import unicodedata
from typing import NamedTuple

import numpy as np

from aspiration.assess.cues import DELETION
from aspiration.assess.evidence import INSERTION, Suspicion
from baseline_mfcc.lexicon.articulators import by_state, positions, stream_classes
from baseline_mfcc.lexicon.phones import describe, is_vowel, nearest
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import pairs

CONSONANT_STREAMS = ("tongue_tip", "lip_separation", "tongue_frontness", "velum", "voicing")
VOWEL_STREAMS = ("tongue_height", "tongue_frontness", "lip_width", "jaw")
STREAM_OF_KIND = {"voicing": "voicing", "nasal_vowel": "velum"}
NASAL_MARK = "\u0303"


class Advice(NamedTuple):
    text: str
    articulator: str | None = None


def _is_voiced(phone: str) -> bool:
    return bool(by_state(phone)[0, list(stream_classes()).index("voicing")])


def _case(phone: str, error: Suspicion) -> str | None:
    """The row of advice.tsv for a kind of error that is mended the same way in every phone."""
    if error.kind == "aspiration":
        lacks = describe(phone).aspirated or not (error.heard or "").endswith(("ʰ", "ʱ"))
        return f"{'voiced' if _is_voiced(phone) else 'unvoiced'}_{'needs_aspiration' if lacks else 'too_aspirated'}"
    if error.kind == "voicing":
        return "needs_voice" if _is_voiced(phone) else "too_voiced"
    if error.kind == "nasal_vowel":
        return "needs_nasal" if NASAL_MARK in unicodedata.normalize("NFD", phone) else "too_nasal"
    return {DELETION: "deleted", INSERTION: "inserted"}.get(error.kind)


def _articulator(phone: str, error: Suspicion) -> str | None:
    """The one that differs most between the two phones, among those that shape such a sound."""
    if error.kind in STREAM_OF_KIND:
        return STREAM_OF_KIND[error.kind]
    if error.kind == "aspiration" or not error.heard or positions(phone) is None or positions(error.heard) is None:
        return None
    ranges = [len(classes) - 1 for classes in stream_classes().values()]
    differences = dict(
        zip(stream_classes(), np.abs(by_state(phone) - by_state(error.heard)).mean(axis=0) / ranges, strict=True)
    )
    stream = max(VOWEL_STREAMS if is_vowel(phone) else CONSONANT_STREAMS, key=differences.__getitem__)
    return stream if differences[stream] else None


def advise(phone: str, error: Suspicion) -> Advice:
    """Advice for that very pair of phones, or for that kind of error, or else how to make the sound."""
    table = pairs("advice.tsv")
    oral = nfc(unicodedata.normalize("NFD", phone).replace(NASAL_MARK, ""))
    cases = [f"{phone}>{error.heard}", _case(phone, error), phone, oral, nearest(oral, table), "any"]
    case = next(case for case in cases if case and case in table)
    text = table[case]
    if case == oral != phone:
        text += f" {table['needs_nasal']}"
    return Advice(text, _articulator(phone, error))
