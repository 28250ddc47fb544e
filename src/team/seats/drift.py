"""What a seat was launched with, and whether a launch would be the same today.

The pane's tag carries it, so it outlives the state.
"""

import os
import sys
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path

import team
from team.authority.ranks import rank_of
from team.host.tags import Origin, Tag
from team.project import Project
from team.roster.model import Seat
from team.seats import folders, rules
from team.seats.view import SeatView
from team.store.paths import short_hash


def origin_of(project: Project, seat: Seat, worktree: Path | None, task: str | None) -> Origin:
    """What a launch that this process makes now would be made with."""
    install = {path: _stamp(path) for path in (sys.executable, team.__file__)}
    origin = Origin(settings=_settings(project, seat, worktree, task), install=install)
    if task:
        origin["task"] = task
    return origin


def of_seat(project: Project, view: SeatView) -> str | None:
    """Why a running seat needs a restart, in words that follow its name."""
    tag = view.require_pane().tag
    return _drift_in(project)(tag, view.seat, view.worktree, view.task, view.host)


@lru_cache(maxsize=1)  # the watch asks at every pass, of a project that it renews each heartbeat
def _drift_in(project: Project) -> Callable[..., str | None]:
    return cache(partial(_drift, project, cache(_stamp)))


def _drift(
    project: Project,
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
    then, now = tag.origin["settings"], _settings(project, seat, worktree, task)
    if changed := [name for name in now if then.get(name) != now[name]]:
        return f"was launched before the approved change to its {', '.join(changed)}"
    return None


def _settings(
    project: Project, seat: Seat, worktree: Path | str | None, task: str | None
) -> dict[str, str]:
    """A digest of each approved value that only a launch applies."""
    # A lead needs no restart when a teammate comes or goes.
    told = rules.text(project.team, project.place, seat, worktree, task, with_teammates=False)
    values = {
        "CLI": seat.cli,
        "launch line": seat.launch,
        "permissions": seat.permissions,
        "env": " ".join(sorted(set(seat.env))),
        "start folder": str(worktree or folders.start_folder(project.place, seat)),
        "rank": rank_of(project.team, seat.name),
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
