"""Brings back the seats that crashed, and sets going those whose limit has reset.

`seats.crashes` has the rules, and each seat's record says where it stands, so the watch may be
killed between any two steps. A seat in a task's worktree is launched by `dispatch`, when it is due.
The code that launches is loaded late, to keep the watch small.
"""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Literal

from team import clock
from team.agents.signals import Turn
from team.errors import Refused
from team.lifecycle import planners
from team.lifecycle.plan import SeatPlan
from team.project import Project
from team.screens import classify
from team.screens.reading import Reading
from team.seats import crashes, snapshot
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import locks
from team.store.watch_state import ReadingSince
from team.watch import recoveries
from team.watch.conditions import Condition, Dedup
from team.watch.workers import Every, Workers

if TYPE_CHECKING:
    from team.watch.launches import Applied

Holders = Mapping[str, str]  # by seat, the task that it has
_Step = Literal["note crash", "launch", "note restart"]

_IN_A_TURN = (Reading.WORKING, Reading.PERMISSION, Reading.QUESTION, Reading.LIMIT)
_PAUSE_SECONDS = 5  # before what was refused, or has failed, is tried again
_STALE_RESET_SECONDS = 15 * 60  # to wait, when a limit names a reset that is past already


class Restarter:
    """Finds the steps that are due, and has them run on the watch's workers."""

    def __init__(
        self,
        workers: Workers,
        dedup: Dedup,
        say: Callable[[list[str]], None],
        readings: Mapping[str, ReadingSince],
    ) -> None:
        self._workers, self._dedup, self._say = workers, dedup, say
        # The terminals whose CLI was in a turn when it was last seen alive.
        self._in_turn = {it["terminal"] for it in readings.values() if it["reading"] in _IN_A_TURN}
        self._waits: dict[str, str] = {}
        self._retry = Every()
        self._judged: dict[str, Turn] = {}  # by seat, the last failed turn that was seen to

    def at_each_look(
        self,
        project: Project,
        seen: Snapshot,
        readings: Mapping[str, ReadingSince],
        holders: Holders,
    ) -> None:
        self._follow_turns(seen, readings)
        steps = {name: step for name, view in seen.seats.items() if (step := _next(view, holders))}
        self._waits = {name: why for name, why in self._waits.items() if name in steps}
        self._dedup.post("restarts", map(_of_wait, self._waits.items()))
        has_news = steps.keys() - self._waits.keys() and "restarts" not in self._workers.troubles
        if steps and _may_act(project) and (self._retry.is_due(_PAUSE_SECONDS) or has_news):
            job = partial(_take_steps, project, [*steps], holders, self._in_turn)
            self._workers.offer("restarts", job, self._took)
        for view in seen.running:
            turn = _failed_long_enough_ago(view)
            # A CLI that still shows the limit may be about to go on by itself.
            if turn and view.reading != Reading.LIMIT and self._judged.get(view.name) != turn:
                self._offer_continuing(project, view, turn, holders)

    def _follow_turns(self, seen: Snapshot, readings: Mapping[str, ReadingSince]) -> None:
        terminals = set()
        for name, view in seen.seats.items():
            if view.pane is None:
                continue
            was_in_turn = view.pane.terminal in self._in_turn
            if readings[name]["reading"] in _IN_A_TURN if view.is_running else was_in_turn:
                terminals.add(view.pane.terminal)
        self._in_turn = terminals

    def _took(self, launched: "Applied | None") -> None:
        if launched:
            self._say(list(launched.lines))
            self._waits = dict(launched.waits)

    def _offer_continuing(
        self, project: Project, view: SeatView, turn: Turn, holders: Holders
    ) -> None:
        def done(lines: list[str]) -> None:
            self._judged[view.name] = turn
            self._say(lines)

        if not crashes.is_restarted(view, has_task=view.name in holders):
            return
        if turn.retry_at or _shows_limit(view):
            self._workers.offer(
                "limits", partial(recoveries.continue_turn, project, view, turn), done
            )
        else:
            done([])


