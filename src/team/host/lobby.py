"""The lobby's folder: whether it is private and empty, so that every CLI can be trusted in it."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from team.host import git
from team.host.protocol import Lobby
from team.store.files import make_private
from team.store.paths import lobby, tilde


def check(allowed: Collection[str], *, make: bool) -> Lobby:
    if not (fault := _fault(allowed)) and make:
        make_private(lobby())
        fault = _fault(allowed)
    if fault or not lobby().exists():
        return Lobby(tilde(lobby()), fault)
    return Lobby(tilde(lobby()), None, [file for file in allowed if (lobby() / file).exists()])


def _fault(allowed: Collection[str]) -> str | None:
    try:
        return _path_fault() or _own_fault(allowed)
    except OSError as error:
        return f"{tilde(error.filename)} can't be read: {error.strerror}"


def _path_fault() -> str | None:
    home = Path.home()
    for folder in (*reversed(lobby().parents), lobby()):
        if home in folder.parents:
            with suppress(FileNotFoundError):
                if fault := _folder_fault(folder):
                    return fault
    for folder in (lobby().resolve(), *lobby().resolve().parents):
        if git.is_checkout(folder):
            return f"it is inside the git repository at {tilde(folder)}, which seats would work on"
    return None


def _folder_fault(folder: Path) -> str | None:
    facts = folder.lstat()
    if stat.S_ISLNK(facts.st_mode):
        return f"{tilde(folder)} is a symbolic link; put a real folder in its place"
    if not stat.S_ISDIR(facts.st_mode):
        return f"{tilde(folder)} is not a folder; move it aside"
    if facts.st_uid != os.geteuid():
        return f"{tilde(folder)} belongs to another user; take it back with chown"
    return None


def _own_fault(allowed: Collection[str]) -> str | None:
    if not lobby().exists():
        return None
    if (mode := stat.S_IMODE(lobby().stat().st_mode)) != 0o700:
        return f"its mode is {mode:04o}, not 0700; run `chmod 700 {tilde(lobby())}`"
    if stray := next(_strays(lobby(), allowed), None):
        return f"it is not empty; move {stray} out of it"
    return None


def _strays(folder: Path, allowed: Collection[str]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(lobby())
        if _is_mount_point(str(name), allowed):
            continue
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode) and any(name in Path(file).parents for file in allowed):
            yield from _strays(path, allowed)
        elif not (stat.S_ISREG(mode) and str(name) in allowed):
            yield name


def _is_mount_point(name: str, allowed: Collection[str]) -> bool:
    """An empty folder that a CLI's sandbox puts there for as long as a command runs."""
    path = lobby() / name
    try:
        return f"{name}/" in allowed and not path.is_symlink() and not os.listdir(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)  # the command has just ended
