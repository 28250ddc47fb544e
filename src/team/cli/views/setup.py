"""The views of the verbs that prepare a team."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from team.text import columns, plural

if TYPE_CHECKING:
    from team.commands.approve import Approval
    from team.commands.do import TaskProgress
    from team.commands.doctor import Diagnosis
    from team.commands.init import Written
    from team.commands.next import Standing
    from team.commands.schema import Schema

_LEVELS = {"ok": "ok", "warn": "warn", "miss": "MISS", "note": "--"}


def init_text(result: Written) -> Iterator[str]:
    """What to do next, since what was written was said before any question."""
    then = '`team do "<what>"` gives the team a task'
    if result.approved:
        yield f"Approved. Next: {then}."
    elif result.status == "written":
        yield f"Next: `team approve`; then {then}."


def approve_text(result: Approval) -> Iterator[str]:
    """The outcome alone, since the summary was said before the question."""
    if result.status == "approved":
        signed = f"signed with key {result.key}"
        step = (
            "`team status` says if a seat must start or restart" if result.running else "`team up`"
        )
        yield f"Approved. The record is in {result.store}; {signed}. Next: {step}."


def do_text(result: TaskProgress) -> Iterator[str]:
    """The task's name and how far it is, then the commands that take it to the base."""
    name = result.task
    yield f"{name}: {result.why or f'{result.seat} has started on it'}"
    steps = [("team", "where things stand, and the next step")]
    if result.status == "started":
        steps.insert(0, (f"team attach {result.seat}", "watch it work, and answer its questions"))
    if result.status == "stuck":
        steps += [(f"team task show {name}", "see what it waits for")]
    elif result.lands_unasked:
        steps += [("team task list", f"see when it has landed on {result.base}")]
    else:
        steps += [(f"team task diff {name}", "read the change, once it is handed in")]
        steps += [(f"team task accept {name}", f"run the check, and land it on {result.base}")]
    yield "Next:"
    yield from columns(steps, "  ")


def next_text(result: Standing) -> Iterator[str]:
    """Where things stand, the next step, and the way to all the others."""
    yield result.summary
    yield f"Next: {result.step}"
    yield "Usage: team <command> [options]; `team --help` lists the commands."


def doctor_text(result: Diagnosis) -> Iterator[str]:
    """One line for each finding, and a last one that counts them."""
    yield from (f"{_LEVELS[finding.level]:4}  {finding.text}" for finding in result.findings)
    counts = f"{result.missing or 'nothing'} missing, {plural(result.warnings, 'warning')}"
    blocking = f": {result.blocking} of them block `up` and `add`" if result.blocking else ""
    yield f"team doctor: {counts}{blocking}"


def schema_text(result: Schema) -> list[str]:
    """The schema alone, so that it can be redirected to a file."""
    return [json.dumps(result.json_schema, indent=2)]
