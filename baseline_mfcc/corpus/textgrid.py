"""Praat TextGrids."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from baseline_mfcc.runtime.errors import UtteranceError
from baseline_mfcc.runtime.files import nfc, write_text

PAUSE_LABELS = {"", "sil", "sp", "<eps>", "<sil>", "!sil", "pau", "h#"}


class Interval(NamedTuple):
    start: float
    end: float
    label: str


def read_tiers(path: Path) -> dict[str, list[Interval]]:
    """The labelled intervals of each interval tier, by the tier's lower-case name."""
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), True, reportingMode="silence", duplicateNamesMode="rename")
    except (PraatioException, OSError, ValueError, LookupError, AttributeError, TypeError) as error:
        raise UtteranceError(f"{path} is not a readable TextGrid ({error}). Save it again from Praat.") from None
    last = grid.tiers[-1] if grid.tiers else None
    # Praat's tiers run to the grid's end, in empty intervals if need be.
    if not last or (
        last.tierType == "IntervalTier" and not (last.entries and last.entries[-1][1] > last.maxTimestamp - 0.001)
    ):
        raise UtteranceError(f"{path} is cut short: its last tier stops before its end. Save it again from Praat.")
    return {
        tier.name.lower(): [Interval(start, end, nfc(label)) for start, end, label in tier.entries if label]
        for tier in grid.tiers
        if tier.tierType == "IntervalTier"
    }


def find_tier(tiers: Mapping[str, list[Interval]], *names: str) -> list[Interval] | None:
    """The first tier with one of the names, in the plural or not, after a speaker's name or not."""
    for name in names:
        for title, intervals in tiers.items():
            if title.rpartition(" - ")[2].removesuffix("s") == name:
                return intervals
    return None


def write_textgrid(path: Path, duration: float, tiers: Mapping[str, Iterable[Interval]]) -> None:
    """Praat's long text form, with gaps as empty intervals. Formatted here: praatio takes 10 times as long."""
    duration = round(duration, 4)
    parts = [
        f'File type = "ooTextFile"\nObject class = "TextGrid"\n\nxmin = 0\nxmax = {duration}\n'
        f"tiers? <exists>\nsize = {len(tiers)}\nitem []:\n"
    ]
    for number, (name, intervals) in enumerate(tiers.items(), 1):
        filled = _without_gaps(intervals, duration)
        parts.append(
            f'    item [{number}]:\n        class = "IntervalTier"\n        name = "{name}"\n'
            f"        xmin = 0\n        xmax = {duration}\n        intervals: size = {len(filled)}\n"
        )
        parts += [
            f"        intervals [{index}]:\n            xmin = {start}\n            xmax = {end}\n"
            f'            text = "{label}"\n'
            for index, (start, end, label) in enumerate(filled, 1)
        ]
    write_text(path, "".join(parts))


def _without_gaps(intervals: Iterable[Interval], duration: float) -> list[tuple[float, float, str]]:
    filled, reached = [], 0.0
    for start, end, label in intervals:
        start, end = max(round(start, 4), reached), min(round(end, 4), duration)
        if end > start:
            if start > reached:
                filled.append((reached, start, ""))
            filled.append((start, end, label.replace('"', '""')))
            reached = end
    return [*filled, (reached, duration, "")] if reached < duration else filled
