"""Files that were moved out of removed worktrees. Only `worktree prune` deletes them."""

import os
import shutil
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from team.store.files import make_private
from team.store.paths import Place


class Rescued(NamedTuple):
    """What one removal saved."""

    task: str
    path: Path
    files: list[str]  # what stands at its top
    bytes: int

    @property
    def size(self) -> str:
        for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
            if self.bytes >= scale:
                return f"{self.bytes / scale:.1f} {unit}"
        return f"{self.bytes} B"


def next_folder(place: Place, task: str) -> Path:
    """Where the task's next rescue goes: `rescued/<task>/<time>`, which does not exist yet."""
    return _unused(_store(place) / task / time.strftime("%Y%m%dT%H%M%SZ", time.gmtime()))


def _unused(wanted: Path) -> Path:
    path, number = wanted, 1
    while os.path.lexists(path):
        number += 1
        path = wanted.with_name(f"{wanted.name}-{number}")
    return path


def move(files: Mapping[str, Path], destination: Path) -> None:
    """Move files into `destination`. Across volumes, each is copied whole before it is deleted."""
    # Were a `.gitignore` to go first, a rerun would take what it ignored for untracked work.
    for name in sorted(files, key=lambda name: name.endswith(".gitignore")):
        source, target = files[name], _unused(destination / name)
        make_private(target.parent)
        _make_writable(source.parent)
        if source.is_dir() and not source.is_symlink():  # moving a folder rewrites its `..`
            _make_writable(source)
        try:
            source.rename(target)
        except OSError:
            copy(source, target)
            erase(source)


def copy(source: Path, target: Path) -> None:
    """Copy all of it or none: a part would pass for the whole, and keep a full disk full."""
    target = _unused(target)
    try:
        make_private(target.parent)
        _copy_tree(source, target)
    except OSError as error:
        with suppress(OSError):
            erase(target)
            os.removedirs(target.parent)  # as far up as they are empty
        raise OSError(error.errno, error.strerror, error.filename2 or error.filename) from error


def _copy_tree(source: Path, target: Path) -> None:
    """Like `shutil.copytree`, but it stops at an error, and passes over sockets and pipes."""
    mode = source.lstat().st_mode
    if stat.S_ISDIR(mode):
        target.mkdir(0o700)
        for child in source.iterdir():
            _copy_tree(child, target / child.name)
        shutil.copystat(source, target)
    elif stat.S_ISREG(mode) or stat.S_ISLNK(mode):
        shutil.copy2(source, target, follow_symlinks=False)


def held(place: Place) -> list[Rescued]:
    """What each past removal saved."""
    return [
        Rescued(path.parent.name, path, sorted(os.listdir(path)), _size(path))
        for path in sorted(_store(place).glob("*/*/"))
    ]


def delete(rescued: Rescued) -> None:
    erase(rescued.path)
    with suppress(OSError):  # the task has other rescues
        rescued.path.parent.rmdir()


def erase(path: Path) -> None:
    """Delete it if it is there, with the read-only folders that some build tools leave."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        _make_writable(path)
        for inner, facts in walk(path):
            if stat.S_ISDIR(facts.st_mode):
                _make_writable(Path(inner))
        shutil.rmtree(path)


def _make_writable(folder: Path) -> None:
    with suppress(PermissionError):  # it is another user's
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(folder.stat().st_mode | stat.S_IRWXU)


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything readable below `folder`, at any depth, parents first. No link is followed."""
    pending = [str(folder)]
    while pending:
        parent, names = pending.pop(), []
        with suppress(OSError):
            names = os.listdir(parent)
        for name in names:
            try:
                facts = os.lstat(path := os.path.join(parent, name))
            except OSError:
                continue
            yield path, facts
            if stat.S_ISDIR(facts.st_mode):
                pending.append(path)


def _size(folder: Path) -> int:
    return sum(facts.st_size for _, facts in walk(folder) if not stat.S_ISDIR(facts.st_mode))


def _store(place: Place) -> Path:
    return place.data_store() / "rescued"
