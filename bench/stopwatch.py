"""`stopwatch.py REPORT file|terminal COMMAND...` writes down a command's seconds and peak memory.

It is a process of its own, so that forking the large benchmark is no part of the time.
"""

import os
import sys
import termios
import time
from contextlib import suppress

report, output, *command = sys.argv[1:]
screen, terminal = os.openpty()
termios.tcsetwinsize(terminal, (40, 120))
actions = [(os.POSIX_SPAWN_DUP2, terminal, stream) for stream in (1, 2) if output == "terminal"]

began = time.perf_counter()
pid = os.posix_spawnp(command[0], command, os.environ, file_actions=actions)
os.close(terminal)
with suppress(OSError):  # Linux's way to say that the terminal was closed
    while actions and (drawn := os.read(screen, 65536)):
        os.write(1, drawn)
_, status, usage = os.wait4(pid, 0)
seconds = time.perf_counter() - began

with open(report, "w") as file:
    print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=file)
sys.exit(os.waitstatus_to_exitcode(status))
