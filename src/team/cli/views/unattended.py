"""The views of the verbs for a team that runs while nobody looks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from team.budgets import rows
from team.text import columns

if TYPE_CHECKING:
    from team.commands.usage import SeatUsage, Usage
    from team.commands.watch import Watched


def watch_text(result: Watched) -> list[str]:
    """Nothing, since the watch has printed each line as it went."""
    return []


def usage_text(result: Usage) -> Iterator[str]:
    """The accounts, then the running seats."""
    yield "budgets:" if result.budgets else "budgets: none declared, and no seat shows a quota"
    yield from rows.text(result.budgets)
    yield "seats:" if result.seats else "seats: none is running"
    yield from columns([_usage_cells(seat) for seat in result.seats], indent="  ")


def _usage_cells(seat: SeatUsage) -> list[str]:
    context = "-" if seat.context_used is None else f"{seat.context_used:.0f}% used"
    cost = "-" if seat.cost_usd is None else f"{seat.cost_usd:.2f} USD"
    return [seat.name, seat.account or "-", f"context {context}", f"cost {cost}"]
