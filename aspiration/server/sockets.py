"""Listening on an address."""

import gc
import ipaddress
import socket

import uvicorn
from starlette.types import ASGIApp

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.progress import log

SHUTDOWN_S = 5


def _unusable(host: str, port: int, error: OSError) -> InputError:
    return InputError(f"Cannot listen on {host}, port {port}: {error.strerror}. Change --port or --host.")


def bind(host: str, port: int) -> socket.socket:
    """Done before the models load, so that a taken port is reported at once. Nothing connects until `run`."""
    # asyncio turns Nagle's algorithm off, which saves 40 ms an answer, only if the protocol is named.
    listening = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listening.bind((host, port))
    except OSError as error:
        listening.close()
        raise _unusable(host, port, error) from None
    return listening


def is_loopback(listening: socket.socket) -> bool:
    return ipaddress.ip_address(listening.getsockname()[0]).is_loopback


def run(app: ASGIApp, listening: socket.socket) -> None:
    host, port = listening.getsockname()[:2]
    try:
        listening.listen()
    except OSError as error:  # another server took the port while the models loaded
        raise _unusable(host, port, error) from None
    if not is_loopback(listening):
        log.warning("Other machines can reach this server, and it asks for no password.")
    print(f"Serving on http://{f'[{host}]' if ':' in host else host}:{port}/ (Ctrl+C stops it)", flush=True)
    config = uvicorn.Config(app, log_level="warning", server_header=False, timeout_graceful_shutdown=SHUTDOWN_S)
    gc.freeze()  # the collection after each request need not walk the models
    uvicorn.Server(config).run([listening])
