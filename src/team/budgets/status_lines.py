"""Figures that the seats' own CLIs give: on the screen, or to the status line of their launch."""

from collections.abc import Iterable, Mapping

from team.budgets import readings
from team.budgets.readings import STATUS_LINE, Figure, whole
from team.project import Project
from team.roster.model import Budgets, Seat
from team.screens import classify
from team.screens.quota import Quota
from team.seats.view import SeatView
from team.store.state import State

_SAME_RESET = 600  # seconds by which two words on one window's reset may differ


def readable_accounts(project: Project) -> set[str]:
    return {
        _account(seat, rule.account)
        for seat in project.team.seats.values()
        for rule in project.profile(seat.cli).quota
    }


def shown_by(view: SeatView, now: float) -> list[Figure]:
    """The quota figures that a seat gives now.

    A screen may have shown its figure for days. The CLI's own word has a time, so it counts.
    """
    seat = view.seat
    if not (view.is_running and seat and view.profile and view.pane and view.pane.capture):
        return []
    on_screen = classify.quota(view.profile, view.pane.capture)
    figures = [_figure(seat, quota, now, confirmed=False) for quota in on_screen]
    said = view.signals
    if said.quota_at:
        at = now - max(0, said.now - said.quota_at)
        figures += (_figure(seat, quota, at, confirmed=True) for quota in said.quota)
    return list({figure.key: figure for figure in figures}.values())


def absorb(state: State, figures_seen: Iterable[Figure], budgets: Budgets) -> None:
    """Store what is news. A figure is confirmed once it changes, or a second seat shows it."""
    known = readings.figures(state)
    for seen in figures_seen:
        account, before = budgets.accounts.get(seen.account), known.get(seen.key)
        if account and STATUS_LINE not in account.sources:
            continue
        if before and not _is_news(seen, before):
            continue
        is_sure = before is not None or seen.confirmed
        for figure in [seen._replace(confirmed=True)] if is_sure else _with_witness(seen, known):
            known[figure.key] = figure
            readings.keep(state, figure)


def _is_news(seen: Figure, before: Figure) -> bool:
    has_new_reset = abs((seen.resets_at or 0) - (before.resets_at or 0)) > _SAME_RESET
    return seen.left != before.left or (seen.confirmed and (has_new_reset or not before.confirmed))


def _with_witness(seen: Figure, known: Mapping[str, Figure]) -> list[Figure]:
    """Agreement is no change, so the figure keeps the age that it had."""
    for other in known.values():
        agrees = (other.account, other.window, other.left) == (seen.account, seen.window, seen.left)
        if agrees and other.seat and not other.has_reset(seen.changed_at):
            agreed = seen._replace(confirmed=True, changed_at=other.changed_at)
            return [other._replace(confirmed=True), agreed]
    return [seen]


def _figure(seat: Seat, quota: Quota, at: float, *, confirmed: bool) -> Figure:
    resets_at = None if quota.resets_in is None else at + quota.resets_in
    account, left = _account(seat, quota.account), whole(quota.left)
    return Figure(account, quota.window, left, at, resets_at, seat.name, STATUS_LINE, confirmed)


def _account(seat: Seat, vendor: str) -> str:
    """A pattern knows only whose figure it reads; the seat says which account there it is on."""
    return seat.account if vendor == seat.vendor else vendor
