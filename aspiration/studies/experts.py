"""Scores against people's, and what each source of evidence adds."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aspiration.assess.expert_features import Features, Vocabulary, expert_features, sources_in
from aspiration.assess.expert_model import SENTENCE_SCORES, ExpertModel, Prediction
from aspiration.assess.scorer import Scorer
from aspiration.assess.scores import Delivery, Scored, WordVerdicts, judge_word, score_reading
from aspiration.evaluate import metrics
from aspiration.evaluate.judgements import WRONG_BELOW, Judgement, read_judgements
from aspiration.studies.findings import Findings
from aspiration.training.experts import Rated, fit_experts, rated_reading, vocabulary_of
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.hmm.alignment import Alignment
from baseline_mfcc.kaldi.jobs import Jobs

FOLDS, ABLATION_FOLDS = 5, 3
FULL_MARKS = {"phone": 2, "word": 10} | dict.fromkeys(SENTENCE_SCORES, 10)  # speechocean762's scales
Agreement = dict[str, dict[str, Any]]


class Trial(NamedTuple):
    """A judged reading, which any networks of experts' scores can finish scoring."""

    rated: Rated
    verdicts: list[WordVerdicts]
    alignment: Alignment
    delivery: Delivery
    refusal: str | None

    def scored(self, experts: ExpertModel | None, features: Features | None = None) -> Scored:
        features = features or self.rated.features
        predicted = experts.predict(experts.mapped(features), self.rated.word_lengths) if experts else None
        return score_reading(self.verdicts, self.alignment, self.delivery, self.refusal, experts=predicted)


def _try(scorer: Scorer, judgements: Mapping[str, Judgement], utterance: Utterance) -> tuple[Trial, Scored]:
    judged, experts = judgements[utterance.id], scorer.experts
    words = scorer.lexicon.words(judged.text, judged.canonical)
    reading = scorer.read(audio.load(utterance), words, utterance.id, reduce=np.asarray)
    trial = Trial(
        rated_reading(scorer, reading, utterance.speaker, judged),
        [judge_word(word, scorer.limits()) for word in reading.evidence],
        reading.alignment,
        scorer.delivery(reading),
        scorer.refusal(reading.observation),
    )
    features = expert_features(reading, scorer.norms, experts.vocabulary) if experts else None
    return trial, trial.scored(experts, features)


def _on_unit_scale(scored: Scored, field: str = "score") -> Prediction:
    """`field` is `score` or `expert_score`."""
    phones = [getattr(verdict, field) for word in scored.words for verdict in word.verdicts.phones]
    words = [getattr(word, field) for word in scored.words]
    sentence = [scored.scores[name] for name in SENTENCE_SCORES]
    return Prediction(*(np.array(level, float).round() / 100 for level in (phones, words, sentence)))


def _against(ours: np.ndarray, theirs: np.ndarray, full_marks: float) -> dict[str, Any]:
    ours, theirs = ours[~np.isnan(theirs)], theirs[~np.isnan(theirs)]
    varied = len(ours) > 2 and ours.std() > 0 and theirs.std() > 0
    return {
        "count": len(ours),
        "pearson_r": float(np.corrcoef(ours, theirs)[0, 1]) if varied else None,
        "mean_squared_error": float(np.mean((ours - theirs) ** 2) * full_marks**2) if len(ours) else None,
    }


def agreement(predictions: Sequence[Prediction], rated: Sequence[Rated]) -> Agreement:
    def columns(rows: Sequence[Prediction] | Sequence[Rated]) -> list[np.ndarray]:
        phones, words = np.concatenate([row.phones for row in rows]), np.concatenate([row.words for row in rows])
        return [phones, words, *np.array([row.sentence for row in rows]).T]

    levels = zip(FULL_MARKS.items(), columns(predictions), columns(rated), strict=True)
    return {name: _against(ours, theirs, full_marks) for (name, full_marks), ours, theirs in levels}


