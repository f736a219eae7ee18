"""The routes."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, HTTPException, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, JSONResponse

from aspiration.assess.scorer import Assessment, Scorer
from aspiration.assess.verdict_model import STRICTNESSES
from aspiration.report.pages import TEMPLATES
from aspiration.report.reading import SCRIPTS, drawing, legend, packed_sound, sound
from aspiration.report.terms import trust
from aspiration.server import schema
from aspiration.server.guard import Access, Guard
from aspiration.server.inputs import prompt_words, upload_samples
from aspiration.server.lessons import Lessons, load_lessons
from aspiration.server.scorers import Scorers, check_choice
from aspiration.server.uploads import Limits, Submission, read_prompt, read_submission
from aspiration.server.workers import Workers, unless_abandoned
from baseline_mfcc.corpus.audio import TooLong
from baseline_mfcc.lexicon.letters import roman
from baseline_mfcc.runtime.errors import InputError

PAGE = Path(__file__).parent / "page"
FILES = {name: TEMPLATES / name for name in ("base.css", "reading.css", *SCRIPTS)}
FILES |= {name: PAGE / name for name in ("practice.css", "exercise.js", "microphone.js", "practice.js")}
Answer = Callable[[Assessment, Scorer, str], Any]  # the last is the strictness


def _record(assessment: Assessment, scorer: Scorer, strictness: str) -> Any:
    return assessment.record


def _page_result(assessment: Assessment, scorer: Scorer, strictness: str) -> Any:
    extras = {"sound": sound(assessment), "trust": trust(scorer.limits(strictness))}
    return drawing(assessment, scorer.lexicon.language.folder) | extras


class Service:
    """What the routes do, off the event loop and within the limits."""

    def __init__(self, scorers: Scorers, lessons: dict[str, Lessons], limits: Limits) -> None:
        self._scorers, self._lessons, self._limits = scorers, lessons, limits
        self._workers = Workers(limits.requests)

    async def score(self, request: Request, answer: Answer) -> JSONResponse:
        with self._workers.places.taken():
            sent = await read_submission(request, self._limits)
            return await unless_abandoned(request, self._score_in_turn(sent, answer))

    async def _score_in_turn(self, sent: Submission, answer: Answer) -> JSONResponse:
        # Only decoding tells a recording's length, so each is first tried as a short one.
        if len(sent.prompt) <= self._limits.short_prompt_characters:
            with suppress(TooLong):
                short_s = min(self._limits.short_audio_s, self._limits.audio_s)
                return await self._workers.short(partial(self._score, sent, answer, short_s))
        return await self._workers.long(partial(self._score, sent, answer, self._limits.audio_s))

    def _score(self, sent: Submission, answer: Answer, longest_s: float) -> JSONResponse:
        scorer = self._scorers.get(sent.lang, sent.l1, sent.target)
        strictness = sent.strictness or self._scorers.settings.strictness
        check_choice("strictness", strictness, STRICTNESSES)
        words = prompt_words(sent.prompt, scorer.lexicon)
        samples = upload_samples(sent.audio, longest_s)
        assessment = scorer.assess(samples, sent.prompt, words, sent.name, strictness=strictness, timed=sent.timed)
        return JSONResponse(answer(assessment, scorer, strictness))

    async def about_prompt(self, request: Request, lang: str, answer: Callable[[str, str], Any]) -> JSONResponse:
        with self._workers.places.taken():
            check_choice("lang", lang, self._scorers.codes)
            prompt = await read_prompt(request, self._limits)
            return JSONResponse(await unless_abandoned(request, self._workers.short(partial(answer, lang, prompt))))

    def description(self, lang: str, prompt: str) -> dict[str, Any]:
        lexicon = self._scorers.get(lang).lexicon
        words = prompt_words(prompt, lexicon)
        spellings = [roman(word.pronunciations[0].phones, lexicon.language.folder) for word in words]
        recorded = self._lessons[lang].model_utterances(prompt)
        return {"roman": " ".join(spellings).strip(), "model_recording": bool(recorded)}

    def model_recording(self, lang: str, prompt: str) -> dict[str, Any]:
        return packed_sound(self._lessons[lang].model_samples(prompt))

    def language(self, code: str) -> dict[str, Any]:
        scorer = self._scorers.get(code)
        return {
            "code": code,
            "name": scorer.lexicon.language.name,
            "l1s": self._scorers.l1s(code),
            "targets": self._scorers.targets(code),
            "strictness": self._scorers.settings.strictness,
            "drills": [drill._asdict() for drill in self._lessons[code].drills],
            "legend": legend(scorer),
            "longest_s": self._limits.audio_s,
        }


def create_app(
    scorers: Scorers,
    access: Access | None = None,
    limits: Limits | None = None,
    lessons: dict[str, Lessons] | None = None,
) -> FastAPI:
    access, limits = access or Access(), limits or Limits()
    service = Service(scorers, lessons or load_lessons(scorers, limits.prompt_characters), limits)
    # FastAPI's documentation pages would load their scripts from another site.
    app = FastAPI(title="aspiration", version=version("aspiration"), docs_url=None, redoc_url=None)
    app.add_middleware(CORSMiddleware, allow_origins=access.origins, allow_methods=["GET", "POST"])
    app.add_middleware(Guard, access=access)

    @app.exception_handler(InputError)
    async def refuse(request: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 422)

    @app.post("/score", responses=schema.responses(limits), openapi_extra=schema.request_body(limits, scorers.codes))
    async def score(request: Request) -> JSONResponse:
        """Score one reading of a prompt. The answer is the record that `aspiration score --json` prints."""
        return await service.score(request, _record)

    @app.get("/languages")
    def languages() -> list[dict[str, Any]]:
        """Each language with the first languages and targets that /score takes, its drills, and natives' measures."""
        return list(map(service.language, scorers.codes))

    @app.post("/practice", include_in_schema=False)
    async def practice(request: Request) -> JSONResponse:
        return await service.score(request, _page_result)

    @app.post("/practice/prompt", include_in_schema=False)
    async def prompt(request: Request, lang: str = "") -> JSONResponse:
        return await service.about_prompt(request, lang, service.description)

    @app.post("/practice/model", include_in_schema=False)
    async def model(request: Request, lang: str = "") -> JSONResponse:
        return await service.about_prompt(request, lang, service.model_recording)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(PAGE / "practice.html")

    @app.get("/page/{name}", include_in_schema=False)
    def page_file(name: str) -> FileResponse:
        if name not in FILES:
            raise HTTPException(404, "The page has no such file.")
        return FileResponse(FILES[name])

    return app
