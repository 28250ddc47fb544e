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
    """`rescued/<task>/<time>`, which does not exist yet."""
    now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    path, number = _store(place) / task / now, 1
    while path.exists():
        number += 1
        path = path.with_name(f"{now}-{number}")
    return path


def move(files: Mapping[str, Path], destination: Path) -> None:
    """Across volumes, each is copied in full before its original is deleted."""
    # Were a `.gitignore` to go first, a rerun would take what it ignored for untracked work.
    for name in sorted(files, key=lambda name: name.endswith(".gitignore")):
        shutil.move(files[name], make_private((destination / name).parent) / Path(name).name)


def copy(folder: Path, names: list[str], destination: Path) -> None:
    for name in names:
        shutil.copy2(folder / name, make_private((destination / name).parent))


def held(place: Place) -> list[Rescued]:
    return [
        Rescued(path.parent.name, path, sorted(os.listdir(path)), _size(path))
        for path in sorted(_store(place).glob("*/*/"))
    ]


def delete(rescued: Rescued) -> None:
    erase(rescued.path)
    with suppress(OSError):  # the task has other rescues
        rescued.path.parent.rmdir()


def erase(folder: Path) -> None:
    """Delete a folder if it is there, with the read-only folders that some build tools leave."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        for path, facts in walk(folder):
            if stat.S_ISDIR(facts.st_mode):
                os.chmod(path, 0o700)
        shutil.rmtree(folder)


def walk(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Everything below `folder`, parents first. No link is followed."""
    for parent, folders, files in os.walk(folder):
        for name in (*folders, *files):
            path = os.path.join(parent, name)
            with suppress(FileNotFoundError):
                yield path, os.lstat(path)


def _size(folder: Path) -> int:
    return sum(facts.st_size for _, facts in walk(folder) if not stat.S_ISDIR(facts.st_mode))


def _store(place: Place) -> Path:
    return place.data_store() / "rescued"
