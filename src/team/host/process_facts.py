"""What is known of a process, as plain data. Placing a caller needs no more of a host than this."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from team.text import epoch_of

_SLACK_SECONDS = 2  # Linux dates a start from the boot, which it knows only to the second


class Process(NamedTuple):
    """An identity that outlasts pid reuse, a reboot and a step of the clock."""

    pid: int
    stamp: str


class Description(NamedTuple):
    """What a process is called, and its arguments."""

    pid: int
    name: str  # fit to print
    names: tuple[str, ...]  # all that it goes by: its own, its command's and its script's
    arguments: list[str]
    session: int | None  # the pid that leads its terminal session, or led it

    def goes_by(self, names: Collection[str]) -> bool:
        return any(name in names for name in self.names)


class Census(NamedTuple):
    """The live processes at one moment."""

    starts: Mapping[str, float]  # by pid, in seconds since the epoch

    def still_runs(self, pid: int, at: str) -> bool:
        """Whether the process that had `pid` at the time `at` is among them."""
        start = self.starts.get(str(pid))
        return start is not None and start <= epoch_of(at) + _SLACK_SECONDS
