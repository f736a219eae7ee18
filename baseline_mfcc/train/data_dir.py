"""Training data: features computed once, in Kaldi's data/ directory."""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance
from baseline_mfcc.corpus.to_wav import wav_command
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.search import require_room
from baseline_mfcc.kaldi.binary import append_matrix, read_matrix
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.words import Lexicon, Word, fewest_phones
from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import atomic, write_lines
from baseline_mfcc.train.sources import Source

LONGEST_TRAINING_S = 120
LINE_BREAK = re.compile("[\n\r]")


@dataclass(frozen=True, slots=True)
class Example:
    """An utterance that is ready to train on. `key` and `speaker` are its names in Kaldi's tables."""

    key: str
    speaker: str
    utterance: Utterance
    source: int
    words: Sequence[Word]
    ark: Path
    offset: int
    frames: int
    first: int = 0  # of its frames, among those in `ark`

    @property
    def rows(self) -> str:
        """Its frames as a range in an scp file."""
        return f"[{self.first}:{self.first + self.frames - 1}]"

    def cepstra(self) -> np.ndarray:
        return read_matrix(self.ark, self.offset)[self.first : self.first + self.frames]


def _cepstra(lexicon: Lexicon, utterance: Utterance) -> np.ndarray:
    if LINE_BREAK.search(utterance.id + utterance.audio):
        # In wav.scp, what follows it would be a line of its own, which Kaldi could run.
        raise UtteranceError("Its name or path holds a line break, which Kaldi's tables cannot. Rename it.")
    words = lexicon.words(utterance.text, utterance.phones)
    samples = audio.load(utterance)
    if len(samples) > LONGEST_TRAINING_S * audio.RATE:
        raise UtteranceError(
            f"It is longer than {LONGEST_TRAINING_S} s, the limit for training. Cut it up with a segments file."
        )
    cepstra = features.mfcc(features.normalise(samples))
    require_room(fewest_phones(words), len(cepstra))
    return cepstra


def extract(sources: Sequence[Source], ark: Path, jobs: Jobs) -> list[Example]:
    """Write every usable utterance's MFCCs to `ark`. Examples come sorted as Kaldi wants them."""
    names, examples = _kaldi_names(sources), []
    with atomic(ark, "wb") as file:
        for index, (corpus, lexicon) in enumerate(sources):
            for utterance, cepstra in corpus.process(partial(_cepstra, lexicon), jobs, "MFCCs"):
                key, speaker = names[index, utterance.id]
                words = lexicon.words(utterance.text, utterance.phones)
                offset = append_matrix(file, key, cepstra)
                examples.append(Example(key, speaker, utterance, index, words, ark, offset, len(cepstra)))
    return sorted(examples, key=lambda example: example.key)


def _kaldi_names(sources: Sequence[Source]) -> dict[tuple[int, str], tuple[str, str]]:
    """The corpus's own names if Kaldi can sort them by utterance and by speaker at once, else numbered ones."""
    own = {(i, u.id): (u.id, u.speaker) for i, (corpus, _) in enumerate(sources) for u in corpus.utterances}
    names = sorted(own.values())
    plain = all(re.fullmatch(r"[\w.+-]+", utt + speaker, re.ASCII) for utt, speaker in names)
    if plain and all(a[0] < b[0] and a[1] <= b[1] for a, b in itertools.pairwise(names)):
        return own
    numbers = {name: n for n, name in enumerate(sorted({(i, speaker) for (i, _), (_, speaker) in own.items()}))}
    safe = partial(re.compile(r"[^\w.+-]+", re.ASCII).sub, "_")
    numbered = {}
    for count, ((index, utt), (_, speaker)) in enumerate(own.items()):
        name = f"s{numbers[index, speaker]:05d}-{safe(speaker)[:40]}"
        numbered[index, utt] = f"{name}-{count:07d}-{safe(utt)[-40:]}", name
    return numbered


def name_words(examples: Sequence[Example]) -> dict[Word, str]:
    """A Kaldi symbol for each word. One spelling with other phones, in another language, gets a number."""
    names: dict[Word, str] = {}
    taken = {"<eps>", "<unk>", "<s>", "</s>", "#0"}
    for word in dict.fromkeys(word for example in examples for word in example.words):
        spelling = "_".join(word.text.split())
        name, count = spelling, 1
        while name in taken:
            count += 1
            name = f"{spelling}({count})"
        taken.add(name)
        names[word] = name
    return names


def write_data_dir(folder: Path, examples: Sequence[Example], names: dict[Word, str], destination: Path) -> None:
    """`folder` holds the examples' archive. The tables point to `destination`, to which it will all be moved."""
    by_speaker = defaultdict(list)
    for example in examples:
        by_speaker[example.speaker].append(example)
    columns = {
        "text": lambda e: " ".join(names[word] for word in e.words),
        "utt2spk": lambda e: e.speaker,
        "wav.scp": lambda e: wav_command(e.utterance),
        "feats.scp": lambda e: f"{destination / e.ark.name}:{e.offset}",
        "utt2num_frames": lambda e: e.frames,
        "utt2dur": lambda e: round(e.frames * features.FRAME_S, 2),
        "utt2source": lambda e: e.utterance.id,
    }
    for name, value in columns.items():
        write_lines(folder / name, (f"{example.key} {value(example)}" for example in examples))
    write_lines(folder / "spk2utt", (" ".join([s, *(e.key for e in own)]) for s, own in by_speaker.items()))
    if all(own[0].utterance.sex in ("f", "m") for own in by_speaker.values()):
        write_lines(folder / "spk2gender", (f"{s} {own[0].utterance.sex}" for s, own in by_speaker.items()))
    write_lines(folder / "frame_shift", [str(features.FRAME_S)])
    write_lines(folder / "conf/mfcc.conf", features.MFCC_CONF)
    # The features are normalised already, so Kaldi's apply-cmvn gets statistics that change nothing.
    neutral = np.array([[0] * features.CEPSTRA + [1], [1] * features.CEPSTRA + [0]])
    with atomic(folder / "cmvn.ark", "wb") as ark:
        offsets = {speaker: append_matrix(ark, speaker, neutral) for speaker in by_speaker}
    write_lines(folder / "cmvn.scp", (f"{s} {destination / 'cmvn.ark'}:{offset}" for s, offset in offsets.items()))
