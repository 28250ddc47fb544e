"""A seat's answer to a message: from its CLI's hook where it has one, else from its screen."""

import time
from collections.abc import Sequence

from team import scheduler
from team.mail import transcript
from team.mail.mailbag import Message
from team.project import Project
from team.screens.reading import DIALOGS, Reading
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView

_HOOK_SECONDS = 3  # after which a seat that is free has had a turn that no hook will report


class Listener:
    def __init__(self, project: Project) -> None:
        self._keyboard = Keyboard(project)
        self._free_since: dict[str, float] = {}

    def hear(self, asked: Sequence[tuple[SeatView, Message]]) -> list[tuple[Message, str]]:
        """The answers of those seats whose turn has ended."""
        replies = scheduler.run(self._answer(view, message) for view, message in asked)
        pairs = zip(asked, replies, strict=True)
        return [(message, reply) for (_, message), reply in pairs if reply is not None]

    async def _answer(self, view: SeatView, message: Message) -> str | None:
        view = await self._keyboard.look(view)
        said = view.read_signals()
        is_in_turn = view.reading in (Reading.WORKING, *DIALOGS)
        if not is_in_turn and (said.answered_at or 0) >= (message.typed_at or 0):
            return said.answer
        if (view := await self._keyboard.settled(view)).objection:
            self._free_since.pop(view.name, None)
            return None
        free_for = time.monotonic() - self._free_since.setdefault(view.name, time.monotonic())
        shown = transcript.after(view, message).text
        has_hook = view.profile is not None and view.profile.reports_answers
        if free_for >= _HOOK_SECONDS or (shown and not has_hook):
            return shown
        return None
