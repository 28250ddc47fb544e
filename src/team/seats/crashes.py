"""Whether a seat crashed or was exited, and when the watch launches it again. Pure.

The rules are Supervisor's: a seat that had been up for a while comes back at once, each further
try waits a second longer, and after three retries the watch gives up.
"""

from team.host.address import is_pod
from team.seats.view import SeatView
from team.store.seat_record import Recovery

RETRIES = 3
STABLE_SECONDS = 300  # an agent may need minutes to get back to the step that killed it
# An exit command, and the signals that a closed terminal and Ctrl-C send, as a shell counts them.
_EXITS_ON_PURPOSE = (0, 128 + 1, 128 + 2)
_TERMINATED = 128 + 15
_KILLED = (-1, 128 + 9, _TERMINATED)


def is_restarted(view: SeatView, *, has_task: bool) -> bool:
    """Whether the watch carries this seat on by itself, after a crash or a limit."""
    policy = view.seat and view.seat.restart
    return _should_run(view) and (policy == "on-crash" if policy else has_task)


def new_crash(view: SeatView) -> str | None:
    """How a ready seat's CLI has crashed, unless its record tells of that already."""
    status = view.pane.exit_status if view.pane and view.has_left else None
    if status == 0 and view.signals.was_signalled:
        status = _TERMINATED
    has_crashed = view.cause or (status is not None and status not in _EXITS_ON_PURPOSE)
    if not has_crashed or view.is_stopping or not view.is_ready:
        return None
    if view.recovery and view.recovery.phase not in ("starting", "running"):
        return None
    if view.cause:  # as when its pod was evicted
        return view.cause
    return "it was killed" if status in _KILLED else f"it ended with exit status {status}"


def is_coming_back(view: SeatView) -> bool:
    """Whether the watch owes the seat a launch, or the rest of one."""
    if (recovery := view.recovery) is None or view.is_stopping or view.dialog:
        return False
    if not _is_down(view):
        return False
    if recovery.phase == "backoff":  # unless a person has closed its pane since. A new pod has none
        return bool(view.pane or is_pod(view.host) or not view.require_record().pane)
    return recovery.phase == "due" or (recovery.phase == "starting" and not view.is_ready)


def is_due(view: SeatView, now: float) -> bool:
    """Whether that launch has waited long enough, however the date has been set meanwhile."""
    if (recovery := view.recovery) is None or not is_coming_back(view):
        return False
    return recovery.phase != "backoff" or abs(now - recovery.since) >= recovery.tries


def has_given_up(view: SeatView) -> bool:
    return view.recovery is not None and view.recovery.phase == "fatal" and _is_down(view)


def was_exited(view: SeatView) -> bool:
    """Whether a person has ended its CLI or closed its pane, and not through `team`."""
    if not view.has_left or view.is_stopping or not (view.is_ready or view.dialog):
        return False
    return not (new_crash(view) or is_coming_back(view) or has_given_up(view))


def after_crash(view: SeatView, cause: str, now: float, *, is_turn_cut: bool) -> Recovery:
    """A task's count never starts again, so that a task which kills its CLI comes to an end."""
    before = view.recovery or Recovery("running", 0, now)
    is_untold = before.phase != "running" and before.is_turn_cut
    was_stable = before.phase == "running" and now - before.since >= STABLE_SECONDS
    tries = 0 if was_stable and not view.task else before.tries
    is_over = tries > RETRIES or not is_restarted(view, has_task=True)
    return Recovery("fatal" if is_over else "backoff", tries, now, cause, is_turn_cut or is_untold)


def next_try(recovery: Recovery | None, now: float) -> Recovery:
    """A launch that the watch's own death cut short is not counted twice."""
    if recovery is None:
        return Recovery("due", 1, now)
    return recovery._replace(phase="due", tries=recovery.tries + (recovery.phase == "backoff"))


def why_given_up(view: SeatView) -> str:
    assert view.recovery
    tries, cause = view.recovery.tries, view.recovery.cause
    if tries <= RETRIES:
        return f"{view.name} is down ({cause}), and has `restart: never`"
    return f"{view.name} did not stay up in {tries} launches ({cause}), so the watch gave up"


def _should_run(view: SeatView) -> bool:
    return view.seat is not None and not view.is_marked_stopped


def _is_down(view: SeatView) -> bool:
    """It should be up, and is known not to be."""
    return _should_run(view) and (view.has_left or (view.is_running and not view.is_ready))
