"""Mail that was left in a seat's input box: telling it from a person's draft, and removing it."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from team import scheduler
from team.mail import envelope
from team.mail.mailbag import Mailbag, Message
from team.project import Project
from team.screens.reading import Reading
from team.seats.keyboard import Keyboard, box_of
from team.seats.view import SeatView
from team.store import locks

TRY_SECONDS = 20  # for a courier to finish one try at a message


class Leftover(NamedTuple):
    """A message of ours that is in a seat's input box."""

    message: Message
    text: str  # as it was pasted


def find(project: Project, view: SeatView) -> Leftover | None:
    """The message that the seat's box ends with.

    A chip says little of its text, so it counts only for the message that is being typed, and for
    one whose turn was just cut off if the chip's count is telling. Any other must show its id and
    be alone in the box.
    """
    if view.reading != Reading.UNSENT or not (box := box_of(view)):
        return None
    bag = Mailbag(project.place, project.session)
    head = bag.heads().get(view.name)
    in_hand = head if head and head.typed_at else None
    turn = view.signals.last_turn if box.shape.counts_blank_lines else None
    cut_off = turn.messages if turn and turn.state in ("interrupted", "refused") else ()
    folder = envelope.folder_for(project.place, view)
    for message in filter(None, [in_hand, *map(bag.find, [*cut_off, *envelope.ids_in(box.words)])]):
        for text in envelope.pastes(folder, message, bag.bodies([message])[0], box):
            is_shown = view.holds(text)
            is_put_back = message.id in cut_off and is_shown and text.endswith("\n")
            is_ours = message == in_hand or is_put_back or box.is_part_of(text)
            if is_ours and (is_shown or box.ends_with(text)):
                return Leftover(message, text)
    return None


def clear(project: Project, views: Iterable[SeatView]) -> bool:
    """Take our mail out of these seats' boxes, and say whether any had some.

    What was being typed is queued again.
    """
    keyboard, bag = Keyboard(project), Mailbag(project.place, project.session)

    async def clear_one(view: SeatView) -> None:
        deadline = scheduler.Deadline(TRY_SECONDS)
        while (descriptor := locks.try_lock(mail_lock(project, view.name))) is None:
            if not await deadline.lasts():
                return
        try:
            if found := find(project, view := await keyboard.look(view)):
                _, is_gone = await keyboard.take_back(view, found.text)
                if is_gone and found.message.state == "typing":
                    bag.change([(found.message, requeued(found.message))])
        except project.hosts.tolerated(view.host):
            return  # the other hosts' seats must still stop
        finally:
            os.close(descriptor)

    return bool(scheduler.run(clear_one(view) for view in views if find(project, view)))


def mail_lock(project: Project, seat: str) -> Path:
    return locks.lock_path(project.place, "mail", project.session, seat)


def requeued(message: Message) -> Message:
    """The message, queued again.

    A message that was seen to be taken back has not arrived, and may be pasted again.
    """
    return message._replace(state="queued", typed_at=None, left_at=None)
