"""serve."""

from pathlib import Path
from typing import Annotated

from typer import Option

from aspiration.cli import options as o
from aspiration.cli.scoring_commands import DetectorName, Strictness


def serve(
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Anyone who can reach the address can use the server.")
    ] = "127.0.0.1",
    allow_origin: Annotated[
        list[str] | None,
        Option(
            metavar="URL", help="A site whose pages may call the server, such as https://tutor.example. Repeatable."
        ),
    ] = None,
    lang: Annotated[
        list[str] | None,
        Option(metavar="L", help="A language's code or folder. Repeatable. [default: all that the model can score]"),
    ] = None,
    drills: Annotated[
        Path | None, Option(metavar="FILE", help="Your own drills: a CSV or TSV with the columns drill and prompts.")
    ] = None,
    reference: Annotated[
        Path | None, Option(metavar="CORPUS", help="A model speaker's recordings, for learners to listen to.")
    ] = None,
    strictness: Strictness = "normal",
    detector: DetectorName = "fused",
    model: o.ModelPath = None,
    lexicon: o.LexiconPath = None,
    phone_map: o.PhoneMap = None,
    allow_commands: o.AllowCommands = False,
) -> None:
    """Serve the practice page, and POST /score."""
    from aspiration.server.app import create_app
    from aspiration.server.guard import Access
    from aspiration.server.lessons import load_lessons
    from aspiration.server.scorers import Scorers, Settings
    from aspiration.server.sockets import bind, is_loopback, run
    from aspiration.server.uploads import Limits

    with bind(host, port) as listening:
        access, limits = Access(tuple(allow_origin or ()), is_loopback(listening)), Limits()
        scorers = Scorers(lang or (), Settings(model, detector, lexicon, phone_map, strictness))
        lessons = load_lessons(scorers, limits.prompt_characters, drills, reference, allow_commands)
        run(create_app(scorers, access, limits, lessons), listening)
