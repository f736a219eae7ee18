"""Praat TextGrids."""

import codecs
import io
import math
import re
import struct
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import nfc, write_text

PAUSE_LABELS = {"", "sil", "sp", "<eps>", "<sil>", "!sil", "pau", "h#"}
SPEAKER_MARK = " - "  # as in MFA's `asha - words`
TICKS_PER_S = 10000  # of the times that are written
BINARY_HEAD = b"ooBinaryFile\x08TextGrid"
CHRONOLOGICAL = "Praat chronological TextGrid text file"
# Praat reads the quoted texts and free-standing numbers of a text file. All else is commentary, as is what follows `!`.
COMMENTARY = r'(?:[^-+.\d"!]++|(?<=[^\s=])[-+.\d]++|![^\n]*+)*+'
VALUE = re.compile(COMMENTARY + r'("(?:[^"]++|"")*+"?|\S++|\Z)')


class Interval(NamedTuple):
    start: float
    end: float
    label: str


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]  # the labelled ones


class Grid(NamedTuple):
    end: float
    tiers: list[Tier]  # without the point tiers


class _TextValues:
    """The long, short and chronological forms. Read here: praatio misreads times such as 5e-05 and -0.1."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._values = [value for value in reversed(VALUE.findall(text)) if value]

    def __bool__(self) -> bool:
        return bool(self._values)

    def _next(self, wanted: str, quoted: bool = False) -> str:
        if not self._values:
            raise EOFError
        value = self._values.pop()
        is_text = value[0] == '"'
        if is_text and value.count('"') % 2:
            raise EOFError
        if is_text != quoted:
            starts = [match.start(1) for match in VALUE.finditer(self._text) if match[1]]
            line = self._text.count("\n", 0, starts[-1 - len(self._values)]) + 1
            raise ValueError(f"line {line} has {value[:40]} in place of {wanted}")
        return value

    def text(self) -> str:
        return self._next("a text", quoted=True)[1:-1].replace('""', '"')

    def time(self) -> float:
        return float(self._next("a time"))

    def count(self) -> int:
        return int(self._next("a count"))

    tier_class = text


class _BinaryValues:
    def __init__(self, data: bytes) -> None:
        self._file = io.BytesIO(data)

    def _bytes(self, size: int) -> bytes:
        data = self._file.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def text(self) -> str:
        length = int.from_bytes(self._bytes(2))
        if length != 0xFFFF:
            return self._bytes(length).decode("latin-1")
        characters = []
        for _ in range(int.from_bytes(self._bytes(2))):
            unit = self._bytes(2)
            characters.append(unit + self._bytes(2) if 0xD8 <= unit[0] < 0xDC else unit)
        return b"".join(characters).decode("utf-16-be")

    def time(self) -> float:
        return struct.unpack(">d", self._bytes(8))[0]

    def count(self) -> int:
        return int.from_bytes(self._bytes(4))

    def tier_class(self) -> str:
        return self._bytes(self._bytes(1)[0]).decode("latin-1")

    def skip_flag(self) -> None:
        self._bytes(1)


_Values = _TextValues | _BinaryValues


def read_grid(path: Path) -> Grid:
    """A TextGrid in any of the forms that Praat saves."""
    try:
        return _parse(path.read_bytes())
    except OSError as error:
        raise UtteranceError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except EOFError:
        raise UtteranceError(f"{path} is cut short, or is not a TextGrid. Save it again from Praat.") from None
    except UnicodeError:
        raise UtteranceError(f"{path} is neither UTF-8 nor UTF-16. Save it again from Praat as UTF-8.") from None
    except ValueError as error:
        raise UtteranceError(f"{path} is not a readable TextGrid ({error}). Save it again from Praat.") from None


def _parse(data: bytes) -> Grid:
    if data.startswith(BINARY_HEAD):
        return _by_tier(_BinaryValues(data.removeprefix(BINARY_HEAD)))
    encoding = "utf-16" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE)) else "utf-8-sig"
    values = _TextValues(io.TextIOWrapper(io.BytesIO(data), encoding).read())
    file_type = values.text()
    if file_type == CHRONOLOGICAL:
        return _by_time(values)
    if not file_type.startswith("ooTextFile") or values.text() != "TextGrid":
        raise ValueError("its first lines do not say that it is one")
    grid = _by_tier(values)
    if values:
        raise ValueError("it holds more than its sizes say")
    return grid


def _by_tier(values: _Values) -> Grid:
    _, end = _span(values)
    if isinstance(values, _BinaryValues):
        values.skip_flag()
    tiers = []
    for _ in range(values.count()):
        tier = _tier_head(values)
        for _ in range(values.count()):
            _read_entry(values, tier)
        if tier:
            tiers.append(tier)
    return Grid(end, tiers)


def _by_time(values: _TextValues) -> Grid:
    _, end = _span(values)
    tiers = [_tier_head(values) for _ in range(values.count())]
    reached = {number: -math.inf for number, tier in enumerate(tiers, 1) if tier}
    while values:
        number = values.count()
        if not 1 <= number <= len(tiers):
            raise ValueError(f"it has no tier {number}")
        reached[number] = _read_entry(values, tiers[number - 1])
    # This form has no sizes, but its interval tiers run to the end, in empty intervals if need be.
    if any(tier and reached[number] < end - 0.001 for number, tier in enumerate(tiers, 1)):
        raise EOFError
    return Grid(end, [tier for tier in tiers if tier])


def _span(values: _Values) -> tuple[float, float]:
    start, end = values.time(), values.time()
    if not -math.inf < start <= end < math.inf:
        raise ValueError(f"it has a stretch from {start} to {end} s")
    return start, end


def _tier_head(values: _Values) -> Tier | None:
    """An interval tier that is still empty, or None for a point tier."""
    tier_class, name = values.tier_class(), values.text()
    _span(values)
    if tier_class not in ("IntervalTier", "TextTier"):
        raise ValueError(f"its tier {name} is of the unknown class {tier_class}")
    return Tier(nfc(name.strip()), []) if tier_class == "IntervalTier" else None


def _read_entry(values: _Values, tier: Tier | None) -> float:
    """Adds an interval to `tier`, or passes over a point. Returns the time at which it ends."""
    if tier is None:
        time = values.time()
        values.text()
        return time
    start, end = _span(values)
    label = nfc(values.text().strip())
    if label and end > 0:  # a recording has nothing before zero
        tier.intervals.append(Interval(max(start, 0.0), end, label))
    return end


def read_tiers(path: Path) -> dict[str, list[Interval]]:
    """The labelled intervals of each interval tier, by its lower-case name. Of namesakes, the first."""
    tiers: dict[str, list[Interval]] = {}
    for name, intervals in read_grid(path).tiers:
        tiers.setdefault(name.lower(), intervals)
    return tiers


def utterance_tiers(
    tiers: Mapping[str, list[Interval]], speaker: str, start: float, end: float | None
) -> dict[str, list[Interval]]:
    """What a whole recording's tiers hold of one utterance, in times from its start. Other speakers' are left out."""
    prefix, end = speaker.lower() + SPEAKER_MARK, math.inf if end is None else end
    own = {name: intervals for name, intervals in tiers.items() if name.startswith(prefix)}
    shared = {name: intervals for name, intervals in tiers.items() if SPEAKER_MARK not in name}
    return {
        name: [
            Interval(round(max(first, start) - start, 5), round(min(last, end) - start, 5), label)
            for first, last, label in intervals
            if start <= (first + last) / 2 < end
        ]
        for name, intervals in (own or shared).items()
    }


def find_tier(tiers: Mapping[str, list[Interval]], *names: str) -> list[Interval] | None:
    """The first tier with one of the names, in the plural or not, after a speaker's name or not."""
    for name in names:
        for title, intervals in tiers.items():
            if title.rpartition(SPEAKER_MARK)[2].removesuffix("s") == name:
                return intervals
    return None


