"""How one token of a prompt is said: a listed word, a number, an abbreviation, or letters of some script."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from baseline_mfcc.lexicon import english, roman, scripts
from baseline_mfcc.lexicon.expressions import NUMBER, number_reader
from baseline_mfcc.lexicon.forms import MOST_FORMS, Said, either, joined
from baseline_mfcc.lexicon.languages import ENGLISH, Language, bundled_codes, language
from baseline_mfcc.lexicon.spelling import speller
from baseline_mfcc.lexicon.tokens import Token, is_silent, visarga
from baseline_mfcc.runtime.errors import UtteranceError

FORMS_OF_A_PHRASE = 4  # for each wording of a number
FORMS_BY_RULE = 8
DEEPEST_EXPANSION = 4  # a table's reading may hold an abbreviation or a number in its turn
ROMAN_NUMERAL = re.compile("(?!I?$)(X{0,3})(IX|IV|V?I{0,3})")
EXPRESSION = re.compile(rf"\d\d?:\d\d(?!\d)|\d{{1,3}}0'?s\b|[$₹£€]?(?=\d){NUMBER}(?:(?i:st|nd|rd|th)\b)?")
ONES = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
# Common words of English, some of which spell Hindi ones too: they say little about a prompt's language.
IN_BOTH = {"the", "to", "is", "in", "me", "do", "he", "or", "us", "so", "main", "are", "hi", "par", "bin"}
ONLY_ENGLISH = {"a", "an", "and", "of", "on", "it", "was", "this", "that", "i", "you", "for", "with", "she", "we"}


class Context(NamedTuple):
    """What the rest of the prompt says about a token."""

    all_capitals: bool = False
    all_latin: bool = False
    iast: bool = False
    opens_sentence: bool = False
    before_colon: bool = False
    after_number: bool = False
    before_number: bool = False
    beside_month: bool = False
    depth: int = 0


class Reader:
    def __init__(self, tongue: Language, entries: Mapping[str, list[list[str]]]) -> None:
        self._language = tongue
        self._entries = entries
        self._folded = {word.casefold(): phones for word, phones in entries.items()}

    def entry(self, text: str) -> list[list[str]] | None:
        return self._entries.get(text) or self._folded.get(text.casefold())

    def contexts(self, tokens: Sequence[Token]) -> list[Context]:
        """Raises UtteranceError if the prompt is in another language."""
        texts = [token.text for token in tokens]
        whole = " ".join(texts)
        written_in = {scripts.script_of(letter) for letter in set(whole) if letter.isalpha()}
        self._check_language(texts, written_in)
        shared = Context(whole.isupper() and len(texts) > 1, written_in == {"latin"}, roman.has_iast_marks(whole))
        is_month = number_reader(self._language).is_month
        contexts = []
        for before, token, after in zip(["", *texts], tokens, [*texts[1:], ""], strict=False):
            contexts.append(
                shared._replace(
                    opens_sentence=token.opens_sentence and token.text[0].isupper(),
                    before_colon=token.before_colon,
                    after_number=before[-1:].isnumeric(),
                    before_number=after[:1].isdecimal(),
                    beside_month=token.text.isdecimal() and (is_month(before) or is_month(after)),
                )
            )
        return contexts

    def read(self, text: str, context: Context) -> Said:
        """Raises ValueError with a character that has no reading."""
        if listed := self.entry(text):
            return Said(list(map(tuple, listed)))
        if any(character.isnumeric() for character in text) and (said := self._number(text, context)).forms:
            return said
        if context.depth < DEEPEST_EXPANSION and (said := self._abbreviation(text, context)).forms:
            return said
        return self._by_pieces(text, context)

    def _check_language(self, texts: list[str], written_in: set[str]) -> None:
        own, name = self._language.script, self._language.name
        if written_in <= {own} or (own in written_in and not self._language.is_english):
            return
        unlisted = [text for text in texts if not self.entry(text)]
        others = {scripts.script_of(letter) for letter in set("".join(unlisted)) if letter.isalpha()} - {own}
        for script in sorted(others - {"latin"}):
            if codes := [code for code in bundled_codes() if language(code).script == script]:
                raise UtteranceError(
                    f"The prompt has {script.title()}, but the language is {name}. Use --lang {' or '.join(codes)}."
                )
        if "latin" in others and _is_english([text.lower() for text in unlisted if text.isalpha()]):
            raise UtteranceError(
                f"The prompt is in English, but the language is {name}. "
                f"Use --lang en, or list its words in --lexicon: {' '.join(unlisted)[:80]}"
            )

    def _phrases(self, phrases: Iterable[str], context: Context) -> Said:
        """Each of several wordings from the language's tables."""
        inner = Context(depth=context.depth + 1)
        return either(*(joined((self.read(w, inner) for w in p.split()), FORMS_OF_A_PHRASE) for p in phrases))

    def _number(self, text: str, context: Context) -> Said:
        numbers = number_reader(self._language)
        if not numbers.has_digits or context.depth >= DEEPEST_EXPANSION:
            raise UtteranceError(
                f"The word {text} cannot be pronounced: {self._language.name} has no words for the digits. "
                "Write the number in words, or list 0 to 9 in the language's numbers.tsv."
            )
        ways = numbers.read(text)
        if context.beside_month and len(text) <= 2 and 1 <= int(text) <= 31 and self._language.is_english:
            day = numbers.ordinal(int(text))[0]
            ways += [day, f"{day} of", f"the {day} of", f"the {day}"]
        said = self._phrases(ways, context)
        if self._language.is_english or not scripts.is_indic(self._language) or not text.isascii():
            return said
        # Digits in the Latin style are often read out in English.
        in_english = Reader(language(ENGLISH), {})._phrases(number_reader(language(ENGLISH)).read(text)[:3], context)
        return either(said, Said(roman.borrowed(in_english.forms[:3], self._language)[:3], guessed=True))

    def _abbreviation(self, text: str, context: Context) -> Said:
        """Its readings, and also as a plain word where it is one (`No. 5`, `5 in`, `US`)."""
        listed, numbers = self._language.pairs("abbreviations.tsv"), number_reader(self._language)
        ways = (listed.get(text) or listed.get(text.lower()) or "").split("|")
        if context.after_number:
            ways = numbers.unit(text) + ways
        if context.before_number:
            ways = listed.get(f"{text.lower()} 1", "").split("|") + ways
        numeral = ROMAN_NUMERAL.fullmatch(text) if self._language.is_english else None
        if numeral:
            value = 10 * len(numeral[1]) + ONES.index(numeral[2])
            nth = numbers.ordinal(value)[0]
            ways += [*["~"] * (len(text) == 1), *numbers.cardinal(value), f"the {nth}", nth]
        ways = list(filter(None, ways))
        if not ways:
            return Said([])
        may_be_word = "~" in ways or (text.isupper() and not context.all_capitals)
        as_word = [self._by_pieces(text, context)] if may_be_word else []
        expanded = self._phrases([way for way in ways if way != "~"], context)
        is_word_first = ways[0] == "~" or (context.all_capitals and "~" in ways)
        return either(*as_word, expanded) if is_word_first else either(expanded, *as_word)

    def _by_pieces(self, text: str, context: Context) -> Said:
        if self._reads_latin() and re.fullmatch(r"([A-Za-z]\.)+[A-Za-z]", text):
            return self._from_english(english.spell(text.replace(".", "")))
        pieces = _pieces(text)
        if pieces == [text] and len(text) > 1 and any(map(str.isdecimal, text)):
            pieces = re.findall(r"[\d.,]+|[^\d.,:]+", text)  # an expression that the language has no wording for
        if pieces == [text]:
            return self._piece(text, context)
        said = joined(self._part(piece, before, context) for before, piece in itertools.pairwise(["", *pieces]))
        if self._language.is_english and english.is_listed(text) and "-" in text:
            return either(Said(english.listed(text)), said)
        return said

    def _part(self, piece: str, before: str, context: Context) -> Said:
        if self._language.is_english and piece == "A":
            return english.spell(piece)
        return self.read(piece, context._replace(after_number=before[-1:].isnumeric(), before_colon=False))

    def _reads_latin(self) -> bool:
        """Whether Latin letters are English or Roman Hindi here, and not the language's own."""
        return self._language.is_english or self._language.script != "latin"

    def _piece(self, text: str, context: Context) -> Said:
        if not (text[0].isalpha() or unicodedata.category(text[0])[0] == "M"):
            ways = number_reader(self._language).sign(text)
            if not ways or context.depth >= DEEPEST_EXPANSION:
                raise ValueError(text[0])
            return self._phrases(ways, context)
        if self._language.is_english:
            return self._english_word(text, context)
        if _is_latin(text[0]) and self._reads_latin():
            return self._latin_word(text, context)
        forms = speller(self._language).read(text)[:FORMS_BY_RULE]
        if context.before_colon and (mark := visarga(self._language)):
            # A colon after a bare consonant may yet be a visarga, as in मुख्यत:
            letter = scripts.letters(self._language).get(text[-1])
            forms += speller(self._language).read(text + mark)[:1] if letter and letter.has_vowel else []
        return Said(forms)

    def _english_word(self, text: str, context: Context) -> Said:
        """With an Indian reading too, if the word is or may be Indian."""
        said = english.pronounce(text, context.all_capitals)
        stem, possessive = re.subn("(?i)'s$", "", text)
        if roman.has_iast_marks(stem):
            hindi = self._try_iast(stem, language("sa")) or roman.read_open(stem)
        elif stem.lower() in roman.names():
            hindi = roman.read_listed(stem)
        elif stem.lower().removesuffix("s") in roman.names() and said.guessed:
            hindi, possessive = roman.read_listed(stem[:-1]), True
        elif _may_be_indian(stem, said, context):
            hindi = roman.read_open(stem)
        else:
            return said
        indian = Said(roman.borrowed(hindi[:FORMS_BY_RULE], self._language)[: 2 * FORMS_BY_RULE], guessed=True)
        indian = english.plural(indian) if possessive else indian
        is_sure = stem.lower() in roman.names() or roman.is_surely_indian(stem) or roman.has_iast_marks(stem)
        both = either(indian, said) if is_sure and said.guessed else either(said, indian)
        return both._replace(guessed=said.guessed or (is_sure and not context.depth))

    def _latin_word(self, text: str, context: Context) -> Said:
        """IAST, everyday Roman spelling or English, in a prompt of an Indian language."""
        iast = self._try_iast(text, self._language) if context.iast or self._language.code == "sa" else []
        if iast and context.iast and (context.all_latin or roman.has_iast_marks(text)):
            return Said(iast)
        listed = roman.borrowed(roman.read_listed(text), self._language)
        indian = iast + listed + roman.borrowed(roman.read_open(text), self._language)
        as_english = self._from_english(english.pronounce(text, context.all_capitals)).forms[:FORMS_OF_A_PHRASE]
        is_english = english.is_listed(text) and not roman.is_surely_indian(text)
        is_acronym = text.isupper() and not context.all_capitals and not listed
        if is_acronym or (is_english and not listed and not (context.all_latin and roman.looks_indian(text))):
            forms = as_english + indian[:FORMS_BY_RULE]
        elif is_english or not (roman.looks_indian(text) or re.search("(?i)[kgjdb]h", text)):
            forms = indian[: MOST_FORMS - len(as_english)] + as_english
        else:
            forms = indian[:MOST_FORMS]  # an English reading would drop the breath of gh or bh
        return Said(forms, guessed=True)

    def _try_iast(self, text: str, tongue: Language) -> list[tuple[str, ...]]:
        try:
            return roman.read_iast(text, tongue)[:FORMS_BY_RULE]
        except ValueError:
            return []

    def _from_english(self, said: Said) -> Said:
        return said if self._language.is_english else said._replace(forms=roman.borrowed(said.forms, self._language))


