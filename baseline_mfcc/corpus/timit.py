"""TIMIT, as LDC ships it (train|test/dr?/<speaker>/) in either letter case, or NLTK's sample of it."""

from pathlib import Path

from baseline_mfcc.corpus.audio import RATE
from baseline_mfcc.corpus.folder import Files, recordings_among
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import numbered_lines, read_text
from baseline_mfcc.runtime.tables import pairs

SUBSETS = ("train", "core-test")


def is_timit(files: Files) -> bool:
    return any({".phn", ".txt"} <= found.keys() for found in files.values())


def read_timit(folder: Path, files: Files, subset: str | None = None) -> Corpus:
    """`subset` picks a standard list. Both leave out the two SA sentences, which everyone reads."""
    corpus = Corpus(folder, "TIMIT")
    for utt, found in files.items():
        recordings, speaker = recordings_among(found), Path(utt).parent.name or corpus.name
        if not (recordings or ".phn" in found) or (subset and not _in_subset(utt.lower(), subset)):
            continue
        try:
            if not recordings or ".txt" not in found:
                raise InputError(f"{folder / utt} lacks its recording or its .txt. Copy the corpus again.")
            text = " ".join(read_text(found[".txt"]).split()[2:])  # after the two sample numbers
            sex = speaker.lower().rpartition("-")[2][:1]
            corpus.utterances.append(Utterance(utt, speaker, text, str(recordings[0]), sex=sex * (sex in "fm")))
        except InputError as error:
            corpus.fail(utt, str(error), speaker)
    return corpus


def _in_subset(utt: str, subset: str) -> bool:
    *folders, sentence = utt.split("/")
    if sentence.startswith("sa") or not folders:
        return False
    return "train" in folders if subset == "train" else folders[-1] in pairs("en/timit_core_test.tsv")


def read_labels(utterance: Utterance, suffix: str) -> list[Interval]:
    """The .phn or .wrd file beside an utterance's audio."""
    audio = Path(utterance.audio)
    path = audio.with_suffix(suffix if audio.with_suffix(suffix).exists() else suffix.upper())
    try:
        rows = [line.split() for _, line in numbered_lines(path)]
        return [Interval(int(start) / RATE, int(end) / RATE, label.lower()) for start, end, label in rows]
    except (ValueError, InputError):
        raise UtteranceError(f"{path} is missing, or has a line that is not `start end label`. Restore it.") from None
