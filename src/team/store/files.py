"""Private folders, bounded reads, and writes that a crash can't leave half done."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_DRAFT = ".team-draft"


def make_private(folder: Path) -> Path:
    """Create `folder` and its missing parents, each for the user alone."""
    if not folder.is_dir():
        make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def open_private(path: Path | str, flags: int) -> int:
    """An `opener` for `open`: the file is the user's alone, and a symlink is not followed."""
    return os.open(path, flags | os.O_NOFOLLOW | os.O_CLOEXEC, 0o600)


def read_input(name: str, most: int) -> bytes:
    """A file that the user named, or stdin for `-`. One byte past `most` shows it is too long."""
    with open(os.dup(0) if name == "-" else name, "rb") as file:
        return file.read(most + 1)


def read_json(path: Path) -> Any:
    """Raises OSError, or ValueError for whatever is wrong with the content."""
    try:
        return json.loads(path.read_bytes())
    except RecursionError as error:
        raise ValueError(str(error)) from None


def write_atomic(path: Path, text: str, mode: int = 0o600, *, replace: bool = True) -> None:
    """Readers see the old content or the new. Without `replace`, the first writer wins."""
    make_private(path.parent)
    try:
        with (
            _draft_of(path) as draft,
            open(draft, "x", encoding="utf-8", newline="", opener=open_private) as file,
        ):
            file.write(text)
            file.flush()
            os.fchmod(file.fileno(), mode)
            os.fsync(file.fileno())
            if replace:
                os.replace(draft, path)
            else:
                os.link(draft, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A name to write under. The last writer in a folder deletes the drafts of killed ones.

    Writers share a lock on the folder, so one that can take it alone knows that it is the last.
    """
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}{_DRAFT}")
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        with suppress(OSError):  # some file systems can't lock a folder
            fcntl.flock(folder, fcntl.LOCK_SH)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for name in os.listdir(folder):
                if name.endswith(_DRAFT):
                    os.unlink(name, dir_fd=folder)
        os.close(folder)
