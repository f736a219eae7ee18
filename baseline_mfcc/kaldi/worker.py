"""What a cluster node runs for `Jobs.map`: read a task file, write its results beside it."""

import os
import pickle
import sys
from pathlib import Path

from baseline_mfcc.runtime.errors import AspirationError
from baseline_mfcc.runtime.files import atomic
from baseline_mfcc.runtime.steps import in_step


def run_task(task: Path) -> None:
    cwd, function, items = pickle.loads(task.read_bytes())
    os.chdir(cwd)
    with atomic(task.with_suffix(".results"), "wb") as results:
        try:
            for result in in_step(function, items):
                pickle.dump((result, None), results)
        except (AspirationError, MemoryError) as error:  # reported as in a local run
            pickle.dump((None, error), results)


if __name__ == "__main__":
    run_task(Path(sys.argv[1]).absolute())
