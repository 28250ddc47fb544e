"""Whether a seat's pane shows the one dialog that `team answer` may answer: trust in the lobby."""

import os

from team.project import Project
from team.roster import trust
from team.screens import classify
from team.screens.reading import Reading
from team.seats.view import SeatView
from team.store.paths import lobby

_OTHER_SCREEN = "the pane is not the trust dialog"


def fault(project: Project, view: SeatView) -> str | None:
    """Why no key may be sent, judged from this reading of the pane."""
    record, profile, pane = view.record, view.profile, view.pane
    if not (record and profile and pane and pane.capture):
        return "its pane can't be read"
    if not view.is_running or view.reading != Reading.TRUST:
        return _OTHER_SCREEN
    version = record.cli_version or (record.dialog.version if record.dialog else None)
    if profile.trust_answer is None or not profile.trust_answer.covers(version):
        return "this version has no trust answer"
    if not classify.trust_marked(profile, pane.capture):
        return _OTHER_SCREEN
    if view.host or not (
        _is_lobby(classify.trust_folder(profile, pane.capture)) and _is_lobby(pane.folder)
    ):
        return "the folder is not the lobby"
    entries = (trust.folder_of(entry, project.place) for entry in project.team.trust)
    return None if any(map(_is_lobby, map(str, entries))) else "`trust` does not list the lobby"


def _is_lobby(folder: str | None) -> bool:
    path = os.path.expanduser(folder or "")
    return os.path.isabs(path) and os.path.realpath(path) == os.path.realpath(lobby())
