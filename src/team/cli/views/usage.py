"""The accounts, then the running seats."""

from collections.abc import Iterator

from team.budgets import rows
from team.commands.usage import SeatUsage, Usage
from team.text import columns


def text(result: Usage) -> Iterator[str]:
    yield "budgets:" if result.budgets else "budgets: none declared, and no seat shows a quota"
    yield from rows.text(result.budgets)
    yield "seats:" if result.seats else "seats: none is running"
    yield from columns([_cells(seat) for seat in result.seats], indent="  ")


def _cells(seat: SeatUsage) -> list[str]:
    context = "-" if seat.context_used is None else f"{seat.context_used:.0f}% used"
    cost = "-" if seat.cost_usd is None else f"{seat.cost_usd:.2f} USD"
    return [seat.name, seat.account or "-", f"context {context}", f"cost {cost}"]
