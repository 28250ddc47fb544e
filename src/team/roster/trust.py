"""The folders that seats may work in.

An entry is absolute (`/…`, `~/…`) or, in older files, relative to the root: a legacy entry.
"""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from team.roster.model import Seat, Team
from team.roster.report import Report
from team.roster.sections import Fields
from team.store.paths import Place, lobby, tilde


def is_absolute(entry: str) -> bool:
    return entry.startswith(("/", "~"))


def is_legacy(team: Team) -> bool:
    """Whether `trust` is relative or absent. Nothing launches in either case."""
    return not any(map(is_absolute, team.trust))


def folder_of(entry: str, place: Place) -> Path:
    """The folder that an entry names, without looking at the disk."""
    if is_absolute(entry):
        return _expanded(entry)
    return from_root(place, entry.removesuffix("*"))


@cache  # asked several times for each seat, nearly always of the same few paths
def from_root(place: Place, path: str) -> Path:
    return Path(os.path.normpath(place.root / path))


def worktrees_folder(team: Team, place: Place) -> Path | None:
    """The folder that holds each task's worktree."""
    if (path := team.workspace.path) is None:
        return None
    return from_root(place, path.removesuffix("{task}").replace("{repo}", team.project or ""))


def covers(team: Team, place: Place, path: Path) -> bool:
    """Whether `path`, with its symlinks resolved, is in a trusted folder."""
    real = _real(path)
    folders = (folder_of(entry, place) for entry in team.trust)
    return any(real.is_relative_to(_anchored(folder)) for folder in folders)


def protecting(team: Team, place: Place, path: Path) -> str | None:
    """The entry of `workspace.protected` that holds `path`."""
    real = _real(path)
    for entry in team.workspace.protected:
        if real.is_relative_to(_real(from_root(place, entry))):
            return entry
    return None


def protected_start(team: Team, place: Place, seat: Seat) -> str | None:
    """Why the seat's own `cwd` refuses its launch."""
    folder = from_root(place, seat.cwd)
    is_exempt = seat.mode == "shared" or folder == place.root
    if is_exempt or (entry := protecting(team, place, folder)) is None:
        return None
    return f'seat {seat.name}: its cwd "{seat.cwd}" is inside the protected checkout "{entry}"'


def check_spelling(file: Fields, place: Place, report: Report) -> None:
    """The rules that every command applies."""
    entries = [(index, entry) for index, entry in enumerate(file["trust"] or ()) if entry]
    if len({is_absolute(entry) for _, entry in entries}) > 1:
        message = "trust: absolute and relative entries can't be mixed: make them all absolute"
        report.error(file.line_of("trust"), message)
    for index, entry in entries:
        if fault := _spelling_fault(entry, place):
            report.error(file.line_of("trust", index), f'trust: "{entry}" {fault}')


def _spelling_fault(entry: str, place: Place) -> str | None:
    segments = entry.split("/")
    if "`" in entry or "\t" in entry:
        return "can't hold a backtick or a tab"
    if not is_absolute(entry):
        fixed = "/".join(segments[:-1]) if segments[-1] == "*" else entry
        if "*" in fixed:
            return "may have * only as its whole last segment"
        is_above = set(os.path.normpath(fixed).split("/")) == {".."}
        return "is a parent of the project" if is_above else None
    chosen = _past_the_root(entry, place) if set(entry[1:]) & set("*?[]{}~") else ""
    if any(char in chosen for char in "*?[]{}"):
        return "can't hold a glob character: an entry covers all that is below it"
    if "." in segments or ".." in segments:
        return 'can\'t have a "." or ".." segment'
    if "~" in chosen or segments[0] not in ("", "~"):
        return 'may have "~" only as its whole first segment'
    return _breadth_fault(_expanded(entry), Path.home(), lobby())


def _past_the_root(entry: str, place: Place) -> str:
    """Less what it shares with the root, where `com~apple~CloudDocs` or `[old]` is just a name."""
    folder = _anchored(_expanded(entry))
    return str(folder.relative_to(os.path.commonpath([folder, place.root])))


