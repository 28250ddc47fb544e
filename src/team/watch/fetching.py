"""Fetches the far seats' commits as they are made."""

from collections.abc import Callable, Mapping
from functools import partial

from team import clock
from team.host.multiplexer import Unreachable
from team.project import Project
from team.screens.reading import Reading
from team.seats.snapshot import Snapshot
from team.store.watch_state import ReadingSince
from team.watch.workers import Every, Workers

_SECONDS = 5


class Fetching:
    """A host is asked while one of its seats works, once more after that, and at each heartbeat."""

    def __init__(self, workers: Workers, say: Callable[[list[str]], None]) -> None:
        self._workers, self._say = workers, say
        self._turn, self._last_at = Every(), float("-inf")
        self._due: set[str] = set()

    def at_each_look(
        self, project: Project, snapshot: Snapshot, readings: Mapping[str, ReadingSince]
    ) -> None:
        if not (project.hosts.addresses and self._turn.is_due(_SECONDS)):
            return
        for view in snapshot.running:
            has_changed = readings[view.name]["since"] > self._last_at
            if view.host and (has_changed or view.reading == Reading.WORKING):
                self._due.add(view.host)
        self._last_at = clock.monotonic()
        for host in sorted(self._due):
            if self._workers.offer(f"clone on {host}", partial(_fetch, project, host), self._say):
                self._due.remove(host)

    def at_each_heartbeat(self) -> None:
        self._last_at = float("-inf")


def _fetch(project: Project, host: str) -> list[str]:
    from team.clones import retrieval

    try:
        return retrieval.fetch(project, host)
    except Unreachable:  # which has a report of its own
        return []
