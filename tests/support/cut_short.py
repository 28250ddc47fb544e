"""Run `team` and make its Nth effect on the world go wrong: `cut_short.py HOW N WORDS...`.

An effect is any write, rename, removal, signal, database opening or start of a program. Python's
audit hook sees each just before it happens, so the product needs no switch for this. With N = 0
nothing goes wrong, and the last line on stderr is the number of effects. The words `-m MODULE`
run another of our programs.
"""

import errno
import os
import runpy
import signal
import sys
import time
from contextlib import suppress

import psutil

EFFECTS = {"subprocess.Popen", "socket.connect", "os.kill", "os.killpg"}
WRITES = {"os.rename", "os.remove", "os.mkdir", "os.link", "os.truncate", "sqlite3.connect"}


def fail(code):
    raise OSError(code, os.strerror(code))


HOWS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "ctrl-c": lambda: signal.raise_signal(signal.SIGINT),
    "full-disk": lambda: fail(errno.ENOSPC),
    "read-only": lambda: fail(errno.EROFS),
}


def kill_ours(word):
    """The processes of this sandbox that have `word` among their arguments."""
    for process in psutil.process_iter(["environ", "cmdline"]):
        is_ours = (process.info["environ"] or {}).get("HOME") == os.environ["HOME"]
        if is_ours and word in (process.info["cmdline"] or []):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def step_clock(seconds, real=time.time):
    time.time = lambda: real() + seconds


MISHAPS = {  # these the command lives through
    "tmux-dies": lambda: kill_ours("start-server"),
    "watch-dies": lambda: kill_ours("watch"),
    "clock-back": lambda: step_clock(-86400),
    "clock-ahead": lambda: step_clock(86400),
}


def main():
    how, fatal, *sys.argv[1:] = sys.argv[1:]
    seen, lasting = 0, how in ("full-disk", "read-only")

    def watch(event, arguments):
        nonlocal seen
        is_write = event in WRITES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
        if is_write and arguments[0] == os.devnull:
            return
        if (is_write and not isinstance(arguments[0], int)) or (event in EFFECTS and not lasting):
            seen += 1
            if int(fatal) and (seen >= int(fatal) if lasting else seen == int(fatal)):
                (HOWS | MISHAPS)[how]()

    from team.cli.main import main as team

    sys.dont_write_bytecode = True
    sys.addaudithook(watch)
    try:
        if sys.argv[1:2] == ["-m"]:
            _, _, *sys.argv = sys.argv
            runpy.run_module(sys.argv[0], run_name="__main__")
        else:
            team()
    finally:
        if not int(fatal):
            print(seen, file=sys.stderr)


if __name__ == "__main__":
    main()
