"""`aspiration evaluate`, and `aspiration study`: the experiments behind the recipes' RESULTS."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from aspiration.cli import options as o
from aspiration.cli.scoring_commands import L1, DetectorName, ScoringModel, Strictness

if TYPE_CHECKING:
    from aspiration.cli.runs import Run
    from aspiration.studies.findings import Findings

app = typer.Typer(help="Measure a model against labels or planted errors.", no_args_is_help=True, rich_markup_mode=None)
Models = Annotated[
    list[Path] | None, Option("--model", metavar="DIR", help="Repeatable. The bundled model is always included.")
]
L1s = Annotated[list[str] | None, Option("--l1", metavar="NAME|FILE", help="Whose errors. Repeatable.")]
Every = Annotated[int, Option(min=1, metavar="N", help="Use every Nth utterance.")]


@contextmanager
def _study(
    name: str,
    corpus: Path,
    lang: str,
    out: Path,
    nj: int | None,
    cmd: str,
    overwrite: bool,
    allow_commands: bool,
    every: int = 1,
    max_failed: float = o.MAX_FAILED,
) -> Iterator["Run"]:
    from aspiration.cli.runs import corpus_run

    with corpus_run(f"study {name}", corpus, lang, out, nj, cmd, max_failed, overwrite, allow_commands) as run:
        run.output.draft(["results.json", "report.html", "failed.tsv"])
        run.corpus.utterances[:] = run.corpus.utterances[::every]
        yield run


def _finish(findings: "Findings", run: "Run") -> None:
    findings.write(run.output)
    print(findings)


def evaluate(
    corpus: Annotated[
        Path, Argument(metavar="CORPUS", help="With speechocean762's scores.json, or L2-ARCTIC's TextGrids.")
    ],
    out: o.Out,
    lang: o.Lang = "en",
    model: o.ModelPath = None,
    detector: DetectorName = "fused",
    l1: L1 = None,
    ablation: Annotated[bool, Option(help="Also measure what each source of evidence adds.")] = True,
    every: Every = 1,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Compare scores with people's: correlation, mean squared error and detection F1."""
    from aspiration.align.loading import is_compact, with_encoder
    from aspiration.assess.scorer import Scorer
    from aspiration.studies.experts import study_experts

    with _study("evaluate", corpus, lang, out, nj, cmd, overwrite, allow_commands, every, max_failed) as run:
        loaded = run.model(model, None, None)[0]
        scorer = Scorer(lang, model=loaded if is_compact(model) else with_encoder(loaded), detector=detector, l1=l1)
        _finish(study_experts(run.corpus, scorer, run.jobs, ablation), run)