def write_textgrid(path: Path, duration: float, tiers: Mapping[str, Iterable[Interval]]) -> None:
    """Praat's long text form, with gaps as empty intervals. Formatted here: praatio takes 10 times as long."""
    last_tick = round(duration * TICKS_PER_S)
    duration = last_tick / TICKS_PER_S
    parts = [
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = {duration}\n'
        f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    ]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        ends, labels = _without_gaps(intervals, last_tick)
        edges = [str(tick / TICKS_PER_S) for tick in [0, *ends]]
        parts.append(
            f'    item [{number}]:\n        class = "IntervalTier"\n        name = {_quoted(name)}\n'
            f"        xmin = 0\n        xmax = {duration}\n        intervals: size = {len(labels)}\n"
        )
        parts += [
            f"        intervals [{index}]:\n            xmin = {start}\n            xmax = {end}\n"
            f"            text = {_quoted(label)}\n"
            for index, (start, end, label) in enumerate(zip(edges, edges[1:], labels, strict=False), 1)
        ]
    write_text(path, "".join(parts))


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _without_gaps(intervals: Iterable[Interval], last_tick: int) -> tuple[list[int], list[str]]:
    """The tick at which each interval ends, and its label."""
    ends, labels, reached = [], [], 0
    for start_s, end_s, label in intervals:
        start, end = round(start_s * TICKS_PER_S), min(round(end_s * TICKS_PER_S), last_tick)
        if end > start and end > reached:
            if start > reached:
                ends.append(start)
                labels.append("")
            ends.append(end)
            labels.append(label)
            reached = end
    return ([*ends, last_tick], [*labels, ""]) if reached < last_tick else (ends, labels)
