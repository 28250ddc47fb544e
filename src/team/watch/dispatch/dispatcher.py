"""Reads the board when it changes, and has the planner's steps and the merge queue run.

Only jobs run on other threads. What is remembered between them changes on the loop's.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from team import clock
from team.budgets import caps
from team.console import Console
from team.errors import Refused, TeamError, as_team_error
from team.host.protocol import HostName
from team.landing.queue import Queue, QueueStep
from team.lifecycle import session
from team.mail import awaited
from team.mail.mailbag import Mailbag
from team.project import Project
from team.roster.model import Team
from team.seats.snapshot import Snapshot
from team.store import locks, log, state
from team.store.watch_state import ReadingSince
from team.tasks import board, review, work
from team.tasks.model import Task
from team.tasks.work import Workplace
from team.text import some
from team.watch.conditions import Condition, Dedup
from team.watch.dispatch import briefings, moves, planner, reports
from team.watch.dispatch.planner import DispatchStep, Situation
from team.watch.launches import Applied
from team.watch.workers import Every, Result, Workers
from team.worktrees import records

BY = "watch"
_PAUSE_SECONDS = 2  # before a step that got nowhere is tried again, and between the queue's steps
_WAITING_SECONDS = 10  # between two plans in which seats only wait, unless something changes
_PASSING = ("limit", "locked", "fetch", "changed", "changing", "unreachable")  # no task's fault


class _Board(NamedTuple):
    """What the watch keeps of the board. Its size does not grow with the number of tasks."""

    version: int
    team: Team  # as it was when the reports were made
    tasks: Sequence[Task]  # those that the planner needs
    reports: Sequence[Condition]
    has_commits: bool  # whether any task was handed in
    is_landing: bool  # whether the queue has work


class _Round(NamedTuple):
    board: _Board
    steps: Sequence[DispatchStep]
    has_news: bool  # for a lead that is free to be told


class _Done(NamedTuple):
    """What one step has left."""

    lines: Sequence[str] = ()
    workplace: Workplace | None = None
    waits: str | None = None


class Dispatcher:
    """Hands tasks to seats, by running the planner's steps on the watch's workers."""

    def __init__(self, workers: Workers, dedup: Dedup, say: Callable[[list[str]], None]) -> None:
        self._workers, self._dedup, self._say = workers, dedup, say
        self._board: _Board | None = None
        self._has_waits, self._waiting = False, Every()
        self._is_due, self._is_active, self._is_queue_due = True, False, True
        self._is_stopping = False
        self._is_overtaken = False  # whether something has changed since the plan under way began
        self._queue_console = Console()
        self._queue, self._queue_pause = Queue(self._queue_console), Every()
        self.holders: Mapping[str, str] = {}  # by seat, the task that it has
        self._busy: set[str] = set()
        self._paused_until: dict[str, float] = {}
        self._waits: dict[str, str] = {}
        self._prepared: set[str] = set()
        self._workplaces: dict[str, Workplace] = {}

    def at_each_look(
        self,
        project: Project,
        seen: Snapshot,
        readings: Mapping[str, ReadingSince],
        deaf_until: Mapping[HostName, float],
        *,
        has_changed: bool,
        is_heartbeat: bool,
    ) -> None:
        self._is_due |= has_changed or is_heartbeat or self._is_active
        self._is_due |= self._has_waits and self._waiting.is_due(_WAITING_SECONDS)
        self._is_queue_due |= is_heartbeat
        # A project has one board, so a second session of it takes no tasks.
        is_ours = project.session == project.team.session and project.approved
        if not (self._is_due and is_ours and project.team.workspace.base):
            return
        if not self._workers.is_free("dispatch"):
            self._is_overtaken |= has_changed
            return
        self._is_overtaken, can_move = False, self._workers.is_free("moves")
        if can_move and locks.is_held(locks.run_lock(project.place, project.session)):
            return  # a command is starting or stopping seats on purpose
        now = clock.monotonic()
        paused = {seat for seat, until in self._paused_until.items() if now < until}
        situation = Situation(
            project.team,
            seen.seats if seen.is_running else {},
            (),
            partial(moves.hindrance, project, seen),
            prepared=set(self._prepared),
            date=clock.now(),
            quiet={seat: now - reading["since"] for seat, reading in readings.items()},
            deaf_until=deaf_until,
            busy=self._busy | paused,
            with_pods={name for name, view in seen.seats.items() if seen.has_pod(view)},
            is_closing=locks.is_held(locks.closing_lock(project.place, project.session)),
        )

        def is_urgent(round_: _Round) -> bool:
            kinds = {step.kind for step in round_.steps} - {"wait"}
            return self._is_overtaken or bool(kinds if can_move else kinds - {*planner.MOVES})

        job, then = partial(self._plan, project, situation), partial(self._planned, project, seen)
        self._workers.offer("dispatch", job, then, always=self._plan_ended, is_urgent=is_urgent)
        self._is_due = situation.is_closing  # that `down` may give up

    def stop(self) -> None:
        """Call this before a setup or a check is ended, or a task gets the blame."""
        self._is_stopping = True
        self._queue.stop()

    def _plan(self, project: Project, now: Situation) -> _Round:
        read = _read(project, self._board)
        told = briefings.read(project.place, project.session)
        involved = {*told, *(view.name for view in now.views.values() if view.task)}
        bag = Mailbag(project.place, project.session)
        # Read before the mail, so that an answer that is stored in between is not missed.
        now = now._replace(asked_at={str(each.sender): each.sent_at for each in bag.unanswered()})
        with_mail = {*bag.heads()}
        with_mail |= {seat for seat in involved if awaited.of(project, seat)}
        quiet = dict(now.quiet)  # a turn can be too short to be seen
        for seat, briefing in told.items():
            if message := briefing.message:
                age = abs(clock.now() - (message.typed_at or message.sent_at))
                quiet[seat] = min(age, quiet.get(seat, 0))
        now = now._replace(tasks=read.tasks, briefings=told, quiet=quiet, with_mail=with_mail)
        if read.tasks:  # the limit counts every session's
            recorded = records.recorded(project.place, state.read(project.place))
            capped = caps.over_tasks(project, [t.name for t in read.tasks if not t.holder])
            now = now._replace(worktrees=[each.task for each in recorded], capped=capped)
        steps = planner.plan(now) if now.views else []
        has_news = project.team.coordinator not in with_mail and board.has_news(project.place)
        return _Round(read, steps, has_news)

    def _plan_ended(self, has_failed: bool) -> None:
        self._is_due |= has_failed

    def _planned(self, project: Project, seen: Snapshot, round_: _Round) -> None:
        read, steps = round_.board, round_.steps
        waits = {step.seat: step.why for step in steps if step.kind == "wait"}
        self.holders = {task.holder: task.name for task in read.tasks if task.holder}
        self._has_waits = bool(waits)
        self._is_active = bool(len(steps) > len(waits) or self.holders or self._paused_until)
        self._is_active |= read.is_landing or any(view.task for view in seen.seats.values())
        self._is_queue_due |= self._board is None or read.version != self._board.version
        self._board = read
        going_on = {*self._busy, *self._paused_until, *(step.seat for step in steps)}
        self._waits = {seat: why for seat, why in self._waits.items() if seat in going_on}
        self._paused_until = {s: t for s, t in self._paused_until.items() if t > clock.monotonic()}
        self._dedup.post("tasks", [*read.reports, *reports.of_waits(self._waits | waits)])
        self._offer_moves(project, [step for step in steps if step.kind in planner.MOVES])
        for step in steps:
            if step.kind not in (*planner.MOVES, "wait"):
                self._offer_step(project, seen, step)
        self._offer_queue(project, read)
        lead = seen.seats.get(project.team.coordinator)
        if round_.has_news and lead and lead.is_running and not lead.task:
            self._workers.offer("news", partial(briefings.tell_lead, project, lead))

    # One seat's steps

    def _offer_step(self, project: Project, seen: Snapshot, step: DispatchStep) -> None:
        workplace = self._workplaces.get(step.seat)

        def job() -> _Done:
            try:
                return self._take(project, seen, step, workplace)
            except board.Changed:
                return _Done()
            except (TeamError, OSError) as error:
                return _Done(waits=_explained(error))

        then = partial(self._took, step)
        self._offer_for([step], f"task of {step.seat}", job, then)

    def _take(
        self, project: Project, seen: Snapshot, step: DispatchStep, workplace: Workplace | None
    ) -> _Done:
        place, seat = project.place, step.seat
        if step.task is None:
            briefings.forget(project, seat)
            return _Done()
        name = step.task.name
        if step.kind == "claim":
            if (task := review.claim(project, project.team.seats[seat], name)) is None:
                return _Done()
            line = f"{name}: given to {seat}{' to review' * (task.state == 'review')}"
            log.write(place, "watch", BY, line)  # now, since the setup may take long
            is_needed = planner.needs_worktree(project.team, project.team.seats[seat], task)
            return self._prepare(project, task) if is_needed else _Done()
        task = board.get(place, name)
        if task.revision != step.task.revision:
            return _Done()
        match step.kind:
            case "prepare":
                return self._prepare(project, task)
            case "release":
                board.release(place, BY, task)
                return _Done([f"{name}: taken from {seat}, which has left the team"])
            case "block":
                board.block(place, BY, task, step.why)
            case "remind":
                briefings.remind(project, seen.seats[seat], task)
            case "brief":
                view, folder = seen.seats[seat], None
                if workplace:
                    task = task._replace(needs_base=workplace.task.needs_base)
                    folder = None if view.task == name else str(workplace.folder)
                briefings.brief(project, view, task, folder)
        return _Done()

    def _prepare(self, project: Project, task: Task) -> _Done:
        console = Console()
        try:
            if (seat := project.team.seats.get(task.holder or "")) and seat.host:
                session.start_far(project, seat.host)  # a pod has to be there to get a folder
            workplace = work.prepare(project, task, console)
            if why := _unfit_for_reviewer(project, task):
                review.leave_to_owner(project, task, BY, why)
                return _Done(console.notes)
            return _Done(console.notes, workplace)
        except Refused as refusal:
            if self._is_stopping:
                raise
            latest = board.get(project.place, task.name)  # it may have got its branch meanwhile
            if latest.holder != task.holder:
                return _Done()
            if refusal.reason == "limit":  # its seat may have rework that frees a worktree
                board.release(project.place, BY, latest)
            if refusal.reason in _PASSING:
                raise
            board.block(project.place, BY, latest, refusal.message)
            return _Done(console.notes)

    def _took(self, step: DispatchStep, done: _Done) -> None:
        seat = step.seat
        self._say(list(done.lines))
        self._note_wait(seat, done.waits)
        if step.kind == "claim":
            self._prepared.discard(seat)
            self._workplaces.pop(seat, None)
        if done.workplace:
            self._workplaces[seat] = done.workplace
            self._prepared.add(seat)
        elif step.kind == "brief" and not done.waits:
            self._prepared.discard(seat)

    def _note_wait(self, seat: str, why: str | None) -> None:
        self._waits.pop(seat, None)
        if why:
            self._waits[seat] = why
            self._pause(seat)

    def _pause(self, seat: str) -> None:
        self._paused_until[seat] = clock.monotonic() + _PAUSE_SECONDS

    def _offer_for(
        self,
        steps: Sequence[DispatchStep],
        worker: str,
        job: Callable[[], Result],
        then: Callable[[Result], None],
    ) -> None:
        """The steps' seats are busy until the job ends, and then the next plan is made at once."""

        def free(has_failed: bool) -> None:
            self._is_due = True
            for step in steps:
                self._busy.discard(step.seat)
                if has_failed:
                    self._pause(step.seat)

        if steps and self._workers.offer(worker, job, then, always=free, is_urgent=lambda _: True):
            self._busy |= {step.seat for step in steps}

    # Launches and stops, which run together under the session's lock

    def _offer_moves(self, project: Project, steps: Sequence[DispatchStep]) -> None:
        job = partial(_move, project, steps, dict(self._workplaces))
        self._offer_for(steps, "moves", job, partial(self._moved, steps))

    def _moved(self, steps: Sequence[DispatchStep], moved: Applied) -> None:
        self._say(list(moved.lines))
        for step in steps:
            self._note_wait(step.seat, moved.waits.get(step.seat))
            if step.seat not in moved.outcomes:
                self._pause(step.seat)
            elif step.seat not in moved.waits:
                self._prepared.discard(step.seat)

    # The merge queue

    def _offer_queue(self, project: Project, read: _Board) -> None:
        """It also notices a task that was merged by hand, which can wait for the heartbeat."""
        if not (read.is_landing or read.has_commits):
            self._dedup.post("queue", [])
            return
        self._is_queue_due |= read.is_landing and self._queue_pause.is_due(_PAUSE_SECONDS)
        land = partial(self._land, project)
        if self._is_queue_due:
            self._is_queue_due = not self._workers.offer(
                "queue", land, self._landed, is_urgent=lambda step: bool(step and step.again)
            )

    def _land(self, project: Project) -> QueueStep | None:
        try:
            return self._queue.step(project)
        except Refused as refusal:
            if refusal.reason != "locked":  # `team land` is at it
                raise
            return None

    def _landed(self, step: QueueStep | None) -> None:
        self._queue_console.notes.clear()  # what matters is in the log, or is a task's cause
        if step:
            self._is_queue_due |= step.again
            self._dedup.post("queue", reports.of_queue(step.waits))


