"""What a corpus holds, and what is wrong with it."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.hmm.features import HOP
from baseline_mfcc.hmm.search import require_room
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import is_plosive
from baseline_mfcc.lexicon.words import Lexicon, Word, fewest_phones, unknown_symbols

CLIPPED_SHARE = 0.001  # of samples within 1% of the peak
QUIET_PEAK = 0.01
CUT_OFF_DB = -10  # the last 50 ms against the whole


class Finding(NamedTuple):
    seconds: float
    warnings: list[str]


@dataclass
class Contents:
    seconds: float = 0
    speakers: Counter[str] = field(default_factory=Counter)
    prompts: Counter[str] = field(default_factory=Counter)
    words: Counter[Word] = field(default_factory=Counter)
    unknown_symbols: list[str] = field(default_factory=list)  # of the lexicon
    plosives: Counter[tuple[str, bool]] = field(default_factory=Counter)  # by phone, and whether word-initial
    warnings: dict[str, list[str]] = field(default_factory=dict)  # the utterances that each one applies to


def _examine(lexicon: Lexicon, utterance: Utterance) -> Finding:
    words, samples = lexicon.words(utterance.text, utterance.phones), audio.load(utterance)
    require_room(fewest_phones(words), len(samples) // HOP)
    peak = np.abs(samples).max()
    signs = {
        "clipped": np.mean(np.abs(samples) > 0.99 * peak) > CLIPPED_SHARE,
        "very quiet": peak < QUIET_PEAK,
        "still loud at the end, so perhaps cut off": samples[-5 * HOP :].var()
        > samples.var() * 10 ** (CUT_OFF_DB / 10),
    }
    return Finding(len(samples) / audio.RATE, [name for name, found in signs.items() if found])


def survey(corpus: Corpus, lexicon: Lexicon, jobs: Jobs) -> Contents:
    """Unusable utterances join the corpus's failures."""
    contents = Contents(unknown_symbols=unknown_symbols(lexicon.entries))
    for utterance, (seconds, warnings) in corpus.process(partial(_examine, lexicon), jobs, "Checking"):
        words = lexicon.words(utterance.text, utterance.phones)
        contents.seconds += seconds
        contents.speakers[utterance.speaker] += 1
        contents.prompts[" ".join(word.text for word in words)] += 1
        contents.words.update(words)
        phones = [(phone, index == 0) for word in words for index, phone in enumerate(word.pronunciations[0].phones)]
        contents.plosives.update(entry for entry in phones if is_plosive(entry[0]))
        for warning in warnings:
            contents.warnings.setdefault(warning, []).append(utterance.id)
    return contents
