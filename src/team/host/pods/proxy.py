"""A seat's pod as a `Host`, whether or not it exists.

The session runs on it for as long as the pod exists, since only a stop deletes that. A pod that
does not run has no panes and no processes, and says why.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, cast

from team import clock
from team.agents.signals import Signals
from team.agents.spending import Spending
from team.host.address import Kubernetes, declared_name
from team.host.far.proxy import FarHost, Proxy
from team.host.multiplexer import Events, Failure, Multiplexer, Pane, Presence
from team.host.mux.tmux import Tmux
from team.host.pods.pod import DELETED, Pod
from team.host.pods.pool import pool_of
from team.host.pods.seat_pod import SeatPod
from team.host.protocol import Census, LastWords, Observation, SeatObservation, Target
from team.store.paths import Place

_GONE = Failure("its pod is not running")
# What a pod that does not run answers for each item, and what it answers as a whole.
_FOR_EACH: Mapping[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("host.identify", "host.describe", "host.allow"), lambda _: None),
    **dict.fromkeys(("mux.look", "mux.close"), lambda _: None),
    **dict.fromkeys(("host.trees", "host.end"), lambda _: []),
    **dict.fromkeys(("host.read", "mux.paste", "mux.press", "mux.erase"), lambda _: _GONE),
    "host.last_words": lambda _: LastWords(Signals(), []),
    "host.spending": lambda launch_and_bookmark: Spending([], launch_and_bookmark[1]),
}
_AS_A_WHOLE: Mapping[str, Callable[[], Any]] = {
    **dict.fromkeys(("host.living", "host.on_terminals", "host.kill", "host.working_in"), list),
    **dict.fromkeys(("host.by_launch", "mux.held"), dict),
    **dict.fromkeys(("host.remove", "mux.mark"), lambda: None),
    "host.census": lambda: Census({}),
}
_seat_pods: dict[tuple[object, str], SeatPod] = {}


def _forward(seat_pod: SeatPod, call: str, *given: Any, **named: Any) -> Any:
    def ask(host: FarHost) -> Any:
        return attrgetter(call.removeprefix("host."))(host)(*given, **named)

    if call in _FOR_EACH:
        return seat_pod.ask(ask, lambda: list(map(_FOR_EACH[call], given[0])))
    return seat_pod.ask(ask, _AS_A_WHOLE.get(call))


class PodHost(Proxy):
    """The pod of the seat that `name` ends in."""

    def __init__(self, name: str, cluster: Kubernetes, place: Place, session: str) -> None:
        pool = pool_of(declared_name(name), cluster, place, session)
        seat_pod = _seat_pods.setdefault((pool, name), SeatPod(name, pool, place, session))
        super().__init__("host", partial(_forward, seat_pod))
        self.name, self._pod = name, seat_pod
        self.mux = cast(Multiplexer, PodMux(seat_pod, session))

    def observe(self, targets: Sequence[Target], lists: bool = False) -> Observation:
        nothing = Observation(
            [SeatObservation(None, signals=Signals(now=clock.now()))] * len(targets)
        )
        seen: Observation = self._pod.ask(lambda it: it.observe(targets, lists), lambda: nothing)
        if not lists or seen.panes is not None:
            return seen._replace(cause=None)
        if pod := self._pod.pod():
            return seen._replace(panes=[], cause=pod.cause)
        had_pod = any(target.pane for target in targets)
        cause = self._pod.pool.why_absent(self._pod.seat)
        return seen._replace(cause=cause or (DELETED if had_pod else None))


class PodMux(Proxy):
    """The tmux in a pod. Starting it makes the pod, and stopping it deletes the pod."""

    name, oldest, newest = Tmux.name, Tmux.oldest, Tmux.newest

    def __init__(self, seat_pod: SeatPod, session: str) -> None:
        super().__init__("mux", partial(_forward, seat_pod))
        self.session, self._pod = session, seat_pod

    @property
    def socket(self) -> str:
        return self._pod.socket

    @property
    def commands(self) -> Mapping[str, str]:
        return self._pod.commands

    def agent_name(self, seat: str) -> str | None:
        return None

    def presence(self) -> Presence:
        return "running" if self._pod.pod() else "absent"

    def start(self, environment: Mapping[str, str]) -> None:
        self._pod.start(environment)

    def stop(self) -> bool:
        self._pod.stop()
        return True

    def panes(self, read: Sequence[str] = ()) -> list[Pane] | None:
        panes = self._pod.ask(lambda host: host.mux.panes(read), lambda: None)
        return [] if panes is None and self._pod.pod() else panes

    def events(self) -> Events:
        return _Events(self._pod)


class _Events:
    """The changes of a running pod's panes, or else of the pod itself."""

    def __init__(self, seat_pod: SeatPod) -> None:
        self._pod = seat_pod
        self._of: FarHost | Pod | None = None
        self._events: Events | None = None

    def changed(self, timeout: float) -> set[str] | None:
        return self._pod.ask(partial(self._inside, timeout), partial(self._outside, timeout))

    def _inside(self, timeout: float, host: FarHost) -> set[str] | None:
        if host is not self._of or self._events is None:
            self.close()
            self._of, self._events = host, host.mux.events()
        return self._events.changed(timeout)

    def _outside(self, timeout: float) -> set[str] | None:
        self.close()
        before, self._of = self._of, self._pod.pod()
        if before != self._of:
            return None
        clock.sleep(timeout)
        return set()

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = None