def _both_scales(scored: Sequence[Scored], rated: Sequence[Rated]) -> Agreement:
    levels = agreement(list(map(_on_unit_scale, scored)), rated)
    if scored[0].words[0].expert_score is None:
        return levels
    lenient = agreement([_on_unit_scale(own, "expert_score") for own in scored], rated)
    return levels | {f"{level}, expert_score": lenient[level] for level in ("phone", "word")}


def cross_validate(
    trials: Sequence[Trial], vocabulary: Vocabulary, count: int, members: int, sources: Sequence[str]
) -> Agreement:
    """Each of `count` folds of speakers is scored by networks that learned from the others."""
    folds = np.unique([trial.rated.speaker for trial in trials], return_inverse=True)[1] % count
    scored, rated = [], []
    for fold in np.unique(folds):
        others = [trial.rated for trial, own in zip(trials, folds, strict=True) if own != fold]
        tested = [trial for trial, own in zip(trials, folds, strict=True) if own == fold]
        experts = fit_experts(others, sources, vocabulary, members)
        scored += [trial.scored(experts) for trial in tested]
        rated += [trial.rated for trial in tested]
    return _both_scales(scored, rated)


def _add_ablation(findings: Findings, trials: Sequence[Trial], vocabulary: Vocabulary, jobs: Jobs) -> None:
    sources = sources_in(trials[0].rated.features)
    note = f"Networks learned on this corpus alone, in {FOLDS} folds by speaker."
    findings.add("cross_validated", "Cross-validated", cross_validate(trials, vocabulary, FOLDS, 2, sources), note)
    least = ["prompt", "gop"]
    choices = {"prompt and gop": least} | {f"+ {source}": [*least, source] for source in sources if source not in least}
    choices["all"] = sources
    found = jobs.map(partial(cross_validate, trials, vocabulary, ABLATION_FOLDS, 1), list(choices.values()), "Ablation")
    rows = {
        choice: {f"{level}_r": levels[level]["pearson_r"] for level in FULL_MARKS}
        for choice, levels in zip(choices, found, strict=True)
    }
    note = f"One network for each of {ABLATION_FOLDS} folds by speaker. Each + row adds one source to the first."
    findings.add("evidence", "What each source of evidence adds", rows, note)


def study_experts(corpus: Corpus, scorer: Scorer, jobs: Jobs, ablation: bool) -> Findings:
    judgements = read_judgements(corpus)
    results = list(corpus.process(partial(_try, scorer, judgements), jobs, "Scoring"))
    findings = Findings("Scores against people's", f"{corpus.name}, {len(results)} utterances")
    if not results:
        return findings
    trials, scored = [trial for _, (trial, _) in results], [own for _, (_, own) in results]
    rated = [trial.rated for trial in trials]
    our_completeness = np.array([own.scores["completeness"] / 100 for own in scored])
    their_completeness = np.array([judgements[utterance.id].completeness for utterance, _ in results])
    levels = _both_scales(scored, rated) | {"completeness": _against(our_completeness, their_completeness, 10)}
    note = "Squared errors are on speechocean762's scales: 0 to 2 for phones, else 0 to 10."
    findings.add("agreement", "Agreement", levels, note)

    wrong = np.concatenate([row.phones for row in rated]) < WRONG_BELOW
    verdicts = [verdict for own in scored for word in own.words for verdict in word.verdicts.phones]
    flags = {
        "score_under_50": np.array([round(verdict.score) < 100 * WRONG_BELOW for verdict in verdicts]),
        "heard_as_another": np.array([verdict.grade == "wrong" for verdict in verdicts]),
    }
    found = {name: metrics.detection(flagged, wrong) for name, flagged in flags.items()}
    findings.add("detection", f"Finding the {wrong.sum()} of {len(wrong)} phones that people marked wrong", found)
    if ablation and len({row.speaker for row in rated}) > 1:
        _add_ablation(findings, trials, vocabulary_of(scorer), jobs)
    return findings
