"""What `aspiration check` prints."""

from collections.abc import Iterable

from aspiration.report.tables import Table, spaced
from baseline_mfcc.corpus.records import Corpus
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES, describe
from baseline_mfcc.lexicon.words import Word
from baseline_mfcc.train.survey import Contents

EXAMPLES_SHOWN = 3
WORDS_SHOWN = 10
READINGS_SHOWN = 2


def describe_corpus(corpus: Corpus, contents: Contents, readings: bool = False) -> str:
    """With `readings`, every word's pronunciations are listed in full."""
    lines = [
        f"{corpus.path}: {corpus.layout}",
        f"{corpus.size} utterances, {len(corpus.usable())} usable, {contents.seconds / 60:.1f} minutes",
        f"{len(contents.speakers)} speakers, {len(contents.prompts)} different prompts, "
        f"{len({word.text for word in contents.words})} different words",
        "",
        str(_plosive_table(contents)),
        *_readings(contents, readings),
    ]
    if contents.unknown_symbols:
        symbols = " ".join(contents.unknown_symbols)
        lines.append(f"Warning: these symbols of the lexicon are unknown, and count as no plosive: {symbols}")
    if len(contents.speakers) == 1:
        lines.append("Warning: with one speaker, `compare` cannot cross-validate.")
    for warning, utts in contents.warnings.items():
        lines.append(f"Warning: {len(utts)} usable but {warning}, such as {', '.join(utts[:EXAMPLES_SHOWN])}")
    lines += [f"Unusable: {utt}: {reason}" for utt, reason in sorted(corpus.failures)]
    return "\n".join([*lines, f"{len(corpus.failures)} unusable"])


def _plosive_table(contents: Contents) -> Table:
    def count(kind: str, initial: bool, aspirated: bool) -> str:
        total = 0
        for (phone, is_initial), tokens in contents.plosives.items():
            if (describe(phone).kind, describe(phone).aspirated, is_initial) == (kind, aspirated, initial):
                total += tokens
        return str(total)

    columns = [(initial, aspirated) for initial in (True, False) for aspirated in (False, True)]
    rows = [[spaced(kind), *(count(kind, *column) for column in columns)] for kind in PLOSIVE_CLASSES]
    header = ["class", "initial, unaspirated", "initial, aspirated", "other, unaspirated", "other, aspirated"]
    return Table("Plosives, as spelled", header, rows)


def _readings(contents: Contents, in_full: bool) -> list[str]:
    """The words likeliest to be misread come first: guesses, then numbers and abbreviations."""
    if in_full:
        return ["How each word is read:", *_word_lines(sorted(contents.words), None), ""]

    def doubt(word: Word) -> tuple[bool, bool]:
        return word.guessed, any(character.isnumeric() or character in ". " for character in word.text)

    words = sorted((word for word, _ in contents.words.most_common()), key=doubt, reverse=True)
    guessed = sum(word.guessed for word in words)
    heading = f"How words are read ({guessed} guessed; --readings lists them all, and --lexicon corrects them):"
    return [heading, *_word_lines(words[:WORDS_SHOWN], READINGS_SHOWN), ""] if words else []


def _word_lines(words: Iterable[Word], most: int | None) -> list[str]:
    lines = []
    for word in words:
        readings = list(dict.fromkeys(" ".join(pronunciation.phones) for pronunciation in word.pronunciations))
        shown = readings[:most]
        more = f" | and {len(readings) - len(shown)} more" if len(readings) > len(shown) else ""
        lines.append(f"  {word.text}{' (guessed)' * word.guessed}: {' | '.join(shown)}{more}")
    return list(dict.fromkeys(lines))
