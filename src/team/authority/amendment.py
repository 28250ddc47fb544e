"""Store an edit that `add` or `remove` made to the team file, and keep the approval in step."""

from team.approvals import approval, changes
from team.errors import Refused
from team.project import Project
from team.roster.load import parse, read_text
from team.store.files import write_atomic


def store(project: Project, text: str, seat: str) -> list[str]:
    """Write `text`. Returns what it leaves to be approved, which is never `seat`'s own mark."""
    place, approved = project.place, project.approved
    team = project.written if text == project.text else parse(text, place)
    if text != project.text:
        if read_text(place) != project.text:
            raise Refused("file-changed", f"{place.file} was edited meanwhile", "run this again")
        target = place.file.resolve()
        write_atomic(target, text, target.stat().st_mode & 0o777)
    if approved is None or approved is team:
        return []
    if seat in team.seats and seat in approved.seats:
        marked = approved.seats[seat]._replace(stopped=team.seats[seat].stopped)
        approved = approved._replace(seats={**approved.seats, seat: marked})
    if not (left := changes.differences(team, approved)):
        approval.amend(place, text)
    return left
