"""Every finding, in the order that the doctor prints them."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial

from team.doctor import (
    approvals,
    budgets,
    clis,
    clusters,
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
from team.host.address import is_pod
from team.host.multiplexer import Unreachable
from team.host.outages import outages
from team.host.protocol import Host, HostName, title_of
from team.launch_line import parse
from team.project import Project
from team.roster import trust
from team.roster.model import Seat
from team.scheduler import concurrently
from team.seats import environment, sites, snapshot
from team.seats.differences import (
    OUTDATED_WATCH,
    has_outdated_watch,
    watch_lacks_our_agent,
    watch_problem,
)
from team.seats.folders import start_folder
from team.seats.snapshot import Snapshot
from team.store.paths import tilde


def logins(project: Project) -> list[DoctorFinding]:
    """Check each CLI's login, with one finding for each."""
    seats, unseen = _within_reach(project)
    uses = clis.uses(project, seats, environment.owner_values(project.written))
    jobs = [partial(_on_host, clis.login_findings, use) for use in uses]
    return [*(found[0] for found in concurrently(jobs)), *_unanswered(unseen)]


def everything(project: Project, *, for_owner: bool) -> Iterator[DoctorFinding]:
    values = environment.owner_values(project.written)
    seats, silent = _within_reach(project)
    uses = clis.uses(project, seats, values)
    far = {use.host.name: (use.host, use.values) for use in uses if use.host.name}
    jobs: list[Callable[[], list[DoctorFinding]]] = [
        lambda: list(budgets.findings(project, is_owner=for_owner)),
        partial(multiplexer.findings, project.hosts.local.mux),
        partial(clusters.findings, project),
        *(partial(_far_findings, *each) for each in far.values()),
        *(
            partial(_on_host, ask, use)
            for use in uses
            for ask in (clis.version_findings, _login_and_models)
        ),
    ]
    of_budgets, of_multiplexer, of_clusters, *of_clis = concurrently(jobs)
    seen, unseen = snapshot.NOTHING_SEEN, []
    if not any(finding.blocks for finding in of_multiplexer):
        try:
            seen = snapshot.take(project)
            silent = {**seen.unreachable, **silent}
            if any(finding.level == "miss" for finding in of_clusters):  # which names the cause
                silent = {host: cause for host, cause in silent.items() if not is_pod(host)}
            unseen = _unanswered(silent)
        except Unreadable as error:
            unseen = [miss(error.with_repair)]

    yield from approvals.file_findings(project)
    yield approvals.approval_finding(project)
    yield from approvals.overrides_findings(project)
    yield from of_budgets
    yield from launched.rules_findings(project, seen)
    yield from (*of_multiplexer, *unseen, *_old_git(project), *_no_identity(project))
    yield from (finding for findings in (of_clusters, *of_clis) for finding in findings)
    if for_owner:
        yield from _unset_variables(project, values)
    yield from _launch_lines(project, uses)
    starts = (trust.protected_start(project.written, project.place, s) for s in _unstopped(project))
    yield from map(miss, filter(None, starts))
    yield from launched.launch_findings(project, seen)
    if seen.running_on:
        yield _watch_finding(project, seen)
    if project.written.needs_lobby:
        yield from lobby.findings(project.hosts.local)
    if advice := legacy_trust.advice(project.written, project.place):
        yield note(advice)


def _unstopped(project: Project) -> list[Seat]:
    """The file's seats: the doctor also says what an edit will need once it is approved."""
    return [seat for seat in project.written.seats.values() if not seat.stopped]


def _within_reach(project: Project) -> tuple[list[Seat], dict[HostName, str]]:
    """The seats whose hosts answer, and why the others don't. One host hides nothing of another."""
    seats = [seat for seat in _unstopped(project) if not is_pod(seat.host)]
    seats = [_with_approved_env(project, seat) if seat.host else seat for seat in seats]
    far = (seat.host for seat in seats if seat.host)
    answers = project.hosts.ask(far, lambda host: sites.site_of(project, str(host.name)))
    silent = {host: it.with_repair for host, it in answers.items() if isinstance(it, Unreachable)}
    return [seat for seat in seats if seat.host not in silent], silent


def _with_approved_env(project: Project, seat: Seat) -> Seat:
    """A login check takes the seat's values to its host, so an edit alone must send none."""
    approved = project.team.seats.get(seat.name)
    return seat._replace(env=approved.env if approved and approved.host == seat.host else ())


def _unanswered(causes: Mapping[HostName, str]) -> list[DoctorFinding]:
    return [miss(f"{title_of(it.name)}: {it.cause}", blocks=False) for it in outages(causes)]


def _on_host(ask: Callable[[clis.Use], list[DoctorFinding]], use: clis.Use) -> list[DoctorFinding]:
    return _placed(use.host, ask(use))


def _placed(host: Host, findings: list[DoctorFinding]) -> list[DoctorFinding]:
    prefix = f"on {host.name}: " if host.name else ""
    return [finding._replace(text=prefix + finding.text) for finding in findings]


def _far_findings(host: Host, values: Mapping[str, str]) -> list[DoctorFinding]:
    return _placed(host, [*multiplexer.findings(host.mux), *clis.git_findings(host, values)])


def _old_git(project: Project) -> Iterator[DoctorFinding]:
    oldest, purpose = git.OLDEST, "for worktrees and `team check`"
    if project.written.task_seats:
        oldest, purpose = git.OLDEST_FOR_TASKS, "to land a task"
    with suppress(TeamError):  # a team outside a repository needs no git
        if against_tested(version := git.version(), oldest, newest=version):
            yield warn(f"git {version} is too old {purpose}: install {oldest} or later")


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


def _launch_lines(project: Project, uses: list[clis.Use]) -> Iterator[DoctorFinding]:
    place = project.place
    use_of = {seat.name: use for use in uses for seat in use.seats}
    named_already = {(use.host.name, use.profile.binary) for use in uses if not use.is_installed}
    for seat in (seat for seat in _unstopped(project) if seat.name in use_of):
        folder, use = start_folder(place, seat), use_of[seat.name]
        if seat.mode == "shared" and not os.path.isdir(folder):
            yield miss(f"{seat.name}: its cwd {tilde(folder)} is not a folder", blocks=False)
        found = launch_line.finding(use.host, seat, folder, place.root, use.values)
        if found and (seat.host, parse(seat.launch).command.program) not in named_already:
            yield found


def _watch_finding(project: Project, seen: Snapshot) -> DoctorFinding:
    if problem := watch_problem(project, seen):
        return miss(f"{problem}: `team up` starts it", blocks=False)
    if has_outdated_watch(project):
        return warn(f"{OUTDATED_WATCH}: run `team up`")
    if watch_lacks_our_agent(project):
        cause = "the watch has another SSH agent than this shell, so hosts may refuse its login"
        return warn(f"{cause}: run `team up`")
    return ok("the watch is running")
