"""How the running team differs from the roster. `status` prints these; the watch reports them."""

import os
import shlex
import time
from collections.abc import Iterator
from typing import NamedTuple

from team.approvals.approval import NEVER_APPROVED
from team.errors import Repair, TeamCommand
from team.host import git
from team.host.multiplexer import Pane, format_command
from team.host.outages import outages
from team.host.protocol import HostName, on, title_of
from team.project import Project
from team.screens.reading import Reading
from team.seats import crashes, display, drift
from team.seats.snapshot import Snapshot, agent_label
from team.seats.view import SeatView
from team.store import locks
from team.store.seat_record import RULES_UNDELIVERED, TRUST_SENT
from team.text import duration, epoch_of

OUTDATED_WATCH = "the watch runs another version or install of team, and may be unable to go on"

_MOST_NAMED = 5
_UP, _APPROVE = TeamCommand("up"), TeamCommand("approve")
_NEED_APPROVAL = ("up", "add", "restart", "answer", "worktree remove")

_Found = tuple[str, str, Repair | str]  # a difference without its subject


class Difference(NamedTuple):
    """One way in which the team is not as declared, with its repair."""

    check: str  # the watch's name for this kind
    subject: str | None  # a seat, a pane or a task
    what: str
    repair: Repair | str


def of_team(project: Project, snapshot: Snapshot) -> list[Difference]:
    """Every difference, the approval's first."""
    found = [*of_seats(project, snapshot), *_of_checkouts(project, snapshot)]
    found += _of_watch(project, snapshot)
    if not snapshot.is_running and project.hosts.local.mux.presence() == "stopped":
        found = [_after_clearing(project, difference) for difference in found]
    if (unapproved := of_approval(project)) is None:
        return found
    return [unapproved, *map(_after_approval, found)]


def of_approval(project: Project) -> Difference | None:
    if problem := project.approval.problem:
        what = NEVER_APPROVED if project.approval.kind == "none" else problem
    elif project.unapproved:
        what = f"the file differs from the approved one: {'; '.join(project.unapproved)}"
    else:
        return None
    return Difference("approval", None, what, _APPROVE)


def of_seats(project: Project, snapshot: Snapshot) -> Iterator[Difference]:
    """The differences that need nothing but the snapshot."""
    for view in snapshot.seats.values():
        found = _of_running(project, view) if view.is_running else _of_missing(view, snapshot)
        yield from (Difference(check, view.name, what, repair) for check, what, repair in found)
    yield from (_of_unmanaged(host, pane, snapshot) for host, pane in snapshot.unmanaged)
    for outage in outages(snapshot.unreachable):
        seats = [view.name for view in snapshot.seats.values() if view.host in outage.hosts]
        named = ", ".join(seats) if len(seats) <= _MOST_NAMED else f"its {len(seats)} seats"
        what = f"{outage}, so nothing is known of {named}" if seats else str(outage)
        yield Difference("unreachable", title_of(outage.name), what, TeamCommand("doctor"))


def _of_missing(view: SeatView, snapshot: Snapshot) -> Iterator[_Found]:
    name = view.name
    if view.is_unreachable:  # its host is the difference
        return
    if view.occupant == "replaced":
        yield "restored", f"{name}: its pane runs a process that team did not launch", _UP
    elif crashes.has_given_up(view):
        yield "gave-up", crashes.why_given_up(view), _UP
    elif view.cause and (view.record or not (view.is_task_seat or view.is_marked_stopped)):
        yield "missing", f"{name} is not running: {view.cause}", _UP
    elif crashes.is_coming_back(view):
        yield "restarting", f"{name} is not up, and the watch is to launch it again", _UP
    elif view.task and crashes.was_exited(view):
        how = "was exited" if snapshot.is_running else "ended with the session"
        yield "exited", f"{name} {how} during the task {view.task}, and stays down", _UP
    elif view.is_temporary:
        what = f"{name}: a temporary seat is recorded and is not running"
        repair = TeamCommand("restart", name, "--resume") if snapshot.running else _UP
        yield "missing", what, Repair("{}, or {}", repair, TeamCommand("remove", name))
    elif view.seat is None or view.is_marked_stopped or view.is_task_seat:
        return
    elif view.occupant == "gone":
        has_crashed = view.require_pane().exit_status is not None  # else herdr restored the pane
        check = "missing" if has_crashed else "restored"
        yield check, f"{name}: its pane has no CLI in it", _UP
    else:
        repair = TeamCommand("add", name) if snapshot.running else _UP
        yield "missing", f"{name} is in the file and is not running", repair


