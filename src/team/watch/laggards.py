"""The watch's pass waits only a moment for a far host. One that takes longer is read aside."""

import copy
import time
from collections.abc import Callable, Collection, Iterable
from functools import partial
from threading import Thread
from typing import Generic, TypeVar

from team.host.connect import Hosts
from team.host.multiplexer import Unreachable
from team.host.protocol import Host, HostName
from team.project import Project
from team.scheduler import lane_of
from team.seats import snapshot
from team.seats.snapshot import Snapshot

Answer = TypeVar("Answer")

SLOW = "it is slow to answer"  # the cause of a host whose first reading is still under way
_LEFT_OUT = Unreachable("host", SLOW)
_PATIENCE_SECONDS = 0.3
_FIRST_PATIENCE_SECONDS = 1  # the first question also waits for the connection


class Laggards:
    """The far hosts that are slow to answer, each with its reading that is under way."""

    def __init__(self) -> None:
        self._readings: dict[HostName, _Job[Snapshot] | None] = {}
        self._outdated: set[HostName] = set()  # changed since their last reading began
        self._asked: set[HostName] = set()

    def __contains__(self, host: HostName) -> bool:
        return host in self._readings

    @property
    def has_news(self) -> bool:
        return any(job and not job.is_alive() for job in self._readings.values())

    def without_them(self, project: Project) -> Project:
        """The project, in which a host counts as unreachable once it has kept us waiting."""
        return _asking_by(project, self._ask) if project.hosts.addresses else project

    def outdate(self, hosts: Collection[HostName] | None) -> None:
        """Have these hosts read again. None stands for all."""
        self._outdated.update(host for host in self._readings if hosts is None or host in hosts)

    def carried_over(self, fresh: Snapshot, earlier: Snapshot) -> Snapshot:
        """`fresh`, with what was last seen of the hosts that it has had to leave out."""
        seen_before = () if earlier is snapshot.NOTHING_SEEN else self._asked
        return _grafted(fresh, earlier, self._readings.keys() & seen_before)

    def caught_up(self) -> bool:
        """Whether a host has just left the laggards with changes that are yet to be read."""
        left = self._outdated - self._readings.keys()
        self._outdated -= left
        return bool(left)

    def read(self, project: Project, seen: Snapshot) -> Snapshot:
        """`seen` with the readings that have come in. Starts those that are due."""
        for host, job in list(self._readings.items()):
            if job and not job.is_alive():
                self._readings[host] = None
                seen = _grafted(seen, job.result(), {host})
                if job.seconds < _PATIENCE_SECONDS:
                    del self._readings[host]
            if host in self._outdated and host in self and self._readings[host] is None:
                self._outdated.remove(host)
                alone = _asking_by(project, partial(_ask_only, host))
                self._readings[host] = _Job(partial(snapshot.take, alone))
        return seen

    def _ask(
        self, hosts: Hosts, names: list[HostName], question: Callable[[Host], Answer]
    ) -> dict[HostName, Answer | Unreachable]:
        far = [name for name in names if is_far(hosts, name)]
        jobs = {n: _Job(partial(hosts.ask, [n], question)) for n in far if n not in self}
        began = time.monotonic()
        answers = hosts.ask([name for name in names if name not in far], question)
        for name, job in jobs.items():
            patience = _PATIENCE_SECONDS if name in self._asked else _FIRST_PATIENCE_SECONDS
            job.join(max(0, began + patience - time.monotonic()))
            self._asked.add(name)
            if job.is_alive():
                self._readings[name] = None
                self._outdated.add(name)
            else:
                answers |= job.result()
        return {name: answers.get(name, _LEFT_OUT) for name in names}


class _Job(Thread, Generic[Answer]):
    """Work that has begun, and that nobody need wait for."""

    def __init__(self, work: Callable[[], Answer]) -> None:
        super().__init__(daemon=True)
        self._work, self.seconds = work, 0.0
        self._error: Exception | None = None
        self.start()

    def run(self) -> None:
        began = time.monotonic()
        try:
            self._answer = self._work()
        except Exception as error:
            self._error = error
        self.seconds = time.monotonic() - began

    def result(self) -> Answer:
        if self._error:
            raise self._error
        return self._answer


def _asking_by(project: Project, ask: Callable[..., object]) -> Project:
    def asking(names: Iterable[HostName], question: Callable[[Host], object]) -> object:
        return ask(project.hosts, list(dict.fromkeys(names)), question)

    changed, hosts = copy.copy(project), copy.copy(project.hosts)
    vars(hosts)["ask"], changed.hosts = asking, hosts
    return changed


def _ask_only(
    host: HostName, hosts: Hosts, names: list[HostName], question: Callable[[Host], Answer]
) -> dict[HostName, Answer | Unreachable]:
    return dict.fromkeys(names, _LEFT_OUT) | hosts.ask({host} & set(names), question)


def is_far(hosts: Hosts, name: HostName) -> bool:
    try:
        return lane_of(hosts[name]) is not None
    except Unreachable:
        return False


def _grafted(base: Snapshot, other: Snapshot, hosts: Collection[HostName]) -> Snapshot:
    """`base`, with `other`'s word on these hosts.

    A seat whose record has changed between the two stays out of reach: an old view would make
    one that has just been launched look dead.
    """
    if not hosts:
        return base
    seats = dict(base.seats)
    for name, view in other.seats.items():
        now = seats.get(name, view)
        if view.host in hosts and (view.recovered or view.record == now.record):
            seats[name] = view._replace(seat=now.seat, profile=now.profile)
    return base._replace(
        seats=seats,
        running_on=[h for h in base.running_on if h not in hosts]
        + [h for h in other.running_on if h in hosts],
        others={h: panes for h, panes in base.others.items() if h not in hosts}
        | {h: panes for h, panes in other.others.items() if h in hosts},
        unreachable={h: cause for h, cause in base.unreachable.items() if h not in hosts}
        | {h: cause for h, cause in other.unreachable.items() if h in hosts},
    )