def _is_latin(character: str) -> bool:
    return scripts.script_of(unicodedata.normalize("NFKD", character)[0]) == "latin" or character in "æÆœŒøØ"


def _pieces(text: str) -> list[str]:
    """Runs of digits, runs of one script's letters, and spoken signs. Punctuation between them is silent."""
    pieces: list[str] = []
    at = 0
    while at < len(text):
        first, end = text[at], at + 1
        if expression := EXPRESSION.match(text, at):
            end = expression.end()
        elif unicodedata.category(first)[0] in "LM" and not is_silent(first):
            while end < len(text) and _continues(first, text[end : end + 2]):
                end += 1
        if not (is_silent(first) or first == " ") or (first in "+=×÷@" and len(pieces) + (len(text) == 1)):
            pieces.append(text[at:end])
        at = end
    return pieces


def _continues(first: str, following: str) -> bool:
    letter = following[-1] if following[0] == "'" else following[0]
    if unicodedata.category(letter)[0] == "M":
        return not is_silent(letter)
    return letter.isalpha() and _is_latin(letter) == _is_latin(first) and (following[0] != "'" or _is_latin(first))


def _may_be_indian(word: str, said: Said, context: Context) -> bool:
    """A word that the dictionary lacks, or a name, spelled as Indian words are."""
    if len(word) < 3 or not roman.looks_indian(word) or (word.isupper() and not context.all_capitals):
        return False
    if said.guessed:
        return True
    return word.istitle() and (roman.is_surely_indian(word) or (not context.opens_sentence and word[-1] in "aiu"))


def _is_english(words: list[str]) -> bool:
    """Hindi in Roman letters borrows English words freely, so it takes many of them to outvote a Hindi one."""

    def is_hindi(word: str) -> bool:
        return word in roman.listed_words() or roman.has_iast_marks(word) or not english.is_listed(word)

    hindi = [word for word in words if word not in IN_BOTH and is_hindi(word)]
    grammar = [w for w in words if w in ONLY_ENGLISH]
    foreign = [w for w in words if w not in hindi and english.is_listed(w) and not roman.looks_indian(w)]
    return len(foreign) + 2 * len(grammar) > 3 * len(hindi)
