"""The routes."""

import asyncio
import gc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse

from aspiration.assess.scorer import Assessment
from aspiration.report.pages import TEMPLATES
from aspiration.report.reading import legend, sound, tracks
from aspiration.server import schema
from aspiration.server.drills import drills, language_codes, targets
from aspiration.server.guard import Access, Guard
from aspiration.server.scorers import Scorers
from aspiration.server.uploads import Limits, Submission, read_submission
from baseline_mfcc.kaldi.jobs import available_cores
from baseline_mfcc.lexicon.phones import language
from baseline_mfcc.lexicon.rules import known_l1s
from baseline_mfcc.runtime.errors import InputError

PAGE = Path(__file__).parent / "page"
SHARED_FILES = ("base.css", "reading.css", "sound.js", "charts.js", "reading.js")
FILES = {name: TEMPLATES / name for name in SHARED_FILES} | {n: PAGE / n for n in ("practice.css", "practice.js")}
MOST_THREADS = 4  # more would only wait for the interpreter's lock
Answer = Callable[[Assessment], Any]


class Queue:
    """Scores on a few threads, and turns away the requests that would have to wait too long."""

    def __init__(self, scorers: Scorers, limits: Limits) -> None:
        self._scorers, self._limits = scorers, limits
        self._threads = ThreadPoolExecutor(min(available_cores(), MOST_THREADS))
        self._admitted = 0  # only the event loop touches it

    async def answer(self, request: Request, answer: Answer) -> JSONResponse:
        if self._admitted >= self._limits.requests:
            raise HTTPException(503, "The server is busy. Try again in a moment.", {"Retry-After": "1"})
        self._admitted += 1
        try:
            sent = await read_submission(request, self._limits)
            return await asyncio.wrap_future(self._threads.submit(self._score, sent, answer))
        finally:
            self._admitted -= 1

    def _score(self, sent: Submission, answer: Answer) -> JSONResponse:
        try:
            return JSONResponse(answer(self._scorers.assess(sent, self._limits.audio_s)))
        except InputError as error:
            return JSONResponse({"detail": str(error)}, 422)
        finally:
            gc.collect()  # PyAV's resampler leaves a cycle that holds far more memory than the collector can see


def create_app(scorers: Scorers, access: Access | None = None, limits: Limits | None = None) -> FastAPI:
    access, limits = access or Access(), limits or Limits()
    # FastAPI's documentation pages would load their scripts from another site.
    app = FastAPI(title="aspiration", version=version("aspiration"), docs_url=None, redoc_url=None)
    app.add_middleware(CORSMiddleware, allow_origins=access.origins, allow_methods=["GET", "POST"])
    app.add_middleware(Guard, access=access)
    queue = Queue(scorers, limits)

    @app.post("/score", responses=schema.responses(limits), openapi_extra=schema.request_body(limits))
    async def score(request: Request) -> JSONResponse:
        """Score one reading of a prompt. The answer is the record that `aspiration score --json` prints."""
        return await queue.answer(request, lambda assessment: assessment.record)

    @app.post("/practice", include_in_schema=False)
    async def practice(request: Request) -> JSONResponse:
        return await queue.answer(request, lambda a: {"record": a.record, "tracks": tracks(a), "sound": sound(a)})

    @app.get("/languages")
    def languages() -> list[dict[str, Any]]:
        """Each language with the first languages and targets that /score takes, its drills, and natives' measures."""
        return [
            {
                "code": code,
                "name": language(code).name,
                "l1s": known_l1s(code),
                "targets": targets(code),
                "drills": [drill._asdict() for drill in drills(code)],
                "legend": legend(scorers.get(code).norms),
                "longest_s": limits.audio_s,
            }
            for code in language_codes()
        ]

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "practice.html")

    @app.get("/page/{name}", include_in_schema=False)
    def page_file(name: str) -> FileResponse:
        if name not in FILES:
            raise HTTPException(404, "The page has no such file.")
        return FileResponse(FILES[name])

    return app
