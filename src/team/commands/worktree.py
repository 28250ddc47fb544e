"""`team worktree`: new, remove, list and prune."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from team.commands.call import Call
from team.errors import Refused, Repair, TeamCommand, TeamError
from team.host import git
from team.roster.model import Team
from team.tasks import base as bases
from team.tasks import board, model
from team.text import did_you_mean
from team.worktrees import checkouts, creation, naming, records, removal, rescue
from team.worktrees.records import Worktree
from team.worktrees.removal import Removal
from team.worktrees.repository import Repository
from team.worktrees.rescue import Rescued


class Created(NamedTuple):
    """The result of `team worktree new`."""

    task: str
    branch: str
    path: str  # see `_for_reader`
    session: str
    seat: str | None


class WorktreeRow(NamedTuple):
    """One worktree as `worktree list` shows it."""

    task: str
    branch: str
    path: str
    session: str
    seat: str | None
    exists: bool
    ahead: int | None  # commits that the base lacks. These three are None if git can't tell
    behind: int | None
    dirty: bool | None


class WorktreeList(NamedTuple):
    """The result of `team worktree list`."""

    project: str
    session: str
    room: records.Room
    worktrees: list[WorktreeRow]
    rescued: list[Rescued]


class Pruned(NamedTuple):
    """The result of `team worktree prune`."""

    deleted: list[Rescued]


class DryRun(NamedTuple):
    """What `worktree new` or `remove` would do, or why it would refuse."""

    verb: str
    steps: list[str]
    refusal: Refused | None = None


def new(
    call: Call, *, task: str, kind: str | None, seat: str | None, dry_run: bool
) -> Created | DryRun:
    def prepare() -> tuple[Team, Worktree]:
        team = _approved_team(call)
        folder, branch = naming.choose(team, call.place, task, kind)
        _require_seat(call, team, seat)
        return team, Worktree(task, folder, branch, call.project.session)

    def steps() -> list[str]:
        team, wanted = prepare()
        return creation.plan(call.place, team.workspace, wanted).commands(team.workspace)

    if dry_run:
        return _dry_run(call, steps)
    team, wanted = prepare()
    failure = creation.create(call.place, team.workspace, wanted, seat, call.console)
    path = _for_reader(call, wanted.folder)
    call.log(f"created {task} at {path} on {wanted.branch}")
    if failure:
        call.log(failure)
        call.console.say(path)
        repair = Repair(
            "finish the setup by hand in {}, or run `{}`",
            str(path),
            TeamCommand("worktree remove", task),
        )
        raise Refused("setup", f"{failure}; the worktree is kept", repair)
    return Created(task, wanted.branch, path, wanted.session, seat)


def remove(call: Call, *, task: str, dry_run: bool) -> Removal | DryRun:
    def steps() -> list[str]:
        team = _approved_team(call)
        worktree = removal.find(call.place, team, call.project.session, task)
        return removal.preview(call.place, team.workspace.base, worktree)

    if dry_run:
        return _dry_run(call, steps)
    team = _approved_team(call)
    with records.lock(call.place, task):
        worktree = removal.find(call.place, team, call.project.session, task)
        done = removal.remove(call.place, team.workspace.base, worktree)
    call.log(done.summary, *done.rescue_lines)
    return done


def list_(call: Call) -> WorktreeList:
    project = call.project
    base = None
    with suppress(TeamError):
        base = bases.of_team(call.place.root, project.team).ref
    seats = {row.branch: row.seat for row in board.rows(call.place, model.OPEN) if row.seat}
    worktrees = records.recorded(call.place, project.state)
    rows = [
        WorktreeRow(
            *(task, branch, _for_reader(call, at), session),
            seats.get(branch) or record.get("seat"),
            at.exists(),
            *_distance(call.place.root, base, branch),
            _is_dirty(call.place.root, at),
        )
        for task, at, branch, session, record, _ in worktrees
        if record
    ]
    room = records.room((project.approved or project.written).workspace.limit, worktrees)
    return WorktreeList(project.team.project, project.session, room, rows, rescue.held(call.place))


def prune(call: Call, *, task: str | None, dry_run: bool) -> Pruned | DryRun:
    def chosen() -> list[Rescued]:
        found = [each for each in rescue.held(call.place) if task in (None, each.task)]
        if task is not None and not found:
            raise Refused(
                "missing", f'nothing was rescued from "{task}"', TeamCommand("worktree list")
            )
        return found

    if dry_run:
        return _dry_run(call, lambda: [f"delete {r.path} ({r.size})" for r in chosen()])
    deleted = chosen()
    for each in deleted:
        with records.lock(call.place, each.task):
            rescue.delete(each)
        call.log(f"deleted the files rescued from {each.task} ({each.size})")
    return Pruned(deleted)


def _for_reader(call: Call, folder: Path) -> str:
    """Relative only for the owner at the root. A seat passes paths on to seats in other folders."""
    is_at_root = call.caller.is_owner and Path.cwd() == call.place.root
    return os.path.relpath(folder, call.place.root) if is_at_root else str(folder)


def _distance(root: Path, base: str | None, branch: str) -> tuple[int | None, int | None]:
    """How many commits the branch is ahead of the base, and behind it."""
    span = f"refs/heads/{branch}...{base}"
    counts = base and git.ask(root, "rev-list", "--left-right", "--count", span, "--")
    ahead, behind = map(int, counts.split()) if counts else (None, None)
    return ahead, behind


def _is_dirty(root: Path, folder: Path) -> bool | None:
    if (git_folder := checkouts.git_folder_of(checkouts.common_folder(root), folder)) is None:
        return None
    words = ("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty")
    answer = Repository(folder, git_folder).run(*words)
    return None if answer.code else bool(answer.out)


def _dry_run(call: Call, steps: Callable[[], list[str]]) -> DryRun:
    if call.denials:
        return DryRun(call.verb, [], call.denials[0])
    try:
        return DryRun(call.verb, steps())
    except Refused as refusal:
        return DryRun(call.verb, [], refusal)


def _approved_team(call: Call) -> Team:
    """The signed copy under the file's project name."""
    project = call.project
    approved = project.require_approved()
    if project.unapproved:
        changes = "; ".join(project.unapproved)
        call.console.warn(f"using the approved workspace settings; since the approval, {changes}")
    return approved._replace(project=project.team.project)


def _require_seat(call: Call, approved: Team, seat: str | None) -> None:
    declared = call.project.written.seats
    if seat is None or seat in approved.seats:
        return
    if seat in declared:
        message = f"--seat: the seat {seat} is not in the approved file"
        raise Refused("seat-unapproved", message, TeamCommand("approve"))
    raise Refused("seat", f'--seat: "{seat}" is no declared seat{did_you_mean(seat, [*declared])}')
