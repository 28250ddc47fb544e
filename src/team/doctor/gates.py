"""What must hold before any seat is launched. `up`, `add` and `restart` ask here."""

from collections.abc import Mapping, Sequence
from functools import partial

from team.doctor import approvals, clis, launch_line, legacy_trust, lobby, machine, multiplexer
from team.doctor.probes import concurrently
from team.host import resources
from team.project import Project
from team.roster import placement, trust
from team.roster.load import InvalidFile, parse
from team.roster.model import Seat
from team.seats.folders import start_folder


def refusals(project: Project, seats: Sequence[Seat], environment: Mapping[str, str]) -> list[str]:
    """Every reason to launch none of `seats`. `environment` holds the owner's variables."""
    found = approvals.overrides_findings(project)
    if not launch_line.locate(project.mux.name, environment):
        found.append(multiplexer.not_installed(project.mux))
    uses = clis.uses(project, seats, environment)
    for findings in concurrently([partial(clis.login_findings, use) for use in uses]):
        if any(finding.blocks for finding in findings):
            found.append(findings[0]._replace(text="; ".join(each.text for each in findings)))
    reasons = [finding.text for finding in found]
    reasons += machine.refusals(project, seats, resources.measure(project.place.root))
    reasons += _misplaced(project)
    reasons += protected_starts(project, seats)
    if advice := legacy_trust.advice(project.written, project.place):
        reasons.append(advice)
    if problem := lobby.problem():
        reasons.append(problem)
    return reasons


def _misplaced(project: Project) -> list[str]:
    """The text is read again only for the lines of its faults."""
    try:
        if not placement.is_sound(project.written, project.place):
            parse(project.text, project.place, placed=True)
    except InvalidFile as error:
        return list(map(str, error.problems))
    return []


def protected_starts(project: Project, seats: Sequence[Seat]) -> list[str]:
    faults = (trust.protected_start(project.written, project.place, seat) for seat in seats)
    return list(filter(None, faults))


def launch_line_problem(project: Project, seat: Seat, environment: Mapping[str, str]) -> str | None:
    """Why this one seat can't start, without the seat's name."""
    folder = start_folder(project.place, seat)
    found = launch_line.finding(seat, folder, project.place.root, environment)
    if not (found and found.level == "miss"):
        found = clis.account_finding(project.place, project.profile(seat.cli), seat, environment)
    return found.text.removeprefix(f"{seat.name}: ") if found else None
