"""The text that a seat gets for a message.

It starts and ends with a plain word. At the start, `/` and `!` are commands in most CLIs; at the
end, `\\`, `$` and `@name` block Enter or open a menu.
"""

import errno
import os
import time
from contextlib import suppress
from pathlib import Path

from team.agents.signals import MESSAGE_END
from team.host.protocol import System
from team.mail.mailbag import Message
from team.screens.box import Box
from team.screens.screen import pattern
from team.seats.view import SeatView
from team.store.files import write_atomic
from team.store.paths import Place

# A paste enters the model's context whole and for good. A file it can search, or read in parts.
LONGEST_PASTE = 100_000
_LONGEST_UNFOLDED = 2000  # a box that has no chips could never show more
HEADING = r"Message from [^\n:]{1,80}:"
_FILE_SECONDS = 7 * 24 * 3600


def ending(message: Message) -> str:
    return f"{MESSAGE_END} {message.id}"


def wrap(message: Message, body: str, *, on_one_line: bool = True) -> str:
    """A message's body with its sender and its id.

    The id on both sides shows where the sender's words end, whatever they imitate.
    """
    gap = " " if on_one_line and "\n" not in body else "\n"
    heading = f"Message from {message.sender_name} ({message.id}):"
    return gap.join((heading, _unforged(body), ending(message)))


def ids_in(words: str) -> list[str]:
    """The ids of the messages that `words` begin or end, wherever their rows were broken."""
    return pattern(r"(?:\(|message)([0-9a-f]{10})").findall("".join(words.split()))


def pastes(folder: Path, message: Message, body: str, box: Box) -> list[str]:
    """Every text that may carry a message, with the one that `box` is likeliest to prove first.

    A text that the box would scroll or draw in its own way is made to show as one chip. The last
    resort is a line that names a file in `folder`, which `store` or `send` writes.
    """
    longest = LONGEST_PASTE if box.shape.chip else _LONGEST_UNFOLDED
    pointer = f"it has {len(body):,} characters, so read it in {_file_of(folder, message)}"
    texts = []
    for words in [body, pointer] if len(body) <= longest else [pointer]:
        plain = box.shape.without_attachments(wrap(message, words))
        spread = box.shape.without_attachments(wrap(message, words, on_one_line=False))
        folded = box.shape.folded(plain) or box.shape.folded(spread) or plain
        # Several lines would become a chip anyway, but one that can't be told from a person's.
        needs_count = box.shape.counts_blank_lines and "\n" in plain
        is_plain_best = box.has_room_for(plain) and not needs_count
        texts += [plain, folded] if is_plain_best else [folded, plain]
    return list(dict.fromkeys(texts))


def store(place: Place, message: Message, body: str, text: str) -> None:
    """Write the message to a private file, if `text` names that."""
    if str(path := _file_of(_folder(place), message)) in text:
        _remove_old_files(_made_folder(place))
        write_atomic(path, wrap(message, body) + "\n")


def send(host: System, folder: Path, message: Message, body: str, text: str) -> None:
    """`store`, for a seat on a far host."""
    if str(path := _file_of(folder, message)) in text:
        host.put([], {str(folder / ".gitignore"): "*\n", str(path): wrap(message, body) + "\n"})


def folder_for(place: Place, view: SeatView) -> Path:
    """Where the seat finds its long messages: for a far one, in its clone."""
    return Path(view.require_pane().folder, ".agents/send-drops") if view.host else _folder(place)


def require_room(place: Place, body: str) -> None:
    """Raise `OSError` if a message is too long to paste, and no file can be written for it."""
    if len(body) > LONGEST_PASTE:
        _made_folder(place)


def _file_of(folder: Path, message: Message) -> Path:
    return folder / f"{message.id}.txt"


def _folder(place: Place) -> Path:
    """In the project, because a CLI asks for permission to read anywhere else."""
    return place.file.parent.resolve() / "send-drops"


def _made_folder(place: Place) -> Path:
    folder = _folder(place)
    if folder.is_symlink():
        raise OSError(errno.ELOOP, "it is a symbolic link", str(folder))
    write_atomic(folder / ".gitignore", "*\n")
    return folder


def _unforged(body: str) -> str:
    return pattern(f"(?={HEADING}|{MESSAGE_END})").sub("(quoted) ", body)


def _remove_old_files(folder: Path) -> None:
    for path in folder.glob("*.txt"):
        with suppress(OSError):
            if time.time() - os.lstat(path).st_mtime > _FILE_SECONDS:
                path.unlink()
