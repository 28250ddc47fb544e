"""Telling the operator that the log has reports for it."""

from pathlib import Path

from team import scheduler
from team.mail import awaited
from team.project import Project
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView

# No digit and no word of a report: should it ever meet a dialog, it answers nothing.
LINE = "Team watch: reports are waiting in .agents/team.log"
LINE_WITHOUT_PATH = "Team watch: reports are waiting; the team log command shows them"


def may_try(operator: SeatView) -> bool:
    """Whether the operator can be nudged now.

    Its box may hold the line already, if a watch was killed before the Enter.
    """
    is_typed = any(map(operator.holds, (LINE, LINE_WITHOUT_PATH)))
    return operator.is_ready and (operator.objection is None or is_typed)


def line_for(project: Project, operator: SeatView) -> str:
    """The line to type.

    The log's path is given only to an operator from whose folder it leads to the log.
    """
    folder = operator.require_record().start_cwd or project.place.root
    is_near = not operator.host and Path(folder, ".agents/team.log") == project.place.log
    return LINE if is_near else LINE_WITHOUT_PATH


def deliver(project: Project, operator: SeatView) -> bool:
    line = line_for(project, operator)

    async def has_its_turn() -> bool:
        """A line that is in the box already is in the way of the awaited message too."""
        return operator.holds(line) or not awaited.of(project, operator.name)

    typing = Keyboard(project).submit(operator, line, before_typing=has_its_turn, may_be_typed=True)
    return scheduler.run([typing])[0].outcome == "submitted"
