"""A seat's state as people see it, in `status`, on the dashboard and in the watch's reports."""

from team.project import Project
from team.screens.reading import DIALOGS, Reading
from team.seats import crashes
from team.seats.view import SeatView
from team.store.seat_record import TRUST_SENT

NEEDS_OWNER = DIALOGS | {Reading.LIMIT}
HALF_DRAWN = (Reading.UNKNOWN, Reading.STARTING)  # as a screen may read during a redraw
RECOVERY_REQUIRED = "trust sent; recovery required"
_QUALIFIERS: dict[Reading | None, str] = {
    Reading.UNSENT: " (unsent text)",
    Reading.UNKNOWN: " (screen not recognised)",
}


def state_of(project: Project, view: SeatView) -> str:
    """The seat's state in a few words."""
    if view.is_unreachable:
        return "unreachable"
    if view.occupant == "replaced":
        return "restored, not launched by team"
    if not view.is_running:
        if crashes.has_given_up(view):
            return "crashed, given up"
        if crashes.is_coming_back(view):
            return "restarting"
        absent = "not running (task seat)" if view.is_task_seat else "missing"
        return "stopped" if view.is_marked_stopped else absent
    if view.progress is TRUST_SENT:
        return RECOVERY_REQUIRED
    if view.dialog:
        return f"waiting for owner ({view.dialog.kind or 'unknown'})"
    if view.is_ready and due_agent_name(project, view):
        return "wrong name"
    state = _word(view) + _QUALIFIERS.get(view.reading, "")
    if view.is_temporary:
        return f"{state}, temporary"
    if view.task:
        return f"{state}, on {view.task}"
    return f"{state}, parked" if view.is_parked else state


def _word(view: SeatView) -> str:
    """herdr's word, unless the screen knows better: it calls a dialog that it can't read idle."""
    if view.reading not in DIALOGS and (request := view.request):  # a subagent's, with no dialog
        return Reading.QUESTION if request.questions else Reading.PERMISSION
    if view.status in ("working", "blocked"):
        return view.status
    if view.reading in (Reading.IDLE, Reading.UNSENT):
        return "done" if view.status == "done" else "idle"
    return view.status if view.status and view.reading == Reading.UNKNOWN else str(view.reading)


def needs_owner(view: SeatView) -> bool:
    """Whether the seat will get no further without a person."""
    if view.is_running:
        is_stuck = view.reading in (*NEEDS_OWNER, Reading.UNKNOWN) or view.status == "blocked"
        return is_stuck or view.request is not None
    if view.task and crashes.was_exited(view):
        return True
    return not (view.is_marked_stopped or view.is_task_seat or crashes.is_coming_back(view))


def timed_reading(view: SeatView) -> Reading:
    """The reading that the watch times. herdr's `working` outweighs no dialog and no draft."""
    if view.status == "working" and view.reading in (Reading.IDLE, *HALF_DRAWN):
        return Reading.WORKING
    return view.reading or Reading.UNKNOWN


def due_agent_name(project: Project, view: SeatView) -> str | None:
    """The name that the multiplexer should have for the seat's agent, if it has another."""
    if view.pane is None or not view.pane.agent:
        return None
    expected = project.hosts[view.host].mux.agent_name(view.name)
    return None if view.pane.agent_name in (expected, view.name) else expected
