"""Speakers' standings as speakers.csv and as tables for the terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aspiration.assess.standings import MISCUES, NON_NATIVE_SHARE, SCORES, Habit, Share, Speaker, classes_with_targets
from aspiration.report.tables import Table, number, spaced
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.files import write_table

SIDES = {"aspirated": True, "unaspirated": False}
COUNTS = ("recordings", "off_prompt", "substitutions", "deletions", "insertions")
CONFUSIONS = {
    "replaced": "{phone} as {heard}",
    "deleted": "{phone} left out",
    "added_before": "{heard} before {phone}",
    "added_after": "{heard} after {phone}",
}
WEAK_SOUNDS, HABITS_PRINTED, SPEAKERS_PRINTED = 5, 2, 30


def share_text(share: Share) -> str:
    decided = "-" if share.value is None else f"{share.value:.0%} of {share.targets}"
    return f"{decided} +{share.doubtful}?" if share.doubtful else decided


def habit_text(habit: Habit) -> str:
    """As in "ð as d̪ in 5 of 6"."""
    phone, kind, heard = habit.confusion
    return f"{CONFUSIONS[kind].format(phone=phone, heard=heard)} in {habit.errors} of {habit.attempts}"


def _habit_in_full(habit: Habit) -> str:
    low, high = habit.interval
    rule = f", {habit.rule}" if habit.rule else ""
    return f"{habit_text(habit)} ({low:.0%} to {high:.0%}{rule})"


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 1)


def _row(rank: int, speaker: Speaker) -> dict[str, Any]:
    row: dict[str, Any] = {"rank": rank if speaker.readings else None, "speaker": speaker.name}
    row |= {score: _rounded(speaker.mean(score)) for score in SCORES}
    row |= {name: getattr(speaker, name) for name in COUNTS}
    row["weak_sounds"] = " ".join(speaker.weak_sounds()[:WEAK_SOUNDS])
    groups = {"": PLOSIVE_CLASSES} | {f"{kind}_": (kind,) for kind in PLOSIVE_CLASSES}
    shares = {
        prefix + side: speaker.share(aspirated, kinds)
        for prefix, kinds in groups.items()
        for side, aspirated in SIDES.items()
    }
    for name, share in shares.items():
        row |= {f"{name}_share": share.value, f"{name}_targets": share.targets}
    row |= {"failed": len(speaker.failed), "words_attempted": speaker.words_attempted}
    row |= {"words_correct": speaker.words_correct, "wcpm": _rounded(speaker.wcpm)}
    row |= {f"miscues_{kind}": speaker.miscues[kind] for kind in MISCUES}
    row["habits"] = "; ".join(map(_habit_in_full, speaker.habits()))
    row["below_line"] = int(speaker.below_line)
    for name, share in shares.items():
        low, high = share.interval if share.targets else (None, None)
        row |= {f"{name}_low": low, f"{name}_high": high, f"{name}_doubtful": share.doubtful}
    return row


def write_speakers(path: Path, speakers: Sequence[Speaker]) -> None:
    header = list(_row(0, Speaker("")))
    write_table(path, header, (list(_row(rank, speaker).values()) for rank, speaker in enumerate(speakers, 1)))


def _printable(name: str) -> str:
    """Without control characters, and short enough for a column: Common Voice's names have 128 letters."""
    name = "".join(filter(str.isprintable, name))
    return name if len(name) <= 24 else f"{name[:23]}…"


def _ranking_row(speaker: Speaker) -> list[str]:
    return [
        _printable(speaker.name),
        str(speaker.readings),
        number(speaker.mean("overall"), 0),
        number(speaker.wcpm, 0),
        share_text(speaker.share(True)) + (" *" if speaker.below_line else ""),
        share_text(speaker.share(False)),
        ", ".join(map(habit_text, speaker.habits()[:HABITS_PRINTED])),
    ]


def _class_row(speaker: Speaker, kinds: Sequence[str]) -> list[str]:
    cells = [_printable(speaker.name)]
    for kind in kinds:
        cells.append(" / ".join(share_text(speaker.share(aspirated, [kind])) for aspirated in SIDES.values()))
    return cells


def speaker_tables(speakers: Sequence[Speaker]) -> list[Table]:
    """The ranking, then the aspiration targets by class if there were any."""
    shown = speakers[:SPEAKERS_PRINTED]
    notes = ["wcpm: words correct per minute."]
    if any(speaker.share(aspirated).doubtful for speaker in shown for aspirated in SIDES.values()):
        notes.append("+2?: two more were doubtful.")
    if any(speaker.below_line for speaker in shown):
        notes.append(f"* Surely under {NON_NATIVE_SHARE:.0%} of aspirated targets achieved (95% interval).")
    if off_prompt := sum(speaker.off_prompt for speaker in speakers):
        notes.append(f"Left out as other words or silence: {off_prompt}.")
    if len(speakers) > len(shown):
        notes.append(f"{len(speakers) - len(shown)} more speakers are in speakers.csv.")
    header = ["speaker", "recordings", "overall", "wcpm", *SIDES, "habits"]
    tables = [Table("Speakers, best first", header, list(map(_ranking_row, shown)), " ".join(notes))]
    if kinds := classes_with_targets(shown):
        title = "Word-initial targets achieved, aspirated / unaspirated"
        tables.append(Table(title, ["speaker", *map(spaced, kinds)], [_class_row(speaker, kinds) for speaker in shown]))
    return tables
