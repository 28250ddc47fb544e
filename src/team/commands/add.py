"""`team add`: start a seat of the approved file, or a temporary copy of one."""

import itertools
from uuid import uuid4

from team.authority import amendment
from team.commands.action import (
    Action,
    apply_or_print,
    launching,
    refuse,
    supports_dry_run,
)
from team.commands.call import Call
from team.delegation.record import under_way
from team.errors import Refused, UsageError
from team.host import git
from team.lifecycle import planners, preflight
from team.lifecycle.plan import Plan, SeatPlan, Start
from team.project import Project
from team.roster import edit, trust
from team.roster.model import Seat
from team.seats import snapshot
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.seat_record import Temporary, Until


@supports_dry_run
def run(
    call: Call,
    *,
    name: str | None,
    temporary: bool,
    like: str | None,
    until: str | None,
    worktree: str | None,
    dry_run: bool,
) -> Action:
    end = Until.parse(until or "")
    _check_flags(name, temporary, like, end, worktree)
    refusals = list(call.denials)
    with launching(call, refusals, dry_run=dry_run):
        project = call.project
        approved = project.require_approved()
        declared = preflight.approved_seat(approved, str(name or like))
        if declared.host and worktree:
            message = f"{declared.name} runs on another machine, which has no worktree {worktree}"
            raise Refused("far", message, "give it the work with `team task add`")
        if end.kind == "result" and (declared.host or call.caller.host):
            message = "a result is a file on the owner's machine, which a far seat has no part in"
            raise Refused("far", message, "end the seat with --until merged:<branch>")
        if name:
            project = project.edited(_with_seat_on(project, name), name)
            refusals += amendment.refusals(call.project, project)
        refusals += preflight.approval_refusals(project, project.unapproved)
        seen = snapshot.take(project, read=[name] if name else None)
        if name:
            seat_plan = _declared(project, seen.seats[name])
        else:
            seat_plan = _temporary(project, seen, declared, end, worktree)
        values = preflight.values_for(project, seen, is_owner=call.caller.is_owner)
        plan = Plan(seen, [seat_plan], refusals, values=values)
        delegated = [approved.seats.get(each) for each in under_way(call.place, project.session)]
        plan = preflight.gated_alone(project, plan, call.console, delegated)
        if name and not dry_run:
            refuse(plan)
            amendment.store(call.project, project, name)
        return apply_or_print(call, project, plan, dry_run=dry_run)


def _check_flags(
    name: str | None, temporary: bool, like: str | None, until: Until, worktree: str | None
) -> None:
    if not temporary and (like or str(until) or worktree):
        raise UsageError("--like, --until and --worktree are for a --temporary seat")
    if not temporary and not name:
        raise UsageError("a <name> is required, or --temporary")
    if temporary and name:
        raise UsageError(f'unexpected "{name}": a temporary seat is named after the one it is like')
    if temporary and not (like and str(until)):
        raise UsageError("--temporary needs --like <seat> and --until <result:path|merged:branch>")
    if temporary and not (until.kind in ("result", "merged") and until.target):
        raise UsageError(f'--until is result:<path> or merged:<branch>, not "{until}"')


def _with_seat_on(project: Project, name: str) -> str:
    assert project.approval.record
    text = project.text
    if name not in project.written.seats:
        text = edit.restore_seat(text, project.place, project.approval.record.file, name)
    return edit.set_stopped(text, project.place, name, False)


def _declared(project: Project, view: SeatView) -> SeatPlan:
    plan = planners.launch(view, preflight.starter(project, None))
    return SeatPlan(view, refused="it is already running") if plan.skip else plan


def _temporary(
    project: Project, seen: Snapshot, like: Seat, until: Until, task: str | None
) -> SeatPlan:
    _check_end(project, until)
    terms = Temporary(like.name, until, task or None)
    names = (f"{like.name}-tmp-{number}" for number in itertools.count(1))
    name = next(name for name in names if _is_open_for(seen.seats.get(name), terms))
    seat = snapshot.temporary_seat(like, name)
    folder = preflight.worktree_folder(project, task)
    start = Start(seat, str(uuid4()), temporary=terms, worktree=folder)
    view = seen.seats.get(name) or SeatView(name, seat, None, project.profile(seat.cli))
    return planners.launch(view, lambda _: start)


def _is_open_for(view: SeatView | None, wanted: Temporary) -> bool:
    """A name is free, or its seat is this very request's, cut off before it was ready."""
    return view is None or (not view.is_ready and view.temporary == wanted)


def _check_end(project: Project, until: Until) -> None:
    kind, target = until
    root = project.place.root
    if kind == "result":
        path = trust.from_root(project.place, target)
        if target.startswith(("/", "~")) or not path.is_relative_to(root):
            message = f"the result {target} must be a relative path inside the project"
            raise Refused("until", message)
        if path.is_symlink() or path.exists():
            raise Refused("until", f"the result {target} exists already, so it can't mark an end")
    elif project.team.workspace.base is None:
        raise Refused("until", "--until merged:<branch> needs `workspace.base` in the file")
    elif git.commit_of(root, f"refs/heads/{target}") is None:
        raise Refused("until", f'there is no branch "{target}"')
