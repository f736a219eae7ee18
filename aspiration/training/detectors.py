"""Learn a detector for `score` from native corpora, and calibrate it on speakers that it has not heard."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from aspiration.align.aligner import Aligner
from aspiration.align.tokens import Plosive, Speech
from aspiration.detectors.base import TokenDetector
from aspiration.detectors.mfcc_hmm import MfccHmm
from aspiration.detectors.observations import Observed, TokenSet, observe
from aspiration.evaluate import metrics
from aspiration.evaluate.folds import Fold, make_folds
from baseline_mfcc.corpus.records import Utterance, evenly
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.phones import is_plosive
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.train.sources import Source

COPIES, EFFORT = 2, 2
ENGLISH_UTTERANCES = 400  # for women's voices and aspirated /p/; more would outweigh the four-way contrast
SHORT_LAG = {"b": "p", "d": "t", "ɡ": "k"}


def _english_examples(speech: Speech) -> list[Plosive]:
    """After a pause or a voiceless sound, English /b d g/ are what Hindi calls unvoiced and unaspirated."""
    voiced_ends = {p.end for p in speech.alignment.spoken() if p.phone not in ("p", "t", "k", "f", "s", "θ", "ʃ", "tʃ")}
    return [
        p if p.aspirated is not None else replace(p, phone=SHORT_LAG[p.phone], aspirated=False)
        for p in speech.plosives
        if p.opens and (p.aspirated is not None or (p.phone in SHORT_LAG and p.initial and p.start not in voiced_ends))
    ]


def _observe(aligner: Aligner, detector: type[TokenDetector], utterance: Utterance) -> Observed:
    speech = aligner(utterance)
    if aligner.lexicon.language.aspiration != "phonemic":
        speech = replace(speech, plosives=_english_examples(speech))
    else:  # a फ said as /f/, or a ड as a flap, says nothing about plosives
        words = speech.alignment.words
        kept = [p for p in speech.plosives if is_plosive(words[p.word_index].phones[p.phone_index].said or "")]
        speech = replace(speech, plosives=kept)
    return observe(speech, [detector], utterance.id, COPIES)


def _fit(tokens: TokenSet, detector: type[TokenDetector], fold: Fold) -> dict[str, np.ndarray]:
    """The final detector's arrays if the fold has no test tokens; otherwise their ratios."""
    if not len(fold.test):
        return detector.fit(*tokens.training(detector, fold.train), EFFORT).arrays()
    return {"ratios": detector.fit(*tokens.training(detector, fold.train)).judge(tokens.clean(detector, fold.test))}


def calibration(log_ratios: np.ndarray, plosives: Sequence[Plosive], rescale: bool) -> dict[str, np.ndarray]:
    """The scale that makes the ratios of word-initial plosives best calibrated, and the "unsure" band."""
    from scipy.optimize import minimize_scalar

    rows = np.array([p.counts and p.opens and p.initial for p in plosives], bool) & ~np.isnan(log_ratios)
    ratios, aspirated = log_ratios[rows], np.array([p.aspirated for p in plosives], bool)[rows]
    if not 0 < aspirated.sum() < len(aspirated):
        raise InputError(
            "Too few tokens: calibration needs aspirated and unaspirated word-initial plosives. Add speech."
        )
    weights, toward_target = metrics.equal_prior_weights(aspirated), np.where(aspirated, ratios, -ratios)
    scale = (
        minimize_scalar(lambda x: weights @ np.logaddexp(0, -x * toward_target), bounds=(0.02, 4)).x if rescale else 1
    )
    return {"scale": np.array(scale), "unsure": np.array(metrics.unsure_limit(scale * ratios, aspirated))}


def learn_detector(
    sources: Sequence[Source], model: Model, detector: type[TokenDetector], jobs: Jobs
) -> dict[str, np.ndarray]:
    parts: list[tuple[Utterance, Observed]] = []
    for corpus, lexicon in sources:
        most = detector.most_utterances or len(corpus.utterances)
        most = most if lexicon.language.aspiration == "phonemic" else min(most, ENGLISH_UTTERANCES)
        see = partial(_observe, Aligner.as_in_scoring(model, lexicon), detector)
        parts += corpus.process(see, jobs, f"Observing {corpus.name}", evenly(corpus.usable(), most))
    if not any(observed.plosives for _, observed in parts):
        raise InputError("Too few tokens: no plosive could be measured. Check the corpora with `aspiration check`.")
    tokens = TokenSet.join(parts)
    everything = np.ones(len(tokens.plosives), bool)
    speakers, prompts = ([getattr(u, name) for u in tokens.utterances] for name in ("speaker", "text"))
    folds = make_folds(speakers, prompts, everything, everything)
    held_out = [folds[0], folds[-1]]
    final, *judged = jobs.map(
        partial(_fit, tokens, detector), [Fold(np.flatnonzero(everything), np.zeros(0)), *held_out], "Fitting"
    )
    plosives = [tokens.plosives[row] for fold in held_out for row in fold.test]
    return final | calibration(
        np.concatenate([found["ratios"] for found in judged]), plosives, not detector.as_published
    )


def _choose(aligner: Aligner, baseline: MfccHmm, utterance: Utterance) -> tuple[list[Plosive], np.ndarray]:
    speech = aligner(utterance)
    return speech.plosives, baseline.log_ratios(speech)


def learn_baseline_band(source: Source, model: Model, jobs: Jobs) -> dict[str, np.ndarray]:
    """mfcc-hmm is the model's own Gaussians, so only its "unsure" band is left to learn."""
    choose = partial(_choose, Aligner.as_in_scoring(model, source.lexicon), MfccHmm(model))
    found = [own for _, own in source.corpus.process(choose, jobs, "Choosing", evenly(source.corpus.usable(), 150))]
    return calibration(np.concatenate([ratios for _, ratios in found]), [p for own, _ in found for p in own], False)
