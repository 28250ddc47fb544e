"""Seats that misbehave, and commands run from inside a seat's own pane."""

import json
import os
import shlex
import signal
import sys

from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import BIN, Result, practice_seat, wait_for

# Runs each command that a test drops into its folder, as a child of the seat, beside the agent.
_ERRAND_BOY = """
import json, pathlib, subprocess, sys, threading, time
from team.practice.agent import main
def serve(folder=pathlib.Path(sys.argv[1])):
    while True:
        for errand in folder.glob("*.errand"):
            command = json.loads(errand.read_text())
            errand.unlink()
            done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
            result = json.dumps([done.stdout, done.stderr, done.returncode])
            errand.with_suffix(".draft").write_text(result)
            errand.with_suffix(".draft").rename(errand.with_suffix(".done"))
        time.sleep(0.02)
threading.Thread(target=serve, daemon=True).start()
main()
"""


def faulty_seat(box, name, *faults, **fields):
    line = launch_line("--journal", box.base / f"{name}.journal", *faults)
    return practice_seat(name, launch=line, **fields)


def journal(box, name, event=None):
    return journal_of(box.base / f"{name}.journal", event)


def errand_seat(box, name, **fields):
    """A practice seat in which `inside` can run commands."""
    (box.base / "errand_boy.py").write_text(_ERRAND_BOY)
    (box.base / f"{name}.errands").mkdir(exist_ok=True)
    command = [sys.executable, str(box.base / "errand_boy.py"), str(box.base / f"{name}.errands")]
    return practice_seat(name, launch=shlex.join(command), **fields)


def inside(box, seat, *words, program=BIN / "team"):
    folder = box.base / f"{seat}.errands"
    (folder / "it.draft").write_text(json.dumps([str(program), *map(str, words)]))
    (folder / "it.draft").rename(folder / "it.errand")
    wait_for((folder / "it.done").exists, 120)
    result = Result(*json.loads((folder / "it.done").read_text()))
    (folder / "it.done").unlink()
    return result


def environment_of(box, seat):
    printed = inside(
        box,
        seat,
        "-c",
        "import json, os; print(json.dumps({**os.environ}))",
        program=sys.executable,
    )
    return printed.json


def bring_to(box, seat, reading, typing, *, enter=True):
    box.type_into(seat, typing, enter=enter)
    wait_for(lambda: box.reading(seat) == reading)


def crash(box, seat):
    os.kill(box.record(seat)["launched"]["cli"][0], signal.SIGKILL)
    wait_for(lambda: box.reading(seat) == "exited")


def seats_of(box):
    return list(box.state["sessions"]["beacon"]["seats"])


def is_running(box):
    return any((box.home / ".local/state/team/run").glob("team-*.sock"))
