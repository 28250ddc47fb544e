"""`team do`: from a sentence to a seat at work on it, through any set-up that is lacking."""

import os
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from team import clock
from team.agents import profiles
from team.approvals import approval
from team.catalog import VERBS
from team.commands import init, task_board, up
from team.commands.call import Call
from team.commands.invoke import invoke
from team.errors import Refused, Repair, TeamCommand, TeamError, Unreadable, UsageError
from team.host import git
from team.host.outages import outages
from team.host.protocol import HostName
from team.lifecycle import dialog
from team.mail import body
from team.project import Project
from team.roster.find import NOT_A_REPOSITORY
from team.roster.model import Seat, Team
from team.screens.reading import Reading
from team.seats import differences, snapshot
from team.store import locks, state, watch_state
from team.store.seat_record import NAMED, STARTING
from team.tasks import base as bases
from team.tasks import board, review
from team.tasks.model import Task
from team.text import timestamp
from team.watch.dispatch import briefings

_TITLE_LENGTH = 72
_CLAIM_SECONDS = 15
_OUTAGE_SECONDS = 3  # a task that is unclaimed for so long may be waiting for a host
_LAUNCH_SECONDS = 240  # beside the worktree's setup
_PAUSE_SECONDS = 0.15


class TaskProgress(NamedTuple):
    """How far the task had come when the command stopped waiting."""

    task: str
    status: Literal["started", "waiting", "stuck"]
    seat: str | None = None
    why: str | None = None
    lands_unasked: bool = False
    base: str | None = None

    @property
    def exit_code(self) -> int:
        return int(self.status == "stuck")


def run(call: Call, *, what: list[str], cli: str | None, attach: bool) -> TaskProgress:
    """The task is added last, so that the command can be run again after any refusal."""
    if not (words := " ".join(what).strip()):
        raise UsageError("say what is to be done")
    text = body.of_words(words)
    if cli:
        profiles.load(cli)  # or a misspelt name would be advised as a new seat's CLI
    _set_up(call, cli)
    project = call.project
    seat, role = _meant_for(project.team, cli)
    base = bases.of_team(call.place.root, project.team)
    _start_team(call)
    first, _, rest = text.partition("\n")
    title = textwrap.wrap(first, _TITLE_LENGTH, break_on_hyphens=False)[0]
    brief, since = rest.strip() if title == first else text, timestamp(clock.now())
    options = {"name": None, "file": None, "branch": None}
    with _saying_if_added(call, title, since):
        added = task_board.add(
            call, title=title, brief=brief, after=[], seat=seat, role=role, **options
        )
        start = _follow(call, added.task.name, since)
    call.console.progress(start.task, None)
    if attach and start.seat and snapshot.take(project, read=[]).seats[start.seat].is_running:
        invoke(VERBS["attach"], {"seat": start.seat}, call.console, call.caller)
    return start._replace(lands_unasked=project.team.landing.review != "owner", base=base.name)


@contextmanager
def _saying_if_added(call: Call, title: str, since: str) -> Iterator[None]:
    """Ctrl-C or a failure takes no task back, and whoever thinks so would add it twice."""
    try:
        yield
    except (KeyboardInterrupt, TeamError, OSError):
        with suppress(TeamError, OSError):
            for task in board.open_or_changed(call.place, since):
                if task.changed_at >= since and task.title.split() == title.split():
                    drop = call.advice(TeamCommand("task drop", task.name))
                    call.console.warn(f"the task {task.name} was added, and goes on until `{drop}`")
        raise


def _set_up(call: Call, cli: str | None) -> None:
    """Write the team file and have it approved, unless that has been done."""
    try:
        place = call.place
    except Unreadable as error:
        if error.message != NOT_A_REPOSITORY:  # which advises a flag that `do` does not have
            raise
        repair = "`cd` to your project, or run `git init` and commit its files"
        raise Unreadable(error.reason, "not inside a git repository", repair) from None
    if not git.commit_of(place.root, "HEAD") and not git.ask(place.root, "branch", "--list"):
        raise Refused("empty", "a task needs a commit to start from", "commit the project's files")
    if not git.has_identity(place.root):
        raise Refused("identity", "git has no name and address to commit with", git.SET_IDENTITY)
    if not os.path.lexists(place.file):
        if refusal := call.refusal(VERBS["init"].right):
            raise refusal
        restore = approval.read(place).record is not None
        init.write(call, cli=None if restore else cli, restore=restore)
    project = Project(place)
    if project.approval.problem or project.unapproved:
        _meant_for(project.written, cli)
        try:
            invoke(VERBS["approve"], {}, call.console, call.caller)
        except Refused as refusal:
            if refusal.reason != "answer":
                raise
            repair = "run it again, and type the number of seats"
            raise Refused("answer", "not approved, so no task was added", repair) from None


