"""The way to a session's hosts, and which multiplexer serves it on this one."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, TypeVar

from team.host.address import Address, Ssh, declared_name
from team.host.local import LocalHost, LocalSystem
from team.host.multiplexer import Multiplexer, Unreachable
from team.host.protocol import LOCAL, Host, HostName, System
from team.host.shell import find_program
from team.scheduler import concurrently
from team.store.paths import Place
from team.store.state import SessionRecord

if TYPE_CHECKING:
    from team.host.pods.pool import Pool

Answer = TypeVar("Answer")

_BACKENDS = {"tmux": ("team.host.mux.tmux", "Tmux"), "herdr": ("team.host.mux.herdr", "Herdr")}


def this_machine() -> System:
    """For what belongs to no session, such as the caller or a worktree."""
    return LocalSystem()


def reach(
    name: HostName,
    place: Place,
    session: str,
    multiplexer: str = "tmux",
    addresses: Mapping[str, Address] = {},
) -> Host:
    """The host of that name. A far one is among the approved `addresses`, and always has tmux."""
    if name is not None:
        if (address := addresses.get(declared_name(name))) is None:
            raise Unreachable("host", f'no host "{declared_name(name)}" is approved')
        return _far(name, address, place, session)
    module, class_name = _BACKENDS[multiplexer]
    return LocalHost(name, getattr(import_module(module), class_name)(place, session))


def _far(name: str, address: Address, place: Place, session: str) -> Host:
    if isinstance(address, Ssh):
        from team.host.far.proxy import FarHost
        from team.host.far.ssh import SshRoute

        return FarHost(name, SshRoute(name, address.destination), place, session)

    from team.host.pods.proxy import PodHost

    return PodHost(name, address, place, session)


def pools(addresses: Mapping[str, Address], place: Place, session: str) -> dict[str, "Pool"]:
    """The session's pods in each cluster among `addresses`."""
    if not (clusters := {name: it for name, it in addresses.items() if not isinstance(it, Ssh)}):
        return {}

    from team.host.pods.pool import pool_of

    return {name: pool_of(name, cluster, place, session) for name, cluster in clusters.items()}


class Hosts:
    """The hosts of one session. Each but this machine is reached when it is first asked for."""

    def __init__(
        self,
        local: Host,
        place: Place,
        names: Iterable[HostName] = (),
        addresses: Mapping[str, Address] = {},
    ) -> None:
        self.local = local
        self.addresses = addresses
        self.names = list(dict.fromkeys([LOCAL, *names]))
        self._place = place
        self._reached = {LOCAL: local}

    def __getitem__(self, name: HostName) -> Host:
        if name not in self._reached:
            session = self.local.mux.session
            self._reached[name] = reach(name, self._place, session, addresses=self.addresses)
        return self._reached[name]

    def with_pods(self) -> set[HostName]:
        """The hosts that are pods now, though neither the file nor the state may name them."""
        found: set[HostName] = set()
        for name, pool in pools(self.addresses, self._place, self.local.mux.session).items():
            with suppress(Unreachable):  # its seats say so
                found.update(f"{name}/{seat}" for seat in pool.pods())
        return found

    def tolerated(self, name: HostName) -> tuple[type[Unreachable], ...]:
        """For an `except`: a command goes on without a silent host, unless it is the only one."""
        return () if self.names == [name] else (Unreachable,)

    def ask(
        self, names: Iterable[HostName], question: Callable[[Host], Answer]
    ) -> dict[HostName, Answer | Unreachable]:
        """Ask them all at once, so that one that does not answer stops no other."""

        def answer(name: HostName) -> Answer | Unreachable:
            try:
                return question(self[name])
            except self.tolerated(name) as error:
                return error

        names = list(dict.fromkeys(names))
        return dict(zip(names, concurrently([partial(answer, n) for n in names]), strict=True))


class Ask(Protocol):
    """A way to put a question to hosts. `Hosts.ask` is the one that waits for them all."""

    def __call__(
        self, hosts: Hosts, names: Iterable[HostName], question: Callable[[Host], Answer], /
    ) -> dict[HostName, Answer | Unreachable]: ...


def default_name() -> str:
    return "herdr" if find_program("herdr") else "tmux"


def choose(place: Place, session: str, declared: str | None, record: SessionRecord) -> Host:
    """This machine. A live session stays where it runs, whatever is declared or installed since."""
    preferred = declared or default_name()
    recorded = record.get("multiplexer")
    if not recorded and record.get("seats"):
        recorded = "herdr"  # the original ran only herdr, and so never wrote which one it used
    # With no record, as after `git clean`, a tmux server of ours is still known by its socket.
    previous = recorded if recorded in _BACKENDS else "tmux"
    if previous != preferred and _is_live((host := reach(LOCAL, place, session, previous)).mux):
        return host
    return reach(LOCAL, place, session, preferred)


def _is_live(mux: Multiplexer) -> bool:
    try:
        return mux.presence() == "running"
    except Unreachable:
        if mux.version() is None and not os.path.exists(mux.socket):  # uninstalled since
            return False
        raise
