"""The lobby: one empty, private folder that every CLI can be trusted in once."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from team.agents import profiles
from team.doctor.finding import DoctorFinding, miss, note, ok
from team.errors import Refused
from team.host import git
from team.store.files import make_private
from team.store.paths import lobby, tilde


def problem() -> str | None:
    """Why no seat may start there, with the repair. A lobby that is yet to be made is fine."""
    try:
        fault = _path_fault() or _own_fault()
    except OSError as error:
        fault = f"{tilde(error.filename)} can't be read: {error.strerror}"
    return f"the lobby {tilde(lobby())}: {fault}" if fault else None


def prepare() -> Path:
    """The lobby, made if it is absent and checked afresh."""
    if not (fault := problem()):
        make_private(lobby())
        fault = problem()
    if fault:
        raise Refused("lobby", fault)
    return lobby()


def findings() -> Iterator[DoctorFinding]:
    name = f"the lobby {tilde(lobby())}"
    if fault := problem():
        yield miss(fault)
    elif not lobby().exists():
        yield ok(f"{name}: will be created at the first launch")
    else:
        yield ok(f"{name}: verified")
        for file, cli in _kept_by_clis().items():
            if (lobby() / file).exists() and not file.endswith((".lock", "/")):
                reach = "it applies to every seat that starts there, in any project"
                yield note(f"{name}: {cli} keeps {file} in it; {reach}")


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


def _own_fault() -> str | None:
    if not lobby().exists():
        return None
    if (mode := stat.S_IMODE(lobby().stat().st_mode)) != 0o700:
        return f"its mode is {mode:04o}, not 0700; run `chmod 700 {tilde(lobby())}`"
    if stray := next(_strays(lobby()), None):
        return f"it is not empty; move {stray} out of it"
    return None


def _strays(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        name, kept = path.relative_to(lobby()), _kept_by_clis()
        if _is_mount_point(str(name)):
            continue
        mode = path.lstat().st_mode
        if stat.S_ISDIR(mode) and any(name in Path(file).parents for file in kept):
            yield from _strays(path)
        elif not (stat.S_ISREG(mode) and str(name) in kept):
            yield name


def _is_mount_point(name: str) -> bool:
    """An empty folder that a CLI's sandbox puts there for as long as a command runs."""
    path = lobby() / name
    try:
        return f"{name}/" in _kept_by_clis() and not path.is_symlink() and not os.listdir(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)  # the command has just ended


def _kept_by_clis() -> dict[str, str]:
    """Every project shares the lobby, so every profile counts."""
    return {file: cli for cli in profiles.names() for file in profiles.load(cli).lobby_files}
