"""What a cluster node runs for `Jobs.map`: read a task file, write its results beside it."""

import os
import pickle
import sys
from pathlib import Path

from baseline_mfcc.runtime.errors import AspirationError
from baseline_mfcc.runtime.files import atomic


def run_task(task: Path) -> None:
    cwd, function, items = pickle.loads(task.read_bytes())
    os.chdir(cwd)
    with atomic(task.with_suffix(".results"), "wb") as results:
        for item in items:
            try:
                pickle.dump((function(item), None), results)
            except (AspirationError, MemoryError) as error:  # reported as in a local run
                pickle.dump((None, error), results)
                return


if __name__ == "__main__":
    run_task(Path(sys.argv[1]).absolute())
