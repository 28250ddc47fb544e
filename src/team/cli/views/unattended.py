"""The views of the verbs for a team that runs while nobody looks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from team.budgets import rows
from team.text import columns

if TYPE_CHECKING:
    from team.commands.usage import SeatUsage, Usage, Used
    from team.commands.watch import Watched


def watch_text(result: Watched) -> list[str]:
    """Nothing, since the watch has printed each line as it went."""
    return []


def usage_text(result: Usage) -> Iterator[str]:
    """The accounts and the running seats, then what was used, and the caps on it."""
    yield "budgets:" if result.budgets else "budgets: none declared, and no seat shows a quota"
    yield from rows.text(result.budgets)
    yield "seats:" if result.seats else "seats: none is running"
    yield from columns([_usage_cells(seat) for seat in result.seats], indent="  ")
    heading = f"used since {result.since}:" if result.since else "used:"
    if result.used:
        yield heading
        table = [[result.by, "input", "output", "cache read", "cache write", "tokens", "cost"]]
        table += (_used_cells(each.name or "-", each) for each in result.used)
        table += [_used_cells("all", result.total)] * (len(result.used) > 1)
        yield from columns(_flush_right(table), indent="  ")
    elif result.since:
        yield f"{heading} nothing"
    if result.caps:
        yield "caps:"
        cells = [[c.scope, c.subject, c.figures, "reached" * c.is_reached] for c in result.caps]
        yield from columns(cells, indent="  ")


def _used_cells(name: str, used: Used) -> list[str]:
    counts = used.input, used.output, used.cache_read, used.cache_write, used.tokens
    cost = f"{'over ' * used.is_cost_partial}{_money(used.cost_usd)}"
    return [name, *(f"{count:,}" for count in counts), cost]


def _flush_right(table: list[list[str]]) -> list[list[str]]:
    """Every column but the first."""
    widths = [0, *(max(map(len, column)) for column in list(zip(*table, strict=True))[1:])]
    return [list(map(str.rjust, row, widths)) for row in table]


def _money(dollars: float | None) -> str:
    return "-" if dollars is None else f"{dollars:.2f} USD"


def _usage_cells(seat: SeatUsage) -> list[str]:
    context = "-" if seat.context_used is None else f"{seat.context_used:.0f}% used"
    return [seat.name, seat.account or "-", f"context {context}", f"cost {_money(seat.cost_usd)}"]
