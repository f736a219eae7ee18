"""Set English verdicts' scales and limits by how many of natives' words they mark, in a quiet room and a poor one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from aspiration.acoustics.noisy_room import noisy_room
from aspiration.assess.english_errors import ANY_FOREIGN, INSERTION, Scale, scale_key, scaled
from aspiration.assess.evidence import UNASPIRATED_MARK, Observation, PhoneEvidence
from aspiration.assess.scorer import Scorer
from aspiration.assess.verdict_model import STRICTNESSES, Limits, VerdictModel
from aspiration.assess.verdicts import can_be_sure, weighed_odds
from aspiration.evaluate.swaps import CONSONANT_KINDS
from aspiration.evaluate.word_marks import limits_for, plant_words
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Utterance, evenly, seeded
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.train.sources import Source

FEWEST_SPEAKERS = 5
MOST_UTTERANCES = 240  # of each corpus
# What an error of an accent may mark at the limit that the networks alone would have. The final limit is higher.
MARKED_CHANCES = 0.01  # of natives' chances to make it
WORDS_LENGTHENED = 0.002  # of their words, for added phones
USUAL_BELOW_LIMIT = 7.0  # log odds, for a native's median cue
FEWEST_CHANCES = 60
LEAST_ADDED_MARGIN = 2.0
# Natives from the corpus that trained the model are marked half as often as others, so they get less of each share.
SHARE_FOR_NATIVES = 0.6


class Chance(NamedTuple):
    """One error that one phone may hold, before any scale."""

    key: str  # of its scale; empty if no rule predicts it
    cue: float
    prior: float  # what `weighed_odds` adds to it
    foreign: bool
    provable: bool


Chances = list[Chance]  # of one word


class Marked(NamedTuple):
    clean: list[Chances]
    degraded: list[Chances]
    planted: list[Chances]


def _phone_chances(evidence: PhoneEvidence, inventory: set[str]) -> Iterator[Chance]:
    phone = evidence.phone
    if phone.start is None and not phone.accepted:
        yield Chance("", np.inf, 0, False, True)
    for error in evidence.suspicions:
        has_scale = error.rule or error.kind in ("aspiration", INSERTION)
        foreign = bool(error.heard and error.heard.removesuffix(UNASPIRATED_MARK) not in inventory)
        yield Chance(
            scale_key(phone.phone, error.heard, error.kind) if has_scale else "",
            error.log_odds,
            weighed_odds(replace(evidence, twin=None), error) - error.log_odds,
            foreign and error.kind != INSERTION,
            can_be_sure(evidence, error),
        )


def word_chances(scorer: Scorer, seen: Observation) -> list[Chances]:
    """`scorer` has no scales yet."""
    inventory = scorer.lexicon.phones()
    refused = [Chance("", np.inf, 0, False, True)] if scorer.refusal(seen) else []
    return [
        refused + [chance for phone in word.phones + word.added for chance in _phone_chances(phone, inventory)]
        for word in scorer.evidence(seen)
    ]


def _mark(scorer: Scorer, utterance: Utterance) -> Marked:
    examiner, rng = scorer.examiner, seeded(utterance.id)
    samples, words = features.normalise(audio.load(utterance)), scorer.lexicon.words(utterance.text, utterance.phones)
    worse = features.normalise(noisy_room(samples, rng))
    prompt, planted = plant_words(words, scorer.lexicon.phones(), CONSONANT_KINDS, rng)
    heard = examiner.hear(samples, utterance.id)
    with_errors = word_chances(scorer, examiner.observe(samples, heard, prompt))
    return Marked(
        word_chances(scorer, examiner.observe(samples, heard, words)),
        word_chances(scorer, examiner.observe(worse, examiner.hear(worse), words)),
        [with_errors[index] for index in planted],
    )


def word_odds(words: Sequence[Chances], scales: dict[str, Scale]) -> np.ndarray:
    """Each word is marked at any limit below its odds."""
    odds = [
        [scaled(own.cue, scales, own.key, own.foreign) + own.prior for own in word if own.provable] for word in words
    ]
    return np.array([max(own, default=-np.inf) for own in odds])


def _limits(odds: np.ndarray, strictness: str) -> Limits:
    most_suspect = np.sort(odds)[-max(1, round(SHARE_FOR_NATIVES * len(odds))) :]
    return limits_for([most_suspect], strictness)


def _weighed_by_networks(chance: Chance) -> bool:
    return not chance.foreign and chance.key not in ("aspiration", INSERTION)


def fit_scales(words: Sequence[Chances]) -> dict[str, Scale]:
    """From natives' words. Each error of an accent reaches the networks' limit where few natives' cues do."""
    unpredicted = [[chance for chance in word if not chance.key] for word in words]
    limit = _limits(word_odds(unpredicted, {}), "normal").wrong
    by_key: dict[str, Chances] = defaultdict(list)
    for chance in (chance for word in words for chance in word if chance.key):
        by_key[chance.key].append(chance)
    added = sorted((chance.cue for chance in by_key.pop(INSERTION, [])), reverse=True)
    reach = max([LEAST_ADDED_MARGIN, *added[round(WORDS_LENGTHENED * len(words)) :]])
    scales = {INSERTION: Scale(1, limit - reach)}
    by_key[ANY_FOREIGN] = [chance for chances in by_key.values() for chance in chances if chance.foreign]
    for key, chances in by_key.items():
        if len(chances) < FEWEST_CHANCES:
            continue
        usual, reach = np.quantile([chance.cue for chance in chances], [0.5, 1 - MARKED_CHANCES]).tolist()
        target = limit - max(chance.prior for chance in chances)
        if _weighed_by_networks(chances[0]):
            scales[key] = Scale(1, min(0, target - reach))
            continue
        slope = USUAL_BELOW_LIMIT / max(reach - usual, 0.1)
        if key == ANY_FOREIGN:  # with no natives to compare, the phone must at least fit better
            reach = max(reach, 0)
        scales[key] = Scale(slope, target - slope * reach)
    return scales


