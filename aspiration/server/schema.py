"""The OpenAPI description. These models describe answers; they do not build or filter them."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from aspiration.server.drills import language_codes
from aspiration.server.uploads import Limits

Score = Annotated[int, Field(ge=0, le=100)]
Time = Annotated[float | None, Field(description="Seconds from the recording's start; null if it was not said.")]


class Aspiration(BaseModel):
    kind: str = Field(alias="class", description="Unvoiced or voiced, stop or affricate, as in unvoiced_stop.")
    expected: bool | None = Field(description="Whether the prompt calls for aspiration; null if either form is right.")
    probability: float = Field(description="Of aspiration, given the audio alone, at equal priors.")
    verdict: Literal["aspirated", "unaspirated", "unsure"]
    log_ratio: float
    initial: bool
    burst: Time
    vowel_onset: Time
    lag_vot_ms: float | None
    vot_ms: float | None = Field(description="Negative for prevoicing.")
    h1_h2_db: float | None


class Phone(BaseModel):
    phone: str = Field(description="The expected phone, in IPA.")
    heard: str | None = Field(description="Equals `phone` for any accepted form; null for a deleted phone.")
    start: Time
    end: Time
    score: Score
    aspiration: Aspiration | None = None
    advice: str | None = None
    articulator: str | None = Field(None, description="The articulator that the advice is about.")
    rule: str | None = Field(None, description="The variant rule that predicted what was heard.")


class InsertedPhone(BaseModel):
    phone: str
    start: Time
    end: Time
    rule: str | None
    advice: str


class Stress(BaseModel):
    expected: int = Field(description="A syllable, counted from 0.")
    heard: int
    probability: float


class Word(BaseModel):
    text: str
    start: Time
    end: Time
    score: Score
    error: Literal["mispronunciation", "omission"] | None
    phones: list[Phone]
    inserted: list[InsertedPhone]
    stress: Stress | None = None
    syllables: list[tuple[float, float]] = []


class InsertedWord(BaseModel):
    text: str | None = Field(description="A repeated word of the prompt; null for other speech.")
    start: Time
    end: Time


class Scores(BaseModel):
    overall: Score
    accuracy: Score
    completeness: Score
    fluency: Score
    prosody: Score
    articulation: Score


class Record(BaseModel):
    id: str = Field(description="The uploaded file's name without its suffix.")
    speaker: str | None
    prompt: str
    lang: str
    format: int
    scores: Scores
    reason: str | None = Field(description="Why the recording does not count as a reading of the prompt.")
    words: list[Word]
    inserted_words: list[InsertedWord]
    prosody: dict[str, float]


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


def request_body(limits: Limits) -> dict[str, Any]:
    """Written out, because FastAPI's own form fields would spool large uploads to disk."""
    properties = {
        "audio": {
            "type": "string",
            "format": "binary",
            "description": f"WAV, FLAC, MP3, Ogg, M4A or WebM, at most {limits.audio_s:g} s long.",
        },
        "prompt": {"type": "string", "maxLength": limits.prompt_characters, "description": "What should be said."},
        "lang": {"type": "string", "enum": language_codes()},
        "l1": {"type": "string", "description": "The learner's first language, as named by GET /languages."},
        "target": {"type": "string", "enum": ["american", "indian"], "description": "Which English counts as right."},
    }
    schema = {"type": "object", "required": ["audio", "prompt", "lang"], "properties": properties}
    return {"requestBody": {"required": True, "content": {"multipart/form-data": {"schema": schema}}}}
