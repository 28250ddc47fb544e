"""The budget rows of `status` and `usage`."""

from collections.abc import Sequence
from typing import NamedTuple

from team.budgets import headroom
from team.budgets.headroom import Headroom, Trust
from team.budgets.readings import CHECK, money, whole
from team.roster.model import Team
from team.store.state import State
from team.text import columns, duration


class BudgetRow(NamedTuple):
    """One window of one account. The fields are spelled as the JSON spells them."""

    account: str
    window: str | None = None
    left: float | None = None  # percent, like `used` and `reserve`
    used: float | None = None
    resetsIn: str | None = None
    seat: str | None = None
    age: str | None = None
    source: str | None = None
    fallback: bool = False  # the account's first source had nothing that counts
    state: Trust = "unknown"
    inside: bool = False
    reserve: float | None = None
    balance: str | None = None  # of a spend account, like `floor`
    floor: str | None = None


def of(team: Team, state: State, now: float) -> list[BudgetRow]:
    accounts = headroom.of_accounts(team.budgets, state, now)
    return [_row(window, now) for windows in accounts.values() for window in windows]


def text(rows: Sequence[BudgetRow]) -> list[str]:
    """One indented line a row, to go under a heading."""
    return columns([_cells(row) for row in rows], indent="  ")


def _row(window: Headroom, now: float) -> BudgetRow:
    account = window.account
    row = BudgetRow(
        window.name,
        window.window,
        state=window.trust,
        inside=window.is_inside,
        reserve=None if account.reserve is None else whole(account.reserve),
        floor=money(*account.floor) if account.floor else None,
    )
    if balance := window.balance:
        left = money(balance.amount, balance.currency)
        return row._replace(balance=left, age=duration(now - balance.at), source=CHECK)
    if (figure := window.figure) is None:
        return row
    return row._replace(
        left=figure.left,
        used=whole(figure.used),
        resetsIn=None if figure.resets_at is None else duration(figure.resets_at - now),
        seat=figure.seat,
        age=duration(now - figure.changed_at),
        source=figure.source,
        fallback=figure.source != account.sources[0],
    )


def _cells(row: BudgetRow) -> list[str]:
    if row.source is None:
        return [row.account, row.window or "-", row.state, "", "", "", ""]
    source = f"status line of {row.seat}" if row.seat else row.source
    limit = f"at or below floor {row.floor}" if row.floor else f"inside reserve {row.reserve}%"
    return [
        row.account,
        row.window or "spend",
        f"left {row.balance}" if row.balance else f"left {row.left}%  used {row.used}%",
        f"resets in {row.resetsIn}" if row.resetsIn else "",
        f"{_aged_since(row)} {row.age} ago",
        f"{source} (fallback)" if row.fallback else source,
        f"{row.state}, {limit}" if row.inside else row.state,
    ]


def _aged_since(row: BudgetRow) -> str:
    if row.source == CHECK:
        return "read"
    return "last seen" if row.state == "stale" else "changed"