def _of_running(project: Project, view: SeatView) -> Iterator[_Found]:
    name, seat = view.name, view.seat
    pane = view.require_pane()
    if seat is None and not view.is_temporary:
        what = f"{name} ({pane.id}) is running and is not in the file"
        yield (
            "extra",
            what,
            Repair("declare it and run {}, or {}", _APPROVE, TeamCommand("remove", name)),
        )
    if view.is_marked_stopped:
        what = f"{name} is marked stopped in the file and is running"
        stop = TeamCommand("remove", name, "--keep")
        yield "stopped", what, Repair("{}, or drop the mark and run {}", stop, _APPROVE)
    why = drift.of_seat(project, view)
    # In format 2 the model makes the launch line, so a restart is sure to change it.
    if seat and (model := view.other_model) and not (why and project.team.format == 2):
        what = f"{name} runs {model}; the file says {seat.model} {seat.version}".rstrip()
        again = relaunch(project, view)
        yield "model-drift", what, Repair("{}; or fix the file and run {}", again, _APPROVE)
    elif why:
        yield "outdated", f"{name} {why}", relaunch(project, view, resume=True)
    if dialog := view.dialog:
        kind = dialog.kind or "a dialog"
        may_answer = kind == "trust" and project.team.trust_dialog != "owner"
        if view.progress is TRUST_SENT:
            yield "launch", f"{name}: {display.RECOVERY_REQUIRED}", _UP
        else:
            answer = TeamCommand("answer", name, "trust")
            repair = Repair("{}, or {}", _UP, answer) if may_answer else _UP
            yield "launch", f"{name} is waiting for its owner at {kind}", repair
    elif view.progress is RULES_UNDELIVERED:
        yield "launch", f"{name}: its rules were not delivered", relaunch(project, view)
    elif not view.is_ready and not view.other_model:
        yield "launch", f"{name}: its launch stopped before it was ready", _UP
    elif (expected := display.due_agent_name(project, view)) is not None:
        called = f'is named "{pane.agent_name}"' if pane.agent_name else "is unnamed"
        mux = project.hosts[view.host].mux
        rename = str(format_command(mux, "name", pane=pane.id, name=expected))
        yield "name", f"{name}: the agent in {pane.id} {called}", rename
    if view.reading == Reading.LOGIN and not view.dialog:
        repair = Repair("the owner logs in there: {}", TeamCommand("attach", name))
        yield "login", f"{name} is logged out, and gets no mail", repair
    if view.reading == Reading.UNSENT:
        what = f"{name} holds text in its input box that was never sent"
        yield (
            "unsent",
            what,
            Repair("the owner clears or sends it: {}", TeamCommand("attach", name)),
        )


def relaunch(project: Project, view: SeatView, *, resume: bool = False) -> Repair:
    """The commands that launch a running seat anew, with its conversation if `resume`."""
    if view.is_temporary:  # it is in no file, so only `restart --resume` brings it back
        return TeamCommand("restart", view.name, "--resume")
    flags = ["--resume"] * resume
    if not view.is_parked and (resume or view.name in project.team.leads):
        return TeamCommand("restart", view.name, *flags)
    return Repair("{}, then {}", *stop_and_start(project, view.name, *flags))


