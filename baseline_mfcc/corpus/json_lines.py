"""Manifests with a JSON object on each line, gzipped or not."""

import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from baseline_mfcc.runtime.errors import InputError

Entry = dict[str, Any]
MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)  # raised by an entry of another shape


def numbered_entries(path: Path) -> Iterator[tuple[int, Entry | None]]:
    """None stands for a line that is not a JSON object."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield number, _entry(line)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path} ({error}). Copy or write it again.") from None


def _entry(line: str) -> Entry | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


def first_entry(path: Path) -> Entry:
    return next((entry for _, entry in numbered_entries(path) if entry), {})


def fault(error: Exception) -> str:
    """What is wrong with an entry that raised one of MALFORMED."""
    return f"lacks the field {error}" if isinstance(error, KeyError) else f"has a field of the wrong kind ({error})"
