"""The record that users get. docs/scoring.md explains each field, and the server's schema comes from here."""

from typing import Literal, NotRequired

from typing_extensions import TypedDict  # pydantic cannot read typing's own before Python 3.12

from aspiration.assess.miscues import ReadingCounts

FORMAT = 1
Grade = Literal["right", "doubtful", "wrong"]
Source = Literal["aspiration", "goodness", "rule", "presence", "search"]

AspirationRecord = TypedDict(
    "AspirationRecord",
    {
        "class": str,
        "expected": bool | None,
        "probability": float,
        "verdict": Literal["aspirated", "unaspirated", "unsure"],
        "log_ratio": float,
        "initial": bool,
        "burst": float | None,
        "vowel_onset": float | None,
        "lag_vot_ms": float | None,
        "h1_h2_db": float | None,
        "vot_ms": float | None,
    },
)


class PhoneRecord(TypedDict):
    """One expected phone, in IPA. `heard` is `phone` unless the verdict is wrong, and null if it was left out."""

    phone: str
    heard: str | None
    start: float | None
    end: float | None
    score: int
    verdict: Grade | None
    expert_score: NotRequired[int]
    decided_by: NotRequired[Source]
    confusion: NotRequired[str]
    advice: NotRequired[str]
    articulator: NotRequired[str]
    rule: NotRequired[str]
    aspiration: NotRequired[AspirationRecord]
    hamm: NotRequired[list[str]]


class InsertedPhone(TypedDict):
    phone: str
    start: float
    end: float
    rule: str
    advice: str


class StressRecord(TypedDict):
    """Syllables count from 0."""

    expected: int
    heard: int
    probability: float


class WordRecord(TypedDict):
    """One word of the prompt. `verdict` is null for a word after the end of a timed reading."""

    text: str
    start: float | None
    end: float | None
    score: int
    verdict: Grade | None
    error: Literal["mispronunciation", "omission", "substitution"] | None
    phones: list[PhoneRecord]
    inserted: list[InsertedPhone]
    expert_score: NotRequired[int]
    stress: NotRequired[StressRecord]
    syllables: NotRequired[list[list[float]]]


class InsertedWord(TypedDict):
    """A repeated word of the prompt, or with a null `text` other speech."""

    text: str | None
    start: float
    end: float


class Scores(TypedDict):
    """Each from 0 to 100."""

    overall: int
    accuracy: int
    completeness: int
    fluency: int
    prosody: int
    articulation: int


class Record(TypedDict):
    """One reading. Times are seconds from its start. `reason` says why it is not a whole reading of the prompt."""

    id: str
    speaker: str | None
    prompt: str
    lang: str
    format: int
    scores: Scores
    reason: str | None
    words: list[WordRecord]
    inserted_words: list[InsertedWord]
    reading: ReadingCounts
    prosody: dict[str, float]
