"""Remove merged worktrees, as the watch does under `workspace.remove: on-merge`."""

import stat
import time
from collections.abc import Collection
from pathlib import Path
from typing import cast

from team.errors import Refused, TeamError
from team.project import Project
from team.store import state
from team.store.paths import Place
from team.text import one_line
from team.worktrees import checkouts, contents, merges, records, removal, rescue
from team.worktrees.records import Worktree

QUIET_PASSES = 5  # a worktree's files must have rested for this many of the watch's intervals


def sweep(project: Project, busy_tasks: Collection[str]) -> list[str]:
    """Remove each worktree that is merged and idle. Returns lines to log, also for those kept."""
    if not (worktrees := _candidates(project)):
        return []
    fetched = merges.fetch_base(project.place.root, project.team.workspace.base)
    lines = []
    for task in worktrees:
        try:
            with records.lock(project.place, task, wait=0):
                if worktree := _candidates(project).get(task):
                    lines += _remove_if_merged(project, worktree, fetched, busy=task in busy_tasks)
        except (TeamError, OSError) as error:
            if not (isinstance(error, Refused) and error.reason == "locked"):
                lines.append(f"worktree {task} is kept: {one_line(str(error))}")
    return lines


def remove_after_seat(project: Project, task: str) -> list[str]:
    """Remove the worktree of a temporary seat that is stopped and off the state. Lines to log."""
    try:
        with records.lock(project.place, task):
            worktree = _candidates(project).get(task)
            return _remove(project, worktree) if worktree else []
    except (TeamError, OSError) as error:
        return [f"worktree {task} is kept: {one_line(str(error))}"]


def _candidates(project: Project) -> dict[str, Worktree]:
    """This session's worktrees as the state has them now, if the approved copy lets them go."""
    if project.approved is None or project.approved.workspace.remove != "on-merge":
        return {}
    worktrees = records.recorded(project.place, state.read(project.place))
    return {each.task: each for each in worktrees if each.session == project.session}


def _remove_if_merged(
    project: Project, worktree: Worktree, fetched: merges.FetchedBase, *, busy: bool
) -> list[str]:
    place, record = project.place, cast(state.WorktreeRecord, worktree.record)
    merge = merges.check(place.root, fetched, worktree.branch, record.get("own_tip"))
    kept = merge.problem
    if merge.is_merged and not busy and _is_at_rest(project, worktree):
        try:
            return _remove(project, worktree)
        except (TeamError, OSError) as error:
            kept = f"it is merged, but {one_line(str(error))}"
    _remember(place, worktree, merge, kept)
    if kept and kept != record.get("kept"):
        return [f"worktree {worktree.task} is kept: {kept}"]
    return []


def _remember(
    place: Place, worktree: Worktree, merge: merges.MergeStatus, kept: str | None
) -> None:
    record = cast(state.WorktreeRecord, dict(worktree.record or {}))
    if merge.own_tip or merge.is_merged:
        record["own_commits"] = True
    if merge.own_tip:
        record["own_tip"] = merge.own_tip
    record.pop("kept", None)
    if kept:
        record["kept"] = kept
    if record != worktree.record:
        records.save(place, worktree, record)


def _is_at_rest(project: Project, worktree: Worktree) -> bool:
    if records.temporary_seats_in(state.read(project.place), worktree.task):
        return False
    quiet, now = QUIET_PASSES * project.team.watch.interval, time.time()
    return not any(
        abs(now - facts.st_mtime) < quiet
        for path, facts in rescue.walk(worktree.folder)
        if stat.S_ISREG(facts.st_mode) and Path(path).name != ".git"
    )


def _remove(project: Project, worktree: Worktree) -> list[str]:
    if not worktree.folder.exists():  # it may only be renamed or unmounted, which a person knows
        common = checkouts.common_folder(project.place.root)
        git_folder = checkouts.git_folder_of(common, worktree.folder)
        if git_folder and contents.staged(git_folder):
            raise Refused("dirty", "its folder is gone, and git still holds changes staged there")
    done = removal.remove(project.place, project.team.workspace.base, worktree)
    return [f"worktree {worktree.task}: {line}" for line in (done.summary, *done.rescue_lines)]
