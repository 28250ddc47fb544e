"""A launch that has met a dialog. We never answer: the owner is asked, or the seat left out."""

from collections.abc import Iterator
from contextlib import contextmanager

from team import clock
from team.console import Console
from team.doctor import probes
from team.host.protocol import Host
from team.lifecycle import process_tree
from team.lifecycle.run import Run
from team.lifecycle.standstill import show_last_lines
from team.lifecycle.stop import close
from team.scheduler import sleep, until_idle
from team.screens import classify
from team.screens.reading import Reading
from team.seats import environment, snapshot
from team.seats.view import SeatView
from team.store.facts import LaunchFact
from team.store.seat_record import AT_DIALOG, TRUST_SENT, Dialog

_PROMPT = "{seat} is waiting at {kind}: [o] open pane, [s] skip seat, [q] stop cleanly"
_KINDS = {Reading.NOTICE: "vendor notice", Reading.STARTING: "timeout", Reading.WORKING: "timeout"}
_HOLD_WORK = (Reading.WORKING, Reading.UNSENT)
_AT_WORK = (*_HOLD_WORK, Reading.PERMISSION, Reading.QUESTION)
_VISIT_SECONDS = 90


async def meet(run: Run, view: SeatView, *, is_new: bool) -> tuple[SeatView, str | None]:
    """Handle the dialog that a launch shows.

    Returns why the seat is left out, or None if the owner has seen to it.
    """
    assert view.reading
    kind, profile = _KINDS.get(view.reading, view.reading.value), view.require_profile()
    # Only a pane that this run opened is known to hold nobody's work.
    may_close = is_new and view.reading not in _HOLD_WORK
    if run.quitting:
        return await _give_up(run, view, "stopped cleanly", may_close)
    if view.reading in (Reading.UNKNOWN, Reading.STARTING):
        _explain(run, view)
    why = f"{kind} (no terminal for owner)" if run.at_dialog == "close" else kind
    if run.at_dialog == "close" and may_close:
        return await _give_up(run, view, why, may_close)
    dialog = (view.dialog or Dialog())._replace(kind=kind)
    if view.reading == Reading.TRUST and profile.trust_answer and not view.host:
        await until_idle()
        # `team answer` knows a dialog only in the lobby, on the versions where it was recorded.
        version = probes.version(run.hosts.local, profile, environment.common(run.values))
        dialog = dialog._replace(version=version)
    launched = await run.ask_host(process_tree.identify, view)
    state = TRUST_SENT if view.state is TRUST_SENT else AT_DIALOG  # no key is sent twice
    record = view.require_record().change_state(state, dialog)._replace(launched=launched)
    view = await run.journal.update(view, record, fact=LaunchFact("waiting"))
    if run.at_dialog not in ("ask", "open"):
        return view, why
    while run.is_asking:
        await sleep(0.01)
    run.is_asking = True
    try:
        return await _consult(run, view, kind, may_close)
    finally:
        run.is_asking = False


async def _consult(
    run: Run, view: SeatView, kind: str, may_close: bool
) -> tuple[SeatView, str | None]:
    """The dialog may be answered from another terminal at any time, so each step looks again."""
    key, prompt = None, _PROMPT.format(seat=view.name, kind=kind)
    while True:
        await until_idle()
        (view,) = snapshot.observe(run.hosts[view.host], [view])
        if not still_waits(view):
            return view, None
        if run.quitting:
            return await _give_up(run, view, "stopped cleanly", may_close)
        if key == "s":
            return await _give_up(run, view, "skipped by owner", may_close=True)
        with _quitting_on_ctrl_c(run):
            opens_unasked = key is None and run.at_dialog == "open"
            if (key := "o" if opens_unasked else run.console.choose(prompt, "osq")) is None:
                return view, kind
            run.quitting = key == "q"
        if key == "o" and not run.quitting:
            view = await _visit(run, view)
            if not still_waits(view):  # a second look might catch its CLI as it redraws
                return view, None


def _explain(run: Run, view: SeatView) -> None:
    show_last_lines(run.console, view)
    if view.profile and view.reading == Reading.UNKNOWN:
        run.console.warn(f"{view.name}: {classify.advice(view.profile)}")


def still_waits(view: SeatView) -> bool:
    """A task's seat may have been given its brief by the time that we look."""
    is_past = view.reading == Reading.IDLE or (view.task and view.reading in _AT_WORK)
    return view.is_running and not is_past


@contextmanager
def _quitting_on_ctrl_c(run: Run) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        run.quitting = True


async def _visit(run: Run, view: SeatView) -> SeatView:
    """The other seats wait meanwhile, as the pane may have taken over this terminal."""
    record = view.require_record()
    dialog = (record.dialog or Dialog())._replace(is_manual=True)
    view = await run.journal.update(view, record.change_state(record.state, dialog))
    await until_idle()
    with _quitting_on_ctrl_c(run):
        return show(run.hosts[view.host], view, run.console)
    return view


def show(host: Host, view: SeatView, console: Console) -> SeatView:
    """Put the seat's pane before the owner, until its dialogs are answered or they leave it."""
    console.warn(f"{view.name}: answer in its pane; waiting up to {_VISIT_SECONDS} s")
    console.drop_typed_ahead()
    deadline = clock.monotonic() + _VISIT_SECONDS
    with host.mux.shown(view.require_pane()) as is_shown:
        while is_shown() and still_waits(view) and clock.monotonic() < deadline:
            clock.sleep(0.1)
            (view,) = snapshot.observe(host, [view])
    return view


async def _give_up(run: Run, view: SeatView, why: str, may_close: bool) -> tuple[SeatView, str]:
    if not may_close or view.reading in _HOLD_WORK:
        return view, why
    await close(run, view, "closed", on_purpose=False)
    return view._replace(pane=None), why
