"""Mail from a seat to the owner, and its answer.

The answer is an ordinary message to the seat. A `send --wait` takes it out of the queue, and if
none waits any longer it is typed like any other.
"""

from team import clock
from team.mail import awaited
from team.mail.mailbag import OWNER, Mailbag, Message
from team.project import Project

_POLL_SECONDS = 0.2
_HANDOVER_SECONDS = 3


def await_answer(project: Project, message: Message, seconds: float) -> str | None:
    """The answer's text. None if the time is up, or the owner has dropped the message."""
    bag = Mailbag(project.place, project.session)

    def is_decided() -> bool:
        awaited.claim(project, message)
        return bag.reread([message])[0].state != "unanswered"

    try:
        clock.wait_until(is_decided, seconds, pause=_POLL_SECONDS)
    finally:
        awaited.give_up(project, message)
    if (answer := bag.answer_to(message)) is None:
        return None
    if answer.state == "queued":
        bag.change([(answer, answer._replace(state="delivered"))])
    return bag.bodies([answer])[0]


def is_awaited(project: Project, message: Message) -> bool:
    return message.number in awaited.of(project, OWNER)


def next_to_answer(project: Project, seat: str) -> Message | None:
    """The message that the seat waits on, or else its oldest one."""
    own = [m for m in Mailbag(project.place, project.session).unanswered() if m.sender == seat]
    return min(own, key=lambda message: not is_awaited(project, message), default=None)


def is_taken(project: Project, answer: Message) -> bool:
    """Whether the command that waits for this answer is seen to take it."""
    bag = Mailbag(project.place, project.session)
    return clock.wait_until(
        lambda: bag.reread([answer])[0].state == "delivered", _HANDOVER_SECONDS, pause=0.02
    )
