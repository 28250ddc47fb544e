"""What the seats have used, added up from the database. `metering` puts it there."""

import time
from collections.abc import Iterable
from typing import Literal, NamedTuple

from team.store import database
from team.store.paths import Place

Heading = Literal["seat", "task", "model", "day"]

_COLUMNS = "seat, task, model, day, session, input, output, cache_read, cache_write, cost"


class Amount(NamedTuple):
    """Tokens of each kind, none of which includes another, and what they cost."""

    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None  # US dollars by the CLI's own estimate; None if it gave none

    @property
    def tokens(self) -> int:
        return self.input + self.output + self.cache_read + self.cache_write


class Total(NamedTuple):
    """What one seat used of one model, on one task and one day. What is unknown or none is ""."""

    seat: str
    task: str
    model: str
    day: str  # YYYY-MM-DD, in the owner's time zone
    session: str
    amount: Amount


def day_of(at: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(at))


def since(place: Place, at: float = 0) -> list[Total]:
    """All that the project's seats have used from that moment on, as far as it was collected."""
    if at <= 0:
        return _select(place, f"SELECT {_COLUMNS} FROM usage_days")
    # Only the first day has to be added up request by request. No day is two days long.
    query = f"""SELECT {_COLUMNS} FROM usage_days WHERE day > ?1 UNION ALL
        SELECT seat, task, model, day, session,
            sum(input), sum(output), sum(cache_read), sum(cache_write), sum(cost)
        FROM usage_requests WHERE at BETWEEN ?2 AND ?2 + 2 * 86400 AND day <= ?1
        GROUP BY seat, task, model, day, session"""
    return _select(place, query, day_of(at), at)


def on_day(place: Place, day: str) -> list[Total]:
    return _select(place, f"SELECT {_COLUMNS} FROM usage_days WHERE day = ?", day)


def on_task(place: Place, task: str) -> list[Total]:
    return _select(place, f"SELECT {_COLUMNS} FROM usage_days WHERE task = ?", task)


def by(heading: Heading, totals: Iterable[Total]) -> dict[str, Amount]:
    """The sum for each seat, task, model or day, in the order of their names."""
    return {name: sum_of(group) for name, group in grouped(heading, totals).items()}


def grouped(heading: Heading, totals: Iterable[Total]) -> dict[str, list[Total]]:
    groups: dict[str, list[Total]] = {}
    for total in totals:
        groups.setdefault(getattr(total, heading), []).append(total)
    return dict(sorted(groups.items()))


def sum_of(totals: Iterable[Total]) -> Amount:
    amounts = [total.amount for total in totals]
    costs = [amount.cost for amount in amounts if amount.cost is not None]
    return Amount(
        sum(amount.input for amount in amounts),
        sum(amount.output for amount in amounts),
        sum(amount.cache_read for amount in amounts),
        sum(amount.cache_write for amount in amounts),
        round(sum(costs), 6) if costs else None,
    )


def _select(place: Place, query: str, *values: object) -> list[Total]:
    with database.transaction(place, write=False) as connection:
        rows = connection.execute(query, values).fetchall()
    return [Total._make((*row[:5], Amount(*row[5:]))) for row in rows]
