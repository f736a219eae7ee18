"""Write a command's seconds and peak megabytes to a file. usage: FILE COMMAND...

A process of its own, because a child's peak never reads below that of the process that started it.
"""

import os
import sys
import time

began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as figures:
    print(time.perf_counter() - began, usage.ru_maxrss / 1024, file=figures)
sys.exit(os.waitstatus_to_exitcode(status))
