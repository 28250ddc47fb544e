"""What herdr can't remember about a launch: its tag, and how it ended.

Each launch has a private folder named after its terminal. herdr never reuses a terminal's id, so
a pane that it restored by itself has no ticket. A live handoff renames every terminal but keeps its
processes, and by those the ticket is found again.
"""

import os
import signal
from pathlib import Path
from typing import NamedTuple

from team.store.files import make_private, open_private
from team.store.paths import short_hash

_KILLED = 128 + signal.SIGKILL


class Ticket(NamedTuple):
    """The folder in which one launch keeps those facts."""

    folder: Path

    @staticmethod
    def of(tickets: Path, terminal: str) -> "Ticket":
        return Ticket(tickets / short_hash(terminal))

    @staticmethod
    def running_in(tickets: Path, shell: int) -> "Ticket | None":
        """The ticket whose own script runs below `shell`, whatever its terminal is called now."""
        for ticket in map(Ticket, tickets.glob("*")):
            if ticket.folder.is_dir() and ticket.shell == shell and (runner := ticket.runner):
                from team.host import processes

                described = processes.describe(runner)
                is_its_script = described and str(ticket.folder / "script") in described.arguments
                if is_its_script and processes.session_of(runner) == shell:
                    return ticket
        return None

    def issue(self, tag: str) -> None:
        make_private(self.folder)
        for name in ("probes", "program", "status"):  # shells fill these, whatever their umask
            self.write(name, "")
        self.write("pids", f"{os.getpid()}\n")
        self.write("tag", tag)

    def write(self, name: str, text: str) -> None:
        with open(self.folder / name, "wb", opener=open_private) as file:
            file.write(os.fsencode(text))

    def read(self, name: str) -> str:
        try:
            return os.fsdecode((self.folder / name).read_bytes())
        except FileNotFoundError:
            return ""

    def numbers(self, name: str) -> list[int]:
        return [int(word) for word in self.read(name).split() if word.isdecimal()]

    @property
    def tag(self) -> str:
        return self.read("tag")

    @property
    def shell(self) -> int | None:
        """The pane's first process."""
        return next(iter(self.numbers("shell")), None)

    @property
    def runner(self) -> int | None:
        """The script that waits in the pane for the launch line to end, once it has started."""
        pids = self.numbers("pids")
        return pids[-1] if len(pids) > 1 else None

    @property
    def program(self) -> int | None:
        """The launch line's own process, while it lives."""
        return next(filter(_exists, self.numbers("program")), None)

    @property
    def is_running(self) -> bool:
        """Whether the launch line still runs.

        Then the program is in front of its pane, because the runner keeps it there.
        """
        return bool(self.shell and self.program) and self.exit_status is None

    @property
    def exit_status(self) -> int | None:
        """How the launch ended.

        None while the process in charge lives: first the opener, then the runner.
        """
        # Asked before the status is read, which a runner writes just before it ends.
        pids = self.numbers("pids")
        is_abandoned = bool(pids) and not _exists(pids[-1])
        if statuses := self.numbers("status"):
            return statuses[0]
        return _KILLED if is_abandoned else None


def discard(folder: Path) -> None:
    import shutil

    shutil.rmtree(folder, ignore_errors=True)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    return True