def _meant_for(team: Team, cli: str | None) -> tuple[str | None, str | None]:
    """The seat or the role that the task is for; neither if any task seat will do."""
    takers = _takers(team, Task("", ""))
    if not (wanted := [seat for seat in takers if cli in (None, seat.cli)]):
        name, runs = cli or "builder", cli or team.seats[team.coordinator].cli
        entry = f"- {{name: {name}, cli: {runs}, mode: task}}"
        add = f"add a seat such as `{entry}`" if team.format == 2 else "give a seat `mode: task`"
        lack = f"no task seat runs {cli}" if cli else "the team has no seat that takes tasks"
        raise Refused("no-seat", lack, f"{add} in the team file, and run this again")
    if wanted == takers:
        return None, None
    role = wanted[0].role
    has_role = [seat for seat in team.seats.values() if seat.role == role]
    return (None, role) if has_role == wanted else (wanted[0].name, None)


def _takers(team: Team, task: Task) -> Sequence[Seat]:
    on_duty = (seat for seat in team.task_seats if not seat.parked)
    return [seat for seat in on_duty if review.is_offered(team, seat, task)]


def _start_team(call: Call) -> None:
    has_watch = differences.has_watch(project := call.project)
    if has_watch and not (differences.has_outdated_watch(project) or _was_start_cut_short(project)):
        return
    launching = Call("up", call.console, caller=call.caller)
    up.start(launching, None, opens_panes=call.console.is_read_live)
    if not differences.has_watch(call.project):
        message = "the team did not start, so no task was added"
        raise Refused("not-running", message, TeamCommand("doctor"))


def _was_start_cut_short(project: Project) -> bool:
    """Whether a seat is left half launched, with nothing in the way of finishing that."""
    records = state.seats_of(state.read_session(project.place, project.session))
    names = [
        name
        for name, record in records.items()
        if record.state in (STARTING, NAMED) and not (record.task or record.recovery)
    ]
    if not names or locks.is_held(locks.run_lock(project.place, project.session)):
        return False
    views = (
        view for view in snapshot.take(project, read=names).seats.values() if view.name in names
    )
    return any(
        view.has_left or (view.reading == Reading.IDLE and not view.other_model) for view in views
    )


def _follow(call: Call, name: str, since: str) -> TaskProgress:
    """Wait until the brief has reached a seat, or it is plain that it won't soon."""
    project, began = call.project, clock.monotonic()
    place, team = project.place, project.team
    cut_off: Mapping[HostName, str] | None = None
    while clock.monotonic() - began < team.workspace.setup_timeout + _LAUNCH_SECONDS:
        task = board.get(place, name)
        takers = [seat.name for seat in _takers(team, task)]
        told = briefings.read(place, project.session).get(task.seat or "")
        has_arrived = (
            told and told.task == name and told.message and told.message.state == "delivered"
        )
        if task.state in ("blocked", "dropped"):
            return TaskProgress(
                name, "stuck", task.seat, f"it is {task.state}: {task.cause or 'by hand'}"
            )
        if has_arrived or task.head:
            return TaskProgress(name, "started", task.seat)
        if why := _hindrance(project, [task.seat] if task.seat else takers, since):
            return TaskProgress(name, "stuck", task.seat, why)
        if task.seat is None:
            free = [seat for seat in takers if (board.held_by(place, seat) or task).name == name]
            hosts, waited = {team.seats[seat].host for seat in free}, clock.monotonic() - began
            if cut_off and hosts and hosts <= cut_off.keys():
                causes = "; ".join(map(str, outages({host: cut_off[host] for host in hosts})))
                return TaskProgress(name, "stuck", why=f"{causes}, so no seat can start on it yet")
            if not free or waited > _CLAIM_SECONDS:
                return TaskProgress(name, "waiting", why="it starts when a seat is free")
            if cut_off is None and waited > _OUTAGE_SECONDS:
                cut_off = snapshot.take(project, read=[]).unreachable
        elif why := _meet_launch(call, task):
            return TaskProgress(name, "stuck", task.seat, why)
        clock.sleep(_PAUSE_SECONDS)
    return TaskProgress(
        name, "stuck", why="its brief has not reached a seat: `team status` says why"
    )


def _hindrance(project: Project, seats: Sequence[str], since: str) -> str | None:
    """What the watch has reported, if it keeps all these seats from starting."""
    if not differences.has_watch(project):
        return "the watch has stopped: `team up` starts it"
    reports = watch_state.read(project.place, project.session)["reports"]
    waits = {r["seat"]: r["text"] for r in reports if r["check"] == "task" and r["at"] >= since}
    return waits[seats[0]] if seats and all(seat in waits for seat in seats) else None


def _meet_launch(call: Call, task: Task) -> str | None:
    """Show the owner a question that the seat's CLI asks at its start. Says if one stays open."""
    project, seat = call.project, str(task.seat)
    view = snapshot.take(project, read=[seat]).seats[seat]
    is_launched = view.task == task.name and view.is_running
    call.console.progress(task.name, f"starting {seat}" if is_launched else "making its worktree")
    if not (is_launched and view.dialog and dialog.still_waits(view)):
        return None
    if call.console.is_read_live:
        call.console.progress(task.name, None)
        if not dialog.still_waits(dialog.show(project.hosts[view.host], view, call.console)):
            return None
    repair = call.advice(Repair("`{}`", TeamCommand("attach", seat)))
    return f"{seat} is waiting for you at {view.dialog.kind}: {repair}"
