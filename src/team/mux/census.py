"""Which processes exist. Importing psutil is slow: import this module late."""

from collections import defaultdict

import psutil

from team.mux.processes import Process, identify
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


def heirs() -> dict[str, list[Process]]:
    """The live processes, by the id of the launch or the run whose environment they inherited.

    Each has a `TMUX_TMPDIR` of its own that ends in its id. That gives away even a daemon that has
    left both its parent and its session.
    """
    found = defaultdict(list)
    for each in psutil.process_iter(["environ"]):
        folder = (each.info["environ"] or {}).get("TMUX_TMPDIR")
        if folder and (process := identify(each.pid)):
            found[folder.rpartition("/")[2]].append(process)
    return dict(found)