@app.command()
def verdicts(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    also: Annotated[list[str] | None, Option(metavar="L:CORPUS", help="More natives. Repeatable.")] = None,
    model: ScoringModel = None,
    strictness: Strictness = "normal",
    fold: Annotated[
        bool,
        Option("--fold", help="Judge each speaker at the limits that the other speakers set."),
    ] = False,
    quick: Annotated[bool, Option("--quick", help="Leave out the telephone, the noise and the raised voice.")] = False,
    every: Every = 1,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """How many of natives' words are marked wrong, and how many planted errors are found."""
    from aspiration.assess.scorer import Scorer
    from aspiration.cli.runs import read_sources
    from aspiration.studies.verdicts.run import study_verdicts

    with _study("verdicts", corpus, lang, out, nj, cmd, overwrite, allow_commands, every) as run:
        scored = [(run.corpus, Scorer(lang, model=model, strictness=strictness))]
        for other, lexicon in read_sources(also or [], None, allow_commands):
            other.utterances[:] = other.utterances[::every]
            scored.append((other, Scorer(lexicon.language.folder, model=model, strictness=strictness)))
        _finish(study_verdicts(scored, run.jobs, quick, fold), run)
        for other, _ in scored[1:]:
            run.corpus.utterances += other.utterances
            run.corpus.failures += other.failures


@app.command()
def miscues(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    model: ScoringModel = None,
    every: Every = 1,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Words correct against the truth, on passages with miscues spliced in."""
    from aspiration.assess.scorer import Scorer
    from aspiration.studies.miscues import study_miscues

    with _study("miscues", corpus, lang, out, nj, cmd, overwrite, allow_commands, every) as run:
        _finish(study_miscues(run.corpus, Scorer(lang, model=model), run.jobs), run)


@app.command()
def robustness(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    model: o.ModelPath = None,
    detector: DetectorName = "fused",
    quick: Annotated[bool, Option("--quick", help="Clean speech only.")] = False,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Aspiration accuracy on natives under noise, codecs and higher voices; and scores for wrong prompts."""
    from aspiration.assess.scorer import Scorer
    from aspiration.studies.robustness import study_robustness

    with _study("robustness", corpus, lang, out, nj, cmd, overwrite, allow_commands) as run:
        _finish(study_robustness(run.corpus, Scorer(lang, model=model, detector=detector), run.jobs, quick), run)


@app.command()
def timing(
    corpora: Annotated[list[Path], Argument(help="TIMIT, or audio beside TextGrids with a `vot` tier.")],
    out: o.Out,
    model: o.ModelPath = None,
    landmarks: Annotated[bool, Option(help="Also cross-validate the landmarks.")] = True,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Phone onsets, bursts, vowel onsets and VOT against people's marks, in English."""
    from aspiration.align.aligner import Aligner
    from aspiration.studies.timing import study_timing
    from baseline_mfcc.corpus.layouts import read_corpus

    with _study("timing", corpora[0], "en", out, nj, cmd, overwrite, allow_commands) as run:
        others = [read_corpus(path, allow_commands) for path in corpora[1:]]
        _finish(study_timing([run.corpus, *others], Aligner(*run.model(model, None, None)), run.jobs, landmarks), run)
        run.corpus.failures += [failure for corpus in others for failure in corpus.failures]


@app.command()
def planted(
    corpus: o.CorpusPath,
    out: o.Out,
    lang: o.Lang = "en",
    l1: L1s = None,
    model: o.ModelPath = None,
    every: Every = 1,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Plant errors in natives' prompts (each --l1's, and any phone for another) and count those found."""
    from aspiration.assess.scorer import Scorer
    from aspiration.studies.planted import study_planted
    from baseline_mfcc.lexicon.rules import read_rules, rule_path

    with _study("planted", corpus, lang, out, nj, cmd, overwrite, allow_commands, every) as run:
        trials = {
            name or "any phone, no rules": (
                Scorer(lang, model=model, l1=name),
                read_rules(rule_path(name, lang), lang) if name else None,
            )
            for name in [*(l1 or []), None]
        }
        _finish(study_planted(run.corpus, dict(trials), run.jobs), run)


@app.command()
def accent(
    natives: Path,
    learners: Path,
    out: o.Out,
    l1: L1 = "indian",
    model: o.ModelPath = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """The share of English phones changed for natives, for natives in a noisy room, and for learners."""
    from aspiration.assess.scorer import Scorer
    from aspiration.studies.accent import study_accent
    from baseline_mfcc.corpus.layouts import read_corpus

    with _study("accent", natives, "en", out, nj, cmd, overwrite, allow_commands) as run:
        others = read_corpus(learners, allow_commands)
        _finish(study_accent(run.corpus, others, Scorer("en", model=model, l1=l1), run.jobs), run)
        run.corpus.failures += others.failures


@app.command()
def phone_sets(
    corpus: o.CorpusPath,
    out: o.Out,
    model: Models = None,
    l1: Annotated[str, Option("--l1", metavar="NAME|FILE")] = "indian",
    truth: Annotated[
        str,
        Option(
            metavar="labels|planted|none", help="What was said. With none, likelihoods and free decodes are compared."
        ),
    ] = "labels",
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Bhat, Srinivas and Rao's evaluation: top-1, top-5, %Corr, %Acc and likelihood error for each model."""
    from aspiration import bundled
    from aspiration.align.loading import own_model
    from aspiration.studies import phone_sets as study
    from baseline_mfcc.hmm.model import Model
    from baseline_mfcc.lexicon.rules import read_rules, rule_path

    if truth not in ("labels", "planted", "none"):
        raise typer.BadParameter("--truth is labels, planted or none")
    with _study("phone-sets", corpus, "en", out, nj, cmd, overwrite, allow_commands) as run:
        rules, models = read_rules(rule_path(l1, "en"), "en"), {path.name: own_model(path) for path in model or []}
        models |= {"pooled": Model(bundled.FOLDER), "pooled, network": (best := own_model(bundled.FOLDER))}
        if truth == "none":
            return _finish(study.study_fit(run.corpus, models, rules, run.output.scratch, run.jobs), run)
        cases = (
            study.planted_cases(run.corpus, best, rules, run.jobs)
            if truth == "planted"
            else study.labelled_cases(run.corpus, run.jobs)
        )
        kind = "planted errors" if truth == "planted" else "its phone labels"
        _finish(study.study_variants(run.corpus, cases, kind, models, rules, run.jobs), run)


@app.command()
def articulators(
    corpus: o.CorpusPath,
    out: o.Out,
    lang: o.Lang = "en",
    l1: L1s = None,
    labelled: Annotated[
        bool, Option("--labelled", help="Use people's labels or scores in place of planted errors.")
    ] = False,
    model: o.ModelPath = None,
    every: Every = 1,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Tepperman and Narayanan's streams and nearest-mean classifier. Writes hamm.json for `score --hamm`."""
    from aspiration import bundled
    from aspiration.align.loading import is_compact, with_encoder
    from aspiration.assess.hamm_classifier import RULES_FILE, write_error_rules
    from aspiration.evaluate.judgements import read_judgements
    from aspiration.studies.articulators import Analyser, study_articulators
    from baseline_mfcc.hmm import streams
    from baseline_mfcc.lexicon.rules import read_rules, rule_path

    with _study("articulators", corpus, lang, out, nj, cmd, overwrite, allow_commands, every) as run:
        draft = run.output.draft([RULES_FILE])
        loaded, lexicon = run.model(model, None, None)
        loaded = loaded if is_compact(model) else with_encoder(loaded)
        rules = [rule for name in l1 or ["german", "italian"] for rule in read_rules(rule_path(name, lang), lang)]
        hamm = streams.Hamm(bundled.own_or_bundled(loaded.folder, streams.FOLDER))
        judgements = read_judgements(run.corpus) if labelled else None
        analyser = Analyser(loaded, lexicon, hamm, rules, judgements, run.corpus.layout == "TIMIT")
        findings, learned = study_articulators(run.corpus, analyser, run.jobs)
        write_error_rules(draft / RULES_FILE, learned)
        _finish(findings, run)
