"""Reading users' text files, and writing files whole or not at all."""

import csv
import io
import json
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.progress import log

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel reads a CSV in a legacy encoding
LONGEST_HEADER = 10000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}). Restore or rewrite it.") from None


def _lines(path: Path) -> list[str]:
    lines = read_text(path).split("\n")
    if lines[-1].strip():
        # Editors leave such files too, so this cannot be an error.
        log.warning("Warning: %s does not end with a line break. If it was cut short, restore it.", path)
    return lines


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, stripped, with their numbers."""
    for number, line in enumerate(_lines(path), 1):
        if line := line.strip():
            yield number, line


@contextmanager
def atomic(path: Path, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that appears under its name only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    text = "b" not in mode
    try:
        with partial.open(mode, encoding="utf-8" if text else None, newline="" if text else None) as file:
            yield file
        partial.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # a failed write, as on a full disk, names no file
        raise
    finally:
        partial.unlink(missing_ok=True)


def is_partial(name: str) -> bool:
    """Whether it is the name under which `atomic` writes."""
    return PurePath(name).match(".*.*.partial")


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1, allow_nan=False) + "\n")


def _cell(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return f"'{value}"  # a spreadsheet would run it
    if isinstance(value, float):
        return round(float(value), 4) if value == value else None
    return value


def table_rows(rows: Iterable[Sequence[Any]], delimiter: str = ",") -> str:
    """CSV text in which users' words stay text in a spreadsheet and NaN is an empty cell."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    mark, delimiter = ("", "\t") if path.suffix == ".tsv" else (BYTE_ORDER_MARK, ",")
    write_text(path, mark + table_rows([header, *rows], delimiter))


def read_table(path: Path, required: Sequence[Sequence[str]]) -> list[dict[str, str]]:
    """Rows of a spreadsheet export, by lower-case column name, each with its `line`.

    The header is the first row that holds one name from each group of `required`; the group's first name
    is the key in the result.
    """
    lines = [f"{line}\n" for line in _lines(path)]
    key_of = {name: group[0] for group in required for name in group}
    for skipped, line in enumerate(lines[:20]):
        for delimiter in "\t,;":
            names = [
                cell.strip().lower() for cell in next(csv.reader([line[:LONGEST_HEADER]], delimiter=delimiter), [])
            ]
            names = [key_of.get(name, name) for name in names]
            if all(group[0] in names for group in required):
                return _records(path, lines, skipped + 1, names, delimiter)
    wanted = ", ".join(" or ".join(group) for group in required)
    raise InputError(f"{path} has no header row with the columns {wanted}. Add one.")


def _records(path: Path, lines: list[str], first: int, names: list[str], delimiter: str) -> list[dict[str, str]]:
    reader = csv.reader(lines[first:], delimiter=delimiter, skipinitialspace=True, strict=True)
    records = []
    try:
        for row in reader:
            cells = [cell.strip() for cell in row] + [""] * (len(names) - len(row))
            if any(cells[len(names) :]):
                raise csv.Error("more cells than the header has")
            if any(cells):
                records.append(dict(zip(names, cells, strict=False), line=str(first + reader.line_num)))
    except csv.Error as error:
        raise InputError(
            f"{path}, line {first + reader.line_num}: {error}. Put cells that hold the separator or a quote "
            "in double quotes, and double the quotes inside."
        ) from None
    return records
