"""The multiplexer's session around the seats."""

import os
from collections.abc import Collection, Mapping

from team.console import Console
from team.errors import Refused, TeamError, as_team_error
from team.host.address import is_pod
from team.host.multiplexer import Unreachable, format_command
from team.host.outages import outages
from team.host.protocol import LOCAL, Host, HostName, on
from team.lifecycle import process_tree, watchdog
from team.lifecycle.journal import Journal
from team.lifecycle.plan import Outcome, Plan
from team.project import Project
from team.seats import environment, sites, snapshot
from team.seats.snapshot import Snapshot
from team.store import log, state
from team.text import plural


def prepare(project: Project, plan: Plan) -> None:
    """Start the session here if the plan needs it, and keep the owner's variables in it."""
    if LOCAL in plan.starts_session_on:
        project.hosts.ask([LOCAL], lambda host: host.mux.start(server_variables(plan.values)))
    if plan.values and LOCAL in (*plan.starts_session_on, *plan.snapshot.running_on):
        project.hosts.ask([LOCAL], lambda host: host.mux.hold(plan.values))


def start_far(project: Project, host: str) -> None:
    """Start the session on a far host, unless it runs. In a cluster, this makes the pod."""
    # A pod is not there to be asked yet, and hands its session its own variables.
    variables = {} if is_pod(host) else sites.site_of(project, host).variables
    project.hosts[host].mux.start(server_variables(variables))


def server_variables(values: Mapping[str, str]) -> dict[str, str]:
    """Every pane inherits the server's variables, so it gets only what every seat may have."""
    return environment.common(values) | {"TERM": os.environ.get("TERM", "xterm-256color")}


def foreign_seats(project: Project, seen: Snapshot) -> list[Refused]:
    """Refuse a state whose seats run for another copy of the project.

    Any plan would take these seats for dead, and end their processes as leftovers.
    """
    views = snapshot.ask_hosts(project.hosts, seen.seats.values(), process_tree.running_elsewhere)
    if not (names := [view.name for view in views]):
        return []
    message = f"the state records seats that run outside this project's session: {', '.join(names)}"
    repair = f"in a copy of a project, delete {project.place.state}; move a moved project back"
    return [Refused("session", message, repair)]


def shut_down(project: Project, journal: Journal) -> list[Outcome]:
    """Stop the watch, then the session on each host where nothing is left in it."""
    now = snapshot.take(project, read=[])
    outcomes = []
    if LOCAL not in now.unreachable and (watch := watchdog.stop(project, now, journal)):
        outcomes.append(watch)
    stopped = project.hosts.ask(now.running_on, lambda host: _stop(project, now, host))
    causes = {
        host: each.with_repair for host, each in stopped.items() if isinstance(each, Unreachable)
    }
    outcomes += (each for each in stopped.values() if isinstance(each, Outcome))
    for host, _, cause in outages({**now.unreachable, **causes}):
        outcomes.append(Outcome(title(project, host), "failed", f"not stopped: {cause}"))
    return outcomes


def leave_hosts(project: Project, hosts: Collection[HostName], console: Console) -> None:
    """Stop the session on those of these far hosts that no seat is recorded on any more."""
    if not (vacant := set(filter(None, hosts))):
        return
    recorded = state.seats_of(state.read_session(project.place, project.session))
    if vacant := vacant - {record.host for record in recorded.values()}:
        now = snapshot.take(project, read=[])
        for host, end in project.hosts.ask(vacant, lambda it: _stop(project, now, it)).items():
            if isinstance(end, Unreachable):
                console.warn(f"{title(project, host)}: not stopped: {end.with_repair}")
            elif end.status != "stopped":
                console.warn(str(end))


def _stop(project: Project, now: Snapshot, host: Host) -> Outcome:
    session = title(project, host.name)
    if why := why_kept(now, host, leaving=()):
        return Outcome(session, "skipped", f"not stopped, {why}")
    try:
        notes = _bring_home(project, host.name) if host.name else []
    except Unreachable:
        raise
    except (TeamError, OSError) as error:
        cause = as_team_error(error).with_repair
        if is_pod(host.name):
            return Outcome(session, "failed", f"not stopped, since its work would be lost: {cause}")
        notes = [f"not all of its work was fetched, and the clone still has it: {cause}"]
    detail = "stopped and cleared"
    if not host.mux.stop():
        detail = f"stopped; it did not clear, run `{format_command(host.mux, 'clear')}`"
    return Outcome(session, "stopped", "; ".join([detail, *notes]))


def _bring_home(project: Project, host: str) -> list[str]:
    from team.clones import retrieval

    lines = retrieval.before_stop(project, host)
    for line in lines:
        log.write(project.place, "clone", "team", line)
    return lines if len(lines) < 3 else [f"kept {len(lines)} pieces of work, which the log names"]


def title(project: Project, host: HostName) -> str:
    return on(host, f"session {project.session}")


def why_kept(seen: Snapshot, host: Host, leaving: Collection[str]) -> str | None:
    """Why the session must stay.

    Stopping the session on a host would end whatever else runs in it, so anything keeps it.
    """
    own = [view for view in seen.seats.values() if view.host == host.name]
    # A far seat keeps its record until its work has come home.
    seats = [view for view in own if not view.has_left or (view.host and view.record)]
    unmanaged = [pane for where, pane in seen.unmanaged if where == host.name]
    if agents := sum(view.name not in leaving for view in seats) + len(unmanaged):
        return f"{plural(agents, 'agent')} left in it"
    if others := seen.others.get(host.name):
        return f"{plural(len(others), 'other program')} left in it"
    is_shared = (host.mux.name, host.mux.session) == ("herdr", "default")
    return "it is the default session" if is_shared else None
