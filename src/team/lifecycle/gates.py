"""What must hold before any seat is launched. `up`, `add` and `restart` ask here."""

from collections.abc import Mapping, Sequence
from functools import partial

from team.doctor import (
    approvals,
    clis,
    launch_line,
    legacy_trust,
    lobby,
    machine,
    multiplexer,
    probes,
)
from team.host.address import is_pod
from team.host.multiplexer import Unreachable
from team.host.protocol import LOCAL, Host
from team.project import Project
from team.roster import placement, trust
from team.roster.load import InvalidFile, parse
from team.roster.model import Seat
from team.scheduler import concurrently
from team.seats.folders import start_folder


def refusals(project: Project, seats: Sequence[Seat], environment: Mapping[str, str]) -> list[str]:
    """Every reason to launch none of `seats`. `environment` holds the owner's variables."""
    reasons = [finding.text for finding in approvals.overrides_findings(project)]
    of_hosts = project.hosts.ask(
        (seat.host for seat in seats if not is_pod(seat.host)),
        lambda host: _of_host(
            project, host, [s for s in seats if s.host == host.name], environment
        ),
    )
    # A host that has just stopped answering fails its own launches, and holds up no others.
    answered = {host: each for host, each in of_hosts.items() if not isinstance(each, Unreachable)}
    for host, each in answered.items():
        reasons += (f"on {host}: {reason}" if host else reason for reason in each)
    reasons += _misplaced(project)
    reasons += filter(
        None, (trust.protected_start(project.written, project.place, s) for s in seats)
    )
    if advice := legacy_trust.advice(project.written, project.place):
        reasons.append(advice)
    if LOCAL in answered and project.team.needs_lobby:
        reasons += filter(None, [lobby.problem(project.hosts.local)])
    return reasons


def _of_host(
    project: Project, host: Host, seats: Sequence[Seat], environment: Mapping[str, str]
) -> list[str]:
    reasons = []
    if not (
        host.mux.version() if host.name else probes.is_installed(host, host.mux.name, environment)
    ):
        reasons.append(multiplexer.not_installed(host.mux).text)
    uses = clis.uses(project, seats, environment)
    if host.name and uses:
        reasons += (finding.text for finding in clis.git_findings(host, uses[0].values))
    for findings in concurrently([partial(clis.login_findings, use) for use in uses]):
        if any(finding.blocks for finding in findings):
            reasons.append("; ".join(finding.text for finding in findings))
    return reasons + machine.refusals(project, seats, machine.figures_of(project, host.name))


def _misplaced(project: Project) -> list[str]:
    """The text is read again only for the lines of its faults."""
    try:
        if not placement.is_sound(project.written, project.place):
            parse(project.text, project.place, placed=True)
    except InvalidFile as error:
        return list(map(str, error.problems))
    return []


def launch_line_problem(project: Project, seat: Seat, environment: Mapping[str, str]) -> str | None:
    """Why this one seat can't start, without the seat's name."""
    if is_pod(seat.host):
        return None
    folder = start_folder(project.place, seat)
    try:
        (use,) = clis.uses(project, [seat], environment)
        found = launch_line.finding(use.host, seat, folder, project.place.root, use.values)
        if not (found and found.level == "miss"):
            found = clis.account_finding(use, seat)
    except project.hosts.tolerated(seat.host) as error:
        return f"it is on a host that does not answer: {error.with_repair}"
    return found.text.removeprefix(f"{seat.name}: ") if found else None
