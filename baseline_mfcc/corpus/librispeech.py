"""LibriSpeech: <speaker>/<chapter>/ folders, each with a .trans.txt."""

from pathlib import Path

from baseline_mfcc.corpus.folder import Files, recordings_among
from baseline_mfcc.corpus.kaldi_dir import read_keyed
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.runtime.files import numbered_lines


def is_librispeech(files: Files) -> bool:
    return any(stem.endswith(".trans") and ".txt" in found for stem, found in files.items())


def read_librispeech(folder: Path, files: Files) -> Corpus:
    corpus, sexes = Corpus(folder, "LibriSpeech"), _sexes(folder)
    texts: dict[str, str] = {}
    recordings: dict[str, Path] = {}
    for stem, found in files.items():
        if stem.endswith(".trans") and ".txt" in found:
            texts |= read_keyed(found[".txt"])
        recordings |= {path.stem: path for path in recordings_among(found)}
    for utt in sorted(texts.keys() | recordings.keys()):
        speaker = utt.partition("-")[0]
        if utt not in recordings:
            reason = f"It is in a .trans.txt, but {folder} has no such recording. Unpack the corpus again."
            corpus.fail(utt, reason, speaker)
        elif utt not in texts:
            corpus.fail(utt, f"{recordings[utt]} is in no .trans.txt. Add its line.", speaker)
        else:
            corpus.utterances.append(
                Utterance(utt, speaker, texts[utt], str(recordings[utt]), sex=sexes.get(speaker, ""))
            )
    return corpus


def _sexes(folder: Path) -> dict[str, str]:
    lists = [path for path in (folder / "SPEAKERS.TXT", folder.absolute().parent / "SPEAKERS.TXT") if path.exists()]
    rows = [line.split("|") for path in lists for _, line in numbered_lines(path) if line[0] != ";"]
    return {row[0].strip(): row[1].strip().lower() for row in rows if len(row) > 1}
