"""kaldi, check, train, align and decode."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from aspiration.cli import options as o


def kaldi() -> None:
    """Print Kaldi's bin folder, installing Kaldi if needed."""
    from baseline_mfcc.kaldi.install import bin_folders

    print(bin_folders()[0])


def check(
    corpus: o.CorpusPath,
    lang: o.Lang,
    lexicon: o.LexiconPath = None,
    readings: Annotated[bool, Option("--readings", help="List how every word will be read.")] = False,
    nj: o.Nj = None,
    max_failed: o.MaxFailed = o.MAX_FAILED,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Say what a corpus holds and what is wrong with it."""
    from aspiration.cli.runs import conclude, make_jobs, read_source
    from aspiration.report.survey import describe_corpus
    from baseline_mfcc.train.survey import survey

    found, words = read_source(lang, corpus, lexicon, allow_commands)
    print(describe_corpus(found, survey(found, words, make_jobs(nj, "local")), readings))
    conclude(found.failures, found.size, max_failed, None)


def train(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: Annotated[Path, Option(metavar="MODEL", help="The folder for the model.")],
    phones: Annotated[
        Literal["full", "broad", "pooled"],
        Option(help="Every phone, nine broad classes, or phones shared across languages."),
    ] = "full",
    context: o.Context = "mono",
    gaussians: o.Gaussians = None,
    leaves: Annotated[
        int | None, Option(min=1, metavar="N", help="Triphone states. [default: an eighth of the Gaussians]")
    ] = None,
    lexicon: o.LexiconPath = None,
    quick: Annotated[
        bool, Option("--quick", help="Fewer monophone passes, each over all the data, as `compare` trains.")
    ] = False,
    also: Annotated[
        list[str] | None, Option(metavar="L:CORPUS", help="A further corpus, in language L. Repeatable.")
    ] = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Train a Kaldi GMM-HMM from a flat start."""
    from aspiration.cli.runs import conclude, make_jobs, read_source, read_sources
    from baseline_mfcc.runtime.outputs import open_output
    from baseline_mfcc.train import training
    from baseline_mfcc.train.sources import all_failures, request_for

    sources = [read_source(lang, corpus, lexicon, allow_commands), *read_sources(also or [], lexicon, allow_commands)]
    with open_output(out, "train", request_for(sources, overwrite, max_failed)) as output:
        training.train(
            sources,
            output,
            training.TrainOptions(phones, context, gaussians, leaves, quick=quick),
            make_jobs(nj, cmd, out),
        )
    failures = all_failures(sources)
    total = sum(source.corpus.size for source in sources)
    print(f"{out}: trained on {total - len(failures)} utterances")
    conclude(failures, total, max_failed, out / "failed.tsv")


def align(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    model: o.ModelPath = None,
    lexicon: o.LexiconPath = None,
    phone_map: o.PhoneMap = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Align prompts with their audio: a TextGrid for each utterance, and phones.ctm."""
    from aspiration.align.aligner import Aligner
    from aspiration.batch.aligning import align_corpus
    from aspiration.cli.runs import corpus_run

    with corpus_run("align", corpus, lang, out, nj, cmd, max_failed, overwrite, allow_commands) as run:
        aligner = Aligner(*run.model(model, lexicon, phone_map), blind=False)
        count = align_corpus(run.corpus, aligner, run.output, run.jobs)
        run.publish()
        print(f"{out}: aligned {count} utterances")


def decode(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    model: o.ModelPath = None,
    lexicon: o.LexiconPath = None,
    penalty: Annotated[
        float | None, Option(help="The cost of each phone. [default: tuned until insertions equal deletions]")
    ] = None,
    phone_map: o.PhoneMap = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Recognise phones with a null grammar: lattices, error rates and per_utt."""
    from aspiration.align import free_decoding
    from aspiration.cli.runs import corpus_run
    from baseline_mfcc.runtime.files import write_json

    with corpus_run("decode", corpus, lang, out, nj, cmd, max_failed, overwrite, allow_commands) as run:
        loaded = run.model(model, lexicon, phone_map)
        folder = run.output.draft([*free_decoding.FOLDER_CONTENTS, "results.json", "failed.tsv"])
        result = free_decoding.decode(run.corpus, *loaded, folder, run.jobs, penalty)
        write_json(folder / "results.json", result.figures())
        run.publish()
        print(result)
