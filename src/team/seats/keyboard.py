"""The only code that types into a pane.

The multiplexer may refuse a paste or a key because the pane has changed since it was read. What it
refuses never reached the CLI, so the pane is read again and, if it still allows it, tried again.
"""

import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from team import clock
from team.agents.signals import message_in
from team.clock import wait_until
from team.host.multiplexer import Multiplexer
from team.project import Project
from team.scheduler import Deadline, batched, batched_on, call_on, sleep
from team.screens import classify
from team.screens.box import Box
from team.screens.reading import DIALOGS, Reading
from team.seats import snapshot
from team.seats.objection import Objection
from team.seats.view import SeatView
from team.store import locks
from team.text import printable

_ECHO_SECONDS = 5  # for pasted text to show in the box, and for the box to empty after Enter
_ECHO_SECONDS_PER_MEGABYTE = 60
_SECONDS_PER_BACKSPACE = 0.05  # a CLI may need 10 ms for each, and draw nothing until the last
_ECHO_CHARACTERS = 40  # how much of its end stands for a text in the transcript
_LOCK_SECONDS = 15
_MOST_AT_ONCE = 100  # each holds a lock, and macOS allows a process 256 open files


class Typed(NamedTuple):
    """What became of a text.

    busy: none of it is in the box. unfit: the box could not prove it, so it was taken back out.
    unsent: it was pasted, and not seen to be submitted.
    """

    outcome: Literal["submitted", "busy", "unfit", "unsent"]
    why: str  # completes "<seat> …"
    view: SeatView  # the seat as it was last read
    entered: bool = False  # Enter was pressed, so an `unsent` text may yet have gone through


