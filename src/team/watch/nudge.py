"""Telling the operator that the log has reports for it."""

from team import scheduler
from team.mail import awaited
from team.project import Project
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView

# No digit and no word of a report: should it ever meet a dialog, it answers nothing.
LINE = "Team watch: reports are waiting in .agents/team.log"


def may_try(operator: SeatView) -> bool:
    """Its box may hold the line already, if a watch was killed before the Enter."""
    return operator.stage == "ready" and (operator.objection is None or operator.holds(LINE))


def deliver(project: Project, operator: SeatView) -> bool:
    async def has_its_turn() -> bool:
        """A line that is in the box already is in the way of the awaited message too."""
        return operator.holds(LINE) or not awaited.of(project, operator.name)

    typing = Keyboard(project).submit(operator, LINE, before_typing=has_its_turn, may_be_typed=True)
    return scheduler.run([typing])[0].outcome == "submitted"
