"""Output folders: one writer at a time, results replaced only by whole ones, users' files never.

A command writes into a draft folder, whose files move into place once it has finished.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path, PurePosixPath
from typing import Any

from baseline_mfcc.runtime.errors import AspirationError, InputError, KaldiError
from baseline_mfcc.runtime.files import is_partial, read_json, remove, write_json
from baseline_mfcc.runtime.ledger import STATE, Entry, Ledger, file_digest, files_under, is_inside
from baseline_mfcc.runtime.progress import log
from baseline_mfcc.runtime.tables import LANG

FAILURES_FILE = "failed.tsv"
IDS_REMEMBERED = 50


def digest(value: Any) -> str:
    return hashlib.sha1(json.dumps(value, sort_keys=True, default=repr).encode()).hexdigest()


@cache
def package_digest(name: str) -> str:
    """Changes with a package's code and models and with the tables, so that an upgrade meets no stale stage."""
    folder = Path(str(files(name)))
    paths = [*folder.rglob("*.py"), *folder.rglob("*.npz"), *LANG.rglob("*.tsv"), *LANG.rglob("*.rules")]
    return digest(sorted(map(file_digest, paths)))


@dataclass(frozen=True)
class Request:
    """What a run reads, and what it may replace."""

    corpora: Sequence[tuple[str, Path]] = ()  # each after its language
    ids: Sequence[str] = ()  # of all their utterances
    overwrite: bool = False
    max_failed: float = 0.05

    def origin(self, folder: Path) -> dict[str, list[str]]:
        """What is stored to know these corpora again, even if they are moved along with `folder`."""
        return {
            "corpora": [f"{lang}:{path.resolve()}" for lang, path in self.corpora],
            "relative": [f"{lang}:{os.path.relpath(path.resolve(), folder.resolve())}" for lang, path in self.corpora],
            "ids": list(self.ids[:: len(self.ids) // IDS_REMEMBERED + 1]),
        }

    def repeats(self, earlier: dict[str, list[str]], folder: Path) -> bool:
        """Whether the corpora are those of `earlier`. Their utterances may have changed, but not all of them."""
        earlier_ids = set(earlier.get("ids", ()))
        if "corpora" not in earlier:  # only the utterances are known
            return earlier_ids.issubset(self.ids)
        now = self.origin(folder)
        same_place = any(now[key] == earlier.get(key) for key in ("corpora", "relative"))
        return same_place and (not earlier_ids or not earlier_ids.isdisjoint(self.ids))


class Output:
    """A locked output folder. Results are written under `draft(...)`, and read from `folder` once published."""

    def __init__(self, folder: Path, command: str, request: Request) -> None:
        self.folder = folder
        self.scratch = folder / STATE / "scratch"
        self.request = request
        self._draft = folder / STATE / "draft"
        self._command = command
        self._ledger = Ledger(folder)
        self._reserved: set[str] = set()
        remove(self._draft)
        # Version 0.1 entered `study timing` as `study`.
        for name in self._ledger.written_by(command.split()[0]):
            self._ledger.entries[name] = self._ledger.entries[name]._replace(command=command)

    def recall(self, ids: Sequence[str]) -> None:
        """Say which utterances the earlier results were of, in case version 0.1 wrote them and stored no origin."""
        self._ledger.origins.setdefault(self._command, {"ids": ids})

    def draft(self, names: Iterable[str]) -> Path:
        """The folder in which to write these files or folders. Raises at once if they could not be published."""
        names = list(names)
        for name in names:
            self._require_inside(name)
        self._reserved.update(names)
        self._ledger.list_folders(names)
        self._require_same_run()
        for name in names:
            # A folder may hold users' files beside the results, so only the results in it are checked.
            for inner in files_under(self.folder, name):
                if inner == name or inner in self._ledger.entries:
                    self._require_replaceable(inner)
        self._draft.mkdir(exist_ok=True)
        return self._draft

    def _require_inside(self, name: str) -> None:
        if not is_inside(self.folder, name):
            raise InputError(
                f"{self.folder / name} lies outside the results, or behind a symbolic link. "
                "Remove the link, or choose another --out."
            )

    def _require_same_run(self) -> None:
        """The earlier results of this command are all replaced, so they must be of the same corpora."""
        earlier = [name for name in self._ledger.written_by(self._command) if os.path.isfile(self.folder / name)]
        origin = self._ledger.origins.get(self._command)
        if self.request.overwrite or not earlier:
            return
        if isinstance(origin, dict):
            if origin.get("empty") or self.request.repeats(origin, self.folder):
                return
            source = " and ".join(map(str, origin.get("corpora", ["another corpus"])))
            raise self._occupied(f"the results of `{self._command}` on {source}, which this run does not repeat")
        # Version 0.1 stored no origin. Its TextGrids bear the names of the corpus's utterances.
        if any(name.endswith(".TextGrid") and name not in self._reserved for name in earlier):
            raise self._occupied(f"the results of `{self._command}` on another corpus")

    def _require_replaceable(self, name: str) -> None:
        entry = self._ledger.entries.get(name)
        if entry is None or not self._ledger.is_unedited(name):
            raise InputError(
                f"{self.folder / name} exists, and aspiration did not write it or it was edited since. "
                "Move it away, or choose another --out."
            )
        if entry.command != self._command and not self.request.overwrite:
            raise self._occupied(f"the results of `{entry.command}`, such as {name}")

    def _occupied(self, contents: str) -> InputError:
        return InputError(
            f"{self.folder} holds {contents}. Choose another folder, or give --overwrite to replace them."
        )

    def publish(self) -> None:
        """Move the draft into place, and remove what is left of this command's earlier results."""
        if not self._reserved:
            return
        names = [name for name in files_under(self._draft) if not is_partial(name)]  # a killed worker's
        failed = _count_failures(self._draft)
        self._require_whole(failed)
        for name in names:
            self._require_inside(name)
            if os.path.lexists(self.folder / name):
                self._require_replaceable(name)  # again, as it may have been edited during the run
        digests = {name: file_digest(self._draft / name) for name in names}
        stale = [name for name in self._ledger.written_by(self._command) if name not in digests]

        (self.folder / STATE / f"{self._command}.done").unlink(missing_ok=True)
        empty = 0 < len(self.request.ids) <= failed
        self._ledger.origins[self._command] = {**self.request.origin(self.folder), "empty": empty}
        self._ledger.expect(self._command, digests)
        for name in stale:
            self._discard(name)
        for name in names:
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.move(self._draft / name, self.folder / name)
            self._ledger.entries[name] = Entry(self._command, (digests[name],))
        self._ledger.save()
        self._reserved.clear()
        remove(self._draft)

    def _require_whole(self, failed: int) -> None:
        """A run that failed, and did worse than the one before, replaces nothing."""
        total = len(self.request.ids)
        if not total or FAILURES_FILE not in self._ledger.entries:
            return
        tolerated = total - 1 if self.request.overwrite else self.request.max_failed * total
        if failed > max(tolerated, _count_failures(self.folder)) and self._holds_results():
            raise AspirationError(
                f"{failed} of {total} utterances failed, so the earlier results in {self.folder} were kept. "
                f"See {self._draft / FAILURES_FILE} and put that right, or choose another --out."
            )

    def _holds_results(self) -> bool:
        origin = self._ledger.origins.get(self._ledger.entries[FAILURES_FILE].command)
        if isinstance(origin, dict) and origin.get("empty"):
            return False
        return any(os.path.exists(self.folder / name) for name in self._ledger.entries if name != FAILURES_FILE)

    def _discard(self, name: str) -> None:
        if self._ledger.is_unedited(name):
            (self.folder / name).unlink()
            with suppress(OSError):  # its folders go too, as far as they are empty
                for parent in PurePosixPath(name).parents[:-1]:
                    (self.folder / parent).rmdir()
        del self._ledger.entries[name]

    def abandon(self, keep_work: bool) -> None:
        """After an error. The draft keeps what a message may point to; with `keep_work`, also what its jobs read."""
        if not keep_work:
            for name in list(files_under(self._draft)):
                if not name.endswith((".log", FAILURES_FILE)):
                    (self._draft / name).unlink()
        # Where there are no earlier results, failed.tsv still says what became of each utterance.
        listing, published = self._draft / FAILURES_FILE, self.folder / FAILURES_FILE
        only_listing = self._ledger.written_by(self._command) in ([], [FAILURES_FILE])
        if listing.is_file() and only_listing and not os.path.lexists(published):
            self._ledger.origins[self._command] = {"empty": True}
            self._ledger.expect(self._command, {FAILURES_FILE: file_digest(listing)})
            shutil.copyfile(listing, published)

    def stage(self, name: str, inputs: Any, products: Iterable[Path], run: Callable[[], object]) -> str:
        """Call `run` and publish its draft, unless it last finished on these inputs and left these `products`.

        The products are paths in `folder`. Returns a digest of the inputs, for later stages to depend on.
        """
        stamp, key, products = self.folder / STATE / f"{name}.done", digest(inputs), list(products)

        def state() -> list[Any]:
            return [key, [path.stat().st_size if path.exists() else None for path in products]]

        if stamp.exists() and read_json(stamp) == state():
            log.info("%s: unchanged, skipped", name)
            self._reserved.clear()
            remove(self._draft)
        else:
            run()
            self.publish()
            write_json(stamp, state())
        return key


def _count_failures(folder: Path) -> int:
    path = folder / FAILURES_FILE
    return path.read_bytes().count(b"\n") - 1 if path.is_file() else 0


def _require_no_links(state: Path) -> None:
    for path in state, *state.iterdir():
        if path.is_symlink():
            raise InputError(f"{path} is a symbolic link. Remove it, or choose another --out.")


@contextmanager
def open_output(folder: Path, command: str, request: Request | None = None) -> Iterator[Output]:
    """Publishes the draft if the block ends normally."""
    from filelock import FileLock, Timeout

    folder = folder.absolute()
    state = folder / STATE
    try:
        state.mkdir(parents=True, exist_ok=True)
        _require_no_links(state)
        lock = FileLock(state / "lock").acquire(blocking=False)
    except Timeout:
        raise InputError(f"Another run is writing to {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another --out.") from None
    with lock:
        output = Output(folder, command, request or Request())
        remove(output.scratch)
        output.scratch.mkdir()
        try:
            yield output
            output.publish()
        except BaseException as error:
            with suppress(OSError):
                output.abandon(keep_work=isinstance(error, KaldiError))
            raise
        finally:
            shutil.rmtree(output.scratch, ignore_errors=True)
