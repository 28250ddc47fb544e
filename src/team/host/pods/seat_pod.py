"""One seat's pod over time: making it, entering it and deleting it."""

import shlex
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from typing import TypeVar

from team import clock
from team.errors import Refused
from team.host.far.proxy import FarHost
from team.host.multiplexer import Absent, Unreachable
from team.host.pods import manifest
from team.host.pods.pod import Pod
from team.host.pods.pool import FRESH_SECONDS, POLL_SECONDS, Pool
from team.host.pods.route import PodRoute
from team.store import locks
from team.store.paths import Place

Answer = TypeVar("Answer")

START_SECONDS = 120  # which leaves time to pull an image
_STUCK_SECONDS = 3  # for a hitch that passes by itself
_NEEDED = ("tmux", "git")
_NO_PYTHON = "python"  # the reason of a host that has none
_KEEPS_TRYING = "Kubernetes keeps trying, and the next launch takes the pod up"


class SeatPod:
    """A pod that runs is asked directly. The API server is asked only when that fails."""

    def __init__(self, name: str, pool: Pool, place: Place, session: str) -> None:
        self.name, self.pool, self.seat = name, pool, name.partition("/")[2]
        self._place, self._session = place, session
        self._entered: tuple[str, FarHost] | None = None
        self._lock = threading.Lock()
        # A pod is listed as running for some seconds after our deletion has ended its link.
        self._deletion = locks.lock_path(place, "pod", session, name)

    def pod(self, seconds: float = FRESH_SECONDS) -> Pod | None:
        """As it was at most so long ago."""
        return self.pool.pods(seconds).get(self.seat)

    def inside(self, seconds: float | None = None) -> FarHost | None:
        """The pod as a host, if it runs. One that was restarted or replaced is another host."""
        if seconds is None:
            seconds = float("inf") if self._entered else FRESH_SECONDS
        pod = self.pod(seconds)
        incarnation = f"{pod.uid}.{pod.restarts}" if pod and pod.state == "running" else None
        with self._lock:
            if self._entered and self._entered[0] != incarnation:
                self._entered[1].disconnect()
                self._entered = None
            if pod and incarnation and not self._entered:
                self._entered = incarnation, self._host_in(pod.uid, incarnation)
            return self._entered[1] if self._entered else None

    @cached_property
    def commands(self) -> Mapping[str, str]:
        """`Multiplexer.commands`. Those of tmux are as one would type them in the pod."""
        own = {"start": f"run {self._pod_name}", "stop": f"delete pod {self._pod_name}"}
        kubectl = shlex.join(self.pool.kubectl.words).replace("{", "{{").replace("}", "}}")
        return {**self._host_in("").mux.commands, **{k: f"{kubectl} {own[k]}" for k in own}}

    @property
    def socket(self) -> str:
        return self._host_in("").mux.socket

    @property
    def _pod_name(self) -> str:
        return manifest.name_of(self.pool.label, self.seat)

    def _host_in(self, uid: str, incarnation: str = "") -> FarHost:
        route = PodRoute(self.name, self.pool.kubectl.words, self._pod_name, uid)
        return FarHost(self.name, route, self._place, self._session, incarnation)

    def ask(
        self, question: Callable[[FarHost], Answer], otherwise: Callable[[], Answer] | None = None
    ) -> Answer:
        """The pod's answer, or `otherwise()` if it is known not to run. Nothing is sent twice."""
        if host := self.inside():
            try:
                return question(host)
            except Unreachable as error:
                if error.reason == _NO_PYTHON:  # so no seat has ever run in it
                    if otherwise is None:
                        raise Absent(error.reason, error.message) from None
                elif not locks.is_held(self._deletion) and self.inside(POLL_SECONDS) is host:
                    raise
        if otherwise is None:
            raise self._not_running()
        return otherwise()

    def _not_running(self) -> Unreachable:
        if (pod := self.pod()) is None:
            return Absent("pod", f"{self.seat} has no pod")
        if pod.state not in ("restarting", "running"):
            return Absent("pod", pod.cause)
        by_hand = self.commands["stop"].format()
        repair = f"wait until it runs again, or give up the files in it with `{by_hand}`"
        return Unreachable("pod", pod.cause, repair)

    def start(self, environment: Mapping[str, str]) -> None:
        """Make the pod unless it is there, wait until it runs, and start tmux in it."""
        if (pod := self.pod(POLL_SECONDS)) and self._is_useless(pod):
            self.pool.delete(pod)
            pod = None
        if pod is None:
            self.pool.create(self.seat)
        self._await_running(is_new=pod is None)
        self.pool.note_change()
        if lacking := self._lacking():
            self.stop()
            raise Refused("image", f"the image {self.pool.cluster.image} lacks {lacking}")
        self.ask(lambda host: host.mux.start(environment))

    def _lacking(self) -> str:
        """What every seat needs, and the image does not have."""
        try:
            found = self.ask(lambda it: it.locate(_NEEDED, it.site([]).variables.get("PATH", "")))
        except Absent as error:
            if error.reason != _NO_PYTHON:
                raise
            return "Python 3.11 or later"
        return " and ".join(name for name, path in zip(_NEEDED, found, strict=True) if not path)

    def _is_useless(self, pod: Pod) -> bool:
        """However long a pod takes to start, only a change to the team file makes it so."""
        is_outdated = pod.settings != manifest.digest_of(self.pool.cluster)
        has_never_run = pod.state in ("starting", "stuck")
        return pod.state == "ended" or pod.is_deleted or (is_outdated and has_never_run)

    def _await_running(self, *, is_new: bool) -> None:
        """A pod that is stuck is not waited for, since that would hold up every other launch."""
        began = clock.monotonic()
        while (pod := self.pod(POLL_SECONDS)) and pod.state not in ("running", "ended"):
            patience = _STUCK_SECONDS * is_new if pod.state == "stuck" else START_SECONDS
            if clock.monotonic() - began >= patience:
                raise Absent("pod", pod.cause, _KEEPS_TRYING)
            clock.sleep(POLL_SECONDS)
        if pod is None or pod.state == "ended":
            raise self._not_running()

    def stop(self) -> None:
        """Delete the pod. The caller has brought its work home, unless that can't be reached."""
        if pod := self.pod(POLL_SECONDS):
            if pod.state == "restarting":
                raise self._not_running()
            with ExitStack() as held:
                with suppress(OSError):  # `down` goes on where nothing can be written
                    held.enter_context(locks.hold(self._deletion, f"the pod of {self.seat}"))
                self.pool.delete(pod)
        self.inside()  # which ends the channel
