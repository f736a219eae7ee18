"""The OpenAPI description. It describes answers; it does not build or filter them."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, Field

from aspiration.assess.record_types import Record
from aspiration.assess.verdict_model import STRICTNESSES
from aspiration.server.uploads import Limits


class Refusal(BaseModel):
    detail: str = Field(description="The cause, and what to do next.")


def responses(limits: Limits) -> dict[int | str, dict[str, Any]]:
    refusals = {
        400: "The form is malformed.",
        403: "The request came from another site's page, or named another host.",
        408: f"The upload took more than {limits.upload_s:g} s.",
        413: f"More than {limits.request_bytes} bytes, or a prompt of more than {limits.prompt_characters} characters.",
        415: "The request is not multipart/form-data.",
        422: "A field is missing or unknown, or the audio or the prompt cannot be used.",
        503: "Too many requests are waiting. Try again after Retry-After seconds.",
    }
    described = {status: {"model": Refusal, "description": text} for status, text in refusals.items()}
    return dict([(200, {"model": Record, "description": "The record."}), *described.items()])


def request_body(limits: Limits, langs: Sequence[str]) -> dict[str, Any]:
    """Written out, because FastAPI's own form fields would spool large uploads to disk."""
    properties = {
        "audio": {
            "type": "string",
            "format": "binary",
            "description": f"WAV, FLAC, MP3, Ogg, M4A or WebM, at most {limits.audio_s:g} s long.",
        },
        "prompt": {"type": "string", "maxLength": limits.prompt_characters, "description": "What should be said."},
        "lang": {"type": "string", "enum": list(langs)},
        "l1": {"type": "string", "description": "The learner's first language, as named by GET /languages."},
        "target": {"type": "string", "enum": ["american", "indian"], "description": "Which English counts as right."},
        "strictness": {"type": "string", "enum": STRICTNESSES, "description": "The server's own, if left out."},
        "timed": {"type": "boolean", "description": "Score the reading up to where it stopped."},
    }
    schema = {"type": "object", "required": ["audio", "prompt", "lang"], "properties": properties}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
