"""What each account has left, by the reading that counts, and which marks it has passed. Pure."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from team.budgets import readings
from team.budgets.readings import CHECK, STATUS_LINE, WINDOWS, Balance, Figure, money
from team.roster.model import Account, Budgets
from team.store.state import State
from team.store.watch_state import Passed

# refusing: stale, yet inside the reserve of a window that has not reset.
Trust = Literal["fresh", "unconfirmed", "stale", "refusing", "unknown"]
_UNBUDGETED = Account("subscription", None, None, None, (STATUS_LINE,), False)
_REARMING_DROP = 10  # points: so large a drop is a new window, though no reset time told us


class Headroom(NamedTuple):
    """What is left of one window of an account, and how far that figure can be trusted."""

    name: str
    account: Account
    trust: Trust = "unknown"
    window: str | None = None
    figure: Figure | None = None
    balance: Balance | None = None

    @property
    def counts(self) -> bool:
        return self.trust in ("fresh", "stale", "refusing")

    @property
    def is_inside(self) -> bool:
        """Whether the reading, counted or not, is within the reserve or at the floor."""
        reading = self.figure or self.balance
        return reading is not None and is_inside(self.account, reading)

    @property
    def shortage(self) -> str | None:
        """Why no seat may start on this account."""
        if not (self.counts and self.is_inside):
            return None
        if self.balance and self.account.floor:
            left = money(self.balance.amount, self.balance.currency)
            floor = money(*self.account.floor)
            return f"{self.name} has {left} left, at or below its {floor} floor"
        assert self.figure
        reserve = f"its {self.account.reserve:g}% reserve"
        return f"{self.name} {self.window} left {self.figure.left:g}%, inside {reserve}"


def is_inside(account: Account, reading: Figure | Balance) -> bool:
    if isinstance(reading, Balance):
        return account.floor is not None and reading.amount <= account.floor[0]
    return account.reserve is not None and reading.left <= account.reserve


def of_accounts(budgets: Budgets, state: State, now: float) -> dict[str, list[Headroom]]:
    """Each account's headroom.

    The declared accounts, then others that a status line has shown. No list is empty.
    """
    figures: dict[str, list[Figure]] = {name: [] for name in budgets.accounts}
    for figure in readings.figures(state).values():
        if not figure.has_reset(now):
            figures.setdefault(figure.account, []).append(figure)
    balances, fresh_since = readings.balances(state), now - budgets.stale_after
    found = {}
    for name, known in figures.items():
        unknown = Headroom(name, budgets.accounts.get(name, _UNBUDGETED))
        if unknown.account.floor:
            found[name] = [_of_balance(unknown, balances.get(name), fresh_since)]
            continue
        found[name] = [
            _of_window(unknown._replace(window=window), of_window, fresh_since)
            for window in WINDOWS
            if (of_window := [figure for figure in known if figure.window == window])
        ] or [unknown]
    return found


def _of_balance(unknown: Headroom, balance: Balance | None, fresh_since: float) -> Headroom:
    assert unknown.account.floor
    if balance and balance.currency == unknown.account.floor[1] and balance.at > fresh_since:
        return unknown._replace(trust="fresh", balance=balance)
    return unknown


def _of_window(unknown: Headroom, figures: Sequence[Figure], fresh_since: float) -> Headroom:
    account = unknown.account
    newest_first = sorted(figures, key=lambda figure: (-figure.changed_at, figure.left))
    # For each source in the account's order, its newest confirmed figure and its first sights.
    confirmed: list[Figure] = []
    first_sights: list[Figure] = []
    for source in account.sources:
        of_source = [figure for figure in newest_first if figure.source == source]
        confirmed += [figure for figure in of_source if figure.confirmed][:1]
        first_sights += [figure for figure in of_source if not figure.confirmed]
    for figure in confirmed:
        if figure.changed_at > fresh_since:
            return unknown._replace(trust="fresh", figure=figure)
    for figure in confirmed:
        if trust := _when_stale(account, figure):
            return unknown._replace(trust=trust, figure=figure)
    if first_sights:
        return unknown._replace(trust="unconfirmed", figure=first_sights[0])
    return unknown


def _when_stale(account: Account, figure: Figure) -> Trust | None:
    """Use only grows until a reset, so an old shortage still holds. Old room may be gone."""
    if figure.resets_at is None:
        return "stale" if figure.left > 2 * (account.reserve or 0) else None
    if is_inside(account, figure):
        return "refusing"
    return None if figure.source == CHECK else "stale"


def newly_passed(
    before: Passed | None, figure: Figure, marks: Sequence[float], now: float
) -> tuple[Passed, list[float]]:
    """What to remember of this window, and the marks to report."""
    peak = before["peak"] if before and not _is_rearmed(before, figure, now) else 0
    passed = sorted(mark for mark in marks if peak < mark <= figure.used)
    return Passed(peak=max(peak, figure.used), resets_at=figure.resets_at), passed


def _is_rearmed(before: Passed, figure: Figure, now: float) -> bool:
    has_reset = before["resets_at"] is not None and before["resets_at"] <= now
    return has_reset or figure.used <= before["peak"] - _REARMING_DROP
