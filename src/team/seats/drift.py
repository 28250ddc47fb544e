"""What a seat was launched with, and whether a launch would be the same today.

The pane's tag carries it, so it outlives the state.
"""

import os
import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import team
from team.authority.ranks import rank_of
from team.host.tags import Origin, Tag
from team.project import Project
from team.roster.model import Seat, Team
from team.seats import folders, rules
from team.seats.view import SeatView
from team.store.paths import Place, short_hash


class _Roster(NamedTuple):
    """All that a seat's settings are made from. It is the key of their cache."""

    team: Team
    place: Place

    def __hash__(self) -> int:
        return hash(self.place)  # a team holds dicts, so it can only be compared


def origin_of(project: Project, seat: Seat, worktree: Path | None, task: str | None) -> Origin:
    """What a launch that this process makes now would be made with."""
    install = {path: _stamp(path) for path in (sys.executable, team.__file__)}
    settings = _settings(project.team, project.place, seat, worktree, task)
    origin = Origin(settings=settings, install=install)
    if task:
        origin["task"] = task
    return origin


def of_seat(project: Project, view: SeatView) -> str | None:
    """Why a running seat needs a restart, in words that follow its name."""
    tag = view.require_pane().tag
    return _drift_in(project)(tag, view.seat, view.worktree, view.task, view.host)


@lru_cache(maxsize=1)  # the watch asks at every pass, of a project that it renews each heartbeat
def _drift_in(project: Project) -> Callable[..., str | None]:
    settings_of = _settings_in(_Roster(project.team, project.place))
    return cache(partial(_drift, project, settings_of, cache(_stamp)))


@lru_cache(maxsize=1)  # it also makes a project for each `status`, nearly always of the same roster
def _settings_in(roster: _Roster) -> Callable[..., dict[str, str]]:
    return lru_cache(maxsize=4096)(partial(_settings, *roster))


def _drift(
    project: Project,
    settings_of: Callable[..., dict[str, str]],
    stamp_of: Callable[[str], int],
    text: str,
    seat: Seat | None,
    worktree: str | None,
    task: str | None,
    host: str | None,
) -> str | None:
    if (tag := Tag.parse(text)) is None or seat is None:  # the original tool's seats carry no tag
        return None
    if tag.origin is None:
        return "was launched by an earlier version of team, whose hooks and tools are gone"
    # A far seat's hooks run from a copy on its host, and no path in its tag is ours to look at.
    install = {} if host else tag.origin["install"]
    if any(stamp_of(path) != stamp for path, stamp in install.items()):
        return "has hooks and tools from an install of team that was moved or replaced since"
    if project.approved is None:
        return None
    then, now = tag.origin["settings"], settings_of(seat, worktree, task)
    if changed := [name for name in now if then.get(name) != now[name]]:
        return f"was launched before the approved change to its {', '.join(changed)}"
    return None


def _settings(
    team: Team, place: Place, seat: Seat, worktree: Path | str | None, task: str | None
) -> dict[str, str]:
    """A digest of each approved value that only a launch applies."""
    # A lead needs no restart when a teammate comes or goes.
    told = rules.text(team, place, seat, worktree, task, with_teammates=False)
    values = {
        "CLI": seat.cli,
        "launch line": seat.launch,
        "permissions": seat.permissions,
        "env": " ".join(sorted(set(seat.env))),
        "start folder": str(worktree or folders.start_folder(place, seat)),
        "rank": rank_of(team, seat.name),
        "rules": told,
    }
    if seat.host:
        values["host"] = seat.host
    return {name: short_hash(value) for name, value in values.items()}


def _stamp(path: str) -> int:
    """When the file was installed; -1 if it is gone, or is a link to something that is."""
    try:
        return os.lstat(path).st_mtime_ns if os.path.exists(path) else -1
    except OSError:
        return -1
