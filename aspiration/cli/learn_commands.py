"""`aspiration learn`: the parts of a scoring model, each added to a folder that `train` made."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from aspiration.cli import options as o

if TYPE_CHECKING:
    from baseline_mfcc.train.sources import Source

app = typer.Typer(help="Add a learned part to a model folder.", no_args_is_help=True, rich_markup_mode=None)
Sources = Annotated[
    list[str], Argument(metavar="L:CORPUS...", help="Corpora, each after its language, as in hi:data/read.")
]
Into = Annotated[Path, Option("--model", metavar="DIR", help="The model to add to.")]


def _read(corpora: list[str], folder: Path, allow_commands: bool) -> list["Source"]:
    """With the pronunciations that the model was trained with."""
    from aspiration.cli.runs import read_sources
    from baseline_mfcc.hmm.model import Model

    model = Model(folder)
    sources = read_sources(corpora, None, allow_commands)
    return [source._replace(lexicon=model.lexicon(source.lexicon.language.folder)) for source in sources]


@app.command()
def split(
    corpus: o.CorpusPath,
    out: o.Out,
    every: Annotated[int, Option(min=2, metavar="N", help="Hold out every Nth speaker.")] = 5,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Split a corpus by speaker into the Kaldi data directories train/ and held-out/."""
    from aspiration.training.parts import split_corpus

    print(split_corpus(corpus, out, every, overwrite, allow_commands))


@app.command()
def phone_sets(
    english: Path,
    hindi: list[Path],
    out: o.Out,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Train Bhat, Srinivas and Rao's three phone sets from an English corpus and one or more of Hindi."""
    from aspiration.cli.runs import make_jobs, read_sources
    from aspiration.training import parts

    first, *others = read_sources([f"en:{english}", *(f"hi:{path}" for path in hindi)], None, allow_commands)
    parts.phone_sets(first, others, out, make_jobs(nj, cmd, out), overwrite)


@app.command()
def network(
    corpora: Sources,
    model: Into,
    epochs: Annotated[float, Option(min=0, help="Passes over the speech.")] = 6,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Score a monophone model's states with a small network in place of its Gaussians."""
    from aspiration.cli.runs import make_jobs
    from aspiration.training import parts

    parts.network(_read(corpora, model, allow_commands), model, epochs, make_jobs(nj, cmd, model), overwrite)


@app.command()
def encoder(
    corpora: Sources,
    model: Into,
    epochs: Annotated[float, Option(min=0, help="Passes over the speech.")] = 10,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Adapt whisper-base's encoder to score the model's states, for `score`. Needs the neural extra."""
    from aspiration.cli.runs import make_jobs
    from aspiration.training import parts

    parts.encoder(_read(corpora, model, allow_commands), model, epochs, make_jobs(nj, cmd, model), overwrite)


@app.command()
def landmarks(
    corpora: Sources,
    model: Into,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Learn the onset tree and the landmark network from TIMIT's labels or TextGrids with a `vot` tier."""
    from aspiration.cli.runs import read_sources
    from aspiration.training import parts

    parts.landmarks(read_sources(corpora, None, allow_commands), model, overwrite)


@app.command()
def detector(
    corpora: Sources,
    model: Into,
    name: Annotated[
        str,
        Option("--name", "--detector", help="contour, whisper, neural, ap-gmm, mfcc-hmm, or your own as module:Class."),
    ] = "contour",
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Learn an aspiration detector from native speech."""
    from aspiration.cli.runs import make_jobs
    from aspiration.training import parts

    parts.detector(_read(corpora, model, allow_commands), model, name, make_jobs(nj, cmd, model), overwrite)


@app.command()
def norms(
    corpora: Sources,
    model: Into,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Measure native speakers' durations, pace, pitch range, stress cues and plosives."""
    from aspiration.cli.runs import make_jobs
    from aspiration.training import parts

    parts.norms(_read(corpora, model, allow_commands), model, make_jobs(nj, cmd, model), overwrite)


@app.command()
def streams(
    corpora: Sources,
    model: Into,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Train the eight hidden-articulator HMM streams with Kaldi."""
    from aspiration.cli.runs import make_jobs
    from aspiration.training import parts

    parts.streams(_read(corpora, model, allow_commands), model, make_jobs(nj, cmd, model), overwrite)


@app.command()
def verdicts(
    corpora: Sources,
    model: Into,
    natives: Annotated[
        list[str], Option(metavar="L:CORPUS", help="Natives whose marked words set the limits. Repeatable.")
    ],
    scored_by: Annotated[
        Literal["best", "network", "gmm"], Option(help="Which of the folder's acoustic models they are for.")
    ] = "best",
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Learn when a sound is wrong, from natives who trained no other part of the model."""
    from aspiration.cli.runs import make_jobs
    from aspiration.training import parts

    sources, others = (_read(named, model, allow_commands) for named in (corpora, natives))
    parts.verdicts(sources, others, model, scored_by, make_jobs(nj, cmd, model), overwrite)


@app.command()
def scores(
    corpus: Annotated[Path, Argument(metavar="CORPUS", help="English learners with experts' scores in scores.json.")],
    model: Into,
    natives: Annotated[
        Path | None, Option(metavar="CORPUS", help="Native readers, taken to deserve full marks.")
    ] = None,
    neural: Annotated[bool, Option("--neural", help="Add wav2vec2 to the compact model's evidence.")] = False,
    compact: Annotated[
        bool, Option("--compact", help="For the compact model, in a folder that has an encoder.")
    ] = False,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Learn to score English phones, words and sentences as experts do."""
    from aspiration.cli.runs import make_jobs, read_sources
    from aspiration.training import parts

    sources = read_sources([f"en:{path}" for path in (corpus, natives) if path], None, allow_commands)
    parts.scores(sources, model, neural, compact, make_jobs(nj, cmd, model), overwrite)
