"""Which panes have changed. Each host is followed on a thread, since any may stall."""

import time
from collections.abc import Collection
from contextlib import closing
from queue import SimpleQueue
from threading import Event, Thread

from team.host.protocol import Host, HostName
from team.store.bell import Bell

PaneKey = tuple[HostName, str]
Changes = set[PaneKey] | None  # None says that anything may have changed

_WAIT_SECONDS = 2
_RETRY_SECONDS = 2
_LEAST_SECONDS = 0.05  # between two pieces of news, so that no host can keep the watch busy


class News:
    """Collects what the hosts tell of their panes, and rings the bell for it."""

    def __init__(self, bell: Bell) -> None:
        self._bell = bell
        self._stops: dict[HostName, Event] = {}
        self._news: SimpleQueue[Changes] = SimpleQueue()

    def follow(self, hosts: Collection[Host]) -> None:
        """Follow these hosts, and no others."""
        for name in self._stops.keys() - {host.name for host in hosts}:
            self._stops.pop(name).set()
        for host in hosts:
            if host.name not in self._stops:
                stop = self._stops[host.name] = Event()
                Thread(target=self._listen, args=(host, stop), daemon=True).start()

    def take(self) -> list[Changes]:
        """What has come in since the last call."""
        return [self._news.get() for _ in range(self._news.qsize())]

    def _listen(self, host: Host, stop: Event) -> None:
        while not stop.is_set():
            try:
                with closing(host.mux.events()) as events:
                    self._tell(None)  # they know nothing of what changed before
                    while not stop.is_set():
                        if (panes := events.changed(_WAIT_SECONDS)) != set():
                            self._tell({(host.name, id) for id in panes} if panes else None)
            except Exception:  # the next look at the host meets it too, and reports it
                self._tell(None)
                stop.wait(_RETRY_SECONDS)

    def _tell(self, changes: Changes) -> None:
        self._news.put(changes)
        self._bell.ring()
        time.sleep(_LEAST_SECONDS)
