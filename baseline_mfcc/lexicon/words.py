"""A prompt as words, each with its pronunciations."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.lexicon import english
from baseline_mfcc.lexicon.edits import pair_up
from baseline_mfcc.lexicon.forms import Form
from baseline_mfcc.lexicon.languages import clean, language
from baseline_mfcc.lexicon.phone_maps import choose_phone_map, entries_in_ipa, labels_of, translate
from baseline_mfcc.lexicon.phones import known_phones
from baseline_mfcc.lexicon.reader import Context, Reader
from baseline_mfcc.lexicon.spelling import speller
from baseline_mfcc.lexicon.tokens import NOT_SPEECH, tokenise
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import numbered_lines
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.runtime.tables import pairs

LONGEST_WORD = 100
MOST_REMEMBERED = 50000
SYMBOLS_NAMED = 40
FIGURE = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?")
MOST_FIGURES = 4  # a pronunciation's probability, and three for the silence around it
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
    guesses: tuple[Pronunciation, ...] = ()  # or for these among them

    def guessed_phones(self, said: Pronunciation) -> set[int]:
        """The indexes at which one of `guesses` departs from the dictionary's pronunciation."""
        if self.guessed or said not in self.guesses:
            return set()
        listed = self.pronunciations[0].phones
        pairs = pair_up(said.phones, listed)
        return {i for i, j in pairs if i is not None and (j is None or said.phones[i] != listed[j])}


def read_lexicon(path: Path) -> Entries:
    """Kaldi's lexicon.txt or lexiconp.txt, CMUdict or an MFA dictionary: a word, any probabilities, its phones."""
    lines = [(number, line) for number, line in numbered_lines(path) if not line.startswith(("# ", ";;;"))]
    rows = [clean(line).partition(" # ")[0].split() or [""] for _, line in lines]
    # A bare 1 is a probability unless the phones themselves are numbers.
    numbered_phones = sum(row[-1].isdecimal() for row in rows if len(row) > 1) > len(rows) / 2
    entries: Entries = {}
    for (number, line), (word, *rest) in zip(lines, rows, strict=True):
        figures = itertools.takewhile(FIGURE.fullmatch, rest[:MOST_FIGURES])
        phones = rest[sum(not (numbered_phones and figure.isdecimal()) for figure in figures) :]
        if not phones or any(phone.startswith("#") or phone == "<eps>" for phone in phones):
            raise InputError(
                f"{path}, line {number}: `{line}` is not a word and then its phones, separated by spaces "
                "(Kaldi reserves <eps> and names that start with #). Correct it."
            )
        listed = entries.setdefault(re.sub(r"(?<=.)\(\d+\)$", "", word), [])
        if phones not in listed:
            listed.append(phones)
    if not entries:
        raise InputError(f"{path} is empty. Add a line `word phone phone ...` for each word.")
    return entries


def unknown_symbols(entries: Entries) -> list[str]:
    return sorted({label.lstrip("ˈˌ") or label for label in labels_of(entries)} - known_phones().keys())


def name_unknown_symbols(entries: Entries, source: object) -> None:
    if unknown := unknown_symbols(entries):
        log.warning(
            "Warning: %s has symbols that are no phones of lang/phones.tsv: %s. A model can learn them, "
            "but they count as no plosive or vowel. Write them in IPA if they are.",
            source,
            " ".join(unknown[:SYMBOLS_NAMED]) + " …" * (len(unknown) > SYMBOLS_NAMED),
        )


class Lexicon:
    """A language's spelling rules, overridden by a user's entries. `lang` is a code or a folder of tables."""

    def __init__(self, lang: str, entries: Mapping[str, list[list[str]]] | None = None) -> None:
        self.language = language(lang)
        self.entries = dict(entries or {})
        self._reader = Reader(self.language, self.entries)
        self._remembered: dict[tuple[str, Context], Word] = {}
        # Loaded before any fork, so that workers share them and a faulty table is reported once.
        if self.language.is_english:
            english.dictionary()
        else:
            speller(self.language)

    @classmethod
    def from_file(cls, lang: str, path: Path | None) -> "Lexicon":
        """With a user's lexicon in this project's IPA, MFA's, eSpeak's or ARPAbet. Other symbols are kept and named."""
        if path is None:
            return cls(lang)
        entries = entries_in_ipa(read_lexicon(path), language(lang).code)
        name_unknown_symbols(entries, path)
        return cls(lang, entries)

    def words(self, prompt: str, prescribed: Sequence[Sequence[str]] | None = None) -> list[Word]:
        """The prompt's words. `prescribed` gives each word's phones, as a corpus's text-phone does."""
        tokens = tokenise(prompt, self.language, self._reader.entry, join_amounts=prescribed is None)
        if prescribed is not None:
            return self._prescribed([token.text for token in tokens], _without_marks(prompt, prescribed))
        for token in tokens:
            if len(token.text) > LONGEST_WORD:
                raise UtteranceError(
                    f"The word {token.text[:20]}… is past the limit of {LONGEST_WORD} letters. Split it."
                )
        if len(self._remembered) > MOST_REMEMBERED:
            self._remembered = {}
        keys = zip((token.text for token in tokens), self._reader.contexts(tokens), strict=True)
        return [self._remembered.get(key) or self._word(*key) for key in keys]

    def phones(self) -> set[str]:
        """The phones that this language's prompts can hold."""
        listed = {label.lstrip("ˈˌ") or label for label in labels_of(self.entries)}
        if self.language.is_english:
            return listed | set(pairs("phone_maps/arpabet.tsv").values()) - {"", "ɾ"}
        return listed | speller(self.language).phones()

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

    def _word(self, text: str, context: Context) -> Word:
        try:
            said = self._reader.read(text, context)
            forms: list[Form] = list(dict.fromkeys(filter(None, said.forms)))
            if not forms:
                raise ValueError(text[0])
        except ValueError as error:
            character = str(error)[0]
            raise UtteranceError(
                f"The word {text} cannot be pronounced: {unicodedata.name(character, repr(character)).lower()} "
                "has no reading there. Correct the spelling, or list the word in --lexicon."
            ) from None
        guesses = tuple(Pronunciation.from_marked(form) for form in forms if form in said.guesses)
        word = Word(text, tuple(map(Pronunciation.from_marked, forms)), said.guessed, guesses)
        self._remembered[text, context] = word
        return word


def _without_marks(prompt: str, prescribed: Sequence[Sequence[str]]) -> Sequence[Sequence[str]]:
    """text-phone may have an entry for each mark that is not speech, too."""
    chunks = prompt.split()
    if len(chunks) != len(prescribed):
        return prescribed
    return [phones for chunk, phones in zip(chunks, prescribed, strict=True) if not NOT_SPEECH.fullmatch(chunk)]


def fewest_phones(words: Iterable[Word]) -> int:
    return sum(min(len(p.phones) for p in word.pronunciations) for word in words)
