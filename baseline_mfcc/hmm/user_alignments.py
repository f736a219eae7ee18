"""A user's own alignments of a corpus: a Kaldi alignment folder, a CTM file, or TextGrids."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm.alignment import AlignedWord, Alignment, UnsaidPhone
from baseline_mfcc.hmm.alignment_files import ctm_labels, kaldi_labels, textgrid_folder_labels
from baseline_mfcc.hmm.features import normalise
from baseline_mfcc.hmm.labels import to_alignment, to_phones
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.spikes import are_spikes, fill_gaps
from baseline_mfcc.lexicon.edits import pair_up
from baseline_mfcc.lexicon.phone_maps import choose_phone_map
from baseline_mfcc.lexicon.phones import aspiration_pair
from baseline_mfcc.lexicon.words import Pronunciation, Word, fewest_phones
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.progress import log

WHOLE_SHARE, UNLABELLED_END_S = 0.7, 0.3
UTTERANCES_SURVEYED = 100  # to tell whether the labels are spikes


class UserAlignments:
    def __init__(
        self, path: Path, corpus: Corpus, lang: str, phone_map: str | None, load_gap_model: Callable[[], Model]
    ) -> None:
        """`load_gap_model` is called if the labels are a CTC aligner's spikes, whose boundaries must be found."""
        self._path, self._problems = path, dict[str, str]()
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path given to --alignments.")
        if path.is_file() and path.suffix.lower() != ".textgrid":
            self._labels = ctm_labels(path, corpus)
        elif any(path.glob("ali.*.gz")):
            self._labels = kaldi_labels(path, corpus)
        else:
            self._labels, self._problems = textgrid_folder_labels(path, corpus)
        if not self._labels and not self._problems:
            raise InputError(
                f"{path} has no alignment for any utterance of {corpus.path}. Give a folder with ali.*.gz, "
                "a CTM of phones, or a folder of TextGrids, named by the corpus's utterance ids."
            )
        labels = (phone.label for _, phones in self._labels.values() for phone in phones)
        self._mapping = choose_phone_map(labels, lang, phone_map, path)
        self._gap_model = None
        surveyed = islice(self._labels.values(), UTTERANCES_SURVEYED)
        if are_spikes(to_phones(phones, self._mapping) for _, phones in surveyed):
            log.info("%s marks phones with spikes, as CTC aligners do. The bundled model fills their gaps.", path)
            self._gap_model = load_gap_model()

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
        if not word_labels:
            alignment = _in_words(alignment, words)
        if self._gap_model:
            evidence = self._gap_model.listen(normalise(audio.load(utterance)))
            fill_gaps(alignment, self._gap_model, evidence)
        return alignment


def _in_words(alignment: Alignment, words: Sequence[Word]) -> Alignment:
    """The alignment's own phones, divided among the prompt's words."""
    projected = project(alignment, words)
    for phone in projected.spoken():
        phone.phone = phone.said
    return Alignment([AlignedWord(word.text, [*word.spoken()]) for word in projected.words], alignment.duration)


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
