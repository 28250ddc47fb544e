"""How the turn that a message began has ended: by the CLI's word, or else as its screen shows."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from team import clock, scheduler
from team.mail import envelope
from team.mail.mailbag import Message
from team.project import Project
from team.screens.box import find_box
from team.screens.classify import LIMIT_ENDED_TURN, shows_failed_turn
from team.screens.reading import DIALOGS, Reading
from team.screens.screen import Screen, pattern
from team.seats import snapshot
from team.seats.keyboard import Keyboard, echo
from team.seats.view import SeatView

_SILENT_SECONDS = 3  # after which a seat that is free has had a turn that its CLI won't report


class TurnEnding(NamedTuple):
    """How a turn ended, with its answer or the cause of its failure."""

    status: Literal["answered", "failed", "interrupted", "refused"]
    text: str  # the answer, or why there is none
    source: Literal["cli", "screen"]
    resets_in: float | None = None  # seconds, for a turn that a limit has ended


class Listener:
    """Waits for the turns that messages began to end."""

    def __init__(self, project: Project) -> None:
        self._hosts = project.hosts
        self._keyboard = Keyboard(project)
        self._free_since: dict[str, float] = {}

    def hear(self, asked: Sequence[tuple[SeatView, Message]]) -> list[tuple[Message, TurnEnding]]:
        """The endings of those turns that are over."""
        endings = scheduler.run(self._contained(view, message) for view, message in asked)
        pairs = zip(asked, endings, strict=True)
        return [(message, ending) for (_, message), ending in pairs if ending]

    async def _contained(self, view: SeatView, message: Message) -> TurnEnding | None:
        try:
            return await self._ending(view, message)
        except self._hosts.tolerated(view.host):
            return None

    async def _ending(self, view: SeatView, message: Message) -> TurnEnding | None:
        said = await scheduler.batched_on(self._hosts[view.host], snapshot.signals_of, view)
        turn = said.turn_of(message.id)
        if turn is None or turn.state == "submitted" or turn.state == "running":
            return await self._from_screen(view, message, said.is_expected)
        if turn.state == "answered" and turn == said.last_turn:
            # A reply can be followed by more, as when a hook of the user's continues the turn.
            view = await self._keyboard.look(view)
            goes_on = view.reading in (Reading.WORKING, *DIALOGS)
            if goes_on or view.signals.turn_of(message.id) != turn:
                return None
        resets_in = turn.retry_at - said.now if turn.retry_at else None
        return TurnEnding(turn.state, turn.text, "cli", resets_in)

    async def _from_screen(
        self, view: SeatView, message: Message, expects_word: bool
    ) -> TurnEnding | None:
        view = await self._keyboard.settled(await self._keyboard.look(view))
        has_failed = view.verdict is not None and view.verdict.rule == LIMIT_ENDED_TURN
        if view.objection and not has_failed:
            self._free_since.pop(view.name, None)
            return None
        free_for = clock.monotonic() - self._free_since.setdefault(view.name, clock.monotonic())
        shown = text_after(view, message).text
        if free_for >= _SILENT_SECONDS or (shown and not expects_word):
            capture = view.require_pane().capture
            if capture and shows_failed_turn(view.require_profile(), capture):
                has_failed = True
            return TurnEnding("failed" if has_failed else "answered", shown, "screen")
        return None


class TextAfter(NamedTuple):
    """The screen's text after a message, and whether the message itself shows."""

    text: str
    shows_message: bool  # otherwise the message has scrolled away, or never was there


def text_after(view: SeatView, message: Message) -> TextAfter:
    """The rows between the message and the input box; all above the box if it does not show."""
    import textwrap  # which a message that waits for no answer is spared

    if not (view.profile and view.pane and view.pane.capture):
        return TextAfter("", False)
    box = find_box(view.profile.box, Screen(view.pane.capture))
    above = box.above if box else ""
    ends = list(echo(envelope.ending(message)).finditer(above))
    rest = above[ends[-1].end() :].partition("\n")[2] if ends else above
    if ends and (next_message := pattern(f"^.*{envelope.HEADING}").search(rest)):
        rest = rest[: next_message.start()]
    for source in view.profile.decoration:  # blanked, so that the rows stay aligned
        rest = pattern(source).sub(lambda found: " " * len(found[0]), rest)
    return TextAfter(textwrap.dedent(rest).strip(), bool(ends))
