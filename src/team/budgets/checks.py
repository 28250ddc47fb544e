"""Run an account's approved check command. Its output is parsed and dropped, never shown."""

import os
import re
from typing import Literal, NamedTuple

from team.approvals import checks as pins
from team.budgets import readings
from team.budgets.headroom import is_inside
from team.budgets.readings import CHECK, Balance, Figure, whole
from team.host import programs
from team.project import Project
from team.roster.model import Account
from team.store.state import State

TIMEOUT_SECONDS = 10
_LONGEST_OUTPUT = 4096
_WINDOW_LINE = (
    r"(?P<window>session|daily|weekly) (?P<percent>\d{1,3}(?:\.\d+)?)% (?P<side>used|left)"
    r"(?: resets (?=\d)(?:(?P<hours>\d{1,5})h)?(?:(?P<minutes>\d{1,6})m)?)?(?: at (?P<at>\d{10}))?"
)
_MONEY_LINE = r"(\d{1,15}(?:\.\d{1,4})?) ([A-Z]{3})"

Fault = Literal["unapproved", "changed", "failed", "timeout", "contract"]
_FAULTS: dict[Fault, str] = {
    "unapproved": "is not approved and was not run",
    "changed": "changed after approval and was not run",
    "failed": "failed",
    "timeout": f"timed out after {TIMEOUT_SECONDS}s",
    "contract": "printed something that broke the contract",
}


class CheckReadings(NamedTuple):
    """What one run of an account's check gave."""

    account: str
    readings: tuple[Figure, ...] | tuple[Balance] = ()
    fault: Fault | None = None

    @property
    def complaint(self) -> str | None:
        if self.fault is None:
            return None
        return f"the check for {self.account} {_FAULTS[self.fault]}; that account reads unknown"


def accounts(project: Project) -> list[str]:
    """The accounts that name a check, under the budgets in force."""
    return [name for name, account in project.team.budgets.accounts.items() if account.check]


def obstacle(project: Project, name: str) -> Fault | None:
    """Why the account's check may not run. The file is hashed anew each time."""
    record = project.approval.record
    if record is None or (approved := record.checks.get(name)) is None:
        return "unapproved"
    found = pins.pin(approved.path, project.place)
    return None if found and found.hash == approved.hash else "changed"


def run(project: Project, name: str, now: float) -> CheckReadings:
    if fault := obstacle(project, name):
        return CheckReadings(name, fault=fault)
    assert project.approval.record
    ended = programs.run(
        [project.approval.record.checks[name].path],
        folder=project.place.root,
        guarded=True,
        environment={name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ},
        seconds=TIMEOUT_SECONDS,
        keep=_LONGEST_OUTPUT,
    )
    if ended.status != 0:
        return CheckReadings(name, fault="timeout" if ended.status is None else "failed")
    output = ended.output.decode(errors="replace")
    found = parse(name, project.team.budgets.accounts[name], output, now)
    return CheckReadings(name, found, None if found else "contract")


def absorb(state: State, outcome: CheckReadings, account: Account) -> None:
    """Replace the check's last readings. A fault never lifts a refusal: a shortage stays."""
    for table, earlier in (
        (state.get("budgets", {}), readings.figures(state)),
        (state.get("spend", {}), readings.balances(state)),
    ):
        for key, reading in earlier.items():
            is_ours = reading.account == outcome.account and reading.source == CHECK
            if is_ours and not (outcome.fault and is_inside(account, reading)):
                del table[key]
    for reading in outcome.readings:
        readings.keep(state, reading)


def parse(
    name: str, account: Account, output: str, now: float
) -> tuple[Figure, ...] | tuple[Balance]:
    """Read a check's output. Nothing, if any part of `output` is not as the contract says."""
    lines = output.replace("\r\n", "\n").removesuffix("\n")
    if account.floor:
        found = re.fullmatch(_MONEY_LINE, lines, re.ASCII)
        if found is None or found[2] != account.floor[1]:
            return ()
        return (Balance(name, float(found[1]), found[2], now),)
    figures = [_figure(name, line, now) for line in lines.split("\n")]
    by_window = {figure.window: figure for figure in figures if figure}
    return tuple(by_window.values()) if len(by_window) == len(figures) else ()


def _figure(account: str, line: str, now: float) -> Figure | None:
    found = re.fullmatch(_WINDOW_LINE, line, re.ASCII)
    if found is None or (percent := float(found["percent"])) > 100:
        return None
    left = whole(percent if found["side"] == "left" else 100 - percent)
    at = min(now, float(found["at"] or now))
    resets_in = 3600 * int(found["hours"] or 0) + 60 * int(found["minutes"] or 0)
    has_reset = found["hours"] or found["minutes"]
    return Figure(account, found["window"], left, at, at + resets_in if has_reset else None)
