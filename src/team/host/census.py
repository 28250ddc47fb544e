"""Scans of every process. Importing psutil is slow: import this module late."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

from team.host.processes import Process, identify
from team.text import epoch_of

_SLACK_SECONDS = 2  # Linux dates a start from the boot, which it knows only to the second


class Census:
    """The live processes at one moment."""

    def __init__(self) -> None:
        self.starts: dict[int, float] = {
            process.pid: process.info["create_time"] or 0
            for process in psutil.process_iter(["create_time", "status"])
            if process.info["status"] != psutil.STATUS_ZOMBIE
        }

    def still_runs(self, pid: int, at: str) -> bool:
        """Whether the process that had `pid` at the time `at` is among them."""
        return pid in self.starts and self.starts[pid] <= epoch_of(at) + _SLACK_SECONDS


def processes_by_launch() -> dict[str, list[Process]]:
    """The live processes, by the scratch folder's name in the environment that they inherited.

    Each launch and each run has one of its own as its `TMUX_TMPDIR`. That gives away even a daemon
    that has left both its parent and its session.
    """
    found = defaultdict(list)
    for each in psutil.process_iter(["environ"]):
        folder = (each.info["environ"] or {}).get("TMUX_TMPDIR")
        if folder and (process := identify(each.pid)):
            found[folder.rpartition("/")[2]].append(process)
    return dict(found)


def working_in(folder: Path) -> list[str]:
    """Every other process that works in `folder` or below it, as `name (pid 12)`."""
    real = folder.resolve()
    found = []
    for pid in set(psutil.pids()) - {os.getpid()}:
        with suppress(psutil.Error):  # it has just ended, or is another user's
            process = psutil.Process(pid)
            # `git worktree add` fills a folder, or clears it away, from outside.
            is_making_it = process.name() == "git" and str(folder) in process.cmdline()
            if is_making_it or Path(process.cwd()).is_relative_to(real):
                found.append(f"{process.name()} (pid {pid})")
    return sorted(found)
