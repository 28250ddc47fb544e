"""Findings on each CLI that some seats use: installed, at a tested version, logged in."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from team.doctor import launch_line, probes
from team.doctor.finding import Finding, miss, note, ok, warn
from team.launch_line import parse
from team.project import Project
from team.roster.model import Seat
from team.screens.profile import Profile
from team.seats import environment

_UNTESTED = (
    "its screens are untested with this version; "
    "a seat that isn't read at launch is left out, never typed into"
)


class Use(NamedTuple):
    """One CLI and the seats that run it."""

    profile: Profile
    seats: list[Seat]
    values: Mapping[str, str]  # the owner's variables
    approved: Mapping[str, Seat]

    @property
    def is_installed(self) -> bool:
        return launch_line.locate(self.profile.binary, self.values) is not None


def uses(project: Project, seats: Iterable[Seat], values: Mapping[str, str]) -> list[Use]:
    """In the order that the seats first name them."""
    by_cli: dict[str, list[Seat]] = {}
    for seat in seats:
        by_cli.setdefault(seat.cli, []).append(seat)
    approved = project.approved.seats if project.approved else {}
    return [Use(project.profile(cli), users, values, approved) for cli, users in by_cli.items()]


def version_findings(use: Use) -> list[Finding]:
    binary, tested = use.profile.binary, use.profile.tested
    if not use.is_installed:
        return []
    if use.profile.version_args is None:
        return [ok(f"{binary} is installed")]
    if (version := probes.version(use.profile, environment.common(use.values))) is None:
        return [warn(f"{binary} does not tell its version: {_UNTESTED}")]
    if tested and (where := probes.against_tested(version, *tested)):
        return [warn(f"{binary} {version} {where}: {_UNTESTED}")]
    return [ok(f"{binary} {version}")]


def login_findings(use: Use) -> list[Finding]:
    profile = use.profile
    if not use.is_installed:
        users = f"{profile.cli}: {_names(use.seats)}"
        return [miss(f"install `{profile.binary}`: it is not on the PATH ({users})")]
    logins = _logins(use)
    if out := logins.get("out"):
        whose = f" (for {_names(out)})" if out != use.seats else ""
        found = miss(f"log in to {profile.cli}: `{profile.login.command}`{whose}")
    elif "silent" in logins:
        found = warn(f"{profile.cli}: its login check failed to run, or gave no answer in time")
    elif "in" in logins:
        found = ok(f"{profile.cli}: logged in")
    else:
        found = note(f"{profile.cli}: its login can't be checked")
    say = note if found.level == "ok" else warn
    return [found, *map(say, withheld_keys(profile, use.seats))]


def _logins(use: Use) -> dict[probes.Login, list[Seat]]:
    """Seats that differ in their variables may differ in their account, so each kind is asked."""
    answers: dict[tuple[tuple[str, ...], str], probes.Login] = {}
    logins: dict[probes.Login, list[Seat]] = {}
    for seat in use.seats:
        # An assignment can load code, so only an approved line's are applied.
        is_approved = seat.name in use.approved and use.approved[seat.name].launch == seat.launch
        is_asked = is_approved and use.profile.login.check
        assignments = " ".join(parse(seat.launch).command.assignments) if is_asked else ""
        if (kind := (seat.env, assignments)) not in answers:
            variables = environment.for_seat(seat, use.values)
            answers[kind] = probes.login(use.profile, variables, assignments)
        login = probes.unless_moot(answers[kind], use.profile, use.values, seat.launch)
        logins.setdefault(login, []).append(seat)
    return logins


def withheld_keys(profile: Profile, seats: Iterable[Seat]) -> Iterator[str]:
    """A provider's key that the owner has set, and that none of `seats` would get."""
    passed = {name for seat in seats for name in seat.env}
    for name in profile.provider_keys:
        if os.environ.get(name) and name not in passed:
            repair = f"to pass it, write `env: [{name}]` in the file"
            yield f"{profile.cli}: {name} is set, and no seat is given it; {repair}"


def _names(seats: Iterable[Seat]) -> str:
    return ", ".join(seat.name for seat in seats)
