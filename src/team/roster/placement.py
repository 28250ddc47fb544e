"""The rules on a file's folders that need the project's root and the disk.

They are for commands that approve or launch. The others must work on any checkout, as in CI.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from team.roster import trust
from team.roster.model import Team
from team.roster.report import FileReport
from team.roster.sections import Fields
from team.roster.trust import real
from team.store.paths import Place, lobby, tilde


class _Faults(NamedTuple):
    trust: list[tuple[int | None, str]]  # each with its entry's index, if it is about one
    cwds: dict[str, str]  # by `cwd`
    worktrees: str | None


def is_sound(team: Team, place: Place) -> bool:
    return not any(_faults(team, place))


def check(team: Team, file: Fields, place: Place, report: FileReport) -> None:
    """Report each fault at its line. `team` may be what is left of a file with other faults."""
    if file["trust"] is None or None in file["trust"]:
        return
    faults = _faults(team, place)
    for index, fault in faults.trust:
        if faults.worktrees and index is not None and index >= len(file["trust"]):
            continue  # the entry was derived from that path
        report.error(file.line_of("trust", index), f"trust: {fault}")
    for seat in file["seats"] or ():
        if why := faults.cwds.get(seat["cwd"]):
            report.error(seat.line_of("cwd"), f'seat {seat["name"]}: cwd "{seat["cwd"]}" {why}')
    if faults.worktrees:
        report.error(file["workspace"].line_of("path"), faults.worktrees)


def entry_fault(folder: Path, place: Place) -> str | None:
    """Why `folder` can't be an absolute entry of `trust` on this machine."""
    if folder == lobby():  # its own gate says what is wrong with it, and how to repair that
        return None
    if fault := trust.spelling_fault(tilde(folder), place):
        return fault
    if fault := trust.breadth_fault(real(folder), real(Path.home()), real(lobby())):
        return fault
    if real(folder) in place.root.parents:
        return "is a parent of the project"
    return _obstacle(folder)


def _faults(team: Team, place: Place) -> _Faults:
    folder, worktrees = trust.worktrees_folder(team, place), None
    if folder and (fault := _worktrees_fault(team, place, folder)):
        worktrees = f"workspace.path puts worktrees in {tilde(folder)}, which {fault}"
    if trust.is_legacy(team):
        return _Faults([], {}, worktrees)
    return _Faults(list(_trust_faults(team, place)), dict(_cwd_faults(team, place)), worktrees)


def _trust_faults(team: Team, place: Place) -> Iterator[tuple[int | None, str]]:
    for index, entry in enumerate(team.trust):
        if not trust.is_absolute(entry):
            continue
        # A misspelt entry that was written has this very error already, and gets no second.
        fault = trust.spelling_fault(entry, place)
        if fault := fault or entry_fault(trust.folder_of(entry, place), place):
            yield index, f'"{entry}" {fault}'
    listed = (real(trust.folder_of(entry, place)) for entry in team.trust)
    if team.needs_lobby and real(lobby()) not in listed:
        yield None, f"must list the lobby {tilde(lobby())}"
    if not trust.covers(team, place, place.root):
        yield None, f"must list the project root {tilde(place.root)}"


def _cwd_faults(team: Team, place: Place) -> Iterator[tuple[str, str]]:
    for cwd in {seat.cwd for seat in team.seats.values() if seat.cwd}:
        folder = trust.from_root(place, cwd)
        if folder != place.root and (fault := _uncovered(team, place, folder)):
            yield cwd, fault


def _worktrees_fault(team: Team, place: Place, folder: Path) -> str | None:
    if real(folder).is_relative_to(place.root):
        return "is inside the project: use a path such as ../worktrees/{repo}/{task}"
    if real(folder) in place.root.parents:
        return "is a parent of the project: give them a folder of their own"
    protected = team.workspace.protected  # a list or an entry that was refused is None
    if protected and None not in protected and trust.protecting(team, place, folder):
        return "is inside a protected checkout"
    return _uncovered(team, place, folder) if team.trust else None


def _uncovered(team: Team, place: Place, folder: Path) -> str | None:
    if obstacle := _obstacle(folder):
        return obstacle
    is_covered = trust.covers(team, place, folder)
    return None if is_covered else f"is outside trust: add {tilde(folder)} to it"


def _obstacle(folder: Path) -> str | None:
    """A link or a file on the way to `folder`. The home itself may be reached through links."""
    home = Path.home()
    for step in (*reversed(folder.parents), folder):
        if home.is_relative_to(step):
            continue
        if os.path.islink(step):
            return f"passes through the symbolic link {tilde(step)}: write {tilde(real(folder))}"
        if os.path.exists(step) and not os.path.isdir(step):
            return f"passes through {tilde(step)}, which is not a folder"
    return None
