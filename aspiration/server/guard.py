"""Keeps other sites' pages away: a browser lets any of them send requests to a loopback port."""

import ipaddress
import re
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from baseline_mfcc.runtime.errors import InputError

ORIGIN = re.compile(r"https?://[^/?#\s*A-Z]+")
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _names_loopback(host: str) -> bool:
    name = re.sub(r":\d+$", "", host).strip("[]")
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


@dataclass(frozen=True)
class Access:
    origins: tuple[str, ...] = ()  # other sites that may call
    loopback: bool = True

    def __post_init__(self) -> None:
        for origin in self.origins:
            if not ORIGIN.fullmatch(origin):
                raise InputError(f"--allow-origin {origin} is not an origin. Write it as in https://tutor.example.")

    def refusal(self, headers: Headers) -> str | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        own = {f"http://{host}", f"https://{host}"}
        # A site can point its own name at 127.0.0.1, and its pages then pass for ours.
        if self.loopback and not _names_loopback(host) and own.isdisjoint(self.origins):
            return "The Host header does not name this machine. Use localhost, or start with --allow-origin."
        if origin is not None and origin not in (*own, *self.origins):
            return "Pages of other sites may not call this server. Start it with --allow-origin to let one."
        return None


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        refusal = scope["type"] == "http" and self.access.refusal(Headers(scope=scope))
        app = JSONResponse({"detail": refusal}, 403) if refusal else self.app
        await app(scope, receive, send_with_headers)