class Keyboard:
    """Types into seats, and proves what arrived.

    Its coroutines are run by `scheduler.run`. Each raises `Unreachable` if its host is.
    """

    def __init__(self, project: Project, *, has_settled: bool = False) -> None:
        """`has_settled` is for a seat whose launch has this moment read it idle twice."""
        self._project = project
        self._has_settled = has_settled
        self._held: set[str] = set()  # the seats whose locks we hold

    def look(self, view: SeatView) -> Awaitable[SeatView]:
        return batched_on(self._project.hosts[view.host], snapshot.observe, view)

    def _mux_of(self, view: SeatView) -> Multiplexer:
        return self._project.hosts[view.host].mux

    async def settled(self, view: SeatView) -> SeatView:
        """Look again after the settle time. If neither reading objects, the seat is free."""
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
                return Typed("busy", Objection.TAKEN, view)
            view = await self.look(view)
            if view.is_running and view.signals.submit_key is None:
                return Typed("busy", Objection.NO_SUBMIT_KEY, view)
            is_typed = may_be_typed and view.holds(text)
            if not is_typed and (view.objection or view.profile is None or not may_paste):
                return Typed("busy", view.why_not_free or "no longer holds that text", view)
            async with self._holding_keys(view):
                if not (is_typed or (self._has_settled and not view.require_pane().is_viewed)):
                    await sleep(view.require_profile().settle)
                # As late as can be: a crash from here on leaves the outcome in doubt.
                if before_typing and await before_typing() is False:
                    return Typed("busy", Objection.TAKEN, view)
                return await (self._enter if is_typed else self._paste)(view, text)

    async def take_back(self, view: SeatView, text: str) -> tuple[SeatView, bool]:
        """Erase a `text` of ours from the end of the box, and say whether it is gone.

        A draft before it stays. With anything typed after it, no key is pressed.
        """
        async with self.exclusive(view.name) as is_mine:
            if not is_mine:
                return view, False
            async with self._holding_keys(view := await self.look(view)):
                return await self._erase(view, printable(text))

    async def _erase(self, view: SeatView, text: str) -> tuple[SeatView, bool]:
        has_begun, refusals = False, Deadline(_ECHO_SECONDS)
        view = await self._at_rest(view)
        may_be_in_vi = False
        if (box := box_of(view)) and box.ends_with(text) and not box.has_cursor_at_end:
            may_be_in_vi = box.shape.has_vi_mode
            view = await self._move(view, "ctrl+end" if box.shape.has_end_key else "ctrl+e")
        while (box := box_of(view)) and (step := box.erasure(text, has_begun=has_begun)):
            count = 1 if may_be_in_vi and not step.is_last else step.backspaces
            if await batched(self._mux_of(view).erase, (view.require_pane(), count)):
                if not await refusals.lasts():
                    break
                view = await self._at_rest(view)
                continue
            has_begun = True
            seconds = _ECHO_SECONDS + _SECONDS_PER_BACKSPACE * count
            view, has_moved = await self.until(view, partial(_has_moved, view), seconds)
            left = box_of(view := await self._at_rest(view))
            if not (has_moved and left):
                break
            if left.is_empty or (step.is_last and left.words != box.words):
                return view, True
            if may_be_in_vi and left.words == box.words and not left.has_cursor_at_end:
                view = await self._move(view, "A")  # only vi's normal mode moves on a backspace
            may_be_in_vi = False
        return view, False

    async def _move(self, view: SeatView, key: str) -> SeatView:
        if not await batched(self._mux_of(view).press, (view.require_pane(), key)):
            view, _ = await self.until(view, partial(_has_moved, view), _ECHO_SECONDS)
        return await self._at_rest(view)

    async def _at_rest(self, view: SeatView) -> SeatView:
        """A CLI that is still working through keys shows more text than it will be left with."""
        view, deadline = await self.look(view), Deadline(_ECHO_SECONDS)
        while box_of(view) and await deadline.lasts():
            await sleep(view.require_profile().settle)
            if not _has_moved(view, view := await self.look(view)):
                break
        return view

    @asynccontextmanager
    async def _holding_keys(self, view: SeatView) -> AsyncIterator[None]:
        """The keys of a person who looks at the pane wait, so that none joins our text."""
        with ExitStack() as held:
            if (pane := view.pane) and pane.is_viewed:
                mux = self._mux_of(view)
                await call_on(mux, lambda: held.enter_context(mux.holding_keys(pane)))
            yield

    async def _paste(self, view: SeatView, text: str) -> Typed:
        view, deadline = await self.look(view), Deadline(_ECHO_SECONDS)
        while view.pane and not view.objection:
            if not (failure := await batched(self._mux_of(view).paste, (view.pane, text))):
                return await self._enter(view, text)
            if not await deadline.lasts():
                return Typed("busy", f"could not be typed into: {failure.cause}", view)
            view = await self.settled(await self.look(view))  # a redraw, or a turn has begun
        return Typed("busy", str(view.why_not_free), view)

    async def _withdraw(self, view: SeatView, text: str) -> Typed:
        """For a text that may not have its Enter."""
        why = view.other_objection or "did not show just that text in an idle input box"
        view, is_gone = await self._erase(view, text)
        if not is_gone:
            return Typed("unsent", why, view)
        return Typed("busy" if view.objection else "unfit", view.why_not_free or why, view)

    async def _enter(self, view: SeatView, text: str) -> Typed:
        seconds = _ECHO_SECONDS + _ECHO_SECONDS_PER_MEGABYTE * len(text) / 1e6
        if pause := view.require_profile().pause_before_enter(text):
            # Counted from when the CLI takes the paste: on a busy machine, well after we sent it.
            view, shown = await self.until(view, lambda now: _awaits_enter(now, text), seconds)
            if not shown:
                return await self._withdraw(view, text)
            await sleep(pause)
        deadline = Deadline(seconds)
        while True:
            # Not during a turn, which could raise a dialog between this reading and the key.
            view, shown = await self.until(view, lambda now: _awaits_enter(now, text), seconds)
            if not shown or view.pane is None:
                return await self._withdraw(view, text)
            key = view.signals.submit_key or "enter"
            if not (failure := await batched(self._mux_of(view).press, (view.pane, key))):
                break
            if not await deadline.lasts():
                return Typed("unsent", f"could not be typed into: {failure.cause}", view)
        # Never a second Enter: a slow CLI would give it to whatever the first one opens.
        had_stash = has_stash(view)
        view, left = await self.until(
            view, lambda now: _has_left(now, text, had_stash) or _is_told_of(now, text), seconds
        )
        if left:
            return Typed("submitted", "", view, entered=True)
        why = "did not take the Enter" if view.is_running else str(view.objection)
        return Typed("unsent", why, view, entered=True)

    async def answer(self, view: SeatView, key: str) -> str | None:
        """Press a dialog's key, for `team answer` alone. Returns the cause of a failure."""
        dialog, deadline = view.text, Deadline(_ECHO_SECONDS)
        while view.pane and view.is_running and view.text == dialog:
            if not (failure := await batched(self._mux_of(view).press, (view.pane, key))):
                return None
            if not await deadline.lasts():
                return failure.cause
            view = await self.look(view)
        return "its screen changed before the key"

    async def press_while(
        self, view: SeatView, key: str, holds: Callable[[SeatView], bool]
    ) -> tuple[SeatView, str | None]:
        """Press a request's key once, if `holds` at the last look, for `team answer` alone.

        Returns that look, and the cause of a failure. A key that a person has just pressed gets
        time to show, since ours would otherwise go to whatever dialog comes next.
        """
        deadline = Deadline(_ECHO_SECONDS)
        async with self._holding_keys(view := await self.look(view)):
            if view.pane and view.pane.is_viewed:
                await sleep(view.require_profile().settle)
                view = await self.look(view)
            while view.pane and holds(view):
                failure = await batched(self._mux_of(view).press, (view.pane, key))
                if not (failure and await deadline.lasts()):
                    return view, failure.cause if failure else None
                view = await self.look(view)
        return view, None

    async def take_back_key(self, view: SeatView, key: str) -> None:
        """Erase a request's key from the box, where it lands if the dialog has just closed."""
        if view.holds(key):
            await batched(self._mux_of(view).erase, (view.require_pane(), 1))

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
        """Keep other `team` commands off this seat's keyboard. False if one holds it too long.

        Each seat has one coroutine, so a block inside another shares that one's lock.
        """
        if seat in self._held:
            yield True
            return
        path = self._lock_of(seat)
        while len(self._held) >= _MOST_AT_ONCE:
            await sleep(0.01)
        deadline = clock.monotonic() + _LOCK_SECONDS
        while (descriptor := locks.try_lock(path)) is None:
            if clock.monotonic() >= deadline:
                yield False
                return
            await sleep(0.01)
        self._held.add(seat)
        try:
            yield True
        finally:
            self._held.remove(seat)
            os.close(descriptor)

    def make_lock(self, seat: str) -> None:
        """Create the seat's lock file.

        Ahead of need, since the disk may take no new file by the time that `down` wants it.
        """
        self._lock_of(seat).touch(0o600)

    def let_finish(self, seat: str) -> None:
        """Wait a moment for a command that is typing there, whose text would read as a draft."""
        wait_until(lambda: not locks.is_held(self._lock_of(seat)), _LOCK_SECONDS, pause=0.01)

    def _lock_of(self, seat: str) -> Path:
        return locks.keyboard_lock(self._project.place, self._project.session, seat)


