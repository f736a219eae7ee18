"""Score readings of prompts, with the models kept loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np

from aspiration import bundled
from aspiration.align.encoder_model import EncoderModel, Reduction
from aspiration.align.hybrid import HybridModel
from aspiration.align.loading import scoring_model
from aspiration.assess import prosody as prosodic
from aspiration.assess import records
from aspiration.assess.cues import match_cues
from aspiration.assess.evidence import Examiner, Observation, WordEvidence
from aspiration.assess.expert_features import NEURAL_ENCODER, expert_features
from aspiration.assess.expert_model import ExpertModel, Prediction
from aspiration.assess.fits import Heard
from aspiration.assess.hamm_classifier import HammClassifier
from aspiration.assess.reading import Embedded, Reading
from aspiration.assess.record_types import FORMAT, Record
from aspiration.assess.scores import NO_SPEECH, OTHER_WORDS, Delivery, judge_word, score_reading
from aspiration.assess.verdict_model import STRICTNESSES, Limits, VerdictModel, load_verdict_model
from aspiration.audio_input import Audio, audio_name, read_samples
from aspiration.detectors.contour import Contour
from aspiration.detectors.neural import Neural
from aspiration.detectors.registry import load_detector
from aspiration.measurements import measure
from aspiration.nets.layers import load_arrays
from baseline_mfcc.corpus.textgrid import Interval
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.streams import FOLDER as STREAMS
from baseline_mfcc.hmm.streams import PosteriorStreams
from baseline_mfcc.lexicon.rules import GENERAL, known_l1s
from baseline_mfcc.lexicon.variants import load_accent
from baseline_mfcc.lexicon.words import Word, read_lexicon
from baseline_mfcc.runtime.errors import InputError, UtteranceError

File = str | PathLike[str]
FUSED = "fused"  # the default in place of a detector: the acoustic model and `contour` together


@dataclass(frozen=True)
class Assessment:
    """A record, and what a page needs to draw it."""

    record: Record
    reading: Reading
    match: prosodic.Match | None

    def tiers(self) -> dict[str, list[Interval]]:
        """TextGrid tiers beside the alignment's words and phones."""
        tiers: dict[str, list[Interval]] = {"heard": [], "score": [], "aspiration": []}
        for phone in (phone for word in self.record["words"] for phone in word["phones"]):
            start, end = phone["start"], phone["end"]
            if start is None or end is None:
                continue
            tiers["heard"].append(Interval(start, end, phone["heard"] or ""))
            tiers["score"].append(Interval(start, end, str(phone["score"])))
            if "aspiration" in phone:
                tiers["aspiration"].append(Interval(start, end, phone["aspiration"]["verdict"]))
        return tiers | self.reading.measurements.tiers()


