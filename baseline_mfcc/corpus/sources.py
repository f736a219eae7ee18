"""The sound that a wav.scp entry names: a file, an entry of a Kaldi archive, a conversion, or an allowed command."""

import io
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import IO

from baseline_mfcc.corpus.commands import CommandRunner, refusal
from baseline_mfcc.corpus.conversions import archive_entry, is_command, understand
from baseline_mfcc.corpus.decoding import Headerless, Limits, Sound, TooLong, UnknownCoding, decode
from baseline_mfcc.corpus.edits import EditError
from baseline_mfcc.corpus.programs import Conversion
from baseline_mfcc.runtime.errors import UtteranceError

LONGEST_UTTERANCE_S = 3600
LONGEST_RECORDING_S = 4 * 3600  # one that `segments` cuts up


def read_source(source: str, rate: int, runner: CommandRunner | None, in_parts: bool) -> Sound:
    """A recording that is read `in_parts` may be longer, and is kept for its next part. Do not write into it."""
    conversion = understand(source)
    if conversion:
        try:
            return _converted(source, conversion, rate, in_parts)
        except UtteranceError as error:
            # The program itself may know a format that FFmpeg does not.
            if not (runner and is_command(source)) or isinstance(error, TooLong | EditError):
                raise
    if not runner:
        raise UtteranceError(refusal(source))
    if in_parts:
        return _kept_output(source, runner, LONGEST_RECORDING_S, rate)
    return _read_output(source, runner, LONGEST_UTTERANCE_S, rate)


def _read_output(command: str, runner: CommandRunner, longest_s: float, rate: int) -> Sound:
    with runner.output(command) as output:
        return decode(output, f"The output of `{command}`", Limits(longest_s), rate)


_kept_output = lru_cache(maxsize=1)(_read_output)


def _converted(source: str, conversion: Conversion, rate: int, in_parts: bool) -> Sound:
    file = archive_entry(conversion.path)[0]
    if os.path.exists(file) and not os.path.isfile(file):
        raise UtteranceError(f"{file} is a folder, a pipe or a device. Name an audio file.")
    if not (in_parts or conversion.edits) or not os.path.exists(file):
        return read_file(conversion.path, LONGEST_UTTERANCE_S, rate, conversion.headerless)
    status = os.stat(file)
    return _kept_conversion(source, rate, (status.st_ino, status.st_ctime_ns, status.st_size))


@lru_cache(maxsize=1)
def _kept_conversion(source: str, rate: int, version: object) -> Sound:
    """Segments of one source come in a row, so the last is kept until its file changes."""
    conversion = understand(source)
    assert conversion
    path = conversion.path
    sound = _kept_file(path, rate, conversion.headerless, version)
    for edit in conversion.edits:
        try:
            sound = edit(sound)
        except EditError as error:
            raise EditError(f"{path} {error}") from None
        if sound.seconds > LONGEST_RECORDING_S:
            raise TooLong(f"{path} becomes longer than the limit of {LONGEST_RECORDING_S} s. Cut it into parts.")
    return sound


@lru_cache(maxsize=1)
def _kept_file(path: str, rate: int, headerless: Headerless | None, version: object) -> Sound:
    """Likewise for commands that each trim a stretch out of one file."""
    return read_file(path, LONGEST_RECORDING_S, rate, headerless)


def read_file(path: str, longest_s: float, rate: int, headerless: Headerless | None = None) -> Sound:
    try:
        with _opened(path) as file:
            return decode(file, path, Limits(longest_s), rate, headerless)
    except UnknownCoding:
        wav = _through_sph2pipe(path)
        if not wav:
            raise
        return decode(io.BytesIO(wav), path, Limits(longest_s), rate)


@contextmanager
def _opened(source: str) -> Iterator[IO[bytes]]:
    path, offset = archive_entry(source)
    try:
        with open(path, "rb") as file:
            if offset is not None:
                yield _archived_wav(file, offset, source)
            else:
                yield file if file.seekable() else io.BytesIO(file.read())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UtteranceError(f"Cannot read {path}: {cause}. Check the path.") from None


def _archived_wav(archive: IO[bytes], offset: int, source: str) -> IO[bytes]:
    left = archive.seek(0, io.SEEK_END) - offset
    archive.seek(offset)
    head = archive.read(8)
    if not head.startswith(b"RIFF"):
        raise UtteranceError(f"No WAV file starts at {source}. Write the archive and its wav.scp again with wav-copy.")
    return io.BytesIO(head + archive.read(min(int.from_bytes(head[4:], "little"), left)))


def _through_sph2pipe(path: str) -> bytes | None:
    """Switchboard and Fisher are shortened mu-law, which only sph2pipe decodes.

    It is the user's own sph2pipe that runs, with these arguments: never one that a corpus names.
    """
    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    if root := os.environ.get("KALDI_ROOT"):
        folders += [os.path.join(root, "tools", name) for name in ("sph2pipe", "sph2pipe_v2.5")]
    program = shutil.which("sph2pipe", path=os.pathsep.join(folders))
    if not program:
        return None
    arguments = [program, "-f", "wav", "-p", os.path.abspath(path)]
    result = subprocess.run(arguments, stdin=subprocess.DEVNULL, capture_output=True)
    if result.returncode:
        said = result.stderr.decode(errors="replace").strip()[-200:]
        raise UtteranceError(f"Neither FFmpeg nor sph2pipe can decode {path} ({said}). Convert it to WAV or FLAC.")
    return result.stdout
