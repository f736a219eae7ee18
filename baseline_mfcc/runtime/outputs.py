"""Output folders: one writer at a time, users' files never replaced, stages never stale."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from baseline_mfcc.runtime.errors import InputError
from baseline_mfcc.runtime.files import read_json, remove_partials, write_json
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.runtime.tables import LANG

STATE = ".aspiration"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha1").hexdigest()


def digest(value: Any) -> str:
    return hashlib.sha1(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()


@cache
def package_digest(name: str) -> str:
    """Changes with a package's code and models and with the tables, so that an upgrade meets no stale stage."""
    folder = Path(str(files(name)))
    paths = [*folder.rglob("*.py"), *folder.rglob("*.npz"), *LANG.rglob("*.tsv")]
    return digest(sorted(map(file_digest, paths)))


class Output:
    """A locked output folder. It records what it wrote, and replaces nothing else."""

    def __init__(self, folder: Path, command: str) -> None:
        self.folder = folder
        self.scratch = folder / STATE / "scratch"
        self._command = command
        self._ledger_path = folder / STATE / "written.json"
        # name -> [command, digest]; the digest is None for a folder, or while the file is being written.
        self._ledger: dict[str, list[Any]] = read_json(self._ledger_path) if self._ledger_path.exists() else {}

    def _is_ours(self, name: str) -> bool:
        path = self.folder / name
        return name in self._ledger and (path.is_dir() or self._ledger[name][1] in (None, file_digest(path)))

    def claim(self, names: Iterable[str], *, keep: bool = False) -> None:
        """Reserve the files or folders to be written. Unless `keep`, clear this command's earlier files."""
        names = list(names)
        for name in names:
            if (self.folder / name).exists() and not self._is_ours(name):
                raise InputError(
                    f"{self.folder / name} exists, and aspiration did not write it or it was edited since. "
                    "Move it away, or choose another --out."
                )
        self._ledger.update({name: [self._command, None] for name in names})
        write_json(self._ledger_path, self._ledger)
        remove_partials([self.folder / name for name in names])
        if not keep:
            self.clear()

    def clear(self) -> None:
        """Remove this command's earlier files, so that none can pass for part of the new result."""
        for name, (command, _) in self._ledger.items():
            if command == self._command and (self.folder / name).is_file() and self._is_ours(name):
                (self.folder / name).unlink()
                self._ledger[name] = [command, None]
        write_json(self._ledger_path, self._ledger)

    def seal(self) -> None:
        for name, entry in list(self._ledger.items()):
            path = self.folder / name
            if not path.exists():
                del self._ledger[name]
            elif entry[1] is None and path.is_file():
                entry[1] = file_digest(path)
        write_json(self._ledger_path, self._ledger)

    def stage(self, name: str, inputs: Any, products: Iterable[Path], run: Callable[[], object]) -> str:
        """Call `run` unless it last finished on the same inputs and its products are as it left them.

        Returns a digest of the inputs, for later stages to depend on.
        """
        stamp, key, products = self.folder / STATE / f"{name}.done", digest(inputs), list(products)

        def state() -> list[Any]:
            return [key, [path.stat().st_size if path.exists() else None for path in products]]

        if stamp.exists() and read_json(stamp) == state():
            log.info("%s: unchanged, skipped", name)
        else:
            stamp.unlink(missing_ok=True)
            run()
            write_json(stamp, state())
        return key


@contextmanager
def open_output(folder: Path, command: str) -> Iterator[Output]:
    from filelock import FileLock, Timeout

    folder = folder.absolute()
    try:
        (folder / STATE).mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / STATE / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    with lock:
        output = Output(folder, command)
        shutil.rmtree(output.scratch, ignore_errors=True)
        output.scratch.mkdir()
        try:
            yield output
            output.seal()
        except BaseException:
            with suppress(OSError):  # or a file that the user later puts under a claimed name would pass for ours
                output.seal()
            raise
        finally:
            shutil.rmtree(output.scratch, ignore_errors=True)
