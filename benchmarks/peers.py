"""The other tools, run as their own documentation has it."""

import os
import shutil
import sys
from pathlib import Path

from harness import Bench, Timing, fresh

from baseline_mfcc.kaldi.install import environment
from baseline_mfcc.kaldi.jobs import available_cores
from baseline_mfcc.runtime.files import write_lines

NJ = available_cores()
FEATURES = "steps/make_mfcc.sh --nj {nj} data/{name} && steps/compute_cmvn_stats.sh data/{name}"


class KaldiRecipe:
    """A recipe folder with Kaldi's steps/ and utils/. Its lang/ is made beforehand, and is not timed."""

    def __init__(self, bench: Bench, scripts: Path, corpus: Path) -> None:
        self.bench, self.folder = bench, fresh(corpus / "kaldi")
        entries = (corpus / "lexicon.txt").read_text(encoding="utf-8").splitlines()
        phones = sorted({phone for entry in entries for phone in entry.split()[1:]})
        files = {"lexicon": ["<unk> sil", *entries], "nonsilence_phones": phones}
        for name, lines in (files | {"silence_phones": ["sil"], "optional_silence": ["sil"]}).items():
            write_lines(self.folder / f"data/dict/{name}.txt", lines)
        write_lines(self.folder / "conf/mfcc.conf", ["--use-energy=false"])
        write_lines(self.folder / "path.sh", ["export PATH=$PWD/utils:$PWD/utils/parallel:$PATH LC_ALL=C"])
        for name in "steps", "utils":
            (self.folder / name).symlink_to(scripts.absolute() / name)
        self.shell("utils/prepare_lang.sh --position-dependent-phones false data/dict '<unk>' data/tmp data/lang")

    def shell(self, command: str) -> Timing:
        return kaldi(self.bench, f". ./path.sh; {command}", self.folder)

    def on(self, corpus: Path, name: str, *steps: str) -> Timing:
        shutil.copytree(corpus / "data", fresh(self.folder / "data" / name))
        self.shell(f"utils/utt2spk_to_spk2utt.pl data/{name}/utt2spk >data/{name}/spk2utt")
        return self.shell(" && ".join([FEATURES, *steps]).format(nj=NJ, name=name))


def mfa(bench: Bench, *arguments: object) -> Timing | None:
    if not bench.mfa:
        return None
    path = f"{bench.mfa.parent}{os.pathsep}{os.environ['PATH']}"
    env = {**os.environ, "PATH": path, "MFA_ROOT_DIR": str(bench.work / "mfa")}
    return bench.run(bench.mfa, *arguments, "--num_jobs", NJ, "--clean", "--quiet", env=env)


def script(bench: Bench, name: str, *arguments: object) -> Timing:
    env = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    return bench.run(sys.executable, Path(__file__).with_name(name), *arguments, env=env)


def kaldi(bench: Bench, command: str, folder: Path) -> Timing:
    return bench.run("bash", "-o", "pipefail", "-ec", command, cwd=folder, env=environment())
