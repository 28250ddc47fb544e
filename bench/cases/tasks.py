"""The merge queue beside landing one branch at a time, and the board beside two task trackers."""

import json
from collections.abc import Callable, Iterator
from uuid import uuid4

from bench.clock import BENCH, QUICK, Clock, NotRun, fewer, run
from bench.report import Row, at_most
from bench.teams import sandbox
from tests.support.sandbox import Sandbox

BRANCHES = 16
CHECK = "sleep 2 && ! test -e bad"
BACKLOG = BENCH.parent / ".venv/bench/backlog/node_modules/.bin/backlog"
TASKWARRIOR = BENCH.parent / ".venv/bench/taskwarrior/task"

# Every third task comes after the one before it, here and for the peers.
_FILL = """
import sys
from team.roster.find import find
from team.tasks import board, model
with board.edit(find(None), "owner") as edit:
    for n in range(int(sys.argv[1])):
        after = (f"task-{n - 1}",) if n % 3 == 2 else ()
        edit.add(model.Task(f"task-{n}", f"Task number {n}", after=after))
"""


def landing(rounds: int) -> Iterator[Row]:
    for words, factor, culprit in (("all pass", 6, None), ("one culprit", 2, 6)):
        clock, good = Clock(), BRANCHES - (culprit is not None)
        for _ in range(fewer(rounds)):
            with sandbox() as box:
                for branch in _branches(box, culprit):
                    run(box, f"team task add {branch} --branch {branch}", shows=branch)
                clock.time("ours", box, "team land", shows=": landed", times=good)
                _require_files(box, good)
            with sandbox() as box:
                branches, worktree = _branches(box, culprit), box.base / "serial"
                box.git("worktree", "add", "-q", "--detach", worktree)
                script = ["sh", BENCH / "peers/serial_queue.sh", worktree, CHECK, *branches]
                clock.time("serial", box, script, shows=": landed", times=good)
                _require_files(box, good)
        work = f"`land`, {BRANCHES} branches and a 2 s check, {words}"
        yield at_most(1 / factor, work, clock["ours"], "one at a time", clock["serial"])


def backlog(rounds: int) -> Iterator[Row]:
    """It is run as its users run it: by the command that npm installs, which is a Node script."""
    if not (program := BACKLOG).exists():
        raise NotRun("Backlog.md could not be installed")

    def fill(box: Sandbox, count: int) -> None:
        start = [program, "init", "beacon", "--defaults", "--integration-mode", "none"]
        run(box, start, shows="")
        for n in range(count):
            after = ["--depends-on", f"task-{n}"] if n % 3 == 2 else []
            run(box, [program, "task", "create", f"Task number {n}", *after], shows="Created")

    add, list_ = [program, "task", "create"], [program, "task", "list", "--plain"]
    yield from _beside("Backlog.md", 5, 100, rounds * QUICK, fill, add, list_)


def taskwarrior(rounds: int) -> Iterator[Row]:
    """Its `export` is timed, which is far quicker than its table."""
    if not (program := TASKWARRIOR).exists():
        raise NotRun("Taskwarrior could not be installed")

    def fill(box: Sandbox, count: int) -> None:
        (box.home / ".taskrc").write_text(f"data.location={box.home}/.task\nconfirmation=no\n")
        ids = [str(uuid4()) for _ in range(count)]
        tasks = [
            {"uuid": ids[n], "description": f"Task number {n}", "status": "pending"}
            | ({"depends": [ids[n - 1]]} if n % 3 == 2 else {})
            for n in range(count)
        ]
        (file := box.base / "tasks.json").write_text(json.dumps(tasks))
        run(box, [program, "import", file], shows=f"Imported {count} tasks")

    add, list_ = [program, "add"], [program, "export"]
    yield from _beside("Taskwarrior", 10, 10_000, rounds, fill, add, list_)


def fill_board(box: Sandbox, count: int) -> None:
    run(box, ["python", "-c", _FILL, count], shows="")


def _beside(
    peer: str,
    factor: int,
    count: int,
    rounds: int,
    fill: Callable[[Sandbox, int], None],
    add: list[object],
    list_: list[object],
) -> Iterator[Row]:
    clock, listed = Clock(), {"shows": "Task number", "times": count}
    with sandbox() as box:
        box.declare("alice")
        fill_board(box, count)
        fill(box, count)
        for n in range(rounds):
            clock.time("list", box, "team task list", **listed)
            clock.time("their list", box, list_, **listed)
            clock.time("add", box, ["team", "task", "add", f"New {n}"], shows=f"new-{n}")
            clock.time("their add", box, [*add, f"New {n}"], shows="Created")
    for verb in ("add", "list"):
        work = f"`task {verb}`, {count:,} tasks"
        yield at_most(1 / factor, work, clock[verb], peer, clock[f"their {verb}"])


def _branches(box: Sandbox, culprit: int | None) -> list[str]:
    """Each adds a file of its own to `main`."""
    box.declare(
        "alice",
        trust=["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees"],
        workspace={"path": "../worktrees/{task}", "base": "main"},
        landing={"check": [CHECK], "review": "none"},
    )
    branches = [f"change-{n}" for n in range(BRANCHES)]
    for n, branch in enumerate(branches):
        box.git("switch", "-q", "-c", branch, "main")
        (box.root / (name := "bad" if n == culprit else branch)).write_text(f"{n}\n")
        box.git("add", name)
        box.git("commit", "-qm", f"Make change {n}")
    box.git("switch", "-q", "main")
    return branches


def _require_files(box: Sandbox, count: int) -> None:
    files = box.git("ls-tree", "--name-only", "main").split()
    assert len(files) == count and "bad" not in files, files
