"""Find the user's Kaldi, or install conda-forge's build into the user's cache."""

import os
import shutil
from functools import cache
from pathlib import Path

from baseline_mfcc.runtime.errors import KaldiError
from baseline_mfcc.runtime.progress import log

PACKAGE = "kaldi ==5.5.1172 cpu*"
PROBE = "gmm-align-compiled"
JOB_SETTINGS = {"LC_ALL": "C", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("ASPIRATION_CACHE") or platformdirs.user_cache_dir("aspiration"))


@cache
def bin_folders() -> list[Path]:
    """The folders that hold Kaldi's programs, the one with the GMM programs first."""
    if root := os.environ.get("KALDI_ROOT"):
        folders = [*sorted(Path(root).glob("src/*bin")), Path(root, "tools/openfst/bin"), Path(root, "bin")]
        folders = sorted(filter(Path.is_dir, folders), key=lambda folder: not (folder / PROBE).exists())
        if not folders or not (folders[0] / PROBE).exists():
            raise KaldiError(
                f"KALDI_ROOT is {root}, but {PROBE} is in neither its src/gmmbin nor its bin. "
                "Build that Kaldi, or unset KALDI_ROOT to have one installed."
            )
        return [folder.absolute() for folder in folders]
    if found := shutil.which(PROBE):
        return [Path(found).parent]
    return [_installed() / "bin"]


def environment() -> dict[str, str]:
    """The environment of a Kaldi job: its programs on PATH, C sort order, one BLAS thread."""
    path = os.pathsep.join([*map(str, bin_folders()), os.environ.get("PATH", os.defpath)])
    return {**os.environ, "PATH": path, **JOB_SETTINGS}


def _installed() -> Path:
    prefix = cache_folder() / "kaldi-5.5.1172"
    complete = prefix / ".complete"
    if not complete.exists():
        from filelock import FileLock

        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(prefix.parent / "kaldi.lock"):
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _install(prefix)
                complete.touch()
    return prefix


def _install(prefix: Path) -> None:
    import subprocess
    import sys

    log.info("Installing Kaldi from conda-forge into %s (60 MB, once)", prefix)
    # In a process of its own: the installer's threads would not survive this one's later forks.
    result = subprocess.run([sys.executable, "-m", __name__, str(prefix)], capture_output=True, text=True)
    if result.returncode:
        cause = (result.stderr.strip().splitlines() or ["the installer was killed"])[-1]
        raise KaldiError(
            f"Kaldi is not on this machine, and installing it from conda-forge failed ({cause}). "
            "Connect to the network and retry, set KALDI_ROOT to a built Kaldi, or put its programs on PATH."
        )


async def _download(prefix: Path) -> None:
    import rattler

    channel = os.environ.get("ASPIRATION_CONDA_CHANNEL", "conda-forge")
    gateway = rattler.Gateway(cache_dir=prefix.parent / "repodata")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve([channel], [PACKAGE], gateway=gateway, virtual_packages=machine)
    await rattler.install(records, prefix, cache_dir=prefix.parent / "packages", show_progress=False)


if __name__ == "__main__":
    import asyncio
    import sys

    asyncio.run(_download(Path(sys.argv[1])))
    os._exit(0)  # skip interpreter shutdown, which races with the installer's native threads
