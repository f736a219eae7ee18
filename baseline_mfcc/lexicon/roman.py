"""Indian words in Latin letters: IAST, which is exact, and everyday spelling, which leaves much open."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache

from baseline_mfcc.lexicon import scripts
from baseline_mfcc.lexicon.forms import Form, in_sequence
from baseline_mfcc.lexicon.languages import Language, language
from baseline_mfcc.lexicon.phones import nearest
from baseline_mfcc.lexicon.spelling import speller
from baseline_mfcc.runtime.files import nfc
from baseline_mfcc.runtime.tables import LANG, pairs, table

VIRAMA = "्"
IAST_MARKS = re.compile("[\u0304\u0323\u0325\u0307\u0310]|s\u0301|[aiu]\u0303")  # in decomposed text
_ONSET = "(?:[kgcjtdpb]h|chh?|sh|ksh|[kgjtdnpbmyrlvwshzfq])"
# The syllables of Indian words as they are usually spelled. English's clusters, c, x and silent e do not fit.
INDIAN_SHAPE = re.compile(
    rf"(?!.*(?:ea|oa|ow|wh|ck|[^aeiou]y$|ght|[aiou][^aeiouy]e$|(?:ing|ers?|ed|tion|l[dtl]|ss|ff|[tdknrpmlw]s)$))"
    rf"(?:{_ONSET}[ryvw]?|s(?:th?|n|m))?[aeiou][a-bd-wyz]*(?:c+h[a-bd-wyz]*)*"
)
TELLTALE = re.compile("[kbdj]h|^gh[aui]|chh|ksh|aa|iya|^sh?ri|esh$|^raj|ee[pt]$|[ae]ndra|pur$|abad$|swam")


def has_iast_marks(text: str) -> bool:
    return not text.isascii() and bool(IAST_MARKS.search(unicodedata.normalize("NFD", text.lower())))


def looks_indian(word: str) -> bool:
    return bool(INDIAN_SHAPE.fullmatch(word.lower()))


def is_surely_indian(word: str) -> bool:
    """It holds letters that English seldom puts together."""
    return looks_indian(word) and bool(TELLTALE.search(word.lower()))


@cache
def _iast_letters() -> dict[str, dict[str, str]]:
    return {latin: row for row in table("roman/iast.tsv") for latin in row["latin"].split()}


def from_iast(word: str) -> str:
    """The word in Devanagari. Raises ValueError with a letter that IAST lacks."""
    letters = _iast_letters()
    # Beside a vowel, ṛ is Hindi's flap and ḷ the retroflex l; elsewhere they are vowels.
    word = re.sub("(?<=[aāiīuūeēoō̃])ṛ(?!\u0304)|ṛ(?=[aāiīuūeēoō])", "ɽ", nfc(word.lower()))
    word = re.sub("(?<=[aāiīuūeēoō])ḷ|ḷ(?=[aāiīuūeēoō])", "ɭ", word)
    word = word.replace("ã", "a~").replace("ĩ", "i~").replace("ũ", "u~").replace("ẽ", "e~").replace("õ", "o~")
    written = ""
    for latin in re.findall("|".join([*map(re.escape, sorted(letters, key=len, reverse=True)), "."]), word):
        if latin not in letters:
            raise ValueError(latin)
        row = letters[latin]
        if row["kind"] == "vowel" and written.endswith(VIRAMA):
            written = written[:-1] + row["sign"]
        else:
            written += row["letter"] + VIRAMA * (row["kind"] == "consonant")
    return written


def read_iast(word: str, tongue: Language) -> list[Form]:
    """By the language's own rules if it is written in Devanagari, else by Hindi's."""
    if tongue.script == "devanagari":
        return speller(tongue).read(from_iast(word))
    return borrowed(speller(language("hi")).read(from_iast(word)), tongue)


def read_listed(word: str) -> list[Form]:
    """Hindi's phones for a common word or name, from its usual spelling."""
    spellings = listed_words().get(word.lower(), "").split()
    return [form for spelling in spellings for form in speller(language("hi")).read(spelling)[:2]]


@cache
def listed_words() -> dict[str, str]:
    return {word: row["spellings"] for row in table("roman/words.tsv") for word in row["words"].split()} | names()


@cache
def names() -> dict[str, str]:
    """Words and names that Indians say the Indian way in English too."""
    return {word: row["spellings"] for row in table("roman/names.tsv") for word in row["words"].split()}


def read_open(word: str) -> list[Form]:
    """Hindi's phones for everything that the spelling may stand for."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", word.casefold()) if c.isalpha())
    return speller(language(str(LANG / "roman"))).read(plain)


def borrowed(forms: Iterable[Form], tongue: Language) -> list[Form]:
    """Another language's pronunciations in this one's phones. Each one's first rendering comes first."""
    renderings = [in_sequence((_local(phone.lstrip("ˈˌ"), tongue) for phone in form), 4) for form in forms]
    return list(dict.fromkeys([ways[0] for ways in renderings] + [way for ways in renderings for way in ways[1:]]))


@cache
def _local(phone: str, tongue: Language) -> tuple[Form, ...]:
    own = tongue.pairs("loanwords.tsv")
    if tongue.is_english:
        return scripts.readings(own.get(phone, phone))
    available = speller(tongue).phones()
    general = scripts.readings(own.get(phone) or pairs("loanwords.tsv").get(phone, phone))
    settled = [[part for phone in form for part in scripts.readings(own.get(phone, phone))[0]] for form in general]
    return tuple(tuple(nearest(phone, available) or phone for phone in form) for form in settled)
