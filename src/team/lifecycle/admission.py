"""How many seats start at once, and which go first."""

from collections.abc import Sequence
from functools import cache, partial

from team.doctor import machine
from team.host.protocol import Figures, Host, HostName
from team.lifecycle.plan import Start
from team.project import Project
from team.roster.model import Seat
from team.scheduler import batched_on, call_on, sleep
from team.screens.profile import Profile

_MEGABYTES_STARTING_PER_CORE = 1000


class Admission:
    """Lets each launch begin when the machine and its account can take it."""

    def __init__(self, project: Project, starts: Sequence[Start]) -> None:
        self._project = project
        self._waiting = {start.seat.name for start in starts}
        self._starting: dict[str, tuple[HostName, Profile]] = {}  # by seat
        self._signed_in: set[str] = set()
        self._figures: dict[HostName, list[Figures]] = {}
        self._cores = cache(lambda host: project.hosts[host].cores())
        # Seats of one account would all refresh its token at once, and log each other out.
        self._first_of_account: dict[tuple[HostName, str, str], str] = {}
        for start in starts:
            if project.profile(start.seat.cli).shares_login:
                self._first_of_account.setdefault(
                    (start.seat.host, start.seat.cli, start.seat.account), start.seat.name
                )

    @property
    def has_admitted_all(self) -> bool:
        return not self._waiting

    async def enter(self, start: Start) -> str | None:
        """Wait for the seat's turn. Returns why the machine can't take it, if it can't."""
        seat = start.seat
        first = self._first_of_account.get((seat.host, seat.cli, seat.account), seat.name)
        host, profile = self._project.hosts[seat.host], self._project.profile(seat.cli)
        while first != seat.name and first not in self._signed_in:
            await sleep(0.01)
        cores = await call_on(host, partial(self._cores, seat.host))
        while not self._has_room_for(seat.host, cores, profile):
            await sleep(0.01)
        self._starting[seat.name] = seat.host, profile
        return await batched_on(host, self._check_machine, seat)

    def opened(self, name: str) -> None:
        self._waiting.discard(name)

    def signed_in(self, name: str) -> None:
        """The seat shows its input box, so it has done with its account's login."""
        self._signed_in.add(name)

    def leave(self, name: str) -> None:
        """The seat is up, or will not be."""
        self._waiting.discard(name)
        self._starting.pop(name, None)
        self._signed_in.add(name)

    def _has_room_for(self, host: HostName, cores: int, profile: Profile) -> bool:
        starting = [other for where, other in self._starting.values() if where == host]
        if profile.starts_alone and any(other.cli == profile.cli for other in starting):
            return False
        return sum(other.megabytes for other in starting) < _MEGABYTES_STARTING_PER_CORE * cores

    def _check_machine(self, host: Host, seats: list[Seat]) -> list[str | None]:
        # The load was judged before the run. Since then it is the run's own.
        now = machine.figures_of(self._project, host.name)._replace(load=None)
        earlier = self._figures.setdefault(host.name, [])
        refusals = [machine.refusals(self._project, [seat], now, earlier) for seat in seats]
        earlier.append(now)
        return ["; ".join(reasons) or None for reasons in refusals]
