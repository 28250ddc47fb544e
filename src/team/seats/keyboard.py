"""The only code that types into a pane.

The multiplexer may refuse a paste or a key because the pane has changed since it was read. What it
refuses never reached the CLI, so the pane is read again and, if it still allows it, tried again.
"""

import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from team.host.mux.protocol import Multiplexer
from team.polling import wait_until
from team.project import Project
from team.scheduler import Deadline, batched, sleep
from team.screens.reading import DIALOGS, Reading
from team.seats import snapshot
from team.seats.view import SeatView
from team.store import locks
from team.text import printable

TAKEN = "is being typed into by another team command"
_ECHO_SECONDS = 5  # for pasted text to show in the box, and for the box to empty after Enter
_ECHO_SECONDS_PER_MEGABYTE = 60
_ECHO_CHARACTERS = 40  # how much of its end stands for a text in the transcript
_LOCK_SECONDS = 15
_MOST_AT_ONCE = 100  # each holds a lock, and macOS allows a process 256 open files


class Typed(NamedTuple):
    """busy: nothing was typed. unsent: the text was pasted, and not seen to be submitted."""

    outcome: Literal["submitted", "busy", "unsent"]
    why: str  # completes "<seat> …"
    view: SeatView  # the last sight of the seat
    entered: bool = False  # Enter was pressed, so an `unsent` text may yet have gone through


