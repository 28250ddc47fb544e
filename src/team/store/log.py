"""`team.log`: one line for each thing done, for people. It never holds a screen or a message."""

from contextlib import suppress
from pathlib import Path

from team.store.files import open_private
from team.store.paths import Place
from team.text import printable, timestamp

ROTATE_AT = 1_000_000


def generations(place: Place) -> list[Path]:
    """The log's files, oldest first."""
    return [place.log.with_name(place.log.name + suffix) for suffix in (".2", ".1", "")]


def write(place: Place, command: str, caller: str, *lines: str) -> None:
    """Append lines to the log. Best effort: a log that can't be written must not stop the work."""
    prefix = f"{timestamp()} {command} [{caller}] "
    text = "".join(prefix + printable(line).replace("\n", " ") + "\n" for line in lines)
    with suppress(OSError):
        _rotate(place)
    with suppress(OSError), open(place.log, "ab", opener=open_private) as file:
        file.write(text.encode(errors="replace"))


def _rotate(place: Place) -> None:
    oldest, older, current = generations(place)
    if current.stat().st_size >= ROTATE_AT:
        with suppress(FileNotFoundError):
            older.replace(oldest)
        current.replace(older)
