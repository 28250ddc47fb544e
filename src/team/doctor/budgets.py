"""The budget lines of `doctor`."""

import time
from collections.abc import Iterator
from functools import partial

from team.budgets import caps, checks, status_lines
from team.budgets.readings import CHECK, Balance, Figure, money
from team.doctor.finding import DoctorFinding, note, ok, warn
from team.project import Project
from team.scheduler import concurrently


def findings(project: Project, *, is_owner: bool) -> Iterator[DoctorFinding]:
    """Only the owner's doctor runs the checks, and it stores nothing that they say."""
    in_force = checks.accounts(project)
    written = [name for name, account in project.written.budgets.accounts.items() if account.check]
    runnable = []
    for name in dict.fromkeys([*in_force, *written]):
        if fault := checks.obstacle(project, name):
            yield warn(str(checks.CheckReadings(name, fault=fault).complaint))
        elif name in in_force:
            runnable.append(name)
    if runnable and not is_owner:
        yield note("the budget checks were not run: only the owner runs them")
    elif runnable:
        jobs = [partial(checks.run, project, name, time.time()) for name in runnable]
        yield from map(_of_outcome, concurrently(jobs))
    yield from (warn(text) for _, text in caps.blind_spots(project))
    readable = status_lines.readable_accounts(project)
    for name, account in project.team.budgets.accounts.items():
        if CHECK not in account.sources and name not in readable:
            yield warn(f"{name}: no pattern can read this account")


def _of_outcome(outcome: checks.CheckReadings) -> DoctorFinding:
    if outcome.complaint:
        return warn(outcome.complaint)
    return ok(f"the check for {outcome.account} reads {', '.join(map(_spelled, outcome.readings))}")


def _spelled(reading: Figure | Balance) -> str:
    if isinstance(reading, Balance):
        return money(reading.amount, reading.currency)
    return f"{reading.window} {reading.used:g}% used"
