"""The watch's pass waits only a moment for a far host. One that takes longer is read aside."""

import time
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from threading import Event, Thread
from typing import Generic, TypeVar

from team.host.connect import Hosts
from team.host.multiplexer import Unreachable
from team.host.protocol import Host, HostName
from team.project import Project
from team.scheduler import lane_of
from team.seats import snapshot
from team.seats.snapshot import Snapshot
from team.store.bell import Bell

Answer = TypeVar("Answer")

SLOW = "it is slow to answer"  # the cause of a host whose first reading is still under way
_LEFT_OUT = Unreachable("host", SLOW)
_PATIENCE_SECONDS = 0.3
_FIRST_PATIENCE_SECONDS = 1  # the first question also waits for the connection


class Laggards:
    """The far hosts that are slow to answer, each with its reading that is under way."""

    def __init__(self, bell: Bell) -> None:
        self._bell = bell
        self._readings: dict[HostName, _Job[Snapshot] | None] = {}
        self._outdated: set[HostName] = set()  # changed since their last reading began
        self._asked: set[HostName] = set()

    def __contains__(self, host: HostName) -> bool:
        return host in self._readings

    def ask(
        self, hosts: Hosts, names: Iterable[HostName], question: Callable[[Host], Answer]
    ) -> dict[HostName, Answer | Unreachable]:
        """`Hosts.ask`, in which a far host counts as unreachable once it has kept us waiting."""
        names, began = list(names), time.monotonic()
        far = {host.name for host in reachable(hosts, names) if lane_of(host) is not None}
        jobs = {n: _Job(partial(hosts.ask, [n], question)) for n in far if n not in self}
        answers = hosts.ask([name for name in names if name not in far], question)
        for name, job in jobs.items():
            patience = _PATIENCE_SECONDS if name in self._asked else _FIRST_PATIENCE_SECONDS
            self._asked.add(name)
            if job.ended.wait(began + patience - time.monotonic()):
                answers |= job.result()
            else:
                self._readings[name] = None
                self._outdated.add(name)
        return {name: answers.get(name, _LEFT_OUT) for name in names}

    def outdate(self, hosts: Collection[HostName] | None) -> None:
        """Have these hosts read again. None stands for all."""
        self._outdated.update(host for host in self._readings if hosts is None or host in hosts)

    def carried_over(self, fresh: Snapshot, earlier: Snapshot) -> Snapshot:
        """`fresh`, with what was last seen of the hosts that it has had to leave out."""
        return _grafted(fresh, earlier, () if earlier is snapshot.NOTHING_SEEN else self._readings)

    def caught_up(self) -> bool:
        """Whether a host has just left the laggards with changes that are yet to be read."""
        left = self._outdated - self._readings.keys()
        self._outdated -= left
        return bool(left)

    def read(self, project: Project, seen: Snapshot) -> Snapshot:
        """`seen` with the readings that have come in. Starts those that are due."""
        for host, job in list(self._readings.items()):
            if job and job.ended.is_set():
                self._readings[host] = None
                seen = _grafted(seen, job.result(), {host})
                if job.seconds < _PATIENCE_SECONDS:
                    del self._readings[host]
        for host in [h for h, job in self._readings.items() if h in self._outdated and not job]:
            self._outdated.remove(host)
            take = partial(snapshot.take, project, ask=partial(_ask_only, host))
            self._readings[host] = _Job(take, then=self._bell.ring)
        return seen


class _Job(Generic[Answer]):
    """Work that has begun, and that nobody need wait for."""

    def __init__(self, work: Callable[[], Answer], then: Callable[[], None] = lambda: None) -> None:
        self.ended, self.seconds = Event(), 0.0
        self._error: Exception | None = None
        Thread(target=self._run, args=(work, then), daemon=True).start()

    def _run(self, work: Callable[[], Answer], then: Callable[[], None]) -> None:
        began = time.monotonic()
        try:
            self._answer = work()
        except Exception as error:
            self._error = error
        self.seconds = time.monotonic() - began
        self.ended.set()
        then()

    def result(self) -> Answer:
        if self._error:
            raise self._error
        return self._answer


def _ask_only(
    host: HostName, hosts: Hosts, names: Iterable[HostName], question: Callable[[Host], Answer]
) -> dict[HostName, Answer | Unreachable]:
    left_out = dict.fromkeys(names, _LEFT_OUT)
    return left_out | hosts.ask({host} & left_out.keys(), question)


def reachable(hosts: Hosts, names: Iterable[HostName]) -> list[Host]:
    """These hosts, without any that has left the approved file. None is asked anything."""
    found = []
    for name in names:
        with suppress(Unreachable):
            found.append(hosts[name])
    return found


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
