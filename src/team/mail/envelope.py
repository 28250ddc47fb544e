"""The text that a seat gets for a message.

It starts and ends with a plain word. At the start, `/` and `!` are commands in most CLIs; at the
end, `\\`, `$` and `@name` block Enter or open a menu.
"""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path

from team.mail.mailbag import Message
from team.screens.screen import pattern
from team.store.files import write_atomic
from team.store.paths import Place

# A paste enters the model's context whole and for good. A file it can search, or read in parts.
LONGEST_PASTE = 100_000
HEADING = r"Message from [^\n:]{1,80}:"
_ENDING = "-- end of message"
_FILE_SECONDS = 7 * 24 * 3600


def ending(message: Message) -> str:
    return f"{_ENDING} {message.id}"


def wrap(message: Message, body: str) -> str:
    """The id on both sides shows where the sender's words end, whatever they imitate."""
    gap = "\n" if "\n" in body else " "
    heading = f"Message from {message.sender_name} ({message.id}):"
    return gap.join((heading, _unforged(body), ending(message)))


def prepare(place: Place, message: Message, body: str) -> str:
    """The text to paste. A long message is put in a private file, which the text names."""
    if (folder := drop_folder(place, body)) is None:
        return wrap(message, body)
    _remove_old_files(folder)
    path = folder / f"{message.id}.txt"
    write_atomic(path, wrap(message, body) + "\n")
    return wrap(message, f"it is long ({len(body):,} characters), so read it in {path}")


def drop_folder(place: Place, body: str) -> Path | None:
    """Where a long message goes, seen to be writable. None for one that is pasted."""
    if len(body) <= LONGEST_PASTE:
        return None
    # In the project, because a CLI asks for permission to read anywhere else.
    folder = place.file.parent.resolve() / "send-drops"
    if folder.is_symlink():
        raise OSError(errno.ELOOP, "it is a symbolic link", str(folder))
    write_atomic(folder / ".gitignore", "*\n")
    return folder


def _unforged(body: str) -> str:
    return pattern(f"(?={HEADING}|{_ENDING})").sub("(quoted) ", body)


def _remove_old_files(folder: Path) -> None:
    for path in folder.glob("*.txt"):
        with suppress(OSError):
            if time.time() - os.lstat(path).st_mtime > _FILE_SECONDS:
                path.unlink()
