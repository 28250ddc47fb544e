"""The events that hooks have left in a launch's scratch folder, and that nobody has taken in yet.

Starting Python costs more than a CLI's whole turn. So a hook that only reports runs `spool.sh`,
which writes a file, and the next reader of the launch's signals does the work.
"""

import json
import os
import shlex
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from team.agents.protocol import Setup
from team.store.files import write_atomic

_PREFIX = "event."
_END = b"\n.\n"
_OWN_LINE_FILE = "own-line.sh"
_WRITING_SECONDS = 60  # after which a file without its end will never get one


class Event(NamedTuple):
    """One hook's input."""

    at: float
    file: Path
    text: str

    @property
    def id(self) -> str:
        return f"{self.file.name} {self.at}"

    def parsed(self) -> Any:
        """A prompt's event is a line for each field, and for the end of each message in it."""
        if not self.text.startswith(('"', "--")):
            return json.loads(self.text)
        lines = self.text.split("\n")
        fields = ",".join(line for line in lines if line.startswith('"'))
        prompt = "\n".join(line for line in lines if not line.startswith('"'))
        return json.loads(f"{{{fields}}}") | {"prompt": prompt}


def line(setup: Setup, kind: Literal["prompt", "status", "other"]) -> str:
    """The shell line for a hook that only reports.

    A shell exits with 2 for a missing script, and a CLI takes that for a refusal.
    """
    script = str(Path(__file__).with_suffix(".sh"))
    command = shlex.join(["/bin/sh", script, kind, setup.scratch, *setup.hook])
    return f"test ! -e {shlex.quote(script)} || exec {command}"


def names(scratch: Path) -> list[str]:
    with suppress(OSError):
        return [name for name in os.listdir(scratch) if name.startswith(_PREFIX)]
    return []


def events(scratch: Path) -> list[Event]:
    """Those that are whole, oldest first."""
    found = []
    for file in (scratch / name for name in names(scratch)):
        with suppress(OSError):
            content, at = file.read_bytes(), file.stat().st_mtime
            if content.endswith(_END):
                found.append(Event(at, file, content.removesuffix(_END).decode(errors="replace")))
            elif time.time() - at > _WRITING_SECONDS:
                file.unlink()
    return sorted(found)


def remove(taken: Iterable[Event]) -> None:
    for event in taken:
        event.file.unlink(missing_ok=True)


def name_own_line(setup: Setup, command: str, sources: Sequence[Path], read_at: float) -> None:
    """Have `spool.sh` run the user's status line, until one of the files behind it changes."""
    file = Path(setup.scratch, _OWN_LINE_FILE)
    tests = (
        f"[ -e {name} ] && [ {shlex.quote(str(file))} -nt {name} ]"
        if os.path.exists(source)
        else f"[ ! -e {name} ]"
        for source in sources
        for name in [shlex.quote(str(source))]
    )
    with suppress(OSError):
        write_atomic(file, " &&\n".join([*tests, f"own_line={shlex.quote(command)}\n"]))
        os.utime(file, (read_at, read_at - 1))  # a file's time can trail the clock