def box_of(view: SeatView) -> Box | None:
    """The seat's input box, if a key would go to it and no turn is running."""
    if view.other_objection or not (view.profile and view.pane and view.pane.capture):
        return None
    is_at_rest = view.reading in (Reading.IDLE, Reading.UNSENT)
    return classify.box_of(view.profile, view.pane.capture) if is_at_rest else None


def has_stash(view: SeatView) -> bool:
    """Whether the CLI keeps a draft aside, which the next prompt brings back and an exit loses."""
    box = box_of(view)
    return box is not None and box.has_stash


def ends_with(view: SeatView, text: str) -> bool:
    """Whether `take_back` would find `text`, or the start of it, in the box."""
    box = box_of(view)
    return box is not None and box.ends_with(text)


def echo(text: str) -> re.Pattern[str]:
    """Finds `text` on a screen, wherever its rows break and whatever edge the CLI draws there."""
    return re.compile(r"\W*".join(re.findall(r"\w", text)))


def _has_moved(before: SeatView, now: SeatView) -> bool:
    def state(view: SeatView) -> object:
        box, capture = box_of(view), view.pane and view.pane.capture
        return box and capture and (box.rows, capture.cursor)

    return state(before) != state(now)


def _awaits_enter(view: SeatView, text: str) -> bool:
    return view.reading == Reading.UNSENT and not view.other_objection and view.holds(text)


def _is_told_of(view: SeatView, text: str) -> bool:
    """The CLI has had the text, though it may have put it back in the box at once."""
    return view.signals.turn_of(message_in(text)) is not None


def _has_left(view: SeatView, text: str, had_stash: bool) -> bool:
    """A screen that can't be read proves nothing, and nor does a box with something else in it."""
    if not view.is_running:  # it may have died before it read the key
        return False
    if view.reading == Reading.EXIT_QUESTION:
        return True
    if view.reading in DIALOGS:  # it may hide a box that still holds the text
        return bool(echo(text[-_ECHO_CHARACTERS:]).search(view.text))
    if had_stash and view.reading == Reading.UNSENT:
        return not has_stash(view) and not ends_with(view, text)
    undecided = (Reading.UNSENT, Reading.UNKNOWN, Reading.STARTING)
    return view.reading not in undecided and not view.holds(text)