class Keyboard:
    """Its coroutines are run by `together.run`."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._mux: Multiplexer = project.mux
        self._locks_held = 0

    def look(self, view: SeatView) -> Awaitable[SeatView]:
        return batched(self._refresh, view)

    def _refresh(self, views: list[SeatView]) -> list[SeatView]:
        return snapshot.refresh(self._mux, views)

    async def settled(self, view: SeatView) -> SeatView:
        """Look again after the settle time. If neither sight has an objection, the seat is free."""
        if view.objection or view.profile is None:
            return view
        await sleep(view.profile.settle)
        return await self.look(view)

    async def submit(
        self,
        view: SeatView,
        text: str,
        *,
        before_typing: Callable[[], Awaitable[bool | None]] | None = None,
        may_be_typed: bool = False,
        may_paste: bool = True,
    ) -> Typed:
        """Paste `text` into a free seat's box, see it there, press Enter once and see it leave.

        `before_typing` records the intent, or calls it off with False; the seat is read once more
        after it. With `may_be_typed`, a box that already holds exactly this text just gets its
        Enter. Without `may_paste`, that is all that can happen.
        """
        text = printable(text)
        async with self.exclusive(view.name) as is_mine:
            if not is_mine:
                return Typed("busy", TAKEN, view)
            view = await self.look(view)
            is_typed = may_be_typed and holds(view, text)
            if not is_typed:
                if view.objection or view.profile is None or not may_paste:
                    return Typed("busy", view.objection or "no longer holds that text", view)
                await sleep(view.profile.settle)
            # As late as can be: a crash from here on leaves the outcome in doubt.
            if before_typing and await before_typing() is False:
                return Typed("busy", TAKEN, view)
            if is_typed:
                return await self._enter(view, text)
            return await self._paste(view, text)

    async def _paste(self, view: SeatView, text: str) -> Typed:
        view, deadline = await self.look(view), Deadline(_ECHO_SECONDS)
        while view.pane and not view.objection:
            if not (failure := await batched(self._mux.paste, (view.pane, text))):
                return await self._enter(view, text)
            if not await deadline.lasts():
                return Typed("busy", f"could not be typed into: {failure.cause}", view)
            view = await self.settled(await self.look(view))  # a redraw, or a turn has begun
        return Typed("busy", str(view.objection), view)

    async def _enter(self, view: SeatView, text: str) -> Typed:
        seconds = _ECHO_SECONDS + _ECHO_SECONDS_PER_MEGABYTE * len(text) / 1e6
        if pause := view.require_profile().pause_before_enter(text):
            # Counted from when the CLI takes the paste: on a busy machine, well after we sent it.
            view, _ = await self.until(view, lambda now: _awaits_enter(now, text), seconds)
            await sleep(pause)
        deadline = Deadline(seconds)
        while True:
            # Not during a turn, which could raise a dialog between this reading and the key.
            view, shown = await self.until(view, lambda now: _awaits_enter(now, text), seconds)
            if not shown or view.pane is None:
                why = view.other_objection or "did not show just that text in an idle input box"
                return Typed("unsent", why, view)
            if not (failure := await batched(self._mux.press, (view.pane, "enter"))):
                break
            if not await deadline.lasts():
                return Typed("unsent", f"could not be typed into: {failure.cause}", view)
        # Never a second Enter: a slow CLI would give it to whatever the first one opens.
        view, left = await self.until(view, lambda now: _has_left(now, text), seconds)
        if left:
            return Typed("submitted", "", view, entered=True)
        return Typed("unsent", "did not take the Enter", view, entered=True)

    async def answer(self, view: SeatView, key: str) -> str | None:
        """Press a dialog's key, for `team answer` alone. Returns the cause of a failure."""
        dialog, deadline = view.text, Deadline(_ECHO_SECONDS)
        while view.pane and view.is_running and view.text == dialog:
            if not (failure := await batched(self._mux.press, (view.pane, key))):
                return None
            if not await deadline.lasts():
                return failure.cause
            view = await self.look(view)
        return "its screen changed before the key"

    async def until(
        self, view: SeatView, condition: Callable[[SeatView], bool], seconds: float
    ) -> tuple[SeatView, bool]:
        """Look until `condition` holds, the CLI has left or the time is up."""
        deadline = Deadline(seconds)
        while not condition(view := await self.look(view)):
            if not (view.is_running and await deadline.lasts()):
                return view, False
        return view, True

    @asynccontextmanager
    async def exclusive(self, seat: str) -> AsyncIterator[bool]:
        """Keep other `team` commands off this seat's keyboard. False if one holds it too long."""
        path = self._lock_of(seat)
        while self._locks_held >= _MOST_AT_ONCE:
            await sleep(0.01)
        deadline = time.monotonic() + _LOCK_SECONDS
        while (descriptor := locks.try_lock(path)) is None and time.monotonic() < deadline:
            await sleep(0.01)
        self._locks_held += 1
        try:
            yield descriptor is not None
        finally:
            self._locks_held -= 1
            if descriptor is not None:
                os.close(descriptor)

    def make_lock(self, seat: str) -> None:
        """Ahead of need, since the disk may take no new file by the time that `down` wants it."""
        self._lock_of(seat).touch(0o600)

    def let_finish(self, seat: str) -> None:
        """Wait a moment for a command that is typing there, whose text would read as a draft."""
        wait_until(lambda: not locks.is_held(self._lock_of(seat)), _LOCK_SECONDS, pause=0.01)

    def _lock_of(self, seat: str) -> Path:
        return locks.lock_path(self._project.place, "seat", self._project.session, seat)


def holds(view: SeatView, text: str) -> bool:
    """Whether the box shows `text`, but for characters that the terminal has no cell for."""
    if view.holds(text):
        return True
    if text.isascii():
        return False
    undrawn = {ord(char): None for char in set(text) - set(view.text) if not char.isascii()}
    return bool(undrawn) and view.holds(text.translate(undrawn))


def echo(text: str) -> re.Pattern[str]:
    """Finds `text` on a screen, wherever its rows break and whatever edge the CLI draws there."""
    return re.compile(r"\W*".join(re.findall(r"\w", text)))


def _awaits_enter(view: SeatView, text: str) -> bool:
    return view.reading == Reading.UNSENT and not view.other_objection and holds(view, text)


def _has_left(view: SeatView, text: str) -> bool:
    """A screen that can't be read proves nothing, and nor does a box with something else in it."""
    if not view.is_running or view.reading == Reading.EXIT_QUESTION:
        return True
    if view.reading in DIALOGS:  # it may hide a box that still holds the text
        return bool(echo(text[-_ECHO_CHARACTERS:]).search(view.text))
    undecided = (Reading.UNSENT, Reading.UNKNOWN, Reading.STARTING)
    return view.reading not in undecided and not holds(view, text)
