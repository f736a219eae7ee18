"""Errors planted in the prompts of native readings: how many are found, named and well advised."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aspiration.align.confusions import confusion_kind, learner_confusions
from aspiration.assess.evidence import UNASPIRATED_MARK
from aspiration.assess.record_types import Record
from aspiration.assess.scorer import Scorer
from aspiration.evaluate import metrics, planting, swaps
from aspiration.evaluate.word_marks import PLANTED_SHARE
from aspiration.studies.findings import Findings, share
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance, seeded
from baseline_mfcc.hmm import features
from baseline_mfcc.hmm.model import Model
from baseline_mfcc.hmm.search import search
from baseline_mfcc.kaldi.jobs import Jobs
from baseline_mfcc.lexicon.articulators import by_state, stream_classes
from baseline_mfcc.lexicon.edits import Counts, count_edits, total
from baseline_mfcc.lexicon.phones import is_vowel
from baseline_mfcc.lexicon.plans import exact_plan
from baseline_mfcc.lexicon.rules import Rule
from baseline_mfcc.lexicon.words import Lexicon, Pronunciation, Word

LOW_SCORE = 70
ANY_CONSONANT, CONFUSED_CONSONANT = "any consonant", "one that learners confuse with it"


class Outcome(NamedTuple):
    chosen: Counts
    do_nothing: Counts
    found: np.ndarray
    wrong: np.ndarray
    advice: Counter[str]


def spoken_forms(
    utterance: Utterance, samples: np.ndarray, model: Model, lexicon: Lexicon
) -> tuple[list[str], list[Pronunciation]]:
    """The words, and the dictionary pronunciation that fits each best."""
    plan = exact_plan(lexicon.words(utterance.text, utterance.phones))
    words = search(plan, model, model.listen(features.normalise(samples))).alignment.words
    return [word.text for word in words], [word.pronunciation() for word in words]


def heard_phones(record: Record) -> list[str]:
    """In order, with added phones. Missing aspiration is no change of phone here."""
    phones = []
    for word in record["words"]:
        kept, at = [], 0.0
        for phone in word["phones"]:
            at = at if phone["start"] is None else phone["start"]
            kept += [(at, phone["heard"].removesuffix(UNASPIRATED_MARK))] if phone["heard"] else []
        kept += [(added["start"], added["phone"]) for added in word["inserted"]]
        phones += [phone for _, phone in sorted(kept, key=lambda entry: entry[0])]
    return phones


def _try(scorer: Scorer, rules: Sequence[Rule] | None, utterance: Utterance) -> Outcome:
    samples, rng = audio.load(utterance), seeded(utterance.id)
    texts, spoken = spoken_forms(utterance, samples, scorer.model, scorer.lexicon)
    sites = (
        planting.rule_sites(spoken, rules)
        if rules
        else planting.open_sites(spoken, sorted(scorer.lexicon.phones()), rng)
    )
    planted = planting.plant(texts, spoken, sites, rng)
    record = scorer.assess(samples, utterance.text, planted.words, utterance.id).record
    phones, truth = [p for word in record["words"] for p in word["phones"]], [p for form in spoken for p in form.phones]
    advice = Counter[str]()
    for phone, said, wrong in zip(phones, planted.said, planted.wrong, strict=True):
        if wrong and said:
            advice["substituted"] += 1
        if wrong and said and "articulator" in phone:
            stream = list(stream_classes()).index(phone["articulator"])
            advice["spoken"] += 1
            advice["right"] += any((by_state(phone["phone"]) != by_state(one))[:, stream].any() for one in said)
    # An added phone is one more chance to be right or wrong, for each word.
    ends = np.cumsum([len(word["phones"]) for word in record["words"]])
    lengthened = [len(said) > 1 and phone["phone"] in said for phone, said in zip(phones, planted.said, strict=True)]
    found = [p["heard"] != p["phone"] for p in phones] + [bool(word["inserted"]) for word in record["words"]]
    wrong = [*planted.wrong, *(part.any() for part in np.split(np.array(lengthened), ends[:-1]))]
    unchanged = count_edits(truth, [phone["phone"] for phone in phones])
    return Outcome(count_edits(truth, heard_phones(record)), unchanged, np.array(found), np.array(wrong), advice)


def _consonant_swaps(word: Word, inventory: Sequence[str]) -> list[swaps.Swap]:
    return [
        swaps.Swap(at, phone, other, confusion_kind(other, phone))
        for at, phone in enumerate(word.pronunciations[0].phones)
        for other in inventory
        if other != phone and not is_vowel(phone) and not is_vowel(other)
    ]


def _scores_with_one_swap(scorer: Scorer, utterance: Utterance) -> dict[str, list[int]]:
    """The scores of words whose prompt has one consonant that was not said, and of the words left as they were."""
    samples, rng = audio.load(utterance), seeded(utterance.id)
    words = scorer.lexicon.words(utterance.text, utterance.phones)
    options = [_consonant_swaps(word, sorted(scorer.lexicon.phones())) for word in words]
    confused = [[swap for swap in own if (swap.said, swap.prompted) in learner_confusions()] for own in options]
    scores: dict[str, list[int]] = {ANY_CONSONANT: [], CONFUSED_CONSONANT: [], "unchanged": []}
    for name, choices in (ANY_CONSONANT, options), (CONFUSED_CONSONANT, confused):
        chosen = {index for index, own in enumerate(choices) if own and rng.random() < PLANTED_SHARE}
        prompt = list(words)
        for index in sorted(chosen):
            prompt[index] = swaps.swapped(words[index], choices[index][rng.integers(len(choices[index]))])
        for index, word in enumerate(scorer.assess(samples, utterance.text, prompt, utterance.id).record["words"]):
            scores[name if index in chosen else "unchanged"].append(word["score"])
    return scores


def _add_swapped_words(findings: Findings, corpus: Corpus, scorer: Scorer, jobs: Jobs) -> None:
    found = [own for _, own in corpus.process(partial(_scores_with_one_swap, scorer), jobs, "Swapping consonants")]
    figures = {}
    for name in found[0] if found else ():
        low = [score < LOW_SCORE for own in found for score in own[name]]
        figures[name] = {"words": len(low), f"under_{LOW_SCORE}": share(np.mean(low) if low else None)}
    findings.add("words", "Scores of prompt words in which one consonant was changed", figures)


def _figures(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    chosen, nothing = total([o.chosen for o in outcomes]), total([o.do_nothing for o in outcomes])
    found, wrong = np.concatenate([o.found for o in outcomes]), np.concatenate([o.wrong for o in outcomes])
    advice = sum((o.advice for o in outcomes), Counter[str]())
    return {
        "phones": chosen.length,
        "planted": int(wrong.sum()),
        "accuracy": share(chosen.percent_accurate / 100),
        "doing_nothing": share(nothing.percent_accurate / 100),
        **metrics.detection(found, wrong),
        "advice_given": share(advice["spoken"] / max(advice["substituted"], 1)),
        "advice_right": share(advice["right"] / advice["spoken"] if advice["spoken"] else None),
    }


def study_planted(corpus: Corpus, trials: dict[str, tuple[Scorer, Sequence[Rule] | None]], jobs: Jobs) -> Findings:
    """Each trial plants what its rules could have caused, or with no rules any phone for another."""
    figures = {}
    for name, (scorer, rules) in trials.items():
        if outcomes := [outcome for _, outcome in corpus.process(partial(_try, scorer, rules), jobs, name)]:
            figures[name] = _figures(outcomes)
    findings = Findings(
        "Planted errors", f"{corpus.name}, about {100 * planting.SHARE:.0f}% of phones changed in the prompt"
    )
    note = (
        "Accuracy is %Acc of the phones heard against the unchanged prompt. Advice is right if it names an "
        "articulator that differs."
    )
    findings.add("planted", "Errors found", figures, note)
    _add_swapped_words(findings, corpus, list(trials.values())[-1][0], jobs)
    return findings
