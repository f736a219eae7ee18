"""Time aspiration beside its peers: the same audio, the same cores, whole processes. See docs/speed.md."""

import argparse
import shutil
from pathlib import Path

from command_jobs import commands, experiments
from harness import Bench
from kaldi_jobs import articulators, fifty_hours, monophones, triphones
from scoring_jobs import measure, scaling, score, variants, wav2vec2

JOBS = (
    monophones,
    triphones,
    measure,
    score,
    variants,
    articulators,
    wav2vec2,
    scaling,
    commands,
    experiments,
    fifty_hours,
)


def main() -> None:
    jobs = {job.__name__: job for job in JOBS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds hindi-read, librispeech and the test corpora")
    parser.add_argument("--kaldi-scripts", type=Path, help="egs/wsj/s5 of a Kaldi checkout")
    parser.add_argument("--mfa", type=Path, default=shutil.which("mfa"), help="the Montreal Forced Aligner's program")
    parser.add_argument("--work", type=Path, default=Path("exp/benchmarks"), help="a scratch folder")
    parser.add_argument("--only", nargs="+", choices=jobs, default=list(jobs))
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(options.data, options.work.absolute(), options.kaldi_scripts, options.mfa)
    for name in options.only:
        jobs[name](bench)
    print(bench.table())


if __name__ == "__main__":
    main()
