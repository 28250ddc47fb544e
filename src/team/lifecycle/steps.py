"""A plan in words, with each command as the multiplexer in use would spell it."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from team.host.multiplexer import Launch, Multiplexer, Pane, format_command
from team.host.protocol import Host
from team.lifecycle import invocation, session, watchdog
from team.lifecycle.plan import AWAITS_TASK, Plan, SeatPlan, Start
from team.project import Project
from team.screens.profile import Profile


class Step(NamedTuple):
    """One line of a dry run."""

    step: str  # `wait`, `note`, or the part of the plan that it belongs to
    detail: str
    prefix: str | None = None  # `+` runs, `!` refuses the run, `skip` is left alone
    seat: str | None = None


def of(project: Project, plan: Plan, verb: str) -> Iterator[Step]:
    for cause in (line for refusal in plan.refusals for line in refusal.message.split("\n")):
        yield Step("refuse", f"{verb} would refuse: {cause}", "!")
    for host in plan.starts_session_on:
        yield from _command(project.hosts[host].mux, "session", "start")
    for seat in plan.seats:
        yield from (step._replace(seat=seat.name) for step in _of_seat(project, plan, seat))
    if plan.watch and (process := watchdog.process_of(project, plan.snapshot)):
        yield Step("watch", f"kill {process.pid}", "+")
        yield Step("note", "the watch" if plan.watch == "stop" else "the watch that is replaced")
    if plan.watch == "start":
        watch = watchdog.launch_of(project, plan.values)
        yield from _open(project.hosts.local.mux, "watch", watch, watch.line, "watchdog")
        yield Step("note", "the watch")
    if plan.stops_session:
        for host in plan.snapshot.running_on:
            yield from _stop_session(project, plan, project.hosts[host])


def _of_seat(project: Project, plan: Plan, seat: SeatPlan) -> Iterator[Step]:
    if seat.skip or seat.awaits_task:
        yield Step("skip", f"{seat.name}: {seat.skip or AWAITS_TASK}", "skip")
    elif seat.refused:
        yield Step("skip", f"{seat.name}: would refuse: {seat.refused}", "skip")
    if seat.stop and seat.view.pane:
        yield from _stop_seat(project.hosts[seat.view.host].mux, seat, seat.view.pane)
    if seat.vacates:
        yield from _command(project.hosts[seat.view.host].mux, "stop", "stop")
    if seat.start:
        yield from _start_seat(project, plan, seat.start)
    elif seat.finish and seat.view.profile:
        yield from _finish_launch(project.hosts[seat.view.host].mux, seat.name, seat.view.profile)


def _stop_seat(mux: Multiplexer, seat: SeatPlan, pane: Pane) -> Iterator[Step]:
    if seat.stop == "exit" and (profile := seat.view.profile):
        yield from _command(mux, "stop", "type", pane=pane.id, text=profile.exit_command)
        ended = f"{format_command(mux, 'exited')} ({profile.stop_timeout:g} s at most)"
        then = "closed all the same" if seat.abandon_on_failure else "left as it is"
        yield Step("wait", f"until {seat.name}'s pane {ended}; on a time-out it is {then}")
    yield from _command(mux, "stop", "close", pane=pane.id, workspace=pane.workspace)
    if seat.stop == "abandon":
        yield Step("note", f"{seat.name} {seat.view.why_not_free}: abandoned, with nothing typed")


def _start_seat(project: Project, plan: Plan, start: Start) -> Iterator[Step]:
    name, profile = start.seat.name, project.profile(start.seat.cli)
    mux = project.hosts[start.seat.host].mux
    if host := start.seat.host:
        yield Step("note", f"on {host}, in a clone of the project that is made there")
        start = start._replace(far_folder="<clone>")
        built = invocation.sketch(project.team, project.place, project.session, profile, start)
    else:
        built = invocation.build(project, profile, start, plan.values)
    yield from _open(mux, "launch", built.launch, invocation.shown(built), name)
    if start.why_fresh:
        yield Step("note", f"a fresh conversation: {start.why_fresh}")
    yield from _finish_launch(mux, name, profile)
    if built.rules_by_message:
        yield Step("note", f"{name} gets its rules as a first message")


def _finish_launch(mux: Multiplexer, name: str, profile: Profile) -> Iterator[Step]:
    limit = f"{profile.start_timeout:g} s at most"
    yield Step("wait", f"until {name} is idle ({limit}); a dialog is left to the owner")
    if agent := mux.agent_name(name):
        yield from _command(mux, "launch", "name", pane=f"<pane of {name}>", name=agent)


def _open(mux: Multiplexer, part: str, launch: Launch, command: str, name: str) -> Iterator[Step]:
    folder, label = shlex.quote(launch.folder), shlex.quote(launch.label)
    yield from _command(mux, part, "open", folder=folder, label=label, command=command)
    yield from _command(mux, part, "run", pane=f"<pane of {name}>", command=command)


def _stop_session(project: Project, plan: Plan, host: Host) -> Iterator[Step]:
    leaving = {seat.name for seat in plan.seats if seat.stop}
    if why := session.why_kept(plan.snapshot, host, leaving):
        yield Step("skip", f"{session.title(project, host.name)}: not stopped, {why}", "skip")
        return
    yield from _command(host.mux, "session", "stop")
    cleared = "stopped, then cleared: the session this run stopped"
    yield Step("note", f"{cleared}, so a later `up` starts from the beginning")


def _command(mux: Multiplexer, part: str, action: str, /, **words: str) -> Iterator[Step]:
    if line := format_command(mux, action, **words):
        yield Step(part, line, "+")
