"""The record of which command wrote each file of an output folder, and from which corpora."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_json, write_json
from baseline_mfcc.runtime.progress import log

STATE = ".aspiration"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def is_inside(folder: Path, name: str) -> bool:
    """Whether `name` leads to a place in `folder`, outside its state and through no symbolic link."""
    parts = PurePosixPath(name).parts
    if not parts or "\0" in name or parts[0] in ("/", "//", STATE) or ".." in parts:
        return False
    return not any(os.path.islink(folder.joinpath(*parts[:depth])) for depth in range(1, len(parts)))


def files_under(folder: Path, name: str = "") -> Iterator[str]:
    """The names, from `folder`, of the files and links at or below `name`."""
    path = folder / name
    if os.path.isdir(path) and not (name and path.is_symlink()):
        for child in sorted(os.listdir(path)):
            yield from files_under(folder, str(PurePosixPath(name, child)))
    elif os.path.lexists(path):
        yield name


class Entry(NamedTuple):
    command: str
    # One, or the old and the new while the file is being replaced. Version 0.1 left none for a folder, and for a
    # file of a killed run.
    digests: tuple[str, ...]


class Ledger:
    """It may have come with someone else's folder, so it is trusted for nothing outside that folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._entries_path = folder / STATE / "written.json"
        self._origins_path = folder / STATE / "origins.json"
        self.origins: dict[str, Any] = _read_object(self._origins_path)
        self.entries: dict[str, Entry] = {}
        for name, entry in _read_object(self._entries_path).items():
            if not is_inside(folder, name):
                log.warning("Warning: %s names %s, which is not in the folder. Ignored.", self._entries_path, name)
            elif isinstance(entry, list) and entry:
                self.entries[name] = Entry(str(entry[0]), tuple(str(found) for found in entry[1:] if found))

    def save(self) -> None:
        write_json(self._origins_path, self.origins)
        write_json(self._entries_path, {name: [command, *digests] for name, (command, digests) in self.entries.items()})

    def written_by(self, command: str) -> list[str]:
        return [name for name, entry in self.entries.items() if entry.command == command]

    def is_unedited(self, name: str) -> bool:
        path = self._folder / name
        if name not in self.entries or os.path.islink(path) or not os.path.isfile(path):
            return False
        return file_digest(path) in self.entries[name].digests

    def list_folders(self, names: Iterable[str]) -> None:
        """Enter the files of those folders that have one entry for all they hold."""
        for name in names:
            path = self._folder / name
            if name in self.entries and path.is_dir() and not path.is_symlink():
                command = self.entries.pop(name).command
                for inner in files_under(self._folder, name):
                    if (self._folder / inner).is_file():
                        self.entries[inner] = Entry(command, (file_digest(self._folder / inner),))

    def expect(self, command: str, digests: Mapping[str, str]) -> None:
        """Accept each file's new content beside its old, so that a run killed between the two can be rerun."""
        for name, new in digests.items():
            old = self.entries[name].digests if name in self.entries else ()
            self.entries[name] = Entry(command, (new, *old))
        self.save()


def _read_object(path: Path) -> dict[str, Any]:
    found = read_json(path) if path.exists() else {}
    if not isinstance(found, dict):
        raise InputError(f"{path} is damaged. Restore it, or choose another --out.")
    return found
