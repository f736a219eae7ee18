"""Speakers' standings as speakers.csv and as tables for the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aspiration.assess.standings import NON_NATIVE_SHARE, SCORES, Share, Speaker
from aspiration.report.tables import Table, spaced
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.files import write_table

SIDES = {"aspirated": True, "unaspirated": False}
COUNTS = ("recordings", "off_prompt", "substitutions", "deletions", "insertions")
WEAK_SOUNDS = 5
SPEAKERS_PRINTED = 30


def share_text(share: Share) -> str:
    return "-" if share.value is None else f"{share.value:.0%} of {share.targets}"


def _row(rank: int, speaker: Speaker) -> dict[str, Any]:
    row: dict[str, Any] = {"rank": rank, "speaker": speaker.name}
    row |= {score: round(speaker.mean(score), 1) for score in SCORES}
    row |= {name: getattr(speaker, name) for name in COUNTS}
    row["weak_sounds"] = " ".join(sound.phone for sound in speaker.weak_sounds(WEAK_SOUNDS))
    for prefix, kinds in [("", PLOSIVE_CLASSES), *((f"{kind}_", (kind,)) for kind in PLOSIVE_CLASSES)]:
        for side, aspirated in SIDES.items():
            share = speaker.share(aspirated, kinds)
            row |= {f"{prefix}{side}_share": share.value, f"{prefix}{side}_targets": share.targets}
    return row


def write_speakers(path: Path, speakers: Sequence[Speaker]) -> None:
    header = list(_row(0, Speaker("", recordings=1)))
    write_table(path, header, (list(_row(rank, speaker).values()) for rank, speaker in enumerate(speakers, 1)))


def _printable(name: str) -> str:
    """Without control characters, and short enough for a column: Common Voice's names have 128 letters."""
    name = "".join(filter(str.isprintable, name))
    return name if len(name) <= 24 else f"{name[:23]}…"


def speaker_tables(speakers: Sequence[Speaker]) -> list[Table]:
    """The ranking, then the paper's assessment by class."""
    shown, hidden = speakers[:SPEAKERS_PRINTED], len(speakers) - SPEAKERS_PRINTED
    ranking = [
        [
            _printable(speaker.name),
            str(speaker.recordings),
            *(f"{speaker.mean(score):.0f}" for score in ("overall", "articulation")),
            share_text(speaker.share(True)) + " *" * speaker.below_line,
            share_text(speaker.share(False)),
            " ".join(sound.phone for sound in speaker.weak_sounds(WEAK_SOUNDS)),
        ]
        for speaker in shown
    ]
    notes = [f"* Under {NON_NATIVE_SHARE:.0%} of aspirated targets achieved."] * any(s.below_line for s in shown)
    notes += [f"{hidden} more speakers are in speakers.csv."] * (hidden > 0)
    by_class = [
        [
            _printable(speaker.name),
            *(
                " / ".join(share_text(speaker.share(side, [kind])) for side in (True, False))
                for kind in PLOSIVE_CLASSES
            ),
        ]
        for speaker in shown
    ]
    header = ["speaker", "recordings", "overall", "articulation", *SIDES, "weak sounds"]
    title = "Word-initial targets achieved, aspirated / unaspirated"
    return [
        Table("Speakers, best first", header, ranking, " ".join(notes)),
        Table(title, ["speaker", *map(spaced, PLOSIVE_CLASSES)], by_class),
    ]
