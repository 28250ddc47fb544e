"""The folders that seats may work in.

An entry is absolute (`/…`, `~/…`) or, in older files, relative to the root: a legacy entry.
"""

import os
from functools import lru_cache
from pathlib import Path

from team.roster.model import Seat, Team
from team.roster.report import FileReport
from team.roster.sections import Fields
from team.store.paths import Place, lobby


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


@lru_cache(maxsize=256)  # most seats of a team name the same few folders
def from_root(place: Place, path: str) -> Path:
    return Path(os.path.normpath(place.root / path))


def worktrees_folder(team: Team, place: Place) -> Path | None:
    """The folder that holds each task's worktree."""
    if (path := team.workspace.path) is None:
        return None
    return from_root(place, path.removesuffix("{task}").replace("{repo}", team.project or ""))


def covers(team: Team, place: Place, path: Path) -> bool:
    """Whether `path`, with its symlinks resolved, is in a trusted folder."""
    path = real(path)
    folders = (folder_of(entry, place) for entry in team.trust)
    return any(path.is_relative_to(_anchored(folder)) for folder in folders)


def protecting(team: Team, place: Place, path: Path) -> str | None:
    """The entry of `workspace.protected` that holds `path`."""
    path = real(path)
    for entry in team.workspace.protected:
        if path.is_relative_to(real(from_root(place, entry))):
            return entry
    return None


def protected_start(team: Team, place: Place, seat: Seat) -> str | None:
    """Why the seat's own `cwd` refuses its launch."""
    folder = from_root(place, seat.cwd)
    is_exempt = seat.mode == "shared" or folder == place.root
    if is_exempt or (entry := protecting(team, place, folder)) is None:
        return None
    return f'seat {seat.name}: its cwd "{seat.cwd}" is inside the protected checkout "{entry}"'


def check_spelling(file: Fields, place: Place, report: FileReport) -> None:
    """Check how `trust` and the other folders are written. Every command applies these rules."""
    entries = [(index, entry) for index, entry in enumerate(file["trust"] or ()) if entry]
    relative = [entry for _, entry in entries if not is_absolute(entry)]
    if relative and (len(relative) < len(entries) or file["format"] == 2):  # it adds absolute ones
        message = "trust: absolute and relative entries can't be mixed"
        report.error(file.line_of("trust"), f'{message}: write "{relative[0]}" from / or ~/')
    for index, entry in entries:
        if fault := spelling_fault(entry, place):
            report.error(file.line_of("trust", index), f'trust: "{entry}" {fault}')


def spelling_fault(entry: str, place: Place) -> str | None:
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
    return breadth_fault(_expanded(entry), Path.home(), lobby())


def _past_the_root(entry: str, place: Place) -> str:
    """Less what it shares with the root, where `com~apple~CloudDocs` or `[old]` is just a name."""
    folder = _anchored(_expanded(entry))
    return str(folder.relative_to(os.path.commonpath([folder, place.root])))


def breadth_fault(folder: Path, home: Path, the_lobby: Path) -> str | None:
    if home.is_relative_to(folder):
        return "would cover the whole home"
    return "would cover the lobby and the approval store" if folder in the_lobby.parents else None


def _anchored(folder: Path) -> Path:
    """`folder` with only the links that lead to the home resolved, so a new link widens nothing."""
    shared = Path(os.path.commonpath([folder, Path.home()]))
    return real(shared) / folder.relative_to(shared)


def _expanded(entry: str) -> Path:
    start = Path.home() if entry.startswith("~") else Path("/")
    return start / entry.removeprefix("~").lstrip("/")


def real(path: Path) -> Path:
    return Path(os.path.realpath(path))
