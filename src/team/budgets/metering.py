"""Bring what each launch has used from its host into the database, each request once.

A launch has a meter from its start until its scratch folder goes. The meter's bookmark is stored in
one transaction with the requests before it, so whoever is killed, nothing is skipped.
"""

import sqlite3
from collections.abc import Collection, Iterable, Sequence
from operator import sub
from typing import NamedTuple

from team.agents.spending import Spend, Spending
from team.budgets.totals import day_of
from team.errors import TeamError
from team.host.protocol import HostName, System
from team.project import Project
from team.store import database
from team.store.paths import Place

# A lead or a shared seat takes a task where it is, so only its briefing tells which one it has.
_OPEN = """SELECT meters.launch, host, session, meters.seat, meters.task, briefings.task, bookmark,
    halted_at FROM meters LEFT JOIN briefings USING (seat, launch)"""
_KNOWN = """SELECT id, at, model, input, output, cache_read, cache_write, cost,
    day, session, seat, task, model FROM usage_requests WHERE id = ?"""
_KEEP = "REPLACE INTO usage_requests VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
_ADD = """INSERT INTO usage_days VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
    input = input + excluded.input, output = output + excluded.output,
    cache_read = cache_read + excluded.cache_read, cache_write = cache_write + excluded.cache_write,
    cost = coalesce(cost + excluded.cost, cost, excluded.cost)"""


class Metered(NamedTuple):
    """A launch or a delegated run whose records may still gain requests."""

    launch: str
    host: HostName
    session: str
    seat: str
    launched_for: str | None  # a task
    held_task: str | None = None  # the one that it was given, and has not handed in
    bookmark: str = ""
    halted_at: float | None = None  # the last stop at a cap that it has had a message for


def begin(place: Place, launches: Iterable[Metered]) -> None:
    query = "INSERT INTO meters (launch, host, session, seat, task) VALUES (?, ?, ?, ?, ?)"
    with database.transaction(place) as connection:
        connection.executemany(query, (each[:5] for each in launches))


def metered(place: Place, launches: Collection[str | None] | None = None) -> list[Metered]:
    """Those among `launches`, or else all."""
    with database.transaction(place, write=False) as connection:
        found = (Metered(*row) for row in connection.execute(_OPEN))
        return [each for each in found if launches is None or each.launch in launches]


def collect(project: Project, launches: Collection[str | None] | None = None) -> list[str]:
    """Store what is new of these launches, or of all. Returns why a host could not be asked."""
    own = by_host(project, metered(project.place, launches))
    answers = project.hosts.ask(own, lambda host: _drain(project.place, host, own[host.name]))
    return [answer.message for answer in answers.values() if answer]


def refresh(project: Project) -> list[str]:
    """`collect`, for a command that only shows figures, and may not be allowed to write."""
    try:
        faults = collect(project)
    except (OSError, TeamError) as error:
        faults = [error.message if isinstance(error, TeamError) else str(error)]
    return [f"the latest usage may be missing: {fault}" for fault in faults]


def end(place: Place, host: System, launches: Collection[str]) -> None:
    """Read these launches to their end, before their scratch folders are removed."""
    if ending := metered(place, launches):
        _drain(place, host, ending, is_final=True)
        with database.transaction(place) as connection:
            connection.executemany("DELETE FROM meters WHERE launch = ?", zip(launches))


def note_halt(place: Place, halted: Metered) -> None:
    with database.transaction(place) as connection:
        query = "UPDATE meters SET halted_at = ? WHERE launch = ?"
        connection.execute(query, [halted.halted_at, halted.launch])


def by_host(project: Project, meters: Iterable[Metered]) -> dict[HostName, list[Metered]]:
    """Without those on a host that has left the team."""
    own: dict[HostName, list[Metered]] = {}
    for each in meters:
        if each.host in project.hosts.names:
            own.setdefault(each.host, []).append(each)
    return own


def _drain(place: Place, host: System, meters: Sequence[Metered], is_final: bool = False) -> None:
    while meters:
        told = host.spending([(each.launch, each.bookmark) for each in meters], is_final)
        pairs = list(zip(meters, told, strict=True))
        if news := [(m, new) for m, new in pairs if new.spends or new.bookmark != m.bookmark]:
            with database.transaction(place) as connection:
                for meter, new in news:
                    for spend in filter(lambda spend: spend.is_sound, new.spends):
                        _store(connection, meter, spend)
                    query = "UPDATE meters SET bookmark = ? WHERE launch = ?"
                    connection.execute(query, [new.bookmark, meter.launch])
        meters = [m._replace(bookmark=new.bookmark) for m, new in news if _goes_on(m, new)]


def _goes_on(meter: Metered, new: Spending) -> bool:
    return new.has_more and new.bookmark != meter.bookmark


def _store(connection: sqlite3.Connection, meter: Metered, spend: Spend) -> None:
    """A request that is known stays whose it was, and only gains what its figures have grown by."""
    task = meter.launched_for or meter.held_task or ""
    whose = (day_of(spend.at), meter.session, meter.seat, task, spend.model)
    gains: tuple[float | None, ...] = (*spend.counts, spend.cost)
    if row := connection.execute(_KNOWN, [spend.id]).fetchone():
        known, whose = Spend(*row[:8]), row[8:]
        if (spend := known.merged(spend)) == known:
            return
        cost = spend.cost and spend.cost - (known.cost or 0)
        gains = (*map(sub, spend.counts, known.counts), cost)
    connection.execute(_KEEP, [spend.id, spend.at, *whose, *spend.counts, spend.cost])
    connection.execute(_ADD, [*whose, *gains])
