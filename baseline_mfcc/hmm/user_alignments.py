"""A user's own alignments of a corpus: a Kaldi alignment folder, a CTM file, or TextGrids."""

import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from baseline_mfcc.corpus.folder import files_by_stem
from baseline_mfcc.corpus.kaldi_dir import read_keyed
from baseline_mfcc.corpus.records import Corpus, Utterance, table_key
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, UnsaidPhone
from baseline_mfcc.hmm.features import FRAME_S
from baseline_mfcc.hmm.labels import Labels, labels_beside, textgrid_labels, to_alignment
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.kaldi.model_files import read_symbols
from baseline_mfcc.kaldi.shell import quote
from baseline_mfcc.lexicon.edits import pair_up
from baseline_mfcc.lexicon.phone_maps import choose_phone_map
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.words import Pronunciation, Word, fewest_phones
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import nfc, numbered_lines, read_text

WHOLE_SHARE, UNLABELLED_END_S = 0.7, 0.3


class UserAlignments:
    def __init__(self, path: Path, corpus: Corpus, lang: str, phone_map: str | None, scratch: Path) -> None:
        self._path, self._problems = path, dict[str, str]()
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path given to --alignments.")
        if path.is_file() and path.suffix.lower() != ".textgrid":
            self._labels = _by_utterance(read_ctm(path), corpus)
        elif any(path.glob("ali.*.gz")):
            self._labels = _by_utterance(_read_kaldi_folder(path, scratch), corpus)
        else:
            self._labels = self._read_textgrids(corpus)
        if not self._labels and not self._problems:
            raise InputError(
                f"{path} has no alignment for any utterance of {corpus.path}. Give a folder with ali.*.gz, "
                "a CTM of phones, or a folder of TextGrids, named by the corpus's utterance ids."
            )
        labels = (phone.label for _, phones in self._labels.values() for phone in phones)
        self._mapping = choose_phone_map(labels, lang, phone_map, path)

    def _read_textgrids(self, corpus: Corpus) -> dict[str, Labels]:
        """By relative path, or by file name alone where that is unique, as MFA files them under speakers."""
        files = files_by_stem(self._path) if self._path.is_dir() else {nfc(self._path.stem): {".textgrid": self._path}}
        by_name: dict[str, list[dict[str, Path]]] = defaultdict(list)
        for stem, found in files.items():
            by_name[os.path.basename(stem)] += [found] * bool(found.keys() & {".textgrid", ".phn"})
        labels, bearers = {}, Counter(os.path.basename(u.id) for u in corpus.utterances)
        for u in corpus.utterances:
            name = os.path.basename(u.id)
            found = files.get(u.id) or (by_name[name][0] if len(by_name[name]) == bearers[name] == 1 else {})
            try:
                if ".textgrid" in found:
                    labels[u.id] = textgrid_labels(found[".textgrid"])
                elif ".phn" in found:
                    labels[u.id] = labels_beside(Utterance(u.id, u.speaker, u.text, str(found[".phn"])))
            except UtteranceError as error:
                self._problems[u.id] = str(error)
        return labels

    def own(self, utterance: Utterance, words: Sequence[Word], duration: float) -> Alignment:
        """The alignment's own phones, in its own words or, if it has none, in the prompt's."""
        if utterance.id not in self._labels:
            raise UtteranceError(self._problems.get(utterance.id) or f"{self._path} has no alignment for it. Align it.")
        word_labels, phones = self._labels[utterance.id]
        alignment = to_alignment(word_labels or [Interval(0, duration, "?")], phones, self._mapping, duration)
        expected = fewest_phones(words)
        if len(phones) < WHOLE_SHARE * expected and phones[-1].end < duration - UNLABELLED_END_S:
            raise UtteranceError(
                f"Its alignment in {self._path} looks cut short: {len(phones)} labels for {expected} phones, "
                f"ending at {phones[-1].end:.2f} s of {duration:.2f} s. Align it again."
            )
        if word_labels:
            return alignment
        projected = project(alignment, words)
        for phone in projected.spoken():
            phone.phone = phone.said or phone.phone
        return Alignment([AlignedWord(word.text, [*word.spoken()]) for word in projected.words], duration)


