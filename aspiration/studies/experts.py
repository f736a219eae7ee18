"""Scores against people's, and what each source of evidence adds."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from aspiration.assess.expert_features import expert_features
from aspiration.assess.expert_model import FORMAT_1_VOCABULARY, SENTENCE_SCORES, Prediction
from aspiration.assess.scorer import Scorer
from aspiration.evaluate import metrics
from aspiration.evaluate.judgements import WRONG_BELOW, Judgement, read_judgements
from aspiration.studies.findings import Findings
from aspiration.training.experts import Rated, fit_experts
from baseline_mfcc.corpus import audio
from baseline_mfcc.corpus.records import Corpus, Utterance
from baseline_mfcc.kaldi.jobs import Jobs

ABLATION_FOLDS = 3
FULL_MARKS = {"phone": 2, "word": 10} | dict.fromkeys(SENTENCE_SCORES, 10)  # speechocean762's scales


class Scored(NamedTuple):
    rated: Rated
    ours: Prediction
    changed: np.ndarray  # for each phone, whether it was heard as something else
    completeness: float


def _score(scorer: Scorer, judgements: Mapping[str, Judgement], utterance: Utterance) -> Scored:
    judged = judgements[utterance.id]
    words = scorer.lexicon.words(judged.text, judged.canonical)
    assessment = scorer.assess(audio.load(utterance), judged.text, words, utterance.id)
    record = assessment.record
    phones = [phone for word in record["words"] for phone in word["phones"]]
    levels = (
        [p["score"] for p in phones],
        [w["score"] for w in record["words"]],
        [record["scores"][name] for name in SENTENCE_SCORES],
    )
    features = expert_features(assessment.reading, scorer.norms, FORMAT_1_VOCABULARY, scorer.neural)
    rated = Rated(
        utterance.speaker, features, list(map(len, judged.canonical)), judged.phones, judged.words, judged.sentence
    )
    changed = np.array([phone["heard"] != phone["phone"] for phone in phones])
    return Scored(
        rated, Prediction(*(np.array(level) / 100 for level in levels)), changed, record["scores"]["completeness"] / 100
    )


def _against(ours: np.ndarray, theirs: np.ndarray, full_marks: float) -> dict[str, Any]:
    ours, theirs = ours[~np.isnan(theirs)], theirs[~np.isnan(theirs)]
    varied = len(ours) > 2 and ours.std() > 0 and theirs.std() > 0
    return {
        "count": len(ours),
        "pearson_r": float(np.corrcoef(ours, theirs)[0, 1]) if varied else None,
        "mean_squared_error": float(np.mean((ours - theirs) ** 2) * full_marks**2) if len(ours) else None,
    }


def agreement(predictions: Sequence[Prediction], rated: Sequence[Rated]) -> dict[str, dict[str, Any]]:
    def columns(rows: Sequence[Prediction] | Sequence[Rated]) -> list[np.ndarray]:
        phones, words = np.concatenate([row.phones for row in rows]), np.concatenate([row.words for row in rows])
        return [phones, words, *np.array([row.sentence for row in rows]).T]

    levels = zip(FULL_MARKS.items(), columns(predictions), columns(rated), strict=True)
    return {name: _against(ours, theirs, full_marks) for (name, full_marks), ours, theirs in levels}


def _cross_validate(rated: Sequence[Rated], folds: np.ndarray, sources: Sequence[str]) -> dict[str, float | None]:
    predictions: dict[int, Prediction] = {}
    for fold in np.unique(folds):
        model = fit_experts([rated[index] for index in np.flatnonzero(folds != fold).tolist()], sources, members=1)
        predictions |= {
            i: model.predict(rated[i].features, rated[i].word_lengths) for i in np.flatnonzero(folds == fold).tolist()
        }
    found = agreement([predictions[index] for index in range(len(rated))], rated)
    return {f"{name}_r": figures["pearson_r"] for name, figures in found.items()}


def study_experts(corpus: Corpus, scorer: Scorer, jobs: Jobs, ablation: bool) -> Findings:
    judgements = read_judgements(corpus)
    results = list(corpus.process(partial(_score, scorer, judgements), jobs, "Scoring"))
    findings = Findings("Scores against people's", f"{corpus.name}, {len(results)} utterances")
    if not results:
        return findings
    rated, ours = [scored.rated for _, scored in results], [scored.ours for _, scored in results]
    completeness = np.array([(scored.completeness, judgements[u.id].completeness) for u, scored in results])
    levels = agreement(ours, rated) | {"completeness": _against(completeness[:, 0], completeness[:, 1], 10)}
    findings.add(
        "agreement",
        "Agreement",
        levels,
        "Squared errors are on speechocean762's scales: 0 to 2 for phones, else 0 to 10.",
    )
    wrong = np.concatenate([row.phones for row in rated]) < WRONG_BELOW
    flags = {
        "score_under_50": np.concatenate([row.phones for row in ours]) < WRONG_BELOW,
        "heard_as_another": np.concatenate([scored.changed for _, scored in results]),
    }
    found = {name: metrics.detection(flagged, wrong) for name, flagged in flags.items()}
    findings.add("detection", f"Finding the {wrong.sum()} of {len(wrong)} phones that people marked wrong", found)
    folds = np.unique([utterance.speaker for utterance, _ in results], return_inverse=True)[1] % ABLATION_FOLDS
    if ablation and folds.max() > 0:
        sources = list(rated[0].features)
        added = [source for source in sources if source not in ("prompt", "gop")]
        trials = (
            {"prompt and gop": ["prompt", "gop"]} | {f"+ {s}": ["prompt", "gop", s] for s in added} | {"all": sources}
        )
        rows = jobs.map(partial(_cross_validate, rated, folds), list(trials.values()), "Ablation")
        note = (
            f"Small scorers learned on this corpus alone, in {ABLATION_FOLDS} folds by speaker. Each + row "
            "adds one source to the first."
        )
        findings.add("evidence", "What each source of evidence adds", dict(zip(trials, rows, strict=True)), note)
    return findings
