"""The next step of each seat, from the board and a snapshot. Pure.

Each step is one effect, and the next plan is made from what it left. So the watch may be killed
between any two.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from team.host.protocol import HostName
from team.lifecycle import planners
from team.roster.model import Seat, Team
from team.seats import crashes
from team.seats.view import SeatView
from team.tasks import review
from team.tasks.model import Task
from team.text import timestamp
from team.watch.dispatch.briefings import Briefing

REMIND_SECONDS = 3
BLOCK_SECONDS = 10  # longer, since its CLI may be waiting for a command in the background
_LAST_WORDS = 200
_MOST_REVIEWS = 100  # of one line, in one plan

Line = tuple[object, ...]  # what the tasks have in common that the same seats may take

StepKind = Literal[
    "wait",  # it would claim the task, but for `why`
    "claim",  # and then prepare
    "release",  # it has left the team, so the task goes back on the board
    "prepare",  # the task's worktree
    "launch",  # in that worktree, after a stop if it runs elsewhere
    "finish",  # a launch that was cut short
    "brief",
    "remind",
    "block",
    "forget",  # the briefing for a task that it no longer has
    "leave",  # the worktree: a task seat stops, and another goes back to the lobby
]
MOVES: tuple[StepKind, ...] = ("launch", "finish", "leave")


class DispatchStep(NamedTuple):
    """The next thing to do for one seat."""

    kind: StepKind
    seat: str
    task: Task | None = None
    why: str = ""


class Situation(NamedTuple):
    """All that the planner decides from."""

    team: Team
    views: Mapping[str, SeatView]
    tasks: Sequence[Task]  # the foremost, oldest first
    # Why a seat can't take a task now, given the seats that are about to be launched.
    hindrance: Callable[[SeatView, Sequence[SeatView]], str | None]
    briefings: Mapping[str, Briefing] = {}
    prepared: Collection[str] = ()  # this watch has their worktrees ready for a launch or a brief
    date: float = 0
    quiet: Mapping[str, float] = {}  # by seat, the seconds since its last turn or message
    deaf_until: Mapping[HostName, float] = {}  # when a far seat's call last went unheard
    with_mail: Collection[str] = ()
    asked_at: Mapping[str, float] = {}  # by seat, its latest mail that the owner has not answered
    busy: Collection[str] = ()  # a step of theirs is under way
    worktrees: Collection[str] = ()  # their names
    with_pods: Collection[str] = ()  # a pod may have outlasted the task that it was made for
    capped: Mapping[str, str] = {}  # by task, the cap that keeps every seat from taking it
    is_closing: bool = False  # `down --wait` is waiting for the seats to finish


def plan(now: Situation) -> list[DispatchStep]:
    held = {task.holder: task for task in now.tasks if task.holder}
    steps = [_for_holder(now, name, task) for name, task in held.items()]
    steps += (DispatchStep("forget", name) for name in now.briefings if name not in held)
    spoken_for = {*held, *now.briefings, *now.busy}
    others = [view for name, view in now.views.items() if name not in spoken_for]
    claims = _claims(now, held, [view for view in others if _may_claim(now, view)])
    held |= {step.seat: step.task for step in claims if step.kind == "claim" and step.task}
    in_review = {task.name for task in held.values() if task.state == "review"}
    steps += claims
    steps += (
        DispatchStep("leave", view.name)
        for view in others
        # An author stays while a seat reviews its work, so that the two can write to each other.
        if view.name not in held and not (view.task in in_review and view.is_running)
        if view.task or (view.is_task_seat and (view.record or view.name in now.with_pods))
        if _can_leave(now, view)
    )
    return [step for step in steps if step and step.seat not in now.busy]


def line_of(task: Task) -> Line:
    if task.state == "review":
        return task.state, task.authors, task.is_for_owner
    return task.state, task.seat, task.for_seat, task.for_role


def foremost(tasks: Sequence[Task]) -> list[Task]:
    """Of `board.outlines`, the tasks that a plan can be about."""
    found, reviews = [], Counter[Line]()
    for task in tasks:
        reviews[line := line_of(task)] += 1
        is_next_review = task.state == "review" and reviews[line] <= _MOST_REVIEWS
        if task.holder or task.state == "ready" or is_next_review:
            found.append(task)
    return found


def moves_in(team: Team, seat: Seat) -> bool:
    """Whether it works in a task's worktree. A lead and a shared seat stay where they are."""
    return seat.mode == "task" or (seat.mode == "worktree" and seat.name not in team.leads)


def needs_worktree(team: Team, seat: Seat, task: Task) -> bool:
    """A review can be done from anywhere."""
    return task.state == "working" or moves_in(team, seat)


def is_on_duty(seat: Seat) -> bool:
    return not (seat.stopped or seat.parked)


def is_held_back(view: SeatView, task: Task, date: float) -> bool:
    """A launch on the task that has ended or failed is followed by another only when it is due."""
    if view.task != task.name or view.is_stopping:
        return False
    return bool(view.is_ready or view.dialog or view.recovery) and not crashes.is_due(view, date)


