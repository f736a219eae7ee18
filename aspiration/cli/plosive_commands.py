"""measure and compare."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from aspiration.cli import options as o

SUMMARY_WIDTH = 110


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
    from aspiration.cli.runs import corpus_run
    from baseline_mfcc.lexicon.words import Lexicon

    with corpus_run("measure", corpus, lang, out, nj, cmd, max_failed, overwrite, allow_commands) as run:
        if alignments:
            aligner = Aligner(run.alignments(alignments, phone_map), Lexicon.from_file(lang, lexicon))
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
    also: Annotated[
        list[str] | None, Option(metavar="L:CORPUS", help="More speech to train on, and not to test. Repeatable.")
    ] = None,
    speaker_folds: Annotated[
        int, Option(min=2, metavar="N", help="The groups that speakers are dealt into, to cross-validate.")
    ] = 5,
    detector: Annotated[
        list[str] | None,
        Option(
            metavar="NAME",
            help="One to add to the paper's two and their controls: contour, whisper, neural, your own as "
            "module:Class or file.py:Class, or none. Repeatable. [default: contour, and whisper if downloaded]",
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
    """Compare AP-GMM, MFCC-HMM, their controls and the better detectors on unseen speakers and prompts."""
    import textwrap

    from aspiration.cli.runs import conclude, make_jobs, read_sources
    from aspiration.detectors.registry import compared_detectors
    from aspiration.studies.compare.run import AlignmentSource, compare_corpora
    from aspiration.studies.compare.tables import printed_tables
    from aspiration.studies.compare.trials import Design
    from baseline_mfcc.runtime.errors import InputError
    from baseline_mfcc.runtime.outputs import open_output
    from baseline_mfcc.train.sources import all_failures, request_for
    from baseline_mfcc.train.training import TrainOptions

    if not test and (test_lang or test_alignments):
        raise InputError("--test-lang and --test-alignments describe the corpus of --test. Give that too.")
    corpora = [(f"{lang}:{corpus}", alignments), *((name, None) for name in also or ())]
    if test:
        corpora.append((f"{test_lang or lang}:{test}", test_alignments))
    names, given_alignments = zip(*corpora, strict=True)
    detectors = compared_detectors(detector)
    sources = read_sources(names, lexicon, allow_commands)
    design = Design(sources, bool(test), detectors, TrainOptions("full", context, gaussians), speaker_folds)
    aligning = AlignmentSource(aligner, model, given_alignments, phone_map)
    with open_output(out, "compare", request_for(sources, overwrite, max_failed)) as output:
        results = compare_corpora(design, aligning, output, make_jobs(nj, cmd, out))
    print(textwrap.fill(results["summary"], SUMMARY_WIDTH, break_on_hyphens=False), end="\n\n")
    print(*printed_tables(results), sep="\n")
    conclude(all_failures(sources), sum(source.corpus.size for source in sources), max_failed, out / "failed.tsv")
