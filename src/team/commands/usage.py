"""`team usage`: each account's windows, each running seat's context, and all that was used."""

import copy
import time
from collections.abc import Sequence
from typing import NamedTuple

from team.budgets import caps, metering, rows, status_lines, totals
from team.budgets.totals import Heading, Total
from team.commands import since as moments
from team.commands.call import Call
from team.seats import snapshot
from team.seats.view import SeatView
from team.text import timestamp


class SeatUsage(NamedTuple):
    """What one running seat has used, as its CLI tells."""

    name: str
    account: str | None
    context_used: float | None  # percent
    cost_usd: float | None  # over all its launches in the session, by the CLI's own estimate


class Used(NamedTuple):
    """The sum for one seat, task, day or model."""

    name: str | None  # None for what belongs to none, and for the sum of all
    input: int
    output: int
    cache_read: int
    cache_write: int
    tokens: int
    cost_usd: float | None
    is_cost_partial: bool  # some of its seats have told a cost, and some have not


class CapUsage(NamedTuple):
    """How near the team is to one cap."""

    scope: str
    subject: str
    cap_tokens: int | None
    cap_usd: float | None
    tokens: int
    cost_usd: float | None
    is_reached: bool
    figures: str


class Usage(NamedTuple):
    """The result of `team usage`."""

    project: str
    session: str
    budgets: list[rows.BudgetRow]
    seats: list[SeatUsage]
    since: str | None
    by: Heading
    used: list[Used]
    total: Used
    caps: list[CapUsage]


def run(call: Call, *, since: str | None, by: Heading | None) -> Usage:
    """Gather the figures.

    Runs no check. What the status lines show now is counted in, and not stored.
    """
    at, by = moments.parse(since) if since else None, by or "seat"
    project, now = call.project, time.time()
    running = snapshot.take(project).running
    state = copy.deepcopy(project.state)
    shown = [figure for view in running for figure in status_lines.shown_by(view, now)]
    status_lines.absorb(state, shown, project.team.budgets)
    for line in [*metering.refresh(project), *(text for _, text in caps.blind_spots(project))]:
        call.console.warn(line)
    ever = totals.since(project.place)
    in_session = totals.by("seat", (each for each in ever if each.session == project.session))
    asked = totals.since(project.place, at) if at else ever
    return Usage(
        project.team.project,
        project.session,
        rows.of(project.team, state, now),
        [_of_seat(view, in_session.get(view.name, totals.Amount())) for view in running],
        None if at is None else timestamp(at),
        by,
        [_used(name, group) for name, group in totals.grouped(by, asked).items()],
        _used("", asked),
        list(map(_of_cap, caps.current(project))),
    )


def _of_seat(view: SeatView, used: totals.Amount) -> SeatUsage:
    account = view.seat.account if view.seat else None
    return SeatUsage(view.name, account, view.signals.context_used, used.cost)


def _used(name: str, group: Sequence[Total]) -> Used:
    amount = totals.sum_of(group)
    is_partial = len({each.cost is None for each in totals.by("seat", group).values()}) > 1
    return Used(name or None, *amount[:4], amount.tokens, amount.cost, is_partial)


def _of_cap(each: caps.CapStatus) -> CapUsage:
    used = each.used
    return CapUsage(
        each.scope, each.subject, *each.cap, used.tokens, used.cost, each.is_reached, each.figures
    )
