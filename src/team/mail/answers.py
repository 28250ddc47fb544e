"""A seat's answer to a message: from its CLI's hook where it has one, else from its screen."""

from collections.abc import Sequence

from team.authority.project import Project
from team.mail import transcript
from team.mail.mailbag import Message
from team.seats import together
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView


class Listener:
    def __init__(self, project: Project) -> None:
        self._keyboard = Keyboard(project)

    def hear(self, asked: Sequence[tuple[SeatView, Message]]) -> list[tuple[Message, str]]:
        """The answers of those seats whose turn has ended."""
        replies = together.run(self._answer(view, message) for view, message in asked)
        pairs = zip(asked, replies, strict=True)
        return [(message, reply) for (_, message), reply in pairs if reply is not None]

    async def _answer(self, view: SeatView, message: Message) -> str | None:
        view = await self._keyboard.settled(await self._keyboard.look(view))
        return None if view.objection else transcript.after(view, message).text or None
