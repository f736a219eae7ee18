"""serve."""

from typing import Annotated

from typer import Option

from aspiration.cli import options as o
from aspiration.cli.scoring_commands import DetectorName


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
    detector: DetectorName = "contour",
    model: o.ModelPath = None,
    lexicon: o.LexiconPath = None,
    phone_map: o.PhoneMap = None,
) -> None:
    """Serve the practice page, and POST /score."""
    from aspiration.server.app import create_app
    from aspiration.server.guard import Access
    from aspiration.server.scorers import Scorers
    from aspiration.server.sockets import bind, is_loopback, run

    with bind(host, port) as listening:
        access = Access(tuple(allow_origin or ()), is_loopback(listening))
        run(create_app(Scorers(model, detector, lexicon, phone_map), access), listening)
