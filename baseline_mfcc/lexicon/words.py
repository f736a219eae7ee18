"""A prompt as words, each with its pronunciations."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon import english
from baseline_mfcc.lexicon.numbers import spell_number, spell_ordinal, spell_year
from baseline_mfcc.lexicon.phone_maps import choose_phone_map, translate
from baseline_mfcc.lexicon.phones import language
from baseline_mfcc.lexicon.spelling import speller
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import nfc, numbered_lines
from baseline_mfcc.runtime.tables import pairs

MOST_WORDS = 12000
LONGEST_WORD = 100
MOST_PRONUNCIATIONS = 8
MOST_REMEMBERED = 50000
SPOKEN_SIGNS = "%&₹$"
LETTER = "[\u0900-\u0963\u0971-\u09e3]"
PIECE = re.compile(
    rf"(?P<ordinal>\d+(?i:st|nd|rd|th)\b)|(?P<number>\d+(?:,\d{{2,3}})*(?:\.\d+)?)|(?P<devanagari>{LETTER}+)"
    rf"|(?P<sign>[{SPOKEN_SIGNS}])|(?P<latin>(?:(?!{LETTER})[^\W\d_])+(?:'[A-Za-z]+)*)"
)
Entries = dict[str, list[list[str]]]


class Pronunciation(NamedTuple):
    phones: tuple[str, ...]
    stress: tuple[int, ...]  # for each phone: 1 primary, 2 secondary, else 0

    @classmethod
    def from_marked(cls, marked: Sequence[str]) -> "Pronunciation":
        stress = tuple(" ˈˌ".find(phone[0]) if phone[0] in "ˈˌ" and phone[1:] else 0 for phone in marked)
        return cls(tuple(phone[1:] if level else phone for phone, level in zip(marked, stress, strict=True)), stress)


class Word(NamedTuple):
    text: str
    pronunciations: tuple[Pronunciation, ...]
    guessed: bool = False  # no dictionary or spelling rule vouches for them


def clean(text: str) -> str:
    """One form for text that looks the same: composed, without joiners, with straight apostrophes."""
    text = "".join(c for c in text.replace("\u200b", " ") if unicodedata.category(c) != "Cf")
    return nfc(text).replace("’", "'").replace("ʼ", "'")


def read_lexicon(path: Path) -> Entries:
    """Kaldi's lexicon.txt or lexiconp.txt, or an MFA dictionary: a word, any probabilities, its phones."""
    entries: Entries = {}
    for number, line in numbered_lines(path):
        if line.startswith(("# ", ";;;")):
            continue
        word, *rest = clean(line).split() or [""]
        phones = list(itertools.dropwhile(lambda field: re.fullmatch(r"\d\.\d+(e-\d+)?", field), rest))
        if not phones or any(phone.startswith("#") or phone == "<eps>" for phone in phones):
            raise InputError(
                f"{path}, line {number}: `{line}` is not a word and then its phones, separated by spaces "
                "(Kaldi reserves <eps> and names that start with #). Correct it."
            )
        if phones not in (listed := entries.setdefault(re.sub(r"(?<=.)\(\d+\)$", "", word), [])):
            listed.append(phones)
    if not entries:
        raise InputError(f"{path} is empty. Add a line `word phone phone ...` for each word.")
    return entries


def _is_silent(character: str) -> bool:
    return unicodedata.category(character)[0] in "PSC" and character not in SPOKEN_SIGNS + "\ufffd"


def _trimmed(token: str) -> str:
    return token.strip("".join(filter(_is_silent, token)) + "\ufe0f")


