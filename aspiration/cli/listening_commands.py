"""listening-test export and listening-test agree."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from aspiration.cli import options as o

app = Typer(help="Set the detectors against people's ears.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def export(
    corpus: o.CorpusPath,
    lang: o.Lang,
    out: o.Out,
    detector: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A detector for the key. Repeatable. [default: contour, ap-gmm and mfcc-hmm]"),
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="For the clips' order.")] = 0,
    limit: Annotated[int | None, Option(min=1, metavar="N", help="Keep only N clips, drawn at random.")] = None,
    model: o.ModelPath = None,
    lexicon: o.LexiconPath = None,
    phone_map: o.PhoneMap = None,
    nj: o.Nj = None,
    cmd: o.Cmd = "local",
    max_failed: o.MaxFailed = o.MAX_FAILED,
    overwrite: o.Overwrite = False,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Write shuffled clips of word-initial plosives, a sheet for listeners, and a key."""
    from aspiration.align.aligner import Aligner
    from aspiration.cli.runs import corpus_run
    from aspiration.detectors.registry import DEFAULT, load_detector
    from aspiration.studies.listening.agreement import KEY_FILE, LABELS
    from aspiration.studies.listening.export import SHEET_FILE, export_clips

    with corpus_run("listening-test", corpus, lang, out, nj, cmd, max_failed, overwrite, allow_commands) as run:
        loaded, words = run.model(model, lexicon, phone_map)
        detectors = {name: load_detector(name, loaded) for name in detector or (DEFAULT, "ap-gmm", "mfcc-hmm")}
        count = export_clips(run.corpus, Aligner(loaded, words), detectors, run.output, run.jobs, seed, limit)
        run.publish()
        print(f"{out}: {count} clips. Give each listener clips/ and a copy of {SHEET_FILE}, but not {KEY_FILE}.")
        print(f"The labels are {', '.join(LABELS)}.")


@app.command()
def agree(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that export wrote.")],
    first: Annotated[Path, Argument(metavar="LABELS1", help="One listener's sheet.")],
    second: Annotated[Path, Argument(metavar="LABELS2", help="The other's.")],
    as_json: Annotated[bool, Option("--json", help="Print JSON in place of the table.")] = False,
) -> None:
    """Agreement and Cohen's kappa between two listeners, and of each detector with their consensus."""
    import json

    from aspiration.studies.listening.agreement import compare_listeners, read_key, read_labels
    from aspiration.studies.listening.report import agreement_table

    key = read_key(folder)
    results = compare_listeners(key, read_labels(first, key), read_labels(second, key))
    print(json.dumps(results) if as_json else str(agreement_table(results)).rstrip())