def _next(view: SeatView, holders: Holders) -> _Step | None:
    has_task = view.name in holders
    if view.record is None or (view.task and view.task != holders.get(view.name)):
        return None  # `dispatch` takes a seat out of the worktree of a task that it no longer has
    if crashes.new_crash(view):  # under `restart: never` too, if there is a task to block
        return "note crash" if has_task or crashes.is_restarted(view, has_task=False) else None
    if (recovery := view.recovery) is None:
        return None
    if view.is_running and view.is_ready:
        return "note restart" if recovery.cause and recovery.phase != "running" else None
    return "launch" if not view.task and crashes.is_due(view, clock.now()) else None


def _may_act(project: Project) -> bool:
    """Not while a command starts or stops seats, nor while `down --wait` waits for them."""
    held = (lock(project.place, project.session) for lock in (locks.run_lock, locks.closing_lock))
    return not any(map(locks.is_held, held))


def _take_steps(
    project: Project, names: Collection[str], holders: Holders, in_turn: Collection[str]
) -> "Applied | None":
    """Each seat's step is decided again under the run lock. None if a command has that."""
    from team.lifecycle.apply import exclusively
    from team.watch import launches

    try:
        with exclusively(project):
            # The command that had the lock may have taken a seat out of the file.
            project = Project(project.place, project.session, fall_back=True)
            seen, lines, plans = snapshot.take(project, read=names), [], []
            for view in filter(None, map(seen.seats.get, names if seen.is_running else ())):
                match _next(view, holders):
                    case "note crash":
                        cause, is_cut = str(crashes.new_crash(view)), _is_turn_cut(view, in_turn)
                        lines += recoveries.note_crash(project, view, cause, is_turn_cut=is_cut)
                    case "note restart":
                        has_task = view.name in holders
                        lines += recoveries.note_restart(project, view, has_task=has_task)
                    case "launch":
                        plans.append(launches.counted(_resuming(project, view)))
            launched = launches.apply_plans(project, seen, plans) if plans else launches.Applied()
            return launched._replace(lines=[*lines, *launched.lines])
    except Refused as refusal:
        if refusal.reason != "run-lock":
            raise
        return None


def _resuming(project: Project, view: SeatView) -> SeatPlan:
    from team.lifecycle import preflight

    try:
        return planners.launch(view, preflight.starter(project, "resume"))
    except Refused as refusal:  # as when a temporary seat's worktree has gone
        return SeatPlan(view, refused=refusal.message)


def _is_turn_cut(view: SeatView, in_turn: Collection[str]) -> bool:
    """The screen stands in for a CLI that tells nothing, or that gave up its turn as it died."""
    turn = view.signals.last_turn
    if turn and turn.state != "interrupted":
        return turn.is_open or turn.retry_at is not None
    return view.pane is None or view.pane.terminal in in_turn  # a lost pod tells nothing


def _failed_long_enough_ago(view: SeatView) -> Turn | None:
    """The seat's last turn, if it failed and any limit that it failed on is past."""
    said = view.signals
    if (turn := said.last_turn) is None or turn.state != "failed" or not said.is_past_limit:
        return None
    is_stale = turn.retry_at is not None and turn.retry_at <= turn.at
    return None if is_stale and said.now < turn.at + _STALE_RESET_SECONDS else turn


def _shows_limit(view: SeatView) -> bool:
    """Only the screen tells a limit that names no reset from any other failure."""
    if not (view.profile and view.pane and view.pane.capture):
        return False
    return classify.read(view.profile, view.pane.capture).rule == classify.LIMIT_ENDED_TURN


def _of_wait(wait: tuple[str, str]) -> Condition:
    seat, why = wait
    return Condition(
        "missing", f"{seat}/waits", f"{seat} can't be restarted yet: {why}", "owner", seat
    )
