"""Carry out a plan: all seats at once, and their lines in the file's order."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from team import scheduler
from team.catalog import repairs
from team.console import Console
from team.errors import Refused, Repair, TeamCommand, of_system
from team.host.address import is_pod
from team.host.multiplexer import Absent
from team.host.protocol import LOCAL, HostName
from team.lifecycle import launch, planners, process_tree, session, upkeep, watchdog
from team.lifecycle.opening import adopt
from team.lifecycle.plan import AWAITS_TASK, Outcome, Plan, SeatPlan
from team.lifecycle.run import AtDialog, Run
from team.lifecycle.stop import stop
from team.project import Project
from team.seats import completion, snapshot
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView
from team.store import locks

_WATCH_SECONDS = 120


@contextmanager
def exclusively(project: Project) -> Iterator[None]:
    """Take the run lock.

    Hold this from before a plan's snapshot until it is applied, so that no seat is doubled.
    """
    path = locks.run_lock(project.place, project.session)
    watch = locks.holder(locks.watch_lock(project.place, project.session))
    # Nobody can know when the watch starts or stops a seat, so a command waits its turn.
    wait = (
        _WATCH_SECONDS if watch not in (None, os.getpid()) and watch == locks.holder(path) else 0.1
    )
    with locks.hold(path, f"session {project.session}", wait=wait, reason="run-lock"):
        Keyboard(project).let_finish(project.team.operator)  # the watch begins no nudge from now on
        yield


def apply(
    project: Project, plan: Plan, console: Console, at_dialog: AtDialog = "leave"
) -> list[Outcome]:
    """Carry out the plan.

    What became of each seat, then of the watch and the session. Each is said as it is known.
    """
    run, report = Run(project, console, plan, at_dialog), _Report(console, plan.seats)
    with run.journal.writing():
        upkeep.settle_lost(project, plan.snapshot)
    session.prepare(project, plan)
    watch: list[Outcome] = []

    async def start_watch() -> None:
        while not run.admission.has_admitted_all:  # so that its pane comes after the seats'
            await scheduler.sleep(0.01)
        with _contained(run, LOCAL, "watch", watch):
            watch.append(await watchdog.start(project, plan.snapshot, plan.values))

    tasks = [_apply_to_seat(run, seat, report) for seat in plan.seats]
    scheduler.run([*tasks, start_watch()] if plan.watch == "start" else tasks)
    completion.store_names(project.place, (project.approved or project.team).seats)
    for line in snapshot.ask_hosts(project.hosts, run.closed, process_tree.daemons):
        console.warn(line)
    _wind_up(run, plan, report, watch)
    report.tell(_unrecorded(run))
    return report.outcomes


def _wind_up(run: Run, plan: Plan, report: "_Report", watch: Sequence[Outcome]) -> None:
    """Stop the session wherever it is no longer needed, and tell what became of the watch."""
    project = run.project
    is_new = plan.launches and not (plan.snapshot.is_running or project.team.task_seats)
    # A pod that is still on its way is kept for the next launch, and says what holds it up.
    failed = {outcome.seat for outcome in report.outcomes if outcome.status == "failed"}
    awaited = {it.seat.host for it in plan.launches if it.seat.name in failed}
    awaited = set(filter(is_pod, awaited))
    if is_new and not (awaited or any(outcome.pane for outcome in report.outcomes)):
        session.shut_down(project, run.journal)  # it was made for seats that did not come up
    elif plan.watch == "stop":
        report.tell(session.shut_down(project, run.journal))
    else:
        used = {*(view.host for view in run.closed), *(each.seat.host for each in plan.launches)}
        used |= {each.view.host for each in plan.seats if each.vacates}
        session.leave_hosts(project, used - awaited, run.console)
        report.tell(watch)


def _unrecorded(run: Run) -> list[Outcome]:
    if not run.journal.failures:
        return []
    for cause in sorted(run.journal.failures):
        run.console.warn(cause)
    advice = Repair("not all written; run `{}` again when they can be", TeamCommand("down"))
    detail = repairs.for_project(run.project, advice)
    return [Outcome("records", "failed", detail)]


def retire(project: Project, console: Console, name: str) -> bool:
    """Stop one seat if it is free. For the watch."""

    def plan(view: SeatView) -> SeatPlan | None:
        is_elsewhere = snapshot.ask_hosts(project.hosts, [view], process_tree.running_elsewhere)
        return None if is_elsewhere else planners.stop(view, abandon=False)

    return _apply_to_one(project, console, name, plan, "stopped")


def finish_launch(project: Project, console: Console, name: str) -> bool:
    """Make a seat ready whose owner has answered its dialog in the pane. For the watch."""

    def plan(view: SeatView) -> SeatPlan | None:
        return SeatPlan(view, adopt=True, finish=True) if planners.was_answered(view) else None

    return _apply_to_one(project, console, name, plan, "ready")


def _apply_to_one(
    project: Project,
    console: Console,
    name: str,
    planner: Callable[[SeatView], SeatPlan | None],
    goal: str,
) -> bool:
    """Whether the seat has reached `goal`. Nothing is done while another command is at work."""
    try:
        with exclusively(project):
            seen = snapshot.take(project, read=[name])
            view = seen.seats.get(name)
            if not (view and view.record and (seat := planner(view))):
                return False
            outcomes = apply(project, Plan(seen, [seat]), console)
            return all(outcome.status == goal for outcome in outcomes)
    except Refused as refusal:
        if refusal.reason != "run-lock":
            raise
        return False


class _Report:
    """Holds a seat's lines back until the seats before it have had theirs."""

    def __init__(self, console: Console, seats: Sequence[SeatPlan]) -> None:
        self.outcomes: list[Outcome] = []
        self._console = console
        self._pending: dict[str, list[Outcome] | None] = {seat.name: None for seat in seats}

    def add(self, name: str, outcomes: list[Outcome]) -> None:
        self._pending[name] = outcomes
        for seat, ready in list(self._pending.items()):
            if ready is None:
                break
            del self._pending[seat]
            self.tell(ready)
        self._console.progress(name, None)

    def tell(self, outcomes: Sequence[Outcome]) -> None:
        self.outcomes += outcomes
        for outcome in outcomes:
            self._console.say(str(outcome))


