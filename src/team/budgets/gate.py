"""Whether a seat may start on its account. It runs nothing: stored readings alone decide."""

from collections.abc import Sequence
from typing import NamedTuple

from team.budgets import headroom
from team.budgets.headroom import Headroom
from team.roster.model import Seat, Team
from team.store.state import State
from team.text import duration


class Ruling(NamedTuple):
    """Why a seat may not start on its account, or else what to warn of."""

    refusal: str | None = None
    note: str | None = None  # worth saying, and no reason to refuse


def judge(team: Team, state: State, seat: Seat, now: float) -> Ruling:
    if seat.account not in team.budgets.accounts:
        return Ruling()
    accounts = headroom.of_accounts(team.budgets, state, now)
    windows = accounts[seat.account]
    if short := [window for window in windows if window.shortage]:
        worst = min(short, key=lambda window: window.figure.left if window.figure else 0)
        room = ", ".join(name for name in team.budgets.accounts if _has_room(accounts[name]))
        return Ruling(f"{worst.shortage}, {_age(worst, now)}; accounts with room: {room or 'none'}")
    if first := next((w.figure for w in windows if w.trust == "unconfirmed"), None):
        seen = f"{first.account} {first.window} left {first.left:g}%"
        return Ruling(note=f"{seen}: first sight only, not yet counted")
    if not any(window.counts for window in windows):
        return Ruling(note=f"{seat.account} is unknown")
    return Ruling()


def _has_room(windows: Sequence[Headroom]) -> bool:
    return any(window.counts for window in windows) and not any(w.shortage for w in windows)


def _age(window: Headroom, now: float) -> str:
    if window.balance:
        return f"read {duration(now - window.balance.at)} ago"
    assert window.figure
    changed = f"changed {duration(now - window.figure.changed_at)} ago"
    resets_at = window.figure.resets_at
    return changed if resets_at is None else f"{changed}, resets in {duration(resets_at - now)}"
