"""The board's mail. Each message is stored in one transaction with the note that it was."""

from typing import NamedTuple

from team.budgets import metering
from team.mail.mailbag import Mailbag, Message
from team.mail.threads import thread_of
from team.project import Project
from team.seats.view import SeatView
from team.store import database
from team.store.paths import Place
from team.tasks import board, prompts
from team.tasks.model import Task

SENDER = "the task board"  # which no seat can be named


class Briefing(NamedTuple):
    """The last thing that a seat was told of the task that it has."""

    task: str
    launch: str | None
    message: Message | None
    is_reminder: bool = False


def read(place: Place, session: str) -> dict[str, Briefing]:
    """By seat."""
    bag = Mailbag(place, session)
    with database.transaction(place, write=False) as connection:
        query = "SELECT seat, task, launch, message, is_reminder FROM briefings"
        return {
            seat: Briefing(task, launch, bag.find(message), bool(is_reminder))
            for seat, task, launch, message, is_reminder in connection.execute(query).fetchall()
        }


def brief(project: Project, view: SeatView, task: Task, folder: str | None) -> None:
    """Tell this launch of the seat what its conversation does not know yet.

    `folder` is the task's, for a seat that does not run there.
    """
    if view.task is None:  # what it has used so far is not this task's
        metering.collect(project, [view.launch])
    earlier = read(project.place, project.session).get(view.name)
    message, record = earlier and earlier.message, view.require_record()
    if message and (message.state, message.thread) == ("delivered", thread_of(view)):
        is_turn_cut = record.recovery is not None and record.recovery.is_turn_cut
        text = prompts.of_interruption(task, is_turn_cut=is_turn_cut)
    else:
        is_resumed = view.task == task.name and record.thread != record.launch
        text = prompts.next_for(task, is_resumed=is_resumed, folder=folder)
    _store(project, view, task, text, is_reminder=False)


def remind(project: Project, view: SeatView, task: Task) -> None:
    _store(project, view, task, prompts.of_reminder(task), is_reminder=True)


def carry_on(project: Project, view: SeatView, task: str, text: str) -> None:
    """Tell a seat to go on after a turn that was ended for it, and so counts as no stop."""
    if (earlier := read(project.place, project.session).get(view.name)) is None:
        return  # it has handed the task in meanwhile
    if earlier.is_reminder or not (earlier.message and earlier.message.state == "queued"):
        _store(project, view, board.get(project.place, task), text, is_reminder=False)


def forget(project: Project, seat: str) -> None:
    """The seat no longer has its task. Until now, what it has used was that task's."""
    if earlier := read(project.place, project.session).get(seat):
        metering.collect(project, [earlier.launch])
    _withdraw(project, seat)


def _withdraw(project: Project, seat: str) -> None:
    """Drop the briefing, and its message if that has not reached the seat."""
    with database.transaction(project.place) as connection:
        earlier = read(project.place, project.session).get(seat)
        if (message := earlier and earlier.message) and message.state in ("queued", "held"):
            bag = Mailbag(project.place, project.session)
            bag.change([(message, message._replace(state="dropped"))])
        connection.execute("DELETE FROM briefings WHERE seat = ?", [seat])


def tell_lead(project: Project, lead: SeatView) -> None:
    """One message for all the tasks that have landed or been blocked since the last."""
    with database.transaction(project.place):
        if tasks := board.take_news(project.place):
            _send(project, lead, prompts.of_news(tasks))


def _store(project: Project, view: SeatView, task: Task, text: str, *, is_reminder: bool) -> None:
    with database.transaction(project.place) as connection:
        held = board.held_by(project.place, view.name)
        if held is None or held.name != task.name:
            return
        _withdraw(project, view.name)
        row = {"seat": view.name, "task": task.name, "launch": view.launch}
        told = {"message": _send(project, view, text).id, "is_reminder": is_reminder}
        database.insert(connection, "briefings", row | told)


def _send(project: Project, view: SeatView, text: str) -> Message:
    bag = Mailbag(project.place, project.session)
    return bag.add(SENDER, {view.name: thread_of(view)}, text)[0]
