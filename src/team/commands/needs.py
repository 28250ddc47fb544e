"""What waits for the owner. `top`, `recap`, `list` and bare `team` all show this one list."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from team.agents.signals import Request
from team.catalog import repairs
from team.commands.call import Call
from team.errors import Repair, TeamCommand
from team.mail.mailbag import Mailbag
from team.project import Project
from team.screens.reading import Reading
from team.seats import crashes, differences, display
from team.seats.objection import Objection
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import locks
from team.tasks import board, review
from team.tasks.model import Task
from team.watch.dispatch.planner import is_on_duty

Kind = Literal[
    "approval",
    "team",
    "request",
    "dialog",
    "mail",
    "cap",
    "host",
    "seat",
    "review",
    "blocked",
    "queue",
]
_LONGEST_MESSAGE = 20_000
_OF_A_TASK = ("review", "blocked", "queue")
_OF_A_SEAT = ("request", "dialog", "mail", "seat")


class Need(NamedTuple):
    """One thing that gets no further without the owner."""

    kind: Kind
    subject: str  # the seat, task, host, cap or session
    what: str
    repair: str
    id: str | None = None  # of the request, the message or the commit
    request: Request | None = None
    text: str | None = None  # a task's title; a message's words, after `with_messages`

    @property
    def seat(self) -> str | None:
        return self.subject if self.kind in _OF_A_SEAT else None

    @property
    def task(self) -> str | None:
        return self.subject if self.kind in _OF_A_TASK else None


def of(project: Project, seen: Snapshot) -> list[Need]:
    """The most pressing first: what stops everything, then a seat, then a task."""
    found = _Finder(project, seen)
    of_seats = [*found.dialogs(), *found.mail(), *found.caps(), *found.absent()]
    return [*found.approval(), *found.team(), *of_seats, *found.tasks()]


def with_messages(call: Call, project: Project, needs: Sequence[Need]) -> list[Need]:
    """These needs with the words of their mail, if the caller is the owner."""
    if not (any(need.kind == "mail" for need in needs) and call.caller.is_owner):
        return list(needs)
    bag = Mailbag(project.place, project.session)
    mail = bag.unanswered()
    words = {
        message.id: f"{body}… `team inbox --show {message.id}` has the rest."
        if len(body) == _LONGEST_MESSAGE
        else body
        for message, body in zip(mail, bag.bodies(mail, _LONGEST_MESSAGE), strict=True)
    }
    return [n._replace(text=words.get(str(n.id))) if n.kind == "mail" else n for n in needs]


class _Finder:
    """Looks in each place where something may wait."""

    def __init__(self, project: Project, seen: Snapshot) -> None:
        self._project, self._seen = project, seen
        self._tasks = board.outlines(project.place)

    def approval(self) -> Iterator[Need]:
        if found := differences.of_approval(self._project):
            yield self._need("approval", self._project.place.file.name, found.what, found.repair)

    def team(self) -> Iterator[Need]:
        """A session or a watch that has ended unasked, or a watch from before an upgrade."""
        project, seen, what = self._project, self._seen, None
        if seen.needs_watch and (problem := differences.watch_problem(project, seen)):
            what = f"{problem}, so mail and tasks stand still"
        elif differences.has_outdated_watch(project):
            what = differences.OUTDATED_WATCH
        elif not seen.is_running and any(map(crashes.was_exited, seen.seats.values())):
            what = "the team has stopped without `team down`, as at a reboot"
        if what and not self._is_changing():
            yield self._need("team", project.session, what, TeamCommand("up"))

    def dialogs(self) -> Iterator[Need]:
        for view in self._seen.running:
            if view.request:
                yield self._request(view, view.request)
            elif display.needs_owner(view) and not self._is_on_its_way_out(view):
                yield self._dialog(view)

    def mail(self) -> Iterator[Need]:
        for message in Mailbag(self._project.place, self._project.session).unanswered():
            seat, show = str(message.sender), TeamCommand("inbox", "--show", message.id)
            yield self._need("mail", seat, f"{seat} has written to you", show, message.id)

    def caps(self) -> Iterator[Need]:
        if any(self._project.team.budgets.caps):
            from team.budgets import caps

            wanted = [task.name for task in self._tasks if self._is_for_a_seat(task)]
            for cap in caps.statuses(self._project, wanted):
                if cap.is_reached:
                    yield self._need("cap", cap.subject, cap.text, cap.repair)

    def absent(self) -> Iterator[Need]:
        """Hosts that do not answer, and seats that should run and will not come back alone."""
        seen = self._seen
        lost = {v.name for v in seen.listed if not v.is_running and display.needs_owner(v)}
        for check, subject, what, repair in differences.of_seats(self._project, seen):
            if check == "unreachable":
                yield self._need("host", str(subject), what, repair)
            elif seen.is_running and subject in lost:
                lost.remove(subject)
                yield self._need("seat", subject, what, repair)

    def tasks(self) -> Iterator[Need]:
        causes = set()  # one cause may hold up the whole queue
        for task in self._tasks:
            show = TeamCommand("task show", task.name)
            if task.state == "blocked":
                yield self._task("blocked", task, f"is blocked: {task.cause}", show)
            elif task.state == "review" and self._is_owners_to_review(task):
                what = "waits for your review" + (f": {task.cause}" if task.cause else "")
                yield self._task("review", task, what, TeamCommand("task diff", task.name))
            elif task.state == "queued" and task.cause and task.cause not in causes:
                causes.add(task.cause)
                if self._seen.is_running:
                    yield self._task("queue", task, f"can't land yet: {task.cause}", show)

    def _is_changing(self) -> bool:
        """Whether a command or the watch is starting or stopping seats just now."""
        return locks.is_held(locks.run_lock(self._project.place, self._project.session))

    def _is_on_its_way_out(self, view: SeatView) -> bool:
        """No profile knows the last screens of a CLI that has been told to exit."""
        return view.is_stopping and view.reading == Reading.UNKNOWN and self._is_changing()

    def _dialog(self, view: SeatView) -> Need:
        what, repair = f"{view.name} {view.why_not_free}", TeamCommand("attach", view.name)
        has_task = any(task.holder == view.name for task in self._tasks)
        will_reset = view.objection is Objection.LIMIT and view.signals.limit_resets_in is not None
        if will_reset and crashes.is_restarted(view, has_task=has_task):
            what, repair = f"{what}; it then goes on by itself", TeamCommand("usage")
        return self._need("dialog", view.name, what, repair)

    def _is_for_a_seat(self, task: Task) -> bool:
        """Whether a seat has the task, or is to be given it."""
        if task.state == "review":
            return not self._is_owners_to_review(task)
        return task.state in ("ready", "working")

    def _is_owners_to_review(self, task: Task) -> bool:
        team = self._project.team
        seats = filter(is_on_duty, team.seats.values())
        return not (task.reviewer or any(review.may_accept(team, seat, task) for seat in seats))

    def _request(self, view: SeatView, request: Request) -> Need:
        what = "has a question" if request.questions else f"asks to use {request.tool}"
        repair = TeamCommand("answer", view.name)
        need = self._need("request", view.name, f"{view.name} {what}", repair, request.id)
        return need._replace(request=request)

    def _task(self, kind: Kind, task: Task, what: str, repair: Repair) -> Need:
        need = self._need(kind, task.name, f"{task.name} {what}", repair, task.head)
        return need._replace(text=task.title)

    def _need(
        self, kind: Kind, subject: str, what: str, repair: Repair | str, id: str | None = None
    ) -> Need:
        return Need(kind, subject, what, repairs.for_project(self._project, repair), id)
