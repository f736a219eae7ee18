"""A shell command as `--cmd` wraps it: for srun, or for a launcher with the interface of Kaldi's run.pl."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

from baseline_mfcc.runtime.errors import InputError

# Kaldi's queue.conf and slurm.conf export only PATH, so a job's script sets these itself.
# Not the whole environment: it may hold secrets, and the script lies on a shared disk.
CARRIED = re.compile(
    r"PATH|LD_LIBRARY_PATH|KALDI_ROOT|LC_ALL|\w+_NUM_THREADS|PYTHONPATH|ASPIRATION_\w+|XDG_CACHE_HOME|HF_HOME|HF_HUB_\w+",
    re.ASCII,
)


def wrap(cmd: str, command: str, log_path: Path, env: Mapping[str, str]) -> tuple[str, list[Path]]:
    """The command to run on this machine, and its logs: first its own, then the job's if that is another file."""
    if cmd == "local":
        return command, [log_path]
    try:
        launcher, *options = shlex.split(cmd)
    except ValueError:
        raise InputError(f"--cmd `{cmd}` is empty or has an unclosed quote. Correct it.") from None
    found = shutil.which("srun" if launcher == "slurm" else launcher)
    if not found:
        raise InputError(f"--cmd {cmd}: the launcher is not on PATH. Give its path, or use --cmd local.")
    program = os.path.abspath(found)
    if launcher == "slurm":
        words = [program, *_srun_options(options, env), "bash", "-o", "pipefail", "-c", command]
        return shlex.join(words), [log_path]

    # Kaldi's launchers requote their arguments, so they are handed a script by its relative name.
    script = log_path.with_suffix(".sh")
    script.parent.mkdir(parents=True, exist_ok=True)
    exports = [f"export {name}={shlex.quote(value)}" for name, value in env.items() if CARRIED.fullmatch(name)]
    script.write_bytes(os.fsencode("\n".join(["set -o pipefail", *exports, command, ""])))
    words = [program, *_with_config(launcher, options), f"log/{log_path.name}", "bash", f"log/{script.name}"]
    return shlex.join(words), [log_path.with_suffix(".launch.log"), log_path]


def _srun_options(options: list[str], env: Mapping[str, str]) -> list[str]:
    """Inside an allocation a step takes all of a node's cores and memory, unless it is told not to."""
    sharing = []
    if "SLURM_JOB_ID" in env:
        sharing.append("--exact")
        sized = "SLURM_MEM_PER_CPU" in env or any(option.startswith("--mem") for option in options)
        if not sized:
            sharing.append("--mem=0")  # for a step: use the allocation's memory, and reserve none of it
    return [*sharing, *options, "--nodes=1", "--ntasks=1"]


def _with_config(launcher: str, options: list[str]) -> list[str]:
    """Kaldi's launchers look for conf/queue.conf and the like from their working directory, which is not the user's."""
    default = Path("conf", Path(launcher).stem + ".conf")
    if "--config" not in options and default.is_file():
        options = ["--config", str(default), *options]
    before = ["", *options]
    return [os.path.abspath(word) if flag == "--config" else word for flag, word in zip(before, options, strict=False)]
