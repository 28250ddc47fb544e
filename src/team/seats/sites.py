"""A seat's variables and files as its own host has them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from team.host.address import is_pod
from team.host.protocol import Site
from team.project import Project
from team.roster.model import Seat
from team.seats import environment, folders, rules
from team.seats.view import SeatView
from team.store.paths import Place, scratch_folder


@lru_cache(maxsize=256)  # it starts a login shell, and a project is soon renewed
def site_of(project: Project, host: str) -> Site:
    """A pod hands its seat its own variables, so none of its secrets is asked for."""
    seats = [] if is_pod(host) else project.team.seats.values()
    named = {name for seat in seats if seat.host == host for name in seat.env}
    return project.hosts[host].site(sorted(named))


def values_for(
    project: Project, seats: Sequence[Seat], values: Mapping[str, str]
) -> Mapping[str, str]:
    """The values that these seats of one host draw on. `values` are the owner's."""
    host = seats[0].host
    return environment.on_site(site_of(project, host), seats, values) if host else values


def folder_to_check(place: Place, seat: Seat, values: Mapping[str, str]) -> Path:
    """Where its CLI's settings are judged from. Only its launch makes a far seat's folder."""
    return Path(values.get("HOME", "/")) if seat.host else folders.start_folder(place, seat)


def scratch_of(site: Site | None, launch: str) -> Path:
    ours = scratch_folder(launch)
    return site.home / ours.relative_to(Path.home()) if site else ours


def rules_file(place: Place, site: Site | None, seat: str, launch: str) -> Path:
    """On a far host the file goes with its launch, so that nothing is left there."""
    return scratch_of(site, launch) / "rules.md" if site else rules.file_of(place, seat)


def rules_file_of(project: Project, view: SeatView) -> Path:
    site = site_of(project, view.host) if view.host else None
    return rules_file(project.place, site, view.name, view.launch or "")
