"""How the running team differs from the roster. `status` prints these; the watch reports them."""

import shlex
import time
from collections.abc import Iterator
from typing import NamedTuple

from team.host.mux.protocol import Pane, format_command
from team.project import Project
from team.screens.reading import Reading
from team.seats import drift
from team.seats.snapshot import Snapshot, stranger_name
from team.seats.view import SeatView
from team.store import locks
from team.store.seat_record import RULES_UNDELIVERED, TRUST_SENT
from team.text import duration, epoch_of

AFTER_APPROVAL = " (after: the owner runs team approve)"
_NEED_APPROVAL = ("team up", "team add", "team restart", "team answer", "team worktree")


class Difference(NamedTuple):
    check: str  # the watch's name for this kind
    subject: str | None  # a seat, a pane or a task
    what: str
    repair: str


def of_team(project: Project, snapshot: Snapshot) -> list[Difference]:
    """Every difference, the approval's first."""
    found = [*of_seats(project, snapshot), *_of_checkouts(project, snapshot)]
    found += _of_watch(project, snapshot)
    if not snapshot.is_running and project.mux.presence() == "stopped":
        found = [_after_clearing(project, difference) for difference in found]
    if (unapproved := of_approval(project)) is None:
        return found
    return [unapproved, *map(_after_approval, found)]


def of_approval(project: Project) -> Difference | None:
    if problem := project.approval.problem:
        what = problem.removesuffix(": run `team approve`")
    elif project.unapproved:
        what = f"the file differs from the approved one: {'; '.join(project.unapproved)}"
    else:
        return None
    return Difference("approval", None, what, "team approve")


def of_seats(project: Project, snapshot: Snapshot) -> Iterator[Difference]:
    """The differences that need nothing but the snapshot."""
    any_running = bool(snapshot.running)
    for view in snapshot.seats.values():
        found = _of_running(project, view) if view.is_running else _of_missing(view, any_running)
        yield from (Difference(check, view.name, what, repair) for check, what, repair in found)
    yield from (_of_stranger(pane, snapshot) for pane in snapshot.strangers)


def _of_missing(view: SeatView, any_running: bool) -> Iterator[tuple[str, str, str]]:
    name = view.name
    if view.occupant == "replaced":
        yield "restored", f"{name}: its pane runs a process that team did not launch", "team up"
    elif view.is_temporary:
        what = f"{name}: a temporary seat is recorded and is not running"
        repair = f"team restart {name} --resume" if any_running else "team up"
        yield "missing", what, f"{repair}, or team remove {name}"
    elif view.seat is None or view.is_marked_stopped:
        return
    elif view.occupant == "gone":
        has_crashed = view.require_pane().exit_status is not None  # else herdr restored the pane
        check = "missing" if has_crashed else "restored"
        yield check, f"{name}: its pane has no CLI in it", "team up"
    else:
        repair = f"team add {name}" if any_running else "team up"
        yield "missing", f"{name} is in the file and is not running", repair


def _of_running(project: Project, view: SeatView) -> Iterator[tuple[str, str, str]]:
    name, seat = view.name, view.seat
    pane = view.require_pane()
    relaunch = f"team remove {name} --keep, then team add {name}"
    if name in project.team.leads:  # a lead can't be marked stopped
        relaunch = f"team restart {name}"
    if seat is None and not view.is_temporary:
        what = f"{name} ({pane.id}) is running and is not in the file"
        yield "extra", what, f"declare it and run team approve, or team remove {name}"
    if view.is_marked_stopped:
        what = f"{name} is marked stopped in the file and is running"
        yield "stopped", what, f"team remove {name} --keep, or drop the mark and run team approve"
    if seat and (model := view.other_model):
        what = f"{name} runs {model}; the file says {seat.model} {seat.version}"
        yield "model-drift", what, f"{relaunch}; or fix the file and run team approve"
    elif why := drift.of_seat(project, view):
        yield "outdated", f"{name} {why}", restart_advice(project, view)
    if dialog := view.dialog:
        kind = dialog.kind or "a dialog"
        may_answer = kind == "trust" and project.team.trust_dialog != "owner"
        if view.progress is TRUST_SENT:
            yield "launch", f"{name}: trust sent; recovery required", "team up"
        else:
            repair = f"team up, or team answer {name} trust" if may_answer else "team up"
            yield "launch", f"{name} is waiting for its owner at {kind}", repair
    elif view.progress is RULES_UNDELIVERED:
        yield "launch", f"{name}: its rules were not delivered", relaunch
    elif not view.is_ready and not view.other_model:
        yield "launch", f"{name}: its launch stopped before it was ready", "team up"
    elif (expected := misnamed(project, view)) is not None:
        called = f'is named "{pane.agent_name}"' if pane.agent_name else "is unnamed"
        repair = str(format_command(project.mux, "name", pane=pane.id, name=expected))
        yield "name", f"{name}: the agent in {pane.id} {called}", repair
    if view.reading == Reading.UNSENT:
        what = f"{name} holds text in its input box that was never sent"
        yield "unsent", what, f"the owner clears or sends it: team attach {name}"


