"""Users' own detectors: from an installed package's entry point, from `module:Class` or from `file.py:Class`."""

import importlib
import importlib.util
import inspect
import os
import re
import sys
import traceback
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType

from aspiration.detectors.base import TokenDetector
from baseline_mfcc.runtime.errors import InputError

ENTRY_POINT_GROUP = "aspiration.detectors"

# A user's file is imported as a child of this module, under a name that spells its path. Two files called
# detector.py stay apart, and a cluster worker that unpickles the class finds the file by the name alone.
__path__: list[str] = []
FILE_PREFIX = f"{__name__}.file_"


class _FileFinder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(FILE_PREFIX):
            return None
        file = os.fsdecode(bytes.fromhex(name.removeprefix(FILE_PREFIX)))
        _search_last(os.path.dirname(file))  # it may import the files beside it, as a script may
        return importlib.util.spec_from_file_location(name, file)


sys.meta_path.append(_FileFinder())


def _search_last(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)


def installed() -> dict[str, str]:
    """The names that installed packages give their detectors, each with its `module:Class`."""
    from importlib.metadata import entry_points

    return {point.name: f"{point.module}:{point.attr}" for point in entry_points(group=ENTRY_POINT_GROUP)}


def _import(place: str) -> ModuleType:
    module = place
    if place.endswith(".py"):
        file = Path(place).expanduser().resolve()
        if not file.is_file():
            raise InputError(f"The detector's file {place} does not exist. Check the path.")
        module = FILE_PREFIX + os.fsencode(file).hex()
    elif not all(part.isidentifier() for part in place.split(".")):
        raise InputError(f"{place!r} is neither a module nor a .py file. Write module:Class or file.py:Class.")
    else:
        _search_last(os.getcwd())
    try:
        return importlib.import_module(module)
    except Exception as error:  # the user's code may raise anything
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if frame.name == "<module>"]
        where = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
        raise InputError(
            f"Cannot import the detector's {place}: {type(error).__name__}{where}: {error}. "
            "Correct it, or install what is missing."
        ) from error


def load(reference: str) -> type[TokenDetector]:
    """The class that `module:Class` or `file.py:Class` names."""
    place, _, class_name = reference.rpartition(":")
    found = getattr(_import(place), class_name, None)
    if found is None:
        raise InputError(f"{place} has no class {class_name!r}. Write the class's name after the colon.")
    if not (inspect.isclass(found) and issubclass(found, TokenDetector)):
        raise InputError(f"{reference} is no detector. Subclass aspiration.detectors.base.TokenDetector.")
    if found.__abstractmethods__:
        raise InputError(f"{reference} lacks {', '.join(sorted(found.__abstractmethods__))}. Define them.")
    if not re.fullmatch(r"\w[\w+-]*", str(getattr(found, "name", ""))):
        raise InputError(
            f'{reference} needs a name of letters, digits and hyphens, for tables and files. Add name = "my-detector".'
        )
    return found
