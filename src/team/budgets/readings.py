"""The figures kept in the state. One that can't be understood is treated as never read."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

from team.store.state import State
from team.text import epoch_of, timestamp

CHECK, STATUS_LINE = "check", "status_line"
WINDOWS = ("session", "daily", "weekly")
_Kept = TypeVar("_Kept")


class Figure(NamedTuple):
    """What is left of one window of a subscription, according to one source."""

    account: str
    window: str
    left: float  # percent
    changed_at: float
    resets_at: float | None = None
    seat: str | None = None  # whose status line showed it
    source: str = CHECK
    confirmed: bool = True

    @property
    def used(self) -> float:
        return round(100 - self.left, 4)

    @property
    def key(self) -> str:
        return "/".join(filter(None, (self.account, self.window, self.seat)))

    def has_reset(self, now: float) -> bool:
        return self.resets_at is not None and self.resets_at <= now


class Balance(NamedTuple):
    """The money left in a spend account."""

    account: str
    amount: float
    currency: str
    at: float

    @property
    def source(self) -> str:
        return CHECK


def money(amount: float, currency: str) -> str:
    """Format an amount with two decimals, or as many as four where they matter."""
    return f"{amount:.4f}".removesuffix("0").removesuffix("0") + f" {currency}"


def figures(state: State) -> dict[str, Figure]:
    return _understood(state.get("budgets", {}), _figure)


def balances(state: State) -> dict[str, Balance]:
    return _understood(state.get("spend", {}), _balance)


def keep(state: State, reading: Figure | Balance) -> None:
    if isinstance(reading, Balance):
        kept = reading._asdict() | {"at": timestamp(reading.at)}
        state.setdefault("spend", {})[reading.account] = kept
        return
    state.setdefault("budgets", {})[reading.key] = {
        "account": reading.account,
        "window": reading.window,
        "left": whole(reading.left),
        "used": whole(reading.used),
        "changedAt": timestamp(reading.changed_at),
        "resetsAt": None if reading.resets_at is None else timestamp(reading.resets_at),
        "seat": reading.seat,
        "source": reading.source,
        "confirmed": reading.confirmed,
    }


def whole(percent: float) -> float:
    """A percentage for JSON and text: `40` rather than `40.0`."""
    return int(percent) if percent == int(percent) else round(percent, 4)


def _understood(
    table: Mapping[str, Mapping[str, Any]], parse: Callable[[Mapping[str, Any]], _Kept]
) -> dict[str, _Kept]:
    found = {}
    for key, kept in table.items():
        with suppress(KeyError, TypeError, ValueError, OverflowError):
            found[key] = parse(kept)
    return found


def _figure(kept: Mapping[str, Any]) -> Figure:
    if not 0 <= kept["left"] <= 100:
        raise ValueError("not a percentage")
    return Figure(
        str(kept["account"]),
        str(kept["window"]),
        whole(kept["left"]),
        epoch_of(kept["changedAt"]),
        epoch_of(kept["resetsAt"]) if kept.get("resetsAt") else None,
        str(kept["seat"]) if kept.get("seat") else None,
        str(kept.get("source", STATUS_LINE)),
        kept.get("confirmed") is True,
    )


def _balance(kept: Mapping[str, Any]) -> Balance:
    return Balance(
        str(kept["account"]), float(kept["amount"]), str(kept["currency"]), epoch_of(kept["at"])
    )
