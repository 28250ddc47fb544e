"""Store an edit that `add` or `remove` made to the team file, and keep the approval in step."""

import os

from team.approvals import approval
from team.errors import CHECK_THE_DISK, Refused, TeamError
from team.project import Project
from team.roster.load import read_text
from team.store.files import write_atomic


def refusals(project: Project, edited: Project) -> list[Refused]:
    """Why `edited` could not be stored. Asked first, so that no seat is stopped in vain."""
    place = project.place
    folders = [place.file.resolve().parent] if edited.text != project.text else []
    needs_approval = bool(edited.unapproved) and not project.unapproved
    if needs_approval or edited.approved != project.approved:
        folders += approval.folders(place)
    message = "{} can't be written, so the change could not be recorded"
    closed = (folder for folder in folders if not os.access(folder, os.W_OK))
    return [Refused("system", message.format(folder), CHECK_THE_DISK) for folder in closed][:1]


def store(project: Project, edited: Project, seat: str) -> None:
    """Write the file and sign `seat`'s `stopped` mark: both, or neither."""
    _replace(project, project.text, edited.text)
    if edited.approved and edited.approved != project.approved:
        try:
            approval.set_stopped(project.place, seat, edited.approved.seats[seat].stopped)
        except (OSError, TeamError):
            _replace(project, edited.text, project.text)
            raise


def _replace(project: Project, old: str, new: str) -> None:
    place = project.place
    if new != old:
        if read_text(place) != old:
            raise Refused("file-changed", f"{place.file} was edited meanwhile", "run this again")
        target = place.file.resolve()
        write_atomic(target, new, target.stat().st_mode & 0o777)
