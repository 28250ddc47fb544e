"""Every finding, in the order that the doctor prints them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from team.doctor import (
    approvals,
    budgets,
    clis,
    launch_line,
    legacy_trust,
    lobby,
    models,
    multiplexer,
)
from team.doctor import seats as launched
from team.doctor.finding import DoctorFinding, miss, note, ok, warn
from team.doctor.probes import against_tested
from team.errors import TeamError, Unreadable
from team.host import git
from team.host.multiplexer import Unreachable
from team.host.protocol import title_of
from team.launch_line import parse
from team.project import Project
from team.roster import trust
from team.roster.model import Seat
from team.scheduler import concurrently
from team.seats import environment, snapshot
from team.seats.differences import watch_problem
from team.seats.folders import start_folder
from team.seats.snapshot import Snapshot
from team.store.paths import tilde


def logins(project: Project) -> list[DoctorFinding]:
    """Check each CLI's login, with one finding for each."""
    uses = clis.uses(project, _within_reach(project), environment.owner_values(project.written))
    return [found[0] for found in concurrently([partial(clis.login_findings, use) for use in uses])]


def everything(project: Project, *, for_owner: bool) -> Iterator[DoctorFinding]:
    values = environment.owner_values(project.written)
    uses = clis.uses(project, _within_reach(project), values)
    jobs: list[Callable[[], list[DoctorFinding]]] = [
        lambda: list(budgets.findings(project, is_owner=for_owner)),
        partial(multiplexer.findings, project.hosts.local.mux),
        *(partial(ask, use) for use in uses for ask in (clis.version_findings, _login_and_models)),
    ]
    of_budgets, of_multiplexer, *of_clis = concurrently(jobs)
    seen, unseen = snapshot.NOTHING_SEEN, []
    if not any(finding.blocks for finding in of_multiplexer):
        try:
            seen = snapshot.take(project)
            unseen = [
                miss(f"{title_of(host)}: {cause}", blocks=False)
                for host, cause in seen.unreachable.items()
            ]
        except Unreadable as error:
            unseen = [miss(error.with_repair)]

    yield from approvals.file_findings(project)
    yield approvals.approval_finding(project)
    yield from approvals.overrides_findings(project)
    yield from of_budgets
    yield from launched.rules_findings(project, seen)
    yield from (*of_multiplexer, *unseen, *_old_git(), *_no_identity(project))
    yield from (finding for findings in of_clis for finding in findings)
    if for_owner:
        yield from _unset_variables(project, values)
    yield from _launch_lines(project, uses, values)
    starts = (trust.protected_start(project.written, project.place, s) for s in _unstopped(project))
    yield from map(miss, filter(None, starts))
    yield from launched.launch_findings(project, seen)
    if seen.is_running:
        yield _watch_finding(project, seen)
    if project.written.needs_lobby:
        yield from lobby.findings(project.hosts.local)
    if advice := legacy_trust.advice(project.written, project.place):
        yield note(advice)


def _unstopped(project: Project) -> list[Seat]:
    """The file's seats: the doctor also says what an edit will need once it is approved."""
    return [seat for seat in project.written.seats.values() if not seat.stopped]


def _within_reach(project: Project) -> list[Seat]:
    """A host that does not answer is one finding, and hides none about the others."""
    seats = _unstopped(project)
    answers = project.hosts.ask((seat.host for seat in seats), lambda host: host.cores())
    return [seat for seat in seats if not isinstance(answers[seat.host], Unreachable)]


def _old_git() -> Iterator[DoctorFinding]:
    with suppress(TeamError):  # a team outside a repository needs no git
        if against_tested(version := git.version(), git.OLDEST, newest=version):
            problem = f"git {version} is too old for worktrees and `team check`"
            yield warn(f"{problem}: install {git.OLDEST} or later")


def _no_identity(project: Project) -> Iterator[DoctorFinding]:
    with suppress(TeamError):
        if project.written.task_seats and not git.has_identity(project.place.root):
            problem = "git has no name and address to commit a task with"
            yield miss(f"{problem}: {git.SET_IDENTITY}", blocks=False)


def _login_and_models(use: clis.Use) -> list[DoctorFinding]:
    found = clis.login_findings(use)
    if use.is_installed:
        found += filter(None, (models.launch_finding(seat, use.profile) for seat in use.seats))
    return found


def _unset_variables(project: Project, values: Mapping[str, str]) -> Iterator[DoctorFinding]:
    for name in dict.fromkeys(name for seat in _unstopped(project) for name in seat.env):
        if name not in values:
            yield note(f"{name} is named under `env`, and is not set in this shell")


def _launch_lines(
    project: Project, uses: list[clis.Use], values: Mapping[str, str]
) -> Iterator[DoctorFinding]:
    place = project.place
    named_already = {use.profile.binary for use in uses if not use.is_installed}
    for seat in _unstopped(project):
        folder = start_folder(place, seat)
        if seat.mode == "shared" and not os.path.isdir(folder):
            yield miss(f"{seat.name}: its cwd {tilde(folder)} is not a folder", blocks=False)
        found = launch_line.finding(seat, folder, place.root, values)
        if found and parse(seat.launch).command.program not in named_already:
            yield found


def _watch_finding(project: Project, seen: Snapshot) -> DoctorFinding:
    if problem := watch_problem(project, seen):
        return miss(f"{problem}: `team up` starts it", blocks=False)
    return ok("the watch is running")