def restart_advice(project: Project, view: SeatView) -> str:
    """The commands that launch a running seat anew. `restart` leaves a parked one alone."""
    if view.is_parked and view.name in project.team.leads:
        return "team down, then team up --resume"
    if view.is_parked:
        return f"team remove {view.name} --keep, then team add {view.name}"
    return f"team restart {view.name} --resume"


def misnamed(project: Project, view: SeatView) -> str | None:
    """The name that the multiplexer should have for the seat's agent, if it has another."""
    if view.pane is None or not view.pane.agent:
        return None
    expected = project.mux.agent_name(view.name)
    return None if view.pane.agent_name in (expected, view.name) else expected


def _of_stranger(pane: Pane, snapshot: Snapshot) -> Difference:
    name = stranger_name(pane)
    fault = "was not launched by team" if name in snapshot.seats else "is not in the file"
    repair = "declare it in the file and run team approve, or close it"
    return Difference("extra", pane.id, f"{name} ({pane.id}) is running and {fault}", repair)


def _of_checkouts(project: Project, snapshot: Snapshot) -> Iterator[Difference]:
    for task, worktree in snapshot.session.get("worktrees", {}).items():
        # A setup counts as failed until it has succeeded, which one that is still running may yet.
        is_under_way = locks.is_held(locks.lock_path(project.place, "worktree", task))
        if worktree["setup"] == "failed" and not is_under_way:
            what = f"worktree {task}: its setup failed"
            yield Difference("worktree", task, what, f"team worktree remove {task}")
    if (base := project.team.workspace.base) is None:
        return

    from team.host import git

    for path in project.team.workspace.protected:
        branch = git.ask(project.place.root / path, "branch", "--show-current")
        if branch is not None and branch != base:
            where = f'on "{branch}"' if branch else "on a detached HEAD"
            what = f'the protected checkout "{path}" is {where}, not on "{base}"'
            repair = shlex.join(["git", "-C", path, "switch", base])
            yield Difference("checkout", path, what, repair)


def _of_watch(project: Project, snapshot: Snapshot) -> Iterator[Difference]:
    if snapshot.running and (problem := watch_problem(project, snapshot)):
        repair = f"team watch --session {shlex.quote(project.session)}"
        yield Difference("watch", None, problem, repair)


def has_watch(project: Project) -> bool:
    return locks.is_held(locks.watch_lock(project.place, project.session))


def watch_problem(project: Project, snapshot: Snapshot) -> str | None:
    is_locked = has_watch(project)
    if (watch := snapshot.session.get("watch")) is None:  # or the state was lost a moment ago
        return None if is_locked else "no watch has run for this session"
    try:
        age = time.time() - epoch_of(watch["heartbeat"])
    except ValueError:
        return "the watch's heartbeat can't be read"
    if age > 2 * project.team.watch.interval:
        return f"the watch's last heartbeat is {duration(age)} old"
    if "stamp" in watch and not is_locked:
        return "the watch has ended"
    return None


def _after_clearing(project: Project, difference: Difference) -> Difference:
    """Nothing is launched into a session that herdr remembers as stopped."""
    if difference.check != "missing":
        return difference
    clear = format_command(project.mux, "clear")
    return difference._replace(repair=f"{clear}, then {difference.repair}")


def _after_approval(difference: Difference) -> Difference:
    if not any(command in difference.repair for command in _NEED_APPROVAL):
        return difference
    return difference._replace(repair=difference.repair + AFTER_APPROVAL)
