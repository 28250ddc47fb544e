"""A launch that has met a dialog. We never answer: the owner is asked, or the seat left out."""

import time

from team.doctor import probes
from team.lifecycle import family
from team.lifecycle.run import Run
from team.lifecycle.stop import close
from team.screens import classify
from team.screens.reading import Reading
from team.seats import environment, snapshot
from team.seats.together import batched
from team.seats.view import SeatView
from team.store.state import Waiting

WAITING = {"kind": "launch", "event": "waiting"}
_PROMPT = "{seat} is waiting at {kind}: [o] open pane, [s] skip seat, [q] stop cleanly"
_KINDS = {Reading.NOTICE: "vendor notice", Reading.STARTING: "timeout", Reading.WORKING: "timeout"}
_HOLD_WORK = (Reading.WORKING, Reading.UNSENT)
_VISIT_SECONDS = 90
_LAST_LINES = 6


async def meet(run: Run, view: SeatView, *, is_new: bool) -> tuple[SeatView, str | None]:
    """Returns why the seat is left out, or None if the owner has seen to it."""
    assert view.record and view.profile and view.reading
    kind = _KINDS.get(view.reading, view.reading.value)
    # Only a pane that this run opened is known to hold nobody's work.
    may_close = is_new and view.reading not in _HOLD_WORK
    if run.quitting:
        return await _give_up(run, view, "stopped cleanly", may_close)
    if view.reading in (Reading.UNKNOWN, Reading.STARTING):
        _explain(run, view)
    if run.at_dialog == "close" and may_close:
        return await _give_up(run, view, f"{kind} (no terminal for owner)", may_close)
    waiting: Waiting = view.record.get("waiting") or {"state": "waiting-owner"}
    waiting = waiting | {"classification": kind}
    if view.reading == Reading.TRUST and view.profile.trust_answer:
        # `team answer` knows a dialog only on the versions where it was recorded.
        waiting["version"] = probes.version(view.profile, environment.common(run.values)) or ""
    launched = await batched(family.identify, view)
    view = await run.journal.update(
        view, view.record | {"waiting": waiting, "launched": launched}, fact=WAITING
    )
    if run.at_dialog != "ask":
        return view, f"{kind}{' (no terminal for owner)' * (run.at_dialog == 'close')}"
    while True:
        view = await run.keyboard.look(view)
        if not _still_waits(view):
            return view, None
        key = "q" if run.quitting else _ask(run, _PROMPT.format(seat=view.name, kind=kind))
        if key is None:
            return view, kind
        run.quitting |= key == "q"
        if key != "o":
            view = await run.keyboard.look(view)  # it may have been answered from another terminal
            if not _still_waits(view):
                return view, None
            why = "stopped cleanly" if key == "q" else "skipped by owner"
            return await _give_up(run, view, why, may_close or key == "s")
        assert view.record
        view = await run.journal.update(view, view.record | {"waiting": waiting | {"manual": True}})
        _visit(run, view)


def show_last_lines(run: Run, view: SeatView) -> None:
    if rows := [f"  | {row}" for row in view.text.splitlines() if row][-_LAST_LINES:]:
        run.console.warn("\n".join([f"{view.name}: the last lines of its pane:", *rows]))


def _explain(run: Run, view: SeatView) -> None:
    show_last_lines(run, view)
    if view.profile and view.reading == Reading.UNKNOWN:
        run.console.warn(f"{view.name}: {classify.advice(view.profile)}")


def _still_waits(view: SeatView) -> bool:
    return view.is_running and view.reading != Reading.IDLE


def _ask(run: Run, prompt: str) -> str | None:
    try:
        return run.console.choose(prompt, "osq")
    except KeyboardInterrupt:
        return "q"


def _visit(run: Run, view: SeatView) -> None:
    """The other seats wait meanwhile, as the pane may have taken over this terminal."""
    assert view.pane
    deadline = time.monotonic() + _VISIT_SECONDS
    with run.mux.shown(view.pane):
        while _still_waits(view) and time.monotonic() < deadline:
            time.sleep(0.1)
            (view,) = snapshot.refresh(run.mux, [view])


async def _give_up(run: Run, view: SeatView, why: str, may_close: bool) -> tuple[SeatView, str]:
    if not may_close or view.reading in _HOLD_WORK:
        return view, why
    await close(run, view, "closed", on_purpose=False)
    return view._replace(pane=None), why
