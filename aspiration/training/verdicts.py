"""Learn a model's verdicts: weights from one set of natives, and limits from how many words of another they mark."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from aspiration.align.confusions import FAR, NEAR, NEAR_VOWEL, learner_confusions
from aspiration.assess.cues import DELETION, match_cues
from aspiration.assess.scorer import Scorer
from aspiration.assess.verdict_model import MOST_LONE_WORDS, STRICTNESSES, VerdictModel, acoustic_checksum
from aspiration.evaluate.swaps import CONSONANT_KINDS
from aspiration.evaluate.word_marks import UNREACHABLE, limits_for, plant_words, word_marks
from aspiration.training import verdict_fitting
from aspiration.training.english_limits import set_english_limits
from aspiration.training.verdict_examples import Examples, Gatherer
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance, evenly, seeded
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.train.sources import Source

MOST_UTTERANCES = 240  # of each corpus
NATIVES_REFUSED = 0.012  # of each corpus, as any has a few takes that are no reading
MOST_RAISED = 1.8  # other words in new rooms pass more often than in those that taught the weights
# Natives' vowel qualities and soft consonants vary freely, and a mark spent on those is one less for learners' errors.
PRIORS = {"aspiration": 2, "place": 1.6, "sibilant": 8, "vowel": 0.1, "friction": 0.1}
PRIORS |= {"length": 1.6, "nasal_vowel": 1.6, NEAR_VOWEL: 0.4}


class Group(NamedTuple):
    """A corpus's words: the log odds at which each is marked, as it is and with a planted error."""

    right: np.ndarray
    wrong: np.ndarray


def _scorer(source: Source, model: Model, verdicts: VerdictModel) -> Scorer:
    return Scorer(source.lexicon.language.folder, model=model, verdicts=verdicts)


def _blank(kinds: list[str]) -> VerdictModel:
    return VerdictModel(kinds, [], np.zeros(0), {}, [], dict.fromkeys(STRICTNESSES, UNREACHABLE))


def gather(sources: Sequence[Source], model: Model, jobs: Jobs) -> list[Examples]:
    examples = []
    for source in sources:
        corpus, scorer = source.corpus, _scorer(source, model, _blank([]))
        readable = corpus.process(
            partial(_prompt, scorer), Jobs(1), "Prompts", evenly(corpus.usable(), MOST_UTTERANCES)
        )
        chosen = [utterance for utterance, _ in readable]
        gatherer = Gatherer(scorer.examiner, [utterance.text for utterance in chosen])
        examples += [own for _, own in corpus.process(gatherer, jobs, f"Planting in {corpus.name}", chosen)]
    return examples


def _prompt(scorer: Scorer, utterance: Utterance) -> None:
    """Raises for a prompt that cannot be read, which then serves no other utterance as a wrong prompt."""
    scorer.lexicon.words(utterance.text)


def fit_weights(examples: Sequence[Examples], phonemic: bool) -> VerdictModel:
    kinds = [*dict.fromkeys(learner_confusions().values()), NEAR, NEAR_VOWEL, FAR, DELETION]
    phones = [own for example in examples for own in example.phones]
    matches = [own for example in examples for own in example.matches]
    if len({true for _, true in matches}) < 2:
        raise InputError("Too few readings: the verdicts need natives reading several different prompts. Add speech.")
    model = replace(
        _blank(kinds),
        errors=verdict_fitting.fit_errors(phones, kinds, PRIORS if phonemic else {}),
        match=verdict_fitting.fit_match(matches),
    )
    if not phonemic:
        return model
    fusion = verdict_fitting.fit_fusion([own for example in examples for own in example.plosives])
    return replace(model, fusion=fusion)


def _odds(scorer: Scorer, utterance: Utterance) -> tuple[list[float], list[float]]:
    """Those at which its own words are marked, and words with a planted consonant error."""
    samples, words = features.normalise(audio.load(utterance)), scorer.lexicon.words(utterance.text, utterance.phones)
    heard = scorer.examiner.hear(samples, utterance.id)
    prompt, planted = plant_words(words, scorer.lexicon.phones(), CONSONANT_KINDS, seeded(utterance.id))
    right, wrong = (word_marks(scorer, scorer.examiner.observe(samples, heard, own)) for own in (words, prompt))
    return [mark.odds for mark in right], [wrong[index].odds for index in planted]


