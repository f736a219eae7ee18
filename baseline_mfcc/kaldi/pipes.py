"""Run one Kaldi program on data in memory: no shell, no file name of a user's, and nothing on disk."""

import os
import subprocess
import threading
from contextlib import suppress
from typing import NamedTuple

from baseline_mfcc.kaldi import install
from baseline_mfcc.runtime.errors import KaldiError, UtteranceError


class Piped(NamedTuple):
    """An argument that names a pipe from which the program reads `data`. `prefix` is `ark:` or `--option=`."""

    data: bytes
    prefix: str = ""


def run_program(program: str, *arguments: str | Piped, about: str) -> bytes:
    """What the program writes to standard output. An error names `about` as the input at fault."""
    words, readers, feeders = [program], [], []
    for argument in arguments:
        if isinstance(argument, str):
            words.append(argument)
            continue
        reader, writer = os.pipe()
        readers.append(reader)
        words.append(f"{argument.prefix}/dev/fd/{reader}")
        feeders.append(threading.Thread(target=_feed, args=(writer, argument.data), daemon=True))
        feeders[-1].start()
    try:
        result = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, pass_fds=readers, env=install.environment()
        )
    except FileNotFoundError:
        raise KaldiError(f"Kaldi's {program} is not in {install.bin_folders()[0]}. Build all of Kaldi.") from None
    finally:
        for reader in readers:
            os.close(reader)  # frees a feeder whose data the program did not read
        for feeder in feeders:
            feeder.join()
    if result.returncode:
        raise UtteranceError(f"Kaldi's {program} cannot use {about}: {_cause(result)}. Check that it is whole.")
    return result.stdout


def _feed(writer: int, data: bytes) -> None:
    with suppress(BrokenPipeError), open(writer, "wb") as pipe:
        pipe.write(data)


def _cause(result: subprocess.CompletedProcess[bytes]) -> str:
    lines = result.stderr.decode(errors="replace").splitlines()
    for level in "ERROR", "ASSERTION_FAILED", "WARNING":
        if found := [line for line in lines if line.startswith(level)]:
            return found[0].partition(") ")[2][:200].rstrip(". ")
    return f"it ended with status {result.returncode}"
