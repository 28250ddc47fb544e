"""What is on disk below a folder, while a watch may be writing there."""

import os
from contextlib import suppress
from pathlib import Path


def holding(folder, secret):
    """The names of the files that hold `secret`. A database's journal counts as the database."""
    found = _each(
        folder, lambda path: _is_plain_file(path) and secret.encode() in path.read_bytes()
    )
    return sorted({path.name.removesuffix("-journal") for path in found})


def shared(folder):
    """What other users may open."""
    return _each(folder, lambda path: path.lstat().st_mode & 0o077)


def _is_plain_file(path):
    return path.is_file() and not path.is_symlink()


def _each(folder, condition):
    found = []
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            with suppress(FileNotFoundError):  # a draft, renamed since it was listed
                found += filter(condition, [Path(parent, name)])
    return found