def with_limits(weights: VerdictModel, marked: Sequence[Marked]) -> VerdictModel:
    """Each limit holds in the room in which more words are marked."""
    clean, degraded, planted = ([word for own in part for word in own] for part in zip(*marked, strict=True))
    scales = fit_scales(clean + degraded)
    rooms, errors = [word_odds(clean, scales), word_odds(degraded, scales)], word_odds(planted, scales)
    limits = {}
    for name in STRICTNESSES:
        own = max((_limits(odds, name) for odds in rooms), key=lambda found: found.wrong)
        natives_marked = max(float(np.mean(odds > own.wrong)) for odds in rooms)
        limits[name] = own._replace(natives_marked=natives_marked, errors_found=float(np.mean(errors > own.wrong)))
    return replace(weights, scales=scales, limits=limits)


def without_rates(verdicts: VerdictModel) -> VerdictModel:
    """The pages tell learners these rates, and a few speakers' would understate them."""
    unknown = {"natives_marked": float("nan"), "errors_found": float("nan")}
    return replace(verdicts, limits={name: own._replace(**unknown) for name, own in verdicts.limits.items()})


def set_english_limits(weights: VerdictModel, natives: Sequence[Source], model: Model, jobs: Jobs) -> VerdictModel:
    """With the errors that scoring listens for by default."""
    marked = []
    for corpus, lexicon in natives:
        mark = partial(_mark, Scorer(lexicon.language.folder, model=model, verdicts=weights))
        chosen = evenly(corpus.usable(), MOST_UTTERANCES)
        marked += [own for _, own in corpus.process(mark, jobs, f"Marking {corpus.name}", chosen)]
    if not marked:
        raise InputError("No reading of --natives could be scored. Check the corpora with `aspiration check`.")
    verdicts = with_limits(weights, marked)
    speakers = {utterance.speaker for corpus, _ in natives for utterance in corpus.usable()}
    return verdicts if len(speakers) >= FEWEST_SPEAKERS else without_rates(verdicts)
