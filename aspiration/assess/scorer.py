"""Score readings of prompts, with the models kept loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from aspiration import bundled
from aspiration.align.loading import open_model
from aspiration.assess import prosody as prosodic
from aspiration.assess.examiner import Examiner, Reading
from aspiration.assess.expert_features import expert_features
from aspiration.assess.expert_model import ExpertModel
from aspiration.assess.hamm_classifier import HammClassifier
from aspiration.assess.records import Record, make_record
from aspiration.assess.verdicts import judge
from aspiration.detectors.neural import Neural
from aspiration.detectors.registry import DEFAULT, load_detector
from aspiration.nets.layers import load_arrays
from baseline_mfcc.corpus import audio as recordings
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.streams import FOLDER as STREAMS
from baseline_mfcc.lexicon.variants import load_accent
from baseline_mfcc.lexicon.words import Word, read_lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError
from baseline_mfcc.runtime.files import read_json

File = str | PathLike[str]


@dataclass(frozen=True)
class Assessment:
    """A record, and what a page needs to draw it."""

    record: Record
    reading: Reading
    match: prosodic.Match | None

    def tiers(self) -> dict[str, list[Interval]]:
        """TextGrid tiers beside the alignment's words and phones."""
        timed = [p for word in self.record["words"] for p in word["phones"] if p["start"] is not None]
        judged = [p for p in timed if "aspiration" in p]
        return {
            "heard": [Interval(p["start"], p["end"], p["heard"]) for p in timed],
            "score": [Interval(p["start"], p["end"], str(p["score"])) for p in timed],
            "aspiration": [Interval(p["start"], p["end"], p["aspiration"]["verdict"]) for p in judged],
        } | self.reading.measurements.tiers()


def read_samples(audio: Any, rate: int | None) -> np.ndarray:
    if isinstance(audio, str | PathLike):
        return recordings.read_audio(Path(audio))
    if rate is None:
        raise InputError("An array of samples needs its sampling rate. Pass it as rate=.")
    return recordings.from_array(audio, rate)


class Scorer:
    """Scores readings in one language. It keeps nothing from one call to the next, and threads may share it.

    `l1` is the learner's first language, or a rule file. `target` is `american` or `indian`, for English.
    `lexicon` overrides pronunciations; `variants` lists mispronunciations to listen for, in the same format.
    `hamm` is a hamm.json: phones that it has rules for also get the errors that those rules find.
    """

    def __init__(
        self,
        lang: str,
        *,
        model: File | Model | None = None,
        detector: str = DEFAULT,
        l1: File | None = None,
        target: str = "american",
        lexicon: File | None = None,
        variants: File | None = None,
        hamm: File | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else open_model(Path(model or bundled.FOLDER), lang)
        self.lexicon = self.model.lexicon(lang, read_lexicon(Path(lexicon)) if lexicon else None)
        self._phonemic = self.lexicon.language.aspiration == "phonemic"
        self._enforce_aspiration = self._phonemic or target != "indian"
        self._has_l1 = bool(l1) or target == "indian"
        self.neural = detector == Neural.name
        accent = load_accent(
            lang, str(l1) if l1 else None, target, Path(variants) if variants else None, self._phonemic, self.model.has
        )
        self.detector = load_detector(detector, self.model)
        all_norms = read_json(bundled.own_or_bundled(self.model.folder, bundled.NORMS_FILE))
        self.norms = all_norms.get(lang) or next(iter(all_norms.values()))
        self.examiner = Examiner(self.model, self.lexicon, accent, self.detector, self.norms)
        self._hamm = HammClassifier(bundled.own_or_bundled(self.model.folder, STREAMS), Path(hamm)) if hamm else None
        # Learned scores belong to the acoustic model whose evidence they were learned from.
        paths = [self.model.folder / bundled.experts_file(lang, neural) for neural in (self.neural, False)]
        self.experts = next((ExpertModel.from_arrays(load_arrays(path)) for path in paths if path.exists()), None)

    def score(
        self,
        audio: Any,
        prompt: str,
        *,
        rate: int | None = None,
        reference: Any = None,
        reference_rate: int | None = None,
    ) -> Record:
        """The record for a path, or for NumPy or torch samples at `rate`. `reference` is a model speaker's reading."""
        words, samples = self.lexicon.words(prompt), read_samples(audio, rate)
        model_reading = None if reference is None else read_samples(reference, reference_rate or rate)
        name = Path(audio).stem if isinstance(audio, str | PathLike) else "audio"
        return self.assess(samples, prompt, words, name, reference=model_reading).record

    def assess(
        self,
        samples: np.ndarray,
        prompt: str,
        words: Sequence[Word] | None = None,
        utt: str = "audio",
        speaker: str | None = None,
        reference: np.ndarray | None = None,
        given: Alignment | None = None,
    ) -> Assessment:
        """From 16 kHz samples. Raises UtteranceError for a prompt that cannot be pronounced."""
        words = words or self.lexicon.words(prompt)
        reading = self.examiner.examine(features.normalise(samples), words, utt, given)
        model_prosody = None if reference is None else self._model_prosody(reference, words)
        match = prosodic.match(reading.prosody, model_prosody) if model_prosody else None
        stress = prosodic.word_stress(reading.prosody, self.norms, model_prosody)
        prediction = None
        if self.experts:
            evidence = expert_features(reading, self.norms, bool(self.experts.embeddings))
            lengths = [len(word.phones) for word in reading.alignment.words]
            prediction = self.experts.predict(evidence, lengths)
        verdicts = judge(reading, self.detector.unsure, self._phonemic, self._enforce_aspiration, self._has_l1)
        record = make_record(reading, verdicts, self.norms, stress, prediction, match)
        if self._hamm:
            errors = self._hamm.errors(reading.speech.samples, reading.alignment)
            for word, listed in zip(reading.alignment.words, record["words"], strict=True):
                for phone, entry in zip(word.phones, listed["phones"], strict=True):
                    entry |= {"hamm": errors[id(phone)]} if id(phone) in errors else {}
        heading = {"id": utt, "speaker": speaker, "prompt": prompt, "lang": self.lexicon.language.code}
        return Assessment(heading | record, reading, match)

    def _model_prosody(self, samples: np.ndarray, words: Sequence[Word]) -> prosodic.Prosody:
        reading = self.examiner.examine(features.normalise(samples), words)
        if sum(bool(word.span()) for word in reading.alignment.words) < 0.7 * len(words):
            raise UtteranceError("The reference recording does not say the prompt. Give a reading of the same words.")
        return reading.prosody