def _read(project: Project, last: _Board | None) -> _Board:
    """The board is read again only if a task or the team has changed."""
    place, team = project.place, project.team
    version = board.version(place)  # first, so that a change meanwhile is not missed
    if last and (last.version, last.team) == (version, team):
        return last
    tasks = board.outlines(place)
    has_commits = any(task.head for task in tasks)
    is_landing = any(task.state == "queued" for task in tasks) or bool(board.untidy(place))
    found = reports.of_board(team, tasks)
    return _Board(version, team, planner.foremost(tasks), found, has_commits, is_landing)


def _unfit_for_reviewer(project: Project, task: Task) -> str | None:
    """A CLI obeys the settings of the folder that it starts in, and nobody has accepted these."""
    if task.state != "review" or (seat := project.team.seats.get(task.reviewer or "")) is None:
        return None
    if edited := work.edited_among(project, task, project.profile(seat.cli).project_settings):
        return f"it changes {some(edited)}, which {seat.name} would load at its start"
    return None


def _move(
    project: Project, steps: Sequence[DispatchStep], workplaces: Mapping[str, Workplace]
) -> Applied:
    try:
        return moves.apply_moves(project, steps, workplaces)
    except Refused as refusal:
        if refusal.reason != "run-lock":
            raise
        return Applied()


def _explained(error: TeamError | OSError) -> str:
    return as_team_error(error).with_repair
