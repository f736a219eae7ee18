"""Two listeners' labels against each other and against each detector: Patil and Rao's Table 9."""

from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from aspiration.evaluate.metrics import agreement
from baseline_mfcc.lexicon.phones import PLOSIVE_CLASSES
from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_table

LABELS = ("aspirated", "unaspirated", "unsure")
KEY_FILE = "key.csv"
KEY_COLUMNS = ("clip", "utt", "speaker", "word", "phone", "class", "target", "start", "end")  # then each detector
Key = Mapping[str, Mapping[str, str]]


def read_key(folder: Path) -> Key:
    """The key's rows by clip."""
    if not (folder / KEY_FILE).is_file():
        raise InputError(f"{folder} has no {KEY_FILE}. Give the folder that `listening-test export` wrote.")
    return {row["clip"]: row for row in read_table(folder / KEY_FILE, [[name] for name in KEY_COLUMNS])}


def read_labels(path: Path, clips: Container[str]) -> dict[str, str]:
    """A listener's label for each clip. One with an empty label is left out."""
    labels: dict[str, str] = {}
    for row in read_table(path, [["clip"], ["label"]]):
        clip, label = row["clip"].lower().removesuffix(".wav") + ".wav", row["label"].lower()
        where = f"{path}, line {row['line']}"
        if not label:
            continue
        if clip not in clips:
            raise InputError(
                f"{where}: this test has no clip {row['clip']!r}. Use the sheet that was exported with it."
            )
        if label not in LABELS:
            raise InputError(f"{where}: {row['label']!r} is not a label. Write one of {', '.join(LABELS)}.")
        if labels.setdefault(clip, label) != label:
            raise InputError(f"{where}: {clip} is {label} here and {labels[clip]} above. Keep one of the rows.")
    if not labels:
        raise InputError(f"{path} has no labels. Write one of {', '.join(LABELS)} beside each clip.")
    return labels


def compare_listeners(key: Key, first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, Any]:
    """By class, and for `all`. Detectors are judged on the consensus: the clips that both listeners label alike."""
    both = [clip for clip in key if clip in first and clip in second]
    if not both:
        raise InputError("No clip has a label from both listeners. Have them label the same clips.")
    systems = [name for name in key[both[0]] if name not in (*KEY_COLUMNS, "line", "")]

    def figures(clips: Sequence[str]) -> dict[str, Any]:
        agreed = [clip for clip in clips if first[clip] == second[clip]]
        consensus = [first[clip] for clip in agreed]
        return {
            "listeners": agreement([first[clip] for clip in clips], [second[clip] for clip in clips]),
            "systems": {name: agreement(consensus, [key[clip][name] for clip in agreed]) for name in systems},
        }

    by_class = {kind: figures([clip for clip in both if key[clip]["class"] == kind]) for kind in PLOSIVE_CLASSES}
    return {"clips": len(key), "classes": by_class | {"all": figures(both)}}
