"""The command's entry point: its subcommands, logging and exit statuses."""

import logging
import os
import signal
import sys
from typing import Annotated

import typer

from aspiration.cli import (
    download_command,
    kaldi_commands,
    learn_commands,
    listening_commands,
    plosive_commands,
    scoring_commands,
    serve_command,
    study_commands,
)
from baseline_mfcc.runtime.errors import AspirationError, InputError

app = typer.Typer(
    help="Pronunciation assessment for Hindi and Indian English, on Kaldi.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"aspiration {version('aspiration')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


for command in (
    scoring_commands.score,
    scoring_commands.variants,
    serve_command.serve,
    download_command.download,
    kaldi_commands.kaldi,
    kaldi_commands.check,
    kaldi_commands.train,
    kaldi_commands.align,
    kaldi_commands.decode,
    plosive_commands.measure,
    plosive_commands.compare,
):
    app.command()(command)
app.add_typer(learn_commands.app, name="learn")
app.add_typer(listening_commands.app, name="listening-test")
app.command()(study_commands.evaluate)
app.add_typer(study_commands.app, name="study")


def main() -> None:
    # Work is spread over processes; BLAS threads would only fight them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Freeing one large block makes glibc reuse memory for arrays up to that size, in place of mapping it afresh.
    bytes(30 << 20)
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    logger = logging.getLogger("aspiration")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except AspirationError as error:
        logger.error("Error: %s", error)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        logger.error("Error: there is not enough memory. Rerun with a smaller --nj, or with shorter recordings.")
        sys.exit(1)
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        logger.error("Error: %s%s. Put that right, then rerun to resume.", error.strerror or error, where)
        sys.exit(1)