class Lexicon:
    """A language's spelling rules, overridden by a user's entries."""

    def __init__(self, lang: str, entries: Mapping[str, list[list[str]]] | None = None) -> None:
        self.language = language(lang)
        self.entries = dict(entries or {})
        self._folded = {word.casefold(): phones for word, phones in self.entries.items()}
        self._remembered: dict[str, Word] = {}
        if self.language.script == "latin":
            english.dictionary()  # before any fork, so that workers share it

    def words(self, prompt: str, prescribed: Sequence[Sequence[str]] | None = None) -> list[Word]:
        """The prompt's words. `prescribed` gives each word's phones, as a corpus's text-phone does."""
        tokens = self._tokens(prompt)
        if prescribed is not None:
            return self._prescribed(tokens, prescribed)
        self._check_script(tokens)
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered = {}
        return [self._remembered.get(token) or self._word(token) for token in tokens]

    def phones(self) -> set[str]:
        """The phones that this language's prompts can hold."""
        listed = {
            p for prons in self.entries.values() for pron in prons for p in Pronunciation.from_marked(pron).phones
        }
        if self.language.script == "latin":
            return listed | set(pairs("phone_maps/arpabet.tsv").values()) - {"", "ɾ"}
        return listed | speller(self.language).phones()

    def _tokens(self, prompt: str) -> list[str]:
        if len(prompt) > MOST_WORDS * 20 or len(spaced := clean(prompt).split()) > MOST_WORDS:
            raise UtteranceError(f"The prompt is past the limit of {MOST_WORDS} words. Split the recording.")
        tokens = []
        spaced = re.sub(r"\[[^][]{1,40}\]|<[^<> ]{1,40}>|\{[^{}]{1,40}\}|!SIL\b", " ", " ".join(spaced)).split()
        for token in spaced:
            # Sanskrit is often typed with a colon for the visarga.
            token = re.sub(f"(?<={LETTER}):", "ः", token) if self.language.code == "sa" else token
            parts = [token] if self._entry(token) else re.split(r"[।॥—…]|--|[,;!?](?!\d)", token)
            tokens += [part if self._entry(part) else _trimmed(part) for part in parts]
        if not any(tokens):
            raise UtteranceError("The prompt has no words. Write what was read.")
        return list(filter(None, tokens))

    def _check_script(self, tokens: list[str]) -> None:
        unlisted = " ".join(token for token in tokens if not self._entry(token))
        has_devanagari, name = re.search(LETTER, " ".join(tokens)), self.language.name
        if self.language.script == "latin" and re.search(LETTER, unlisted):
            raise UtteranceError(f"The prompt has Devanagari, but the language is {name}. Use --lang hi, mr or sa.")
        if self.language.script == "devanagari" and not has_devanagari and re.search("[A-Za-z]", unlisted):
            raise UtteranceError(
                f"The prompt has no Devanagari, but the language is {name}. "
                f"Use --lang en, or list its words in --lexicon: {unlisted[:80]}"
            )

    def _entry(self, token: str) -> list[list[str]] | None:
        return self.entries.get(token) or self._folded.get(token.casefold())

    def _prescribed(self, tokens: list[str], prescribed: Sequence[Sequence[str]]) -> list[Word]:
        if len(tokens) != len(prescribed):
            raise UtteranceError(f"text-phone has {len(prescribed)} words for it, and text {len(tokens)}. Match them.")
        try:
            mapping = choose_phone_map(itertools.chain(*prescribed), self.language.code, None, "text-phone")
        except InputError as error:
            raise UtteranceError(f"{str(error).partition('. Give')[0]}. Write them in IPA or ARPAbet.") from None
        marked = [[phone for label in labels if (phone := translate(label, mapping))] for labels in prescribed]
        if not all(marked):
            raise UtteranceError("text-phone gives no phones for one of its words. Add them.")
        return [Word(t, (Pronunciation.from_marked(m),)) for t, m in zip(tokens, marked, strict=True)]

    def _word(self, token: str) -> Word:
        if len(token) > LONGEST_WORD:
            raise UtteranceError(f"The word {token[:20]}… is past the limit of {LONGEST_WORD} letters. Split it.")
        try:
            readings = [reading for reading in self._readings(token) if reading]
            if not readings:
                raise ValueError(token[0])
        except ValueError as error:
            character = str(error)[0]
            raise UtteranceError(
                f"The word {token} cannot be pronounced: {unicodedata.name(character, repr(character)).lower()} "
                "has no reading there. Correct the spelling, or list the word in --lexicon."
            ) from None
        by_phones = {p.phones: p for p in map(Pronunciation.from_marked, reversed(readings))}
        order = dict.fromkeys(Pronunciation.from_marked(reading).phones for reading in readings)
        word = self._remembered[token] = Word(token, tuple(by_phones[phones] for phones in order))
        return word

    def _readings(self, token: str) -> list[list[str]]:
        if listed := self._entry(token):
            return listed
        if self.language.script == "latin" and (readings := pairs("en/abbreviations.tsv").get(token.lower())):
            return [phones for reading in readings.split("|") for phones in self._in_turn(reading.split())]
        if re.fullmatch(r"([A-Za-z]\.)+[A-Za-z]", token):
            return self._borrowed([english.spell(token.replace(".", ""))])
        token = re.sub(r"^([₹$])([\d,.]+)", r"\2\1", token)  # currency is said after the amount
        if unknown := [c for c in PIECE.sub("", token) if not _is_silent(c)]:
            raise ValueError(unknown[0])
        return _concatenations(self._piece(piece.lastgroup, piece[0]) for piece in PIECE.finditer(token))

    def _piece(self, kind: str | None, text: str) -> list[list[str]]:
        code = self.language.code
        if listed := self._entry(text):
            return listed
        if kind == "devanagari":
            return [list(r) for r in speller(self.language).read(text)]
        if kind == "latin":
            return self._borrowed(english.pronounce(text))
        if kind == "sign":
            return self._in_turn([pairs(f"{code}/numbers.tsv")[text]])
        if kind == "ordinal":
            return self._in_turn(spell_ordinal(text[:-2]))
        spellings = filter(None, [spell_year(text, code), spell_number(text, code)])
        return [phones for spelling in spellings for phones in self._in_turn(spelling)[:1]]

    def _in_turn(self, words: Iterable[str]) -> list[list[str]]:
        return _concatenations(map(self._readings, words))

    def _borrowed(self, readings: list[list[str]]) -> list[list[str]]:
        if self.language.script == "latin":
            return readings
        local = pairs("loanwords.tsv")
        return [" ".join(local.get(p, p) for p in Pronunciation.from_marked(r).phones).split() for r in readings]


def _concatenations(parts: Iterable[list[list[str]]]) -> list[list[str]]:
    combinations = itertools.islice(itertools.product(*parts), MOST_PRONUNCIATIONS)
    return [list(itertools.chain(*combination)) for combination in combinations]


def fewest_phones(words: Iterable[Word]) -> int:
    return sum(min(len(p.phones) for p in word.pronunciations) for word in words)
