"""Which processes exist. Importing psutil is slow: import this module late."""

import psutil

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