def _for_holder(now: Situation, name: str, task: Task) -> DispatchStep | None:
    seat, view = now.team.seats.get(name), now.views.get(name)
    if seat is None or view is None or seat.stopped:
        return DispatchStep("release", name, task)
    stays = not moves_in(now.team, seat)
    is_there = view.is_running and not view.is_stopping and (stays or view.task == task.name)
    briefing = now.briefings.get(name)
    if is_there and briefing and (briefing.task, briefing.launch) == (task.name, view.launch):
        return _for_briefed(now, view, task, briefing)
    if (stays or view.task == task.name) and crashes.has_given_up(view):
        return DispatchStep("block", name, task, crashes.why_given_up(view))
    if not (is_there and view.is_ready) and is_held_back(view, task, now.date):
        return None
    if name not in now.prepared and needs_worktree(now.team, seat, task):
        return DispatchStep("prepare", name, task)
    if is_there and view.is_ready:
        return DispatchStep("brief", name, task)
    if stays:
        return None
    if is_there:
        return None if view.dialog else DispatchStep("finish", name, task)
    return DispatchStep("launch", name, task) if _can_leave(now, view) else None


def _for_briefed(
    now: Situation, view: SeatView, task: Task, briefing: Briefing
) -> DispatchStep | None:
    turn = view.signals.last_turn
    has_owner = view.require_pane().is_viewed and not (turn and turn.state == "answered")
    # Mail from before it had the task is about something else.
    asked_at = now.asked_at.get(view.name)
    awaits_owner = asked_at is not None and timestamp(asked_at) >= task.changed_at
    if not _is_free(now, view) or has_owner or awaits_owner:
        return None
    quiet = now.quiet.get(view.name, 0)
    if not briefing.is_reminder or _was_unheard(now, view, briefing):
        return DispatchStep("remind", view.name, task) if quiet >= REMIND_SECONDS else None
    if quiet < BLOCK_SECONDS:
        return None
    missing = "an accept or a reject" if task.state == "review" else "`done`"
    said = f": {turn.text[:_LAST_WORDS]}" if turn and turn.text else ""
    return DispatchStep(
        "block", view.name, task, f"{view.name} stopped twice without {missing}{said}"
    )


def _was_unheard(now: Situation, view: SeatView, briefing: Briefing) -> bool:
    """Its `done` may have met a lost link, which is back. So that turn counts as no stop."""
    told, deaf_until = briefing.message, now.deaf_until.get(view.host, 0)
    return told is not None and told.sent_at < deaf_until <= now.date - REMIND_SECONDS


def _claims(
    now: Situation, held: Mapping[str, Task], free: Sequence[SeatView]
) -> list[DispatchStep]:
    """Reviews go first, then rework, then the oldest task."""
    tasks = [task for task in now.tasks if task.state in ("ready", "review") and not task.holder]
    tasks.sort(key=lambda task: (task.state == "ready", task.seat is None))
    lines: dict[Line, list[Task]] = {}
    for each in tasks:
        lines.setdefault(line_of(each), []).append(each)
    places = {task.name: place for place, task in enumerate(tasks)}
    coming = [now.views[name] for name in held if name in now.views]
    worktrees, limit = {*now.worktrees, *(t.name for t in held.values())}, now.team.workspace.limit
    steps, waiting = [], []

    def offered_to(view: SeatView) -> list[Task]:
        seat = view.require_seat()
        own = (it for it in lines.values() if it and review.is_offered(now.team, seat, it[0]))
        return sorted(chain(*own), key=lambda task: places[task.name])

    for view in free:
        if not (offered := offered_to(view)):
            continue
        allowed = [task for task in offered if task.name not in now.capped]
        has_room = limit is None or len(worktrees) < limit
        fitting = (task for task in allowed if has_room or task.name in worktrees)
        if not allowed:
            waiting.append((view, now.capped[offered[0].name]))
        elif (task := next(fitting, None)) is None:
            why = f"workspace.limit allows {limit} worktrees, and all are in use"
            waiting.append((view, why))
        elif hindrance := now.hindrance(view, coming):
            waiting.append((view, hindrance))
        else:
            steps.append(DispatchStep("claim", view.name, task))
            lines[line_of(task)].remove(task)
            coming.append(view)
            worktrees.add(task.name)
    for view, why in waiting:  # unless other seats have taken all that it could
        steps += (DispatchStep("wait", view.name, task, why) for task in offered_to(view)[:1])
    return steps


def _may_claim(now: Situation, view: SeatView) -> bool:
    if now.is_closing or view.seat is None or view.is_temporary or not is_on_duty(view.seat):
        return False
    return _is_free(now, view) or (view.is_task_seat and view.has_left and not view.record)


def _is_free(now: Situation, view: SeatView) -> bool:
    return view.is_ready and view.objection is None and view.name not in now.with_mail


def _can_leave(now: Situation, view: SeatView) -> bool:
    """Not while a draft, a turn or a message would be lost."""
    awaits_mail = view.is_running and view.is_ready and view.name in now.with_mail
    return not awaits_mail and planners.leave(view).stop is not None
