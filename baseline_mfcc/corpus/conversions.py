"""A wav.scp command that only converts one local file, understood without running it."""

import os
import re
import shlex
from collections.abc import Sequence
from functools import partial

from baseline_mfcc.corpus import edits, programs
from baseline_mfcc.corpus.programs import STANDARD_STREAM, Conversion, require

LONGEST_COMMAND = 20000
MOST_EDITS = 32
TO_WAV = "baseline_mfcc.corpus.to_wav"
# A word in which the shell would expand nothing: plain characters, escapes and quotations.
LITERAL = r"""(?:[^\s|&;<>()$`\\"'*?\[{]|\\.|'[^']*'|"[^"$`\\]*")++"""
TOKEN = re.compile(
    rf"""[ \t]*(?:
        (?P<silencer>(?:2>|<)[ \t]*/dev/null(?![^\s|]))
        |(?P<operator>\|(?!\|)|&&|<)
        |(?P<variable>\$(?:\w+|\{{\w+\}})(?=/))?(?!\#)(?P<word>{LITERAL})(?![^\s|&])
    )""",
    re.VERBOSE | re.ASCII,
)
ARCHIVE_ENTRY = re.compile(r"(.+):(\d{1,18})", re.ASCII)


def is_command(source: str) -> bool:
    return source.endswith("|")


def archive_entry(source: str) -> tuple[str, int | None]:
    """The file that a source names, and the offset if it is Kaldi's `archive:offset`."""
    match = ARCHIVE_ENTRY.fullmatch(source)
    return (match[1], int(match[2])) if match and not os.path.exists(source) else (source, None)


def understand(source: str) -> Conversion | None:
    """None for a command that does anything else, or that only a shell could make sense of."""
    try:
        return _conversion(source)
    except ValueError:
        return None


def _conversion(source: str) -> Conversion:
    if not is_command(source):
        return Conversion(source)
    require(len(source) <= LONGEST_COMMAND)
    folder, stages = _pipeline(source)
    first, *later = map(_stage, stages)
    require(first.path not in (STANDARD_STREAM, "/dev/stdin", ""))
    require(all(stage.path in (STANDARD_STREAM, "/dev/stdin") and not stage.headerless for stage in later))
    steps = tuple(edit for stage in (first, *later) for edit in stage.edits)
    require(len(steps) <= MOST_EDITS)
    return Conversion(os.path.join(folder, first.path), steps, first.headerless)


def _pipeline(command: str) -> tuple[str, list[list[str]]]:
    """The folder of any leading `cd FOLDER &&`, and each program with its arguments."""
    folder, stages, reached = "", [list[str]()], 0
    text = command.removesuffix("|").rstrip()
    while reached < len(text):
        token = TOKEN.match(text, reached)
        if not token:
            raise ValueError
        reached, words = token.end(), stages[-1]
        if token["word"]:
            require(not (token["variable"] and words))  # only the program, which is not run, may be under $KALDI_ROOT
            (word,) = shlex.split(token["word"])
            words.append(os.path.expanduser(word) if token["word"].startswith("~") else word)
        elif token["operator"] == "|":
            stages.append([])
        elif token["operator"] == "<":
            require(len(stages) == 1)
            words.append("<")
        elif token["operator"] == "&&":
            require(len(stages) == 1 and len(words) == 2 and words[0] == "cd")
            folder, stages = os.path.join(folder, words[1]), [[]]
    if "<" in stages[0][:-1]:
        at = stages[0].index("<")
        stages = [["cat", stages[0][at + 1]], stages[0][:at] + stages[0][at + 2 :], *stages[1:]]
    return folder, stages


def _stage(words: list[str]) -> Conversion:
    program, *arguments = words
    name = os.path.basename(program)
    if name.startswith(("python", "pypy")) and arguments[:2] == ["-m", TO_WAV]:
        return _to_wav(arguments[2:])
    require(name in READERS)
    return READERS[name](arguments)


def _wav_copy(arguments: list[str]) -> Conversion:
    source, output = arguments
    require(output == STANDARD_STREAM and not re.match(r"--|[\w,]*(ark|scp)[\w,]*:", source))
    return _conversion(source)


def to_wav_arguments(arguments: Sequence[str]) -> tuple[str, float, float | None, int | str | None]:
    """Source, start, end and channel. Stored commands may also name a folder for the source's relative paths."""
    source, start, end, channel, *folders = arguments
    require(0 <= float(start) < float("inf") and (float(end) > float(start) or float(end) == -1))
    require(channel in ("None", *edits.SIDES) or channel.isdecimal())
    picked = None if channel == "None" else channel if channel in edits.SIDES else int(channel)
    if any(folders):
        source = anchored(source, [os.curdir, *folders])
    return source, float(start), None if float(end) == -1 else float(end), picked


def _to_wav(arguments: list[str]) -> Conversion:
    source, start, end, channel = to_wav_arguments(arguments)
    inner = _conversion(source)
    segment = partial(edits.extract_segment, start, end, channel)
    return inner._replace(edits=(*inner.edits, segment, edits.halve_full_scale))


READERS = {
    "cat": programs.cat,
    "ffmpeg": programs.ffmpeg,
    "flac": programs.flac,
    "sox": programs.sox,
    "sph2pipe": programs.sph2pipe,
    "wav-copy": _wav_copy,
}


def anchored(source: str, folders: Sequence[str | os.PathLike[str]]) -> str:
    """The source as it reads from anywhere: its relative paths resolve from the first of `folders` that has them."""
    conversion = understand(source)
    if conversion and os.path.isabs(conversion.path):
        return source
    paths = [archive_entry(conversion.path)[0]] if conversion else _relative_words(source)
    # A folder of the same name says nothing about where the files are.
    folder = max(folders, key=lambda folder: sum(os.path.isfile(os.path.join(folder, path)) for path in paths))
    if conversion and not os.path.isfile(os.path.join(folder, paths[0])):
        folder = next((folder for folder in folders if folder != os.curdir), folder)  # the one to name in the error
    if not is_command(source):
        # The system takes `..` from where a linked folder really is.
        return os.path.abspath(os.path.join(os.path.realpath(folder) if ".." in source else folder, source))
    if folder == os.curdir and not any(map(os.path.isfile, paths)):
        return source
    return f"cd {shlex.quote(os.path.abspath(folder))} && {source}"


def _relative_words(command: str) -> list[str]:
    """Whatever in an unknown command may be a relative path."""
    words = re.findall(r"""'([^']+)'|"([^"]+)"|([^\s|&;<>()='"]+)""", command[:LONGEST_COMMAND])
    paths = [archive_entry("".join(word))[0] for word in words]
    return [path for path in paths if not os.path.isabs(path)]
