"""Findings on seats that were launched: their rules, their records and their screens."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from team.catalog import repairs
from team.doctor import trust_wait
from team.doctor.finding import DoctorFinding, note, warn
from team.doctor.models import placeholder_finding
from team.errors import Repair, TeamCommand
from team.project import Project
from team.seats import differences, display, drift, rules
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.seat_record import NOT_UP_STATES, TRUST_SENT


def rules_findings(project: Project, snapshot: Snapshot) -> Iterator[DoctorFinding]:
    """Check each seat's rules file.

    For the CLIs that take no rules at their launch, and are pointed to a file instead.
    """
    if (approved := project.approved) is None:
        return
    for name, seat in approved.seats.items():
        if seat.stopped or seat.host or "rules" in project.profile(seat.cli).launch:
            continue
        path = rules.file_of(project.place, name)
        is_launched = name in snapshot.seats and snapshot.seats[name].record is not None
        if not is_launched and not os.path.lexists(path):
            continue  # its launch will write it
        if fault := _rules_fault(path, rules.text(project.team, project.place, seat)):
            anew = "its next launch writes it anew"
            repair = _relaunch(project, snapshot.seats[name]) if is_launched else anew
            yield warn(f"{name}: its rules file {fault}; {repair}")


def _rules_fault(path: Path, expected: str) -> str | None:
    try:
        facts = path.lstat()
        if stat.S_ISLNK(facts.st_mode):
            return "is a symbolic link"
        if not stat.S_ISREG(facts.st_mode):
            return "is not a regular file"
        if stat.S_IMODE(facts.st_mode) & ~0o600:
            return "is wider than 0600"
        if facts.st_uid != os.geteuid():
            return "is not the owner's"
        is_same = facts.st_size == len(expected.encode()) and path.read_bytes() == expected.encode()
    except FileNotFoundError:
        return "is missing"
    except OSError:
        return "is unreadable"
    return None if is_same else "differs from the approved rules"


def _relaunch(project: Project, view: SeatView) -> str:
    if view.is_temporary:
        return repairs.for_project(project, Repair("run `{}`", differences.relaunch(project, view)))
    run = Repair("run `{}` then `{}`", *differences.stop_and_start(project, view.name))
    if view.name in project.team.leads:
        return repairs.for_project(project, Repair("{} (to restart the whole team)", run))
    down, up = TeamCommand("down"), TeamCommand("up")
    either = Repair("{} (or `{}` then `{}` for the whole team)", run, down, up)
    return repairs.for_project(project, either)


def launch_findings(project: Project, snapshot: Snapshot) -> Iterator[DoctorFinding]:
    views = snapshot.seats.values()
    for view in views:
        if view.record and view.progress not in NOT_UP_STATES and not view.record.launched:
            again = f"{_relaunch(project, view)} to launch it again"
            yield note(f"{view.name}: launched before team recorded its process; {again}")
    for view in snapshot.running:
        if why := drift.of_seat(project, view):
            again = repairs.for_project(project, differences.relaunch(project, view, resume=True))
            yield warn(f"{view.name} {why}: run `{again}`")
        running = view.verdict.model if view.verdict else None
        if view.seat and (found := placeholder_finding(view.seat, running)):
            yield found
    yield from filter(None, (_waiting_finding(project, view) for view in views))


def _waiting_finding(project: Project, view: SeatView) -> DoctorFinding | None:
    if not view.dialog:
        return None
    if view.progress is TRUST_SENT:
        return warn(f"{view.name}: {display.RECOVERY_REQUIRED}; the owner runs team up")
    if view.dialog.kind != "trust":
        return None
    if doubt := trust_wait.fault(project, view):
        return warn(f"{view.name}: waiting at trust; {doubt}")
    return note(f"{view.name}: waiting for owner at trust")
