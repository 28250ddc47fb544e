"""Large repositories and stores, each beside the least that reading them can cost."""

import time
from collections.abc import Iterator
from contextlib import suppress

import psutil

from bench import teams
from bench.cases import audit, git
from bench.clock import Clock, fewer
from bench.report import Row, at_most, at_most_over, within
from tests.support.sandbox import Sandbox


def check(rounds: int) -> Iterator[Row]:
    clock = Clock()
    with teams.sandbox() as box:
        git.build_history(box, 100_000)
        for _ in range(rounds):
            clock.time("git", box, git.CHECK_FLOOR, shows="Make change", times=100_000)
            clock.time("all", box, git.CHECK, shows="100000 commits checked: ok")
        some, whole = (_own_megabytes(box, f"main~{count}..main") for count in (10_000, 100_000))
        for name, (patterns, flags, refused) in git.HARD_CHECKS.items():
            box.declare("alice", identity={"forbidden": patterns})
            for _ in range(rounds):
                clock.time(("git", name), box, git.CHECK_FLOOR, shows="Make change")
                clock.time(name, box, [*git.CHECK, *flags], shows=f"{refused} commits ref", code=1)
    yield at_most(2, "`check`, 100,000 commits", clock["all"], "`git log`", clock["git"])
    for name in git.HARD_CHECKS:
        work = f"`check`, 100,000 commits, {name}"
        yield at_most(2, work, clock[name], "`git log`", clock["git", name])
    yield at_most(1.1, "`check`, 100,000 commits: own memory", whole, "10,000", some, "MB")
    work, peaks = "`check`, 100,000 commits: its git's memory", clock.megabytes
    yield Row(work, peaks["all"], "`git log`", peaks["git"], unit="MB")


def worktree(rounds: int) -> Iterator[Row]:
    clock = Clock()
    with teams.sandbox() as box:
        git.build_checkout(box, 10_000)
        for number in range(rounds):
            floor = " && ".join(map(" ".join, git.worktree_new_floor(f"raw-{number}")))
            clock.time("git", box, ["sh", "-c", floor], shows="HEAD is now at")
            clock.time("team", box, git.worktree_new(f"task-{number}"), shows="worktrees/task")
    work = "`worktree new`, 10,000 files"
    yield at_most_over(0.15, work, clock["team"], "its git commands", clock["git"])


def fleet(rounds: int) -> Iterator[Row]:
    clock = Clock()
    stores = {
        "both": (rounds, {"facts": 9_999, "runs": 9_999}),
        "100,000 facts": (fewer(rounds), {"facts": 100_000, "runs": 0}),
        "1,000,000 facts": (1, {"facts": 1_000_000, "runs": 0}),
        "500 leased worktrees": (rounds, {"facts": 3, "runs": 0, "worktrees": 500}),
        "5,000 leased worktrees": (rounds, {"facts": 3, "runs": 0, "worktrees": 5_000}),
    }
    for name, (repeats, counts) in stores.items():
        with teams.sandbox() as box:
            audit.build_store(box.base, **counts)
            doctor = audit.doctor_command(box.base, max(counts["facts"], 10_000))
            for _ in range(repeats):
                clock.time(name, box, doctor, shows="findings=0")
                if name == "both":
                    clock.time("floor", box, audit.floor_command(box.base), shows="")
    work = "`fleet-doctor`, 9,999 facts and 9,999 runs"
    yield at_most(1.2, work, clock["both"], "parsing and hashing", clock["floor"])
    _, *series = stores
    for few, many in zip(series[::2], series[1::2], strict=True):
        yield at_most(12, f"`fleet-doctor`, {many}", clock[many], few, clock[few])
    peak = clock.megabytes["1,000,000 facts"]
    yield within(500, "`fleet-doctor`, 1,000,000 facts: memory", peak, "MB")


def _own_megabytes(box: Sandbox, commits: str) -> float:
    """The stopwatch's peak would be that of git, which holds every commit that it has walked."""
    running, sizes = box.start("check", commits), []
    with suppress(psutil.NoSuchProcess):
        while True:
            sizes.append(psutil.Process(running.pid).memory_info().rss)
            time.sleep(0.002)
    assert running.wait().code == 0
    return max(sizes) / 1e6
