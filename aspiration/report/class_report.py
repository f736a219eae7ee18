"""report.html for a class: an overview, a page for each pupil, then each recording packed until it is opened."""

import html
import json
import shutil
import zlib
from base64 import b64encode
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from aspiration.assess.record_types import Record
from aspiration.assess.scorer import Assessment, Scorer
from aspiration.assess.standings import (
    NON_NATIVE_SHARE,
    Confusion,
    Habit,
    Speaker,
    classes_with_targets,
    errors_in,
    reads_prompt,
)
from aspiration.report.corrections import finding
from aspiration.report.pages import render
from aspiration.report.reading import SCRIPTS, drawing, legend, sound
from aspiration.report.tables import counted
from aspiration.report.terms import CLASS_TERMS, PLOSIVE_TERMS, trust
from baseline_mfcc.corpus.records import Failure
from baseline_mfcc.lexicon.letters import phone_name
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.files import atomic

HABITS_IN_TABLE, HABITS_ON_PAGE, SHARED_HABITS = 2, 8, 3


class SharedHabit(NamedTuple):
    confusion: Confusion
    pupils: int
    advice: str | None


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def _key(confusion: Confusion) -> str:
    """How the page's address names a confusion."""
    return " ".join(filter(None, confusion))


def _summary(record: Record, lang: str) -> dict[str, Any]:
    """What the list of recordings shows and searches."""
    counts = reads_prompt(record)
    judged = record["words"] if counts else []
    errors = [
        {
            "word": index,
            "phone": error.confusion.phone,
            "name": phone_name(error.confusion.phone, lang),
            "key": _key(error.confusion),
            "finding": finding(error.confusion, lang),
        }
        for index, word in enumerate(judged)
        for error in errors_in(word)
    ]
    return {
        "id": record["id"],
        "speaker": record["speaker"],
        "reason": record["reason"],
        "overall": record["scores"]["overall"] if counts else None,
        "words": [word["text"] for word in record["words"]],
        "marked": [index for index, word in enumerate(judged) if word["error"]],
        "errors": errors,
    }


def recording_element(assessment: Assessment, lang: str) -> str:
    """Its text is two lines that the browser leaves unparsed: the deflated drawing, and the audio."""
    details = _compact(drawing(assessment, lang))
    packed = b64encode(zlib.compress(details.encode(), 1)).decode()
    audio = sound(assessment)
    blocks = audio.pop("blocks")
    summary = html.escape(_compact(_summary(assessment.record, lang) | {"sound": audio}))
    return f'<script type="text/plain" data-recording="{summary}">{packed}\n{blocks}</script>\n'


def _census(speakers: Sequence[Speaker], failed: int) -> str:
    scored = sum(speaker.readings for speaker in speakers)
    off_prompt = sum(speaker.off_prompt for speaker in speakers)
    total = f"{counted(len(speakers), 'pupil')} and {counted(scored + off_prompt + failed, 'recording')}"
    apart = []
    if off_prompt:
        apart.append(f"{off_prompt} held other words or silence")
    if failed:
        apart.append(f"{failed} could not be scored")
    return f"{total}, of which {' and '.join(apart)}." if apart else f"{total}."


def _shared_habits(speakers: Sequence[Speaker]) -> list[SharedHabit]:
    """The habits that most pupils have."""
    by_confusion: dict[Confusion, list[Habit]] = defaultdict(list)
    for speaker in speakers:
        for habit in speaker.habits():
            by_confusion[habit.confusion].append(habit)
    shared = [SharedHabit(confusion, len(held), held[0].advice) for confusion, held in by_confusion.items()]
    shared.sort(key=lambda habit: -habit.pupils)
    return [habit for habit in shared[:SHARED_HABITS] if habit.pupils > 1]


def _target_groups(speakers: Sequence[Speaker]) -> dict[str, Sequence[str]]:
    """All plosives together, then each class, if the class had aspiration targets of several."""
    present = classes_with_targets(speakers)
    groups: dict[str, Sequence[str]] = {"All kinds": PLOSIVE_CLASSES} if present else {}
    if len(present) > 1:
        groups |= {PLOSIVE_TERMS[kind]: [kind] for kind in present}
    return groups


def write_class_report(
    path: Path, title: str, speakers: Sequence[Speaker], failures: Sequence[Failure], scorer: Scorer, elements: Path
) -> None:
    """`speakers` are ranked; the file `elements` holds a `recording_element` for each of their recordings."""
    language = scorer.lexicon.language
    reasons = dict(sorted(dict(reversed(failures)).items()))  # an utterance's first, as in failed.tsv
    how_often_wrong = trust(scorer.limits())
    overview = render(
        "class.html",
        title=title,
        lang=language.code,
        census=_census(speakers, len(reasons)),
        speakers=speakers[::-1],
        shared_habits=_shared_habits(speakers),
        target_groups=_target_groups(speakers),
        any_unaspirated=any(speaker.share(False).tokens for speaker in speakers),
        failures=reasons,
        failures_of=lambda speaker: [(utt, reasons[utt]) for utt in speaker.failed],
        finding=partial(finding, lang=language.folder),
        key=_key,
        legend=legend(scorer) | {"trust": how_often_wrong},
        trust=how_often_wrong,
        terms=CLASS_TERMS,
        line=NON_NATIVE_SHARE,
        habits_in_table=HABITS_IN_TABLE,
        habits_on_page=HABITS_ON_PAGE,
        scripts=[*SCRIPTS, "recordings.js", "class.js"],
    )
    with atomic(path, "wb") as page, elements.open("rb") as recordings:
        page.write(overview.encode())
        shutil.copyfileobj(recordings, page)
        page.write(b"</body>\n</html>\n")