def _share_above(limit: float, groups: Sequence[np.ndarray]) -> float:
    return float(np.mean([np.mean(odds > limit) for odds in groups if len(odds)] or np.nan))


def _group(found: Sequence[tuple[list[float], list[float]]]) -> Group:
    return Group(np.concatenate([right for right, _ in found]), np.concatenate([wrong for _, wrong in found]))


def _match_figure(scorer: Scorer, utterance: Utterance) -> float:
    samples, words = features.normalise(audio.load(utterance)), scorer.lexicon.words(utterance.text, utterance.phones)
    seen = scorer.examiner.observe(samples, scorer.examiner.hear(samples, utterance.id), words)
    return scorer.verdicts.match_figure(match_cues(seen.speech.alignment, seen.fits)) if seen.fits.phones else np.nan


def keep_natives(weights: VerdictModel, natives: Sequence[Source], model: Model, jobs: Jobs) -> VerdictModel:
    """Move the limit for other words: down if it would refuse natives' readings, and a little up if it need not.

    English keeps its room, since the learners who taught its weights fit far worse than natives do.
    """
    raised = MOST_RAISED if natives[0].lexicon.language.aspiration == "phonemic" else 0.0
    for source in natives:
        figure, chosen = partial(_match_figure, _scorer(source, model, weights)), evenly(source.corpus.usable(), 100)
        figures = [own for _, own in source.corpus.process(figure, jobs, f"Matching {source.corpus.name}", chosen)]
        raised = min(raised, float(np.nanquantile([*figures, np.inf], NATIVES_REFUSED, method="lower")))
    match = [replace(net, biases=[*net.biases[:-1], net.biases[-1] - raised]) for net in weights.match]
    return replace(weights, match=match)


def set_limits(weights: VerdictModel, natives: Sequence[Source], model: Model, jobs: Jobs) -> VerdictModel:
    """Each corpus counts the same. Sentences set the limits, and words said alone how much more those need."""
    sentences: list[Group] = []
    lone: list[Group] = []
    for source in natives:
        corpus, odds = source.corpus, partial(_odds, _scorer(source, model, weights))
        chosen = evenly(corpus.usable(), MOST_UTTERANCES)
        if found := [own for _, own in corpus.process(odds, jobs, f"Marking {corpus.name}", chosen)]:
            is_lone = np.median([len(right) for right, _ in found]) <= MOST_LONE_WORDS
            (lone if is_lone else sentences).append(_group(found))
    if not sentences + lone:
        raise InputError("No reading of --natives could be scored. Check the corpora with `aspiration check`.")
    setters = [group.right for group in sentences or lone]
    alone = limits_for([group.right for group in lone or sentences], "normal")
    caution = max(0.0, alone.wrong - limits_for(setters, "normal").wrong)
    groups = sentences + [Group(group.right - caution, group.wrong - caution) for group in lone]
    limits = {}
    for name in STRICTNESSES:
        own = limits_for(setters, name)
        marked, found_share = (_share_above(own.wrong, side) for side in zip(*groups, strict=True))
        limits[name] = own._replace(natives_marked=marked, errors_found=found_share)
    return replace(weights, limits=limits, lone_caution=caution)


def learn_verdicts(sources: Sequence[Source], natives: Sequence[Source], model: Model, jobs: Jobs) -> VerdictModel:
    phonemic = {source.lexicon.language.aspiration == "phonemic" for source in (*sources, *natives)}
    if len(phonemic) > 1:
        raise InputError("English has verdicts of its own. Learn them apart from the other languages'.")
    weights = fit_weights(gather(sources, model, jobs), all(phonemic))
    weights = keep_natives(weights, natives, model, jobs)
    with_limits = set_limits if all(phonemic) else set_english_limits
    return replace(with_limits(weights, natives, model, jobs), learned_for=acoustic_checksum(model))
