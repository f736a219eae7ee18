"""measure and compare."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from aspiration.cli import options as o


def measure(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    model: o.ModelPath = None,
    alignments: o.Alignments = None,
    phone_map: o.PhoneMap = None,
    lexicon: o.LexiconPath = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Measure each plosive's landmarks, VOT and acoustic-phonetic features: tokens.csv, ark and TextGrids."""
    from aspiration.align.aligner import Aligner
    from aspiration.batch.measuring import measure_corpus
    from aspiration.cli.runs import corpus_run, entries
    from baseline_mfcc.lexicon.words import Lexicon

    with corpus_run("measure", corpus, lang, out, nj, cmd, max_failed, overwrite, allow_commands) as run:
        if alignments:
            aligner = Aligner(run.alignments(alignments, phone_map), Lexicon(lang, entries(lexicon)))
        else:
            aligner = Aligner(*run.model(model, lexicon, phone_map))
        count = measure_corpus(run.corpus, aligner, run.output, run.jobs)
        run.publish()
        print(f"{out / 'tokens.csv'}: {count} plosives")


def compare(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    test: Annotated[
        Path | None, Option(metavar="CORPUS", help="Test on this corpus in place of cross-validating.")
    ] = None,
    test_lang: Annotated[str | None, Option(metavar="L", help="Its language. [default: --lang]")] = None,
    detector: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="contour, neural or none, beside the paper's two. Repeatable. [default: all that are installed]",
        ),
    ] = None,
    aligner: Annotated[
        Literal["both-forms", "broad"],
        Option(help="Full phones with both forms of each plosive, or the paper's broad classes."),
    ] = "both-forms",
    model: Annotated[
        Path | None, Option(metavar="DIR", help="Align with this model, not one trained in each fold.")
    ] = None,
    alignments: o.Alignments = None,
    test_alignments: o.Alignments = None,
    phone_map: o.PhoneMap = None,
    context: o.Context = "mono",
    gaussians: o.Gaussians = None,
    lexicon: o.LexiconPath = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Compare AP-GMM, MFCC-HMM and the better detectors on unseen speakers and prompts."""
    from aspiration.cli.runs import conclude, make_jobs, read_sources
    from aspiration.detectors.registry import compared_detectors
    from aspiration.studies.compare.report import accuracy_table
    from aspiration.studies.compare.run import AlignmentSource, compare_corpora
    from baseline_mfcc.runtime.errors import InputError
    from baseline_mfcc.runtime.outputs import open_output
    from baseline_mfcc.train.sources import all_failures
    from baseline_mfcc.train.training import TrainOptions

    if not test and (test_lang or test_alignments):
        raise InputError("--test-lang and --test-alignments describe the corpus of --test. Give that too.")
    sources = read_sources([f"{lang}:{corpus}", *[f"{test_lang or lang}:{test}"] * bool(test)], lexicon)
    aligning = AlignmentSource(aligner, model, [alignments, test_alignments][: len(sources)], phone_map)
    detectors, hmm = compared_detectors(detector), TrainOptions("full", context, gaussians)
    with open_output(out, "compare") as output:
        results = compare_corpora(sources, detectors, aligning, hmm, output, make_jobs(nj, cmd, out))
    for position in "initial", "other_positions":
        print(accuracy_table(results, position))
    conclude(all_failures(sources), sum(source.corpus.size for source in sources), max_failed, out / "failed.tsv")
