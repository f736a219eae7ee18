"""A prompt cut into the words that a reader would count."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from baseline_mfcc.lexicon.expressions import number_reader
from baseline_mfcc.lexicon.languages import Language, clean
from baseline_mfcc.lexicon.scripts import BLOCKS, transposed
from baseline_mfcc.runtime.errors import UtteranceError

MOST_WORDS = 12000
SPOKEN_SIGNS = "%&₹$£€¥¢°₨৳"
DAMAGED = "\ufffd"  # left by a failed decoding: a letter is missing
_MARK = r"[^\s\[\]<>{}]{1,40}(?: [^\s\[\]<>{}]{1,40}){0,3}"
NOT_SPEECH = re.compile(
    rf"\[ ?{_MARK} ?\]|<{_MARK}>|\{{ ?{_MARK} ?\}}|\+\+\w+\+\+|\(\( ?\)\)"
    r"|(?<!\S)(?:!SIL|!sil|!NOISE|!SENT_START|!SENT_END|%HESITATION)\b"
    r"|(?i:[(*](?:laugh|cough|sigh|pause|noise|silence|inaudible|unintelligible|music|applause|breath)\w{0,3}[)*])"
)
VERSE_NUMBER = re.compile(r"(?:॥|।।|\|\|) ?[\d.-]{1,12} ?(?:॥|।।|\|\|)")
BREAK = re.compile(r"[।॥৷|¦—…]|--|\.\.\.|[;!?]|,(?!\d)|(?<!\d),")
INDIC = "[\u0900-\u0963\u0971-\u09e3\u0a00-\u0a65\u0a70-\u0ae3\u0b00-\u0b63\u0b80-\u0d65]"
# What Devanagari typists put for the abbreviation mark, the avagraha, a lengthened vowel and the danda.
LOOKALIKES = [
    (re.compile(rf"(?<={INDIC})(?:॰|[०0০](?!\d))"), "."),
    (re.compile(rf"(?<={INDIC})S+(?={INDIC})"), "ऽ"),
    (re.compile(r"(?<=[ा-ौआ-औ])[१३](?=[\u0951\u0952]|म्)"), ""),
    (re.compile(rf"(?<={INDIC})[lI]{{1,2}}$"), "।"),
]
STRAY_DANDA = re.compile(rf"(?<={INDIC}) l{{1,2}}(?!\S)")
COLON = re.compile(rf"({INDIC}{{1,40}}):(?=({INDIC})?)")
SENTENCE_ENDS = tuple(".!?।:")


class Token(NamedTuple):
    text: str
    opens_sentence: bool = False
    before_colon: bool = False


def tokenise(
    prompt: str, language: Language, listed: Callable[[str], object], join_amounts: bool = True
) -> list[Token]:
    """A `listed` word is never cut or trimmed.

    With `join_amounts`, a sum of money is one token (Rs. 50), since its parts are said in another order.
    """
    if len(prompt) > MOST_WORDS * 20 or len(spaced := clean(prompt).split()) > MOST_WORDS:
        raise UtteranceError(f"The prompt is past the limit of {MOST_WORDS} words. Split the recording.")
    text = VERSE_NUMBER.sub("।", NOT_SPEECH.sub(" ", " ".join(spaced)))
    chunks = STRAY_DANDA.sub(" ।", text).split()
    numbers = number_reader(language)
    tokens: list[Token] = []
    opens = adjoins = True
    for chunk in chunks:
        for part in [chunk] if listed(chunk) else _parts(chunk, language):
            word = part if listed(part) else trimmed(part)
            if word and join_amounts and adjoins and tokens and numbers.joins(tokens[-1].text, word):
                tokens[-1] = tokens[-1]._replace(text=f"{tokens[-1].text} {word}")
            elif word:
                tokens.append(Token(word, opens, part.endswith(":")))
            opens = opens and not word
            adjoins = bool(word) and (part if word[-1].isdigit() else part.rstrip(".")).endswith(word)
        opens = opens or chunk.rstrip("\"')”").endswith(SENTENCE_ENDS)
    if not tokens:
        raise UtteranceError("The prompt has no words. Write what was read.")
    return tokens


def _parts(chunk: str, language: Language) -> list[str]:
    for typed, meant in [] if chunk.isascii() else LOOKALIKES:
        chunk = typed.sub(meant, chunk)
    if ":" in chunk:
        chunk = COLON.sub(lambda found: _colon(found[1], bool(found[2]), language), chunk)
    return BREAK.split(chunk)


def visarga(language: Language) -> str:
    return transposed("ः", "devanagari", language.script) if language.script in BLOCKS else ""


def _colon(stem: str, inside_word: bool, language: Language) -> str:
    """A colon after a letter is a visarga where the language lists the stem, and otherwise ends the word."""
    stems = [stem for row in language.table("visarga.tsv") for stem in row["stems"].split()]
    endings = tuple(stem[1:] for stem in stems if stem.startswith("*"))
    is_visarga = stem in stems or stem.endswith(endings) or (inside_word and f"{stem}-" in stems)
    return stem + (visarga(language) if is_visarga else ":|")


@lru_cache(maxsize=4096)
def is_silent(character: str) -> bool:
    is_mark = unicodedata.category(character)[0] in "PSC" or character == "\ufe0f"
    return is_mark and character not in SPOKEN_SIGNS + DAMAGED


def trimmed(part: str) -> str:
    """Without the punctuation around it. A number keeps its sign or leading point, and a lone + or = is a word."""
    if part in ("+", "=", "×", "÷", "@"):
        return part
    silent = "".join(filter(is_silent, part))
    word = part.strip(silent)
    before = part[: len(part) - len(part.lstrip(silent))]
    if re.match(r"[$₹£€]?\d", word) and (sign := re.search(r"(?:[-−–+#]\.?|\.)$", before)):
        return sign[0] + word
    return word