async def _apply_to_seat(run: Run, plan: SeatPlan, report: _Report) -> None:
    outcomes: list[Outcome] = []
    with _contained(run, plan.view.host, plan.name, outcomes):
        await _take_steps(run, plan, outcomes)
    run.admission.leave(plan.name)
    report.add(plan.name, outcomes)


@contextmanager
def _contained(run: Run, host: HostName, name: str, outcomes: list[Outcome]) -> Iterator[None]:
    """A host that fails ends only its own part of the run, which is left as a crash would."""
    try:
        yield
    except Absent as error:
        outcomes.append(Outcome(name, "failed", f"not started: {error.with_repair}"))
    except run.hosts.tolerated(host) as error:
        outcomes.append(Outcome(name, "failed", f"unreachable: {error.with_repair}"))
    except OSError as error:  # as when its disk is full
        if host is LOCAL:
            raise
        outcomes.append(Outcome(name, "failed", of_system(error).with_repair))


async def _take_steps(run: Run, plan: SeatPlan, outcomes: list[Outcome]) -> None:
    view = await adopt(run, plan.view) if plan.adopt else plan.view
    if view.cause and view.record:
        run.console.warn(f"{view.name}: was not running: {view.cause}")
    if plan.stop:
        stopped = await stop(run, plan)
        if stopped.status != "stopped" and plan.start:
            outcomes.append(stopped._replace(status="failed"))
            return
        # Clearing away what a dead seat left behind is no news.
        if stopped.status != "stopped" or (view.pane and (view.is_running or not plan.start)):
            outcomes.append(stopped)
    if plan.start:
        outcomes.append(await launch.launch(run, view, plan.start))
    elif plan.finish:
        outcomes.append(await launch.finish(run, view))
    elif plan.refused:
        outcomes.append(launch.left_out(view._replace(pane=None), plan.refused))
    elif plan.awaits_task:
        outcomes.append(Outcome(plan.name, "skipped", AWAITS_TASK))
    elif plan.skip:
        outcomes.append(Outcome(plan.name, "skipped", plan.skip, view.pane_id))
