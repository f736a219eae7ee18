"""A request's form, read into memory within limits."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from pathlib import PurePosixPath

from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

FIELDS = ("audio", "prompt", "lang", "l1", "target", "strictness", "timed")
SWITCH = {"true": True, "1": True, "on": True, "false": False, "0": False, "off": False, "": False}
LONGEST_NAME = 255


@dataclass(frozen=True)
class Limits:
    request_bytes: int = 20_000_000
    audio_s: float = 120
    prompt_characters: int = 2000
    upload_s: float = 30
    short_audio_s: float = 15  # a recording and prompt within these never wait behind longer ones
    short_prompt_characters: int = 400
    requests: int = 32  # being uploaded, waiting or being scored


@dataclass(frozen=True)
class Submission:
    audio: bytes
    name: str  # becomes the record's id, and is never opened
    prompt: str
    lang: str
    l1: str | None
    target: str
    strictness: str | None
    timed: bool


def _too_large(limits: Limits) -> HTTPException:
    size = f"{limits.request_bytes / 1e6:g} MB"
    return HTTPException(
        413, f"The request is larger than the limit of {size}. Send a shorter or compressed recording."
    )


def _long_prompt(limits: Limits) -> HTTPException:
    return HTTPException(413, f"The prompt is past the limit of {limits.prompt_characters} characters. Split it.")


def _slow_upload(limits: Limits) -> HTTPException:
    return HTTPException(408, f"The upload took more than {limits.upload_s:g} s. Send it again.")


async def _body(request: Request, limits: Limits) -> AsyncGenerator[bytes, None]:
    received = 0
    async for chunk in request.stream():
        received += len(chunk)
        if received > limits.request_bytes:
            raise _too_large(limits)
        yield chunk


async def _form(request: Request, limits: Limits) -> FormData:
    if int(request.headers.get("content-length", 0)) > limits.request_bytes:
        raise _too_large(limits)
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(415, "The request is not multipart/form-data. Send a form with audio, prompt and lang.")
    parser = MultiPartParser(request.headers, _body(request, limits), max_files=len(FIELDS), max_fields=2 * len(FIELDS))
    parser.spool_max_size = limits.request_bytes  # so that no upload reaches the disk
    try:
        async with asyncio.timeout(limits.upload_s):
            return await parser.parse()
    except TimeoutError:
        raise _slow_upload(limits) from None
    except MultiPartException as error:
        raise HTTPException(400, f"The form is malformed: {error.message} Check how it is encoded.") from None
    except (ClientDisconnect, ValueError):
        raise HTTPException(400, "The form is malformed or was cut off. Send it again.") from None


def _text(form: FormData, name: str, required: bool) -> str:
    value = form.get(name, "")
    if not isinstance(value, str):
        raise HTTPException(422, f"The field {name} is a file. Send it as text.")
    if required and not value.strip():
        raise HTTPException(422, f"The field {name} is missing or empty. Send audio, prompt and lang.")
    return value


async def _submission(form: FormData, limits: Limits) -> Submission:
    for name in form:
        if name not in FIELDS:
            raise HTTPException(422, f"There is no field {name[:40]!r}. The fields are {', '.join(FIELDS)}.")
        if len(form.getlist(name)) > 1:
            raise HTTPException(422, f"The field {name} is given more than once. Send one recording at a time.")
    if not isinstance(upload := form.get("audio"), UploadFile):
        raise HTTPException(422, "The field audio is missing or is not a file. Upload the recording itself.")
    prompt, lang = _text(form, "prompt", True), _text(form, "lang", True)
    if len(prompt) > limits.prompt_characters:
        raise _long_prompt(limits)
    if not (audio := await upload.read()):
        raise HTTPException(422, "The audio is empty. Record it again.")
    name = PurePosixPath(upload.filename or "audio").stem[:LONGEST_NAME]
    l1, target, strictness, timed = (_text(form, option, False).lower() for option in FIELDS[3:])
    if timed not in SWITCH:
        raise HTTPException(422, f"The field timed is {timed[:40]!r}. Send true or false.")
    return Submission(audio, name, prompt, lang, l1 or None, target or "american", strictness or None, SWITCH[timed])


async def read_submission(request: Request, limits: Limits) -> Submission:
    form = await _form(request, limits)
    try:
        return await _submission(form, limits)
    finally:
        await form.close()


async def read_prompt(request: Request, limits: Limits) -> str:
    """A body that is a prompt and nothing else."""
    body = b""
    try:
        async with asyncio.timeout(limits.upload_s):
            async for chunk in request.stream():
                body += chunk
                if len(body) > 4 * limits.prompt_characters:  # UTF-8's longest character
                    raise _long_prompt(limits)
        prompt = body.decode()
    except TimeoutError:
        raise _slow_upload(limits) from None
    except (ClientDisconnect, UnicodeDecodeError):
        raise HTTPException(400, "The prompt is not UTF-8 or was cut off. Send it again.") from None
    if len(prompt) > limits.prompt_characters:
        raise _long_prompt(limits)
    return prompt
