"""Findings on each CLI that some seats use: installed, at a tested version, logged in."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from team.agents.protocol import Startup
from team.doctor import probes
from team.doctor.finding import DoctorFinding, miss, note, ok, warn
from team.host.protocol import Host, HostName
from team.project import Project
from team.roster.model import Seat
from team.screens.profile import Profile
from team.seats import environment, sites
from team.store.paths import Place

_UNTESTED = (
    "its screens are untested with this version; "
    "a seat that isn't read at launch is left out, never typed into"
)


class Use(NamedTuple):
    """One CLI on one host, and the seats that run it there."""

    profile: Profile
    seats: list[Seat]
    values: Mapping[str, str]  # the variables that they draw on
    approved: Mapping[str, Seat]
    place: Place
    host: Host

    @property
    def is_installed(self) -> bool:
        return probes.is_installed(self.host, self.profile.binary, self.values)


def uses(project: Project, seats: Iterable[Seat], values: Mapping[str, str]) -> list[Use]:
    """The CLIs that `seats` run, in the order that they are first named."""
    by_cli: dict[tuple[HostName, str], list[Seat]] = {}
    for seat in seats:
        by_cli.setdefault((seat.host, seat.cli), []).append(seat)
    approved = project.approved.seats if project.approved else {}
    return [
        Use(
            project.profile(cli),
            users,
            sites.values_for(project, users, values),
            approved,
            project.place,
            project.hosts[host],
        )
        for (host, cli), users in by_cli.items()
    ]


def version_findings(use: Use) -> list[DoctorFinding]:
    binary, tested = use.profile.binary, use.profile.tested
    if not use.is_installed:
        return []
    if use.profile.version_args is None:
        return [ok(f"{binary} is installed")]
    if (version := probes.version(use.host, use.profile, environment.common(use.values))) is None:
        return [warn(f"{binary} does not tell its version: {_UNTESTED}")]
    if tested and (where := probes.against_tested(version, *tested)):
        return [warn(f"{binary} {version} {where}: {_UNTESTED}")]
    return [ok(f"{binary} {version}")]


def login_findings(use: Use) -> list[DoctorFinding]:
    profile = use.profile
    if not use.is_installed:
        users = f"{profile.cli}: {_names(use.seats)}"
        return [miss(f"install `{profile.binary}`: it is not on the PATH ({users})")]
    accounts = {s.name: account_finding(use, s) for s in use.seats}
    refused = list(filter(None, accounts.values()))
    if all(accounts.values()):
        return refused
    logins = _logins(use, [seat for seat in use.seats if not accounts[seat.name]])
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
    return [found, *(refused or map(say, unused_keys(profile, use.seats)))]


def account_finding(use: Use, seat: Seat) -> DoctorFinding | None:
    """Leaves out a seat that would reach another provider or account than it would by hand."""
    given = environment.for_seat(seat, use.values)
    folder = sites.folder_to_check(use.place, seat, use.values)
    names = environment.lacking(use.host, use.profile, seat.launch, folder, given, use.values)
    return miss(f"{seat.name}: {other_account(names)}", blocks=False) if names else None


def other_account(names: Sequence[str]) -> str:
    listed = ", ".join(names)
    return (
        f"by hand it would use {listed} from your shell, which no seat is given unasked;"
        f" write `env: [{listed}]` in the file, or run `unset {' '.join(names)}` first"
    )


def _logins(use: Use, seats: Sequence[Seat]) -> dict[probes.LoginAnswer, list[Seat]]:
    """Seats that differ in their variables may differ in their account, so each kind is asked."""
    answers: dict[frozenset[tuple[str, str]], probes.LoginAnswer] = {}
    logins: dict[probes.LoginAnswer, list[Seat]] = {}
    for seat in seats:
        given = environment.for_seat(seat, use.values)
        folder = sites.folder_to_check(use.place, seat, use.values)
        startup = Startup.of(use.profile, seat.launch, given, folder)
        # An assignment can load code, so only an approved line's are applied.
        is_approved = seat.name in use.approved and use.approved[seat.name].launch == seat.launch
        variables = startup.variables if is_approved else given
        if (kind := frozenset(variables.items())) not in answers:
            assigned = "".join(value for _, value in kind - given.items())
            is_known = "$(" not in assigned and "`" not in assigned
            answers[kind] = (
                probes.login(use.host, use.profile, variables) if is_known else "unasked"
            )
        logins.setdefault(
            probes.unless_moot(use.host, answers[kind], use.profile, startup), []
        ).append(seat)
    return logins


def unused_keys(profile: Profile, seats: Iterable[Seat]) -> Iterator[str]:
    """A provider's key that the owner has set, and that none of `seats` would get."""
    passed = {name for seat in seats for name in seat.env}
    for name in profile.provider_keys:
        if os.environ.get(name) and name not in passed:
            repair = f"to pass it, write `env: [{name}]` in the file"
            yield f"{profile.cli}: {name} is set, and no seat is given it; {repair}"


def _names(seats: Iterable[Seat]) -> str:
    return ", ".join(seat.name for seat in seats)


def git_findings(host: Host, values: Mapping[str, str]) -> list[DoctorFinding]:
    """A far host needs git for any seat, since each works in a clone."""
    if probes.is_installed(host, "git", values):
        return []
    return [miss("install `git`: it is not on the PATH")]
