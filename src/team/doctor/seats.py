"""Findings on seats that were launched: their rules, their records and their screens."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from team.authority.project import Project
from team.doctor.finding import Finding, note, warn
from team.doctor.models import placeholder_finding
from team.screens import classify
from team.screens.reading import Reading
from team.seats import rules
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.paths import lobby


def rules_findings(project: Project, snapshot: Snapshot) -> Iterator[Finding]:
    """For the CLIs that take no rules at their launch, and are pointed to a file instead."""
    if (approved := project.approved) is None:
        return
    for name, seat in approved.seats.items():
        if seat.stopped or "rules" in project.profile(seat.cli).launch:
            continue
        path = rules.file_of(project.place, name)
        if fault := _rules_fault(path, rules.text(approved, project.place, seat)):
            is_running = name in snapshot.seats and snapshot.seats[name].is_running
            repair = _relaunch(project, name) if is_running else "its next launch writes it"
            yield warn(f"{name}: its rules file {fault}; {repair}")


def _rules_fault(path: Path, expected: str) -> str | None:
    try:
        facts = path.lstat()
        faults = {
            "is a symbolic link": stat.S_ISLNK(facts.st_mode),
            "is not a regular file": not stat.S_ISREG(facts.st_mode),
            "is wider than 0600": stat.S_IMODE(facts.st_mode) & ~0o600,
            "is not the owner's": facts.st_uid != os.geteuid(),
        }
        if fault := next(filter(faults.get, faults), None):
            return fault
        is_same = facts.st_size == len(expected.encode()) and path.read_bytes() == expected.encode()
    except FileNotFoundError:
        return "is missing"
    except OSError:
        return "is unreadable"
    return None if is_same else "differs from the approved rules"


def _relaunch(project: Project, name: str) -> str:
    if name in project.team.leads:
        return "run `team down` then `team up` (to restart the whole team)"
    alone = f"run `team remove {name} --keep` then `team add {name}`"
    return f"{alone} (or `team down` then `team up` for the whole team)"


def launch_findings(project: Project, snapshot: Snapshot) -> Iterator[Finding]:
    views = snapshot.seats.values()
    for view in views:
        if view.record and view.record["stage"] != "launched" and "launched" not in view.record:
            again = f"{_relaunch(project, view.name)} to launch it again"
            yield note(f"{view.name}: launched before team recorded its process; {again}")
    for view in snapshot.running:
        running = view.verdict.model if view.verdict else None
        if view.seat and (found := placeholder_finding(view.seat, running)):
            yield found
    yield from filter(None, map(_waiting_finding, views))


def _waiting_finding(view: SeatView) -> Finding | None:
    if not view.record or not (waiting := view.record.get("waiting")):
        return None
    if waiting["state"] == "trust-sent-recovery":
        return warn(f"{view.name}: trust sent; recovery required; the owner runs team up")
    if waiting.get("classification") != "trust":
        return None
    if doubt := trust_doubt(view):
        return warn(f"{view.name}: waiting at trust; {doubt}")
    return note(f"{view.name}: waiting for owner at trust")


def trust_doubt(view: SeatView) -> str | None:
    """Why the pane does not show the one trust dialog that `team answer` may answer."""
    if not (view.record and view.profile and view.pane and view.pane.capture):
        return "its pane can't be read"
    if not view.is_running or view.reading != Reading.TRUST:
        return "the pane is not the trust dialog"
    answer, version = view.profile.trust_answer, view.record.get("cli_version")
    if answer is None or not answer.covers(
        version or view.record.get("waiting", {}).get("version")
    ):
        return "this version has no trust answer"
    if not classify.trust_marked(view.profile, view.pane.capture):
        return "the pane is not the trust dialog"
    folders = (classify.trust_folder(view.profile, view.pane.capture) or "", view.pane.folder)
    if any(
        os.path.realpath(os.path.expanduser(each)) != str(lobby().resolve()) for each in folders
    ):
        return "the folder is not the lobby"
    return None
