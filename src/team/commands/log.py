"""`team log`: the project's log, across its rotations."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from team.commands.call import Call
from team.errors import Refused, Unreadable, UsageError
from team.roster.load import read_text
from team.store import log
from team.store.files import open_private
from team.text import did_you_mean

_POLL_SECONDS = 0.2
_RECENT_BYTES = 100_000  # about a thousand lines
_LINE = r"(?P<at>\S+) (?P<command>[a-z ]+) \[(?P<caller>[^\]]*)\] (?P<text>.*)"


class Log(NamedTuple):
    """The result of `team log`."""

    file: Path
    seat: str | None
    lines: list[str]

    @property
    def entries(self) -> list[dict[str, str | None]]:
        return [fields_of(line) for line in self.lines]


def run(call: Call, *, seat: str | None, follow: bool, whole: bool) -> Log:
    if follow and not call.console.owns_output:
        raise UsageError("--follow never ends, so it can't make the one document of --json")
    place, is_wanted = call.place, naming(seat) if seat else bool
    if not any(path.exists() for path in log.generations(place)):
        read_text(place)  # to tell a team that has logged nothing from no team
    with closing(Tail(log.generations(place))) as tail:
        if not (whole or seat) and tail.skip_all_but(_RECENT_BYTES):
            call.console.warn("earlier lines are left out; --all prints them")
        while follow:
            for line in filter(is_wanted, tail.read()):
                call.console.say(line)
            time.sleep(_POLL_SECONDS)
        lines = list(filter(is_wanted, tail.read()))
    if seat and not lines:
        _require_declared(call, seat)
    return Log(place.log, seat, lines)


def fields_of(line: str) -> dict[str, str | None]:
    """Split a line of the log into its fields.

    A line in another form, such as one that a full disk cut short, is all text.
    """
    parts = re.fullmatch(_LINE, line)
    if parts:
        return parts.groupdict()
    return {"at": None, "command": None, "caller": None, "text": line}


def naming(seat: str) -> Callable[[str], bool]:
    """Whether a line's caller or text has this whole name: `dev` is not in `dev-2` or `dev.b`."""
    name = re.compile(rf"(?<![\w.-]){re.escape(seat)}(?!\.?[\w-])")

    def names(line: str) -> bool:
        if seat not in line:
            return False
        fields = fields_of(line)
        return seat == fields["caller"] or bool(name.search(str(fields["text"])))

    return names


def _require_declared(call: Call, seat: str) -> None:
    with suppress(Unreadable):  # the log is wanted most when the file is broken
        if seat not in (seats := call.project.team.seats):
            hint = did_you_mean(seat, list(seats))
            raise Refused("unknown", f'there is no seat "{seat}" in this team or its log{hint}')


class Tail:
    """Follows the log, and gives each whole line once.

    Files stay open, so that a rotation neither hides nor repeats one.
    """

    def __init__(self, oldest_first: list[Path]) -> None:
        self._paths = oldest_first
        self._files: dict[int, BinaryIO] = {}  # by inode, oldest first

    def read(self) -> Iterator[str]:
        present = self._open_new()
        for inode, file in list(self._files.items()):
            if os.fstat(file.fileno()).st_size < file.tell():  # somebody emptied it
                file.seek(0)
            *lines, unfinished = file.read().split(b"\n")
            file.seek(-len(unfinished), os.SEEK_CUR)
            yield from (line.decode(errors="replace").removesuffix("\r") for line in lines)
            if inode not in present:
                self._files.pop(inode).close()

    def skip_all_but(self, size: int) -> bool:
        """Start at a whole line within the last `size` bytes. False if that leaves nothing out."""
        self._open_new()
        for file in reversed(self._files.values()):
            length = file.seek(0, os.SEEK_END)
            if file.seek(max(0, length - max(0, size))):
                file.readline()
            size -= length
        return size < 0

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def _open_new(self) -> set[int]:
        found: dict[int, BinaryIO] = {}
        for path in reversed(self._paths):  # the way that files move, so none slips past
            with suppress(FileNotFoundError):
                file = open(open_private(path, os.O_RDONLY | os.O_NONBLOCK), "rb")  # noqa: SIM115
                inode = os.fstat(file.fileno()).st_ino
                if found.setdefault(inode, self._files.get(inode, file)) is not file:
                    file.close()
        self._files |= dict(reversed(found.items()))
        return set(found)
