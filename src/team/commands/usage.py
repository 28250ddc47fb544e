"""`team usage`: each account's windows, and what each seat's CLI tells of its own use."""

import copy
import time
from typing import NamedTuple

from team.budgets import rows, status_lines
from team.commands.call import Call
from team.lifecycle import conversations
from team.seats import snapshot
from team.seats.view import SeatView


class SeatUsage(NamedTuple):
    """What one seat has used, as its CLI tells."""

    name: str
    account: str | None
    context_used: float | None  # percent
    cost_usd: float | None  # over all its launches, by the CLI's own estimate


class Usage(NamedTuple):
    """The result of `team usage`."""

    project: str
    session: str
    budgets: list[rows.BudgetRow]
    seats: list[SeatUsage]


def run(call: Call) -> Usage:
    """Gather the figures.

    Runs no check and stores nothing. What the status lines show now is counted in.
    """
    project, now = call.project, time.time()
    running = snapshot.take(project).running
    state = copy.deepcopy(project.state)
    shown = [figure for view in running for figure in status_lines.shown_by(view, now)]
    status_lines.absorb(state, shown, project.team.budgets)
    budgets = rows.of(project.team, state, now)
    spent = conversations.spent(project.place, project.session)
    seats = [_of_seat(view, spent.get(view.name)) for view in running]
    return Usage(project.team.project, project.session, budgets, seats)


def _of_seat(view: SeatView, spent_before: float | None) -> SeatUsage:
    said = view.signals
    account = view.seat.account if view.seat else None
    costs = [cost for cost in (spent_before, said.cost) if cost is not None]
    return SeatUsage(view.name, account, said.context_used, sum(costs) if costs else None)
