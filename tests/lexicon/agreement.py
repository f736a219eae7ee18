"""How often the spelling rules agree with Wiktionary. Run it with the folder that holds hi.tsv and mr.tsv."""

import sys
import unicodedata
import zlib
from pathlib import Path

from baseline_mfcc.lexicon.words import Lexicon
from baseline_mfcc.runtime.errors import UtteranceError

# Differences of notation. Marathi's list marks no length, and Hindi's ष is said as श.
NOTATION = {"\u0361": "", "\u0306": "", "ᵊ": " ə", "ɑ": "a", "ɾ": "r", "ɕ": "ʃ", "ʑ": "ʒ", "h": "ɦ", "æ": "ɛː"}
NOTATION |= {"ɔː": "ɔ", "ə̯ i": "əi", "ə̯ u": "əu", "t̪ tʃ": "tʃ tʃ", "d̪ dʒ": "dʒ dʒ"}
OWN_NOTATION = {
    "hi": {"ʂ": "ʃ", "ɡ ɦ": "ɡʱ"},
    "mr": {"ː": "", "ɪ": "i", "ʊ": "u", "əi": "ə i", "əu": "ə u", **{f"{c}ʱ": f"{c} ɦ" for c in "nmlrʋ"}},
}
DENTAL_AS_PALATAL = {"ts": "tʃ", "dz": "dʒ"}


def held_out(word):
    """Half of the words, which no rule was tuned on."""
    return zlib.crc32(word.encode()) % 2 == 1


def compare(folder, lang, chosen=held_out, merged=None):
    """Each chosen word, its listed pronunciations, and its readings."""

    def plain(phones):
        phones = unicodedata.normalize("NFD", phones)
        for written, meant in [*NOTATION.items(), *OWN_NOTATION[lang].items(), *(merged or {}).items()]:
            phones = phones.replace(written, meant)
        return phones

    listed = {}
    for line in Path(folder, f"{lang}.tsv").read_text(encoding="utf-8").splitlines():
        word, phones = line.split("\t")
        listed.setdefault(word, []).append(plain(phones))
    lexicon = Lexicon(lang)
    for word in filter(chosen, listed):
        try:
            readings = [plain(" ".join(p.phones)) for p in lexicon.words(word)[0].pronunciations]
        except UtteranceError:
            readings = []
        yield word, listed[word], readings


def agreement(compared, first):
    return sum(bool(set(listed) & set(readings[:first])) for _, listed, readings in compared) / len(compared)


if __name__ == "__main__":
    for lang, merged in ("hi", None), ("mr", None), ("mr", DENTAL_AS_PALATAL):
        compared = list(compare(sys.argv[1], lang, merged=merged))
        shares = ", ".join(f"first {first}: {agreement(compared, first):.1%}" for first in (1, 2, 8))
        print(f"{lang}{', one series of affricates' * bool(merged)}: {len(compared)} words, {shares}")
