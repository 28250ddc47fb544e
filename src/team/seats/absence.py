"""What a command that needs a seat's pane says when there is none."""

from team.errors import Refused, TeamCommand
from team.seats.view import SeatView


def absence(view: SeatView, start: TeamCommand) -> Refused:
    """`start` is the repair for any seat but a task seat, which only a task starts."""
    if view.is_task_seat and not view.is_marked_stopped:
        problem = f"{view.name} is not running: it runs only while it has a task"
        return Refused("not-running", problem, TeamCommand("task list"))
    return Refused("not-running", f"{view.name} is not running", start)