def stop_and_start(project: Project, name: str, *up_flags: str) -> tuple[TeamCommand, TeamCommand]:
    """Relaunch a declared seat without `restart`, which leaves a parked one alone."""
    if name in project.team.leads:  # a lead can't be marked stopped
        return TeamCommand("down"), TeamCommand("up", *up_flags)
    return TeamCommand("remove", name, "--keep"), TeamCommand("add", name)


def _of_unmanaged(host: HostName, pane: Pane, snapshot: Snapshot) -> Difference:
    name, where = agent_label(pane), on(host, pane.id)
    fault = "was not launched by team" if name in snapshot.seats else "is not in the file"
    if host and pane.tag:
        what = f"{name} ({where}) is left from a launch that was given up"
        return Difference("extra", where, what, TeamCommand("audit"))
    repair = Repair("declare it in the file and run {}, or close it", _APPROVE)
    return Difference("extra", where, f"{name} ({where}) is running and {fault}", repair)


def _of_checkouts(project: Project, snapshot: Snapshot) -> Iterator[Difference]:
    for task, worktree in snapshot.session.get("worktrees", {}).items():
        # A setup counts as failed until it has succeeded, which one that is still running may yet.
        is_under_way = locks.is_held(locks.lock_path(project.place, "worktree", task))
        if worktree["setup"] == "failed" and not is_under_way:
            what = f"worktree {task}: its setup failed"
            yield Difference("worktree", task, what, TeamCommand("worktree remove", task))
    if (base := project.team.workspace.base) is None:
        return

    for path in project.team.workspace.protected:
        branch = git.ask(project.place.root / path, "branch", "--show-current")
        if branch is not None and branch != base:
            where = f'on "{branch}"' if branch else "on a detached HEAD"
            what = f'the protected checkout "{path}" is {where}, not on "{base}"'
            yield Difference("checkout", path, what, _back_to_base(project, path, base))


def _back_to_base(project: Project, path: str, base: str) -> Repair | str:
    here_or_remote = f"refs/heads/{base}", f"refs/remotes/*/{base}"
    if git.ask(project.place.root / path, "for-each-ref", *here_or_remote):
        return shlex.join(["git", "-C", path, "switch", base])
    return Repair("there is no such branch: correct `workspace.base`, then run `{}`", _APPROVE)


def _of_watch(project: Project, snapshot: Snapshot) -> Iterator[Difference]:
    if snapshot.needs_watch and (problem := watch_problem(project, snapshot)):
        repair = TeamCommand("watch", "--session", project.session)
        yield Difference("watch", None, problem, repair)
    elif has_outdated_watch(project):
        yield Difference("watch", None, OUTDATED_WATCH, _UP)


def has_watch(project: Project) -> bool:
    return locks.is_held(locks.watch_lock(project.place, project.session))


def has_outdated_watch(project: Project) -> bool:
    """Whether the watch runs other code than ours. It can't read a database that we upgrade."""
    place, session = project.place, project.session
    watch = project.state["sessions"].get(session, {}).get("watch")
    if watch is None or watch["pid"] == os.getpid():
        return False
    if locks.is_held(locks.watch_code_lock(place, session)):
        return False
    return locks.holder(locks.watch_lock(place, session)) == watch["pid"]


def watch_lacks_our_agent(project: Project) -> bool:
    """A watch keeps the SSH agent of the login that started it, which may have ended since."""
    if not (project.team.hosts and os.path.exists(os.environ.get("SSH_AUTH_SOCK", ""))):
        return False
    return not locks.is_held(locks.watch_agent_lock(project.place, project.session))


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
    clear = format_command(project.hosts.local.mux, "clear")
    return difference._replace(repair=Repair("{}, then {}", str(clear), difference.repair))


def _after_approval(difference: Difference) -> Difference:
    repair = difference.repair
    if isinstance(repair, str) or not any(c.verb in _NEED_APPROVAL for c in repair.commands()):
        return difference
    return difference._replace(repair=Repair("{} (after: the owner runs {})", repair, _APPROVE))