def _breadth_fault(folder: Path, home: Path, the_lobby: Path) -> str | None:
    if home.is_relative_to(folder):
        return "would cover the whole home"
    return "would cover the lobby and the approval store" if folder in the_lobby.parents else None


def entry_fault(folder: Path, place: Place) -> str | None:
    """Why `folder` can't be an absolute entry on this machine."""
    if folder == lobby():  # its own gate says what is wrong with it, and how to repair that
        return None
    if fault := _spelling_fault(tilde(folder), place):
        return fault
    real = _real(folder)
    if fault := _breadth_fault(real, _real(Path.home()), _real(lobby())):
        return fault
    if real in place.root.parents:
        return "is a parent of the project"
    return _obstacle(folder)


def check_placement(team: Team, file: Fields, place: Place, report: Report) -> None:
    """The rules that need the project's root and the disk."""
    if any(entry is None for entry in file["trust"] or ()):
        return
    if team.trust and not is_legacy(team):
        for line, message in _absolute_faults(team, file, place):
            report.error(line, message)
    folder = worktrees_folder(team, place)
    if folder and (fault := _worktrees_fault(team, place, folder)):
        line = file["workspace"].line_of("path")
        report.error(line, f"workspace.path puts worktrees in {tilde(folder)}, which {fault}")


def _absolute_faults(team: Team, file: Fields, place: Place) -> Iterator[tuple[int | None, str]]:
    for index, entry in enumerate(team.trust):
        is_spelled_well = is_absolute(entry) and not _spelling_fault(entry, place)
        if is_spelled_well and (fault := entry_fault(_expanded(entry), place)):
            yield file.line_of("trust", index), f'trust: "{entry}" {fault}'
    if _real(lobby()) not in (_real(folder_of(entry, place)) for entry in team.trust):
        yield file.line_of("trust"), f"trust: must list the lobby {tilde(lobby())}"
    if not covers(team, place, place.root):
        yield file.line_of("trust"), f"trust: must list the project root {tilde(place.root)}"
    for seat in file["seats"] or ():
        folder = from_root(place, seat["cwd"] or ".")
        if folder != place.root and (fault := _uncovered(team, place, folder)):
            yield seat.line_of("cwd"), f'seat {seat["name"]}: cwd "{seat["cwd"]}" {fault}'


def _worktrees_fault(team: Team, place: Place, folder: Path) -> str | None:
    real = _real(folder)
    if real.is_relative_to(place.root):
        return "is inside the project"
    if real in place.root.parents:
        return "is a parent of the project: give them a folder of their own"
    protected = team.workspace.protected  # a list or an entry that was refused is None
    if protected and None not in protected and protecting(team, place, folder):
        return "is inside a protected checkout"
    return _uncovered(team, place, folder) if team.trust else None


def _uncovered(team: Team, place: Place, folder: Path) -> str | None:
    if obstacle := _obstacle(folder):
        return obstacle
    return None if covers(team, place, folder) else "is outside trust"


def _obstacle(folder: Path) -> str | None:
    """A link or a file on the way to `folder`. The home itself may be reached through links."""
    home = Path.home()
    for step in (*reversed(folder.parents), folder):
        if home.is_relative_to(step):
            continue
        if os.path.islink(step):
            return f"passes through the symbolic link {tilde(step)}: write {tilde(_real(folder))}"
        if os.path.exists(step) and not os.path.isdir(step):
            return f"passes through {tilde(step)}, which is not a folder"
    return None


def _anchored(folder: Path) -> Path:
    """`folder` with only the links that lead to the home resolved, so a new link widens nothing."""
    shared = Path(os.path.commonpath([folder, Path.home()]))
    return _real(shared) / folder.relative_to(shared)


def _expanded(entry: str) -> Path:
    start = Path.home() if entry.startswith("~") else Path("/")
    return start / entry.removeprefix("~").lstrip("/")


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))