def project(alignment: Alignment, words: Sequence[Word]) -> Alignment:
    """The prompt's expected phones with the times of an alignment's, matched blind to aspiration."""
    said = list(alignment.spoken())
    heard = [aspiration_pair(phone.phone)[0] for phone in said]

    def match(forms: list[Pronunciation]) -> list[AlignedWord]:
        result = [
            AlignedWord(word.text, [UnsaidPhone(phone, stress) for phone, stress in zip(*form, strict=True)])
            for word, form in zip(words, forms, strict=True)
        ]
        places = [(word, index) for word in result for index in range(len(word.phones))]
        expected = [aspiration_pair(word.phones[index].phone)[0] for word, index in places]
        owner = result[0]
        for i, j in pair_up(expected, heard):
            if i is not None:
                owner, index = places[i]
            if j is None:
                continue
            if i is None:
                owner.inserted.append(replace(said[j], accepted=False))
            else:
                wanted = owner.phones[index]
                matches = expected[i] == heard[j]
                owner.phones[index] = replace(said[j], phone=wanted.phone, stress=wanted.stress, accepted=matches)
        return result

    first = match([word.pronunciations[0] for word in words])
    spoken = [tuple(phone.said for phone in word.spoken()) for word in first]
    forms = [max(w.pronunciations, key=lambda p: p.phones == s) for w, s in zip(words, spoken, strict=True)]
    return Alignment(match(forms), alignment.duration)


def read_ctm(path: Path) -> dict[str, list[Interval]]:
    rows = defaultdict(list)
    for number, line in numbered_lines(path):
        if line.startswith(";;"):
            continue
        try:
            key, _, start, length, label, *_ = nfc(line).split()
            if not 0 <= float(start) <= float(start) + float(length) < float("inf"):
                raise ValueError
        except ValueError:
            raise InputError(
                f"{path}, line {number}: `{line[:80]}` is not `utterance channel start duration phone`, "
                "with times in seconds and a decimal point. Correct it."
            ) from None
        rows[key].append(Interval(float(start), round(float(start) + float(length), 5), label))
    return {key: sorted(intervals) for key, intervals in rows.items()}


def _by_utterance(rows: dict[str, list[Interval]], corpus: Corpus) -> dict[str, Labels]:
    """A CTM is keyed by utterance, or by recording with the recording's times."""
    segments = read_keyed(corpus.path / "segments") if corpus.path.is_dir() else {}
    labels: dict[str, Labels] = {}
    for u in corpus.utterances:
        phones = rows.get(u.id) or rows.get(table_key(u.id))
        if not phones and u.id in segments:
            end = u.end or float("inf")
            within = [i for i in rows.get(segments[u.id].split()[0], []) if u.start <= (i.start + i.end) / 2 < end]
            phones = [Interval(max(0, round(a - u.start, 5)), round(b - u.start, 5), label) for a, b, label in within]
        if phones:
            labels[u.id] = [], phones
    return labels


def _setting(path: Path, default: float) -> float:
    try:
        return float(read_text(path)) if path.exists() else default
    except ValueError:
        raise InputError(f"{path} does not hold one number. Restore it.") from None


def _read_kaldi_folder(folder: Path, scratch: Path) -> dict[str, list[Interval]]:
    folder = folder.absolute()
    for name in "final.mdl", "phones.txt":
        if not (folder / name).is_file():
            raise InputError(f"{folder} has alignments but no {name}. Copy in the one they were made with.")
    shift = _setting(folder / "frame_shift", FRAME_S) * _setting(folder / "frame_subsampling_factor", 1)
    command = (
        f"gunzip -c {quote(folder)}/ali.*.gz | ali-to-phones --ctm-output --frame-shift={shift} "
        f"<(cat {quote(folder / 'final.mdl')}) ark:- imported.ctm"
    )
    Jobs(1).run({"import_alignments": command}, scratch)
    names = {str(number): name for name, number in read_symbols(folder / "phones.txt").items()}
    sources = read_keyed(folder / "data/utt2source")  # of a model that this package trained
    return {
        sources.get(key, key): [Interval(start, end, names.get(label, label)) for start, end, label in intervals]
        for key, intervals in read_ctm(scratch / "imported.ctm").items()
    }
