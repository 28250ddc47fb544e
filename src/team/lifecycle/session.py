"""The multiplexer's session around the seats."""

import os
from collections.abc import Collection, Mapping

from team.errors import Refused
from team.host.mux.protocol import format_command
from team.lifecycle import process_tree, watchdog
from team.lifecycle.journal import Journal
from team.lifecycle.plan import Outcome
from team.project import Project
from team.seats import environment, snapshot
from team.seats.snapshot import Snapshot
from team.text import plural


def start(project: Project, values: Mapping[str, str]) -> None:
    """Every pane inherits the server's variables, so it gets only what every seat may have."""
    terminal = {"TERM": os.environ.get("TERM", "xterm-256color")}
    project.mux.start(environment.common(values) | terminal)


def foreign_seats(project: Project, seen: Snapshot) -> list[Refused]:
    """Any plan would take these seats for dead, and end their processes as leftovers."""
    if not (
        names := [view.name for view in seen.seats.values() if process_tree.runs_elsewhere(view)]
    ):
        return []
    message = f"the state records seats that run outside this project's session: {', '.join(names)}"
    repair = f"in a copy of a project, delete {project.place.state}; move a moved project back"
    return [Refused("session", message, repair)]


def wind_up(project: Project, journal: Journal) -> list[Outcome]:
    """Stop the watch, then the session if nothing is left in it."""
    now, title = snapshot.take(project, read=[]), f"session {project.session}"
    outcomes = []
    if watch := watchdog.stop(project, now, journal):
        outcomes.append(watch)
    if not now.is_running:
        return outcomes
    if why := why_kept(project, now, leaving=()):
        return [*outcomes, Outcome(title, "skipped", f"not stopped, {why}")]
    if project.mux.stop():
        return [*outcomes, Outcome(title, "stopped", "stopped and cleared")]
    detail = f"stopped; it did not clear, run `{format_command(project.mux, 'clear')}`"
    return [*outcomes, Outcome(title, "stopped", detail)]


def why_kept(project: Project, seen: Snapshot, leaving: Collection[str]) -> str | None:
    """Stopping the session would end whatever else runs in it, so anything keeps it."""
    seats = [view for view in seen.seats.values() if not view.has_left]
    agents = sum(view.name not in leaving for view in seats) + len(seen.strangers)
    if agents:
        return f"{plural(agents, 'agent')} left in it"
    if seen.others:
        return f"{plural(len(seen.others), 'other program')} left in it"
    is_shared = (project.mux.name, project.session) == ("herdr", "default")
    return "it is the default session" if is_shared else None
