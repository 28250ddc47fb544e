"""Which panes have changed on the far hosts. Each is followed on a thread, since any may stall."""

import time
from collections.abc import Collection
from contextlib import closing
from queue import SimpleQueue
from threading import Event, Thread

from team.host.protocol import Host, HostName

PaneKey = tuple[HostName, str]

_WAIT_SECONDS = 1
_RETRY_SECONDS = 2
_LEAST_SECONDS = 0.05  # between two pieces of news, so that no host can keep the watch busy


class FarNews:
    def __init__(self) -> None:
        self._stops: dict[HostName, Event] = {}
        self._news: SimpleQueue[set[PaneKey] | None] = SimpleQueue()

    def follow(self, hosts: Collection[Host]) -> None:
        """Follow these hosts, and no others."""
        for name in self._stops.keys() - {host.name for host in hosts}:
            self._stops.pop(name).set()
        for host in hosts:
            if host.name not in self._stops:
                stop = self._stops[host.name] = Event()
                Thread(target=self._listen, args=(host, stop), daemon=True).start()

    def take(self) -> list[set[PaneKey] | None]:
        """What has come in since the last call. None says that anything may have changed."""
        return [self._news.get() for _ in range(self._news.qsize())]

    def _listen(self, host: Host, stop: Event) -> None:
        while not stop.is_set():
            try:
                with closing(host.mux.events()) as events:
                    while not stop.is_set():
                        if (panes := events.changed(_WAIT_SECONDS)) != set():
                            self._news.put({(host.name, id) for id in panes} if panes else None)
                            time.sleep(_LEAST_SECONDS)
            except Exception:  # the next look at the host meets it too, and reports it
                self._news.put(None)
                stop.wait(_RETRY_SECONDS)
