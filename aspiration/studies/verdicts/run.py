"""From native corpora to the study's findings."""

from collections.abc import Sequence
from functools import partial

from aspiration.assess.scorer import Scorer
from aspiration.evaluate.splices import pair_onsets
from aspiration.report.pages import svg
from aspiration.studies.findings import Findings
from aspiration.studies.verdicts.figures import Results, SpeakerLimits, add_tables, folded_limits, trade_off
from aspiration.studies.verdicts.trials import CONDITIONS, run_splice, run_trial
from baseline_mfcc.corpus.records import Corpus
from baseline_mfcc.kaldi.jobs import Jobs


def _drills(scorer: Scorer) -> list[str]:
    """The first word, and the first two, of each of the language's drills."""
    drills = scorer.lexicon.language.table("drills.tsv")
    prompts = [prompt.split() for drill in drills for prompt in drill["prompts"].split("|")]
    return sorted({" ".join(words[:count]) for words in prompts for count in (1, 2)})


def _results(corpus: Corpus, scorer: Scorer, jobs: Jobs, quick: bool) -> Results:
    trial = partial(run_trial, scorer, _drills(scorer), [] if quick else list(CONDITIONS))
    trials = [own for _, own in corpus.process(trial, jobs, f"Scoring {corpus.name}")]
    splices = pair_onsets([onset for own in trials for onset in own.onsets]) if scorer.examiner.phonemic else []
    tokens = jobs.map(partial(run_splice, scorer), splices, "Splices")
    return Results(
        trials, [(splice.host.utterance.speaker, token) for splice, token in zip(splices, tokens, strict=True)]
    )


def study_verdicts(scored: Sequence[tuple[Corpus, Scorer]], jobs: Jobs, quick: bool, fold: bool) -> Findings:
    """With `fold`, each speaker is judged at the limits that the others would set, and not at the model's own."""
    corpora: dict[str, Results] = {}
    limits: dict[str, SpeakerLimits] = {}
    for corpus, scorer in scored:
        results = _results(corpus, scorer, jobs, quick)
        name = corpus.name if corpus.name not in corpora else str(corpus.path)
        if results.trials:
            corpora[name] = results
            limits[name] = {trial.speaker: scorer.verdicts.limits for trial in results.trials}
    if fold:
        limits = {name: folded_limits(corpora, name) for name in corpora}
    findings = Findings("Verdicts on natives", ", ".join(corpora) + ", limits folded by speaker" * fold)
    if corpora:
        add_tables(findings, corpora, limits, scored[0][1].strictness)
        findings.plots["Errors found against natives' words marked"] = svg(trade_off(corpora))
    return findings
