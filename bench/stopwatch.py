"""`stopwatch.py REPORT COMMAND...` runs the command, and writes down its seconds and peak memory.

It is a process of its own, so that forking the large benchmark is no part of the time.
"""

import os
import sys
import time

report, *command = sys.argv[1:]
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
seconds = time.perf_counter() - began
with open(report, "w") as file:
    print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=file)
sys.exit(os.waitstatus_to_exitcode(status))