class Scorer:
    """Scores readings in one language. It keeps nothing from one call to the next, and threads may share it.

    `model` is a folder, or `compact` for the bundled model that needs no download.
    `strictness` is `lenient`, `normal` or `strict`: how many of natives' words may be marked, to find more errors.
    `l1` is the learner's first language, or a rule file; for English it is `indian` unless given.
    `target` is `american` or `indian`, for English.
    `lexicon` overrides pronunciations; `variants` lists mispronunciations to listen for, in the same format.
    `hamm` is a hamm.json: phones that it has rules for also get the errors that those rules find.
    """

    def __init__(
        self,
        lang: str,
        *,
        model: File | Model | None = None,
        detector: str = FUSED,
        strictness: str = "normal",
        l1: File | None = None,
        target: str = "american",
        lexicon: File | None = None,
        variants: File | None = None,
        hamm: File | None = None,
        verdicts: VerdictModel | None = None,
    ) -> None:
        self.model = model if isinstance(model, Model) else scoring_model(model, lang)
        self.lexicon = self.model.lexicon(lang, read_lexicon(Path(lexicon)) if lexicon else None)
        language = self.lexicon.language
        if isinstance(self.model, HybridModel):
            self.model = self.model.for_language(language)
        self.verdicts = verdicts or load_verdict_model(self.model, language)
        self.strictness = strictness
        self.limits()
        phonemic = language.aspiration == "phonemic"
        self._accepts_any_aspiration = not phonemic and target == "indian"
        listed = Path(variants) if variants else None
        if not l1 and GENERAL in known_l1s(lang):
            l1 = GENERAL
        accent = load_accent(lang, str(l1) if l1 else None, target, listed, phonemic, self.model.has)
        contour = load_detector(Contour.name, self.model)
        self.examiner = Examiner(self.model, self.lexicon, accent, contour, predicts=bool(l1 or variants))
        self.detector = None if detector == FUSED else load_detector(detector, self.model)
        self.norms = bundled.norms(self.model.folder, language)
        self.neural = detector == Neural.name
        self.experts = self._load_experts()
        self._articulators = PosteriorStreams(self.examiner.fitter.rivals.labels)
        self._hamm = HammClassifier(bundled.own_or_bundled(self.model.folder, STREAMS), Path(hamm)) if hamm else None

    def _load_experts(self) -> ExpertModel | None:
        """Learned scores belong to the acoustic model whose evidence they were learned from."""
        kinds = ["encoder"] if isinstance(self.model, EncoderModel) else ["neural", ""] if self.neural else [""]
        paths = [self.model.folder / bundled.experts_file(self.lexicon.language.code, kind) for kind in kinds]
        return next((ExpertModel.from_arrays(load_arrays(path)) for path in paths if path.exists()), None)

    def limits(self, strictness: str | None = None) -> Limits:
        """A strictness's limits, with the shares of natives' words and of planted errors that they marked."""
        strictness = strictness or self.strictness
        if strictness not in STRICTNESSES:
            raise InputError(f"There is no strictness {strictness!r}. Use one of {', '.join(STRICTNESSES)}.")
        return self.verdicts.limits[strictness]

    def score(
        self,
        audio: Audio,
        prompt: str,
        *,
        rate: int | None = None,
        reference: Audio = None,
        reference_rate: int | None = None,
        strictness: str | None = None,
        timed: bool = False,
    ) -> Record:
        """The record for a path, bytes, a file object, or samples at `rate`.

        `reference` is a model speaker's reading. With `timed`, the reading ends where the reader stopped.
        """
        words = self.lexicon.words(prompt)
        model_reading = None if reference is None else read_samples(reference, reference_rate or rate)
        name = audio_name(audio)
        return self.assess(
            read_samples(audio, rate), prompt, words, name, reference=model_reading, strictness=strictness, timed=timed
        ).record

    def read(
        self,
        samples: np.ndarray,
        words: Sequence[Word],
        utt: str = "",
        given: Alignment | None = None,
        reduce: Reduction | None = None,
    ) -> Reading:
        """Everything that is measured about 16 kHz samples. `reduce` asks for an encoder's frames too."""
        return self._read_normalised(features.normalise(samples), words, utt, given, reduce)

    def _read_normalised(
        self, samples: np.ndarray, words: Sequence[Word], utt: str, given: Alignment | None, reduce: Reduction | None
    ) -> Reading:
        heard, embedded = self._hear(samples, utt, reduce)
        seen = self.examiner.observe(samples, heard, words, given)
        prosody = prosodic.measure_prosody(samples, seen.speech.alignment, self.norms)
        measurements = measure(seen.speech, brief=True)
        return Reading(seen, self.evidence(seen), measurements, prosody, self._articulators, embedded)

    def _hear(self, samples: np.ndarray, utt: str, reduce: Reduction | None) -> tuple[Heard, Embedded | None]:
        if reduce and isinstance(self.model, EncoderModel):
            evidence, frames = self.model.listen_and_embed(samples, reduce)
            return self.examiner.fitter.hear(evidence), Embedded(self.model.encoder, frames)
        heard = self.examiner.hear(samples, utt)
        if reduce and self.neural:
            return heard, Embedded(NEURAL_ENCODER, reduce(NEURAL_ENCODER.embed(samples)))
        return heard, None

    def assess(
        self,
        samples: np.ndarray,
        prompt: str,
        words: Sequence[Word] | None = None,
        utt: str = "audio",
        speaker: str | None = None,
        reference: np.ndarray | None = None,
        given: Alignment | None = None,
        strictness: str | None = None,
        timed: bool = False,
    ) -> Assessment:
        """From 16 kHz samples. Raises UtteranceError for a prompt that cannot be pronounced."""
        words, limits = words or self.lexicon.words(prompt), self.limits(strictness)
        maps = self.experts.embeddings if self.experts else None
        samples = features.normalise(samples)  # frees the original, if the caller kept none: an hour's is 230 MB
        reading = self._read_normalised(samples, words, utt, given, maps.mapped if maps else None)
        model_prosody = None if reference is None else self._model_prosody(reference, words)
        match = prosodic.match(reading.prosody, model_prosody) if model_prosody else None
        experts = self._predict(reading)
        verdicts = [judge_word(word, limits) for word in reading.evidence]
        delivery = self.delivery(reading, match)
        scored = score_reading(verdicts, reading.alignment, delivery, self.refusal(reading.observation), timed, experts)
        accepted = prosodic.stressed_syllables(words, reading.alignment)
        stress = prosodic.word_stress(reading.prosody, self.norms, model_prosody, accepted)
        figures = reading.prosody.figures()
        if match:
            figures |= {"pitch_error_st": match.pitch_error_st, "duration_error": match.duration_error}
        record = Record(
            id=utt,
            speaker=speaker,
            prompt=prompt,
            lang=self.lexicon.language.code,
            format=FORMAT,
            scores=scored.scores,
            reason=scored.reason,
            words=records.word_records(reading, scored, stress),
            inserted_words=records.inserted_words(reading),
            reading=scored.miscues.reading,
            prosody={name: round(value, 3) for name, value in figures.items()},
        )
        if self._hamm:
            for (word, phone), errors in self._hamm.errors(reading.speech.samples, reading.alignment).items():
                record["words"][word]["phones"][phone]["hamm"] = errors
        return Assessment(record, reading, match)

    def evidence(self, seen: Observation) -> list[WordEvidence]:
        words = self.examiner.weigh(seen, self.verdicts, self.detector)
        if self._accepts_any_aspiration:
            return [word._replace(phones=[phone.with_any_aspiration() for phone in word.phones]) for word in words]
        return words

    def refusal(self, seen: Observation) -> str | None:
        """Why the recording is no reading of the prompt, if it is none."""
        if not seen.has_speech:
            return NO_SPEECH
        is_prompt = seen.fits.phones and self.verdicts.is_prompt(match_cues(seen.speech.alignment, seen.fits))
        return None if is_prompt else OTHER_WORDS

    def _predict(self, reading: Reading) -> Prediction | None:
        if not self.experts:
            return None
        evidence = expert_features(reading, self.norms, self.experts.vocabulary)
        return self.experts.predict(evidence, [len(word.phones) for word in reading.alignment.words])

    def delivery(self, reading: Reading, match: prosodic.Match | None = None) -> Delivery:
        """Against natives' norms, or a model speaker. Experts' scores take the norms' place where there are any."""
        fluency = prosodic.fluency_score(reading.prosody, self.norms, len(reading.alignment.extras))
        if match:
            return Delivery(fluency, match.score, against_reference=True)
        return Delivery(fluency, prosodic.prosody_score(reading.prosody, self.norms))

    def _model_prosody(self, samples: np.ndarray, words: Sequence[Word]) -> prosodic.Prosody:
        reading = self.read(samples, words)
        if sum(bool(word.span()) for word in reading.alignment.words) < 0.7 * len(words):
            raise UtteranceError("The reference recording does not say the prompt. Give a reading of the same words.")
        return reading.prosody
