"""report.html for a class: an overview, then each recording packed in an element that is opened on demand."""

import html
import json
import shutil
import zlib
from base64 import b64encode
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from aspiration.assess.prosody import Norms
from aspiration.assess.records import Record
from aspiration.assess.scorer import Assessment
from aspiration.assess.standings import NON_NATIVE_SHARE, Speaker, reads_prompt
from aspiration.report.pages import render
from aspiration.report.reading import legend, sound, tracks
from aspiration.report.standings import WEAK_SOUNDS, share_text
from baseline_mfcc.corpus.records import Failure
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.files import atomic

FAILURES_LISTED = 20


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def _summary(record: Record) -> dict[str, Any]:
    """What the list of recordings shows and searches."""
    said = [word for word in record["words"] if word["error"] != "omission" and reads_prompt(record)]
    wrong = dict.fromkeys(p["phone"] for word in said for p in word["phones"] if p["heard"] != p["phone"])
    heading = {name: record[name] for name in ("id", "speaker", "prompt", "reason")}
    return heading | {"overall": record["scores"]["overall"], "wrong": list(wrong)}


def recording_element(assessment: Assessment) -> str:
    """Its text is two lines that the browser leaves unparsed: the deflated record and tracks, and the audio."""
    details = _compact({"record": assessment.record, "tracks": tracks(assessment)})
    packed = b64encode(zlib.compress(details.encode(), 1)).decode()
    audio = sound(assessment)
    blocks = audio.pop("blocks")
    summary = html.escape(_compact(_summary(assessment.record) | {"sound": audio}))
    return f'<script type="text/plain" data-recording="{summary}">{packed}\n{blocks}</script>\n'


def write_class_report(
    path: Path, title: str, speakers: Sequence[Speaker], failures: Sequence[Failure], norms: Norms, elements: Path
) -> None:
    """`speakers` are ranked; the file `elements` holds a `recording_element` for each of their recordings."""
    overview = render(
        "class.html",
        title=title,
        speakers=speakers,
        failures=failures,
        failures_listed=FAILURES_LISTED,
        legend=legend(norms),
        classes=PLOSIVE_CLASSES,
        line=NON_NATIVE_SHARE,
        weak_sounds=WEAK_SOUNDS,
        share_text=share_text,
    )
    with atomic(path, "wb") as page, elements.open("rb") as recordings:
        page.write(overview.encode())
        shutil.copyfileobj(recordings, page)
        page.write(b"</body>\n</html>\n")
