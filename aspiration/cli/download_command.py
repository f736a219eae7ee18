"""download."""

from pathlib import Path
from typing import Annotated

from typer import Option

from aspiration.cli import options as o


def download(
    source: Annotated[
        Path | None,
        Option("--from", metavar="DIR", help="A folder with whisper-base's model.safetensors, in place of the hub."),
    ] = None,
    model: o.ModelPath = None,
) -> None:
    """Fetch the scoring model's encoder (290 MB) and make it ready, so that scoring needs no network."""
    from aspiration import bundled
    from aspiration.align.encoder_model import ENCODER_FILE, EncoderModel
    from baseline_mfcc.runtime.errors import InputError

    folder = model or bundled.FOLDER
    if not (folder / ENCODER_FILE).exists():
        raise InputError(f"{folder} has no {ENCODER_FILE}, so it needs no download. Score with it as it is.")
    print(EncoderModel(folder).encoder.prepare(source))
