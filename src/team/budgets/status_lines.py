"""Figures that the seats' own CLIs show."""

from collections.abc import Iterable, Mapping

from team.authority.project import Project
from team.budgets import readings
from team.budgets.readings import STATUS_LINE, Figure, whole
from team.roster.model import Budgets, Seat
from team.screens import classify
from team.seats.view import SeatView
from team.store.state import State


def readable_accounts(project: Project) -> set[str]:
    return {
        _account(seat, rule.account)
        for seat in project.team.seats.values()
        for rule in project.profile(seat.cli).quota
    }


def shown_by(view: SeatView, now: float) -> list[Figure]:
    """Unconfirmed: a screen may have shown the same figure for days."""
    if not (view.is_running and view.seat and view.profile and view.pane and view.pane.capture):
        return []
    return [
        Figure(
            _account(view.seat, quota.account),
            quota.window,
            whole(quota.left),
            now,
            None if quota.resets_in is None else now + quota.resets_in,
            view.name,
            STATUS_LINE,
            confirmed=False,
        )
        for quota in classify.quota(view.profile, view.pane.capture)
    ]


def _account(seat: Seat, vendor: str) -> str:
    """A pattern knows only whose figure it reads; the seat says which account there it is on."""
    return seat.account if vendor == seat.vendor else vendor


def absorb(state: State, sightings: Iterable[Figure], budgets: Budgets) -> None:
    """Store what is news. A figure is confirmed once it changes, or a second seat shows it."""
    known = readings.figures(state)
    for seen in sightings:
        account, before = budgets.accounts.get(seen.account), known.get(seen.key)
        if account and STATUS_LINE not in account.sources:
            continue
        if before and before.left == seen.left and not _is_newer_word(seen, before):
            continue
        for figure in [seen._replace(confirmed=True)] if before else _with_witness(seen, known):
            known[figure.key] = figure
            readings.keep(state, figure)


def _is_newer_word(seen: Figure, before: Figure) -> bool:
    return seen.confirmed and not before.confirmed


def _with_witness(seen: Figure, known: Mapping[str, Figure]) -> list[Figure]:
    """Agreement is no change, so the figure keeps the age that it had."""
    for other in known.values():
        agrees = (other.account, other.window, other.left) == (seen.account, seen.window, seen.left)
        if agrees and other.seat and not (seen.confirmed or other.has_reset(seen.changed_at)):
            agreed = seen._replace(confirmed=True, changed_at=other.changed_at)
            return [other._replace(confirmed=True), agreed]
    return [seen]


def may_show(view: SeatView) -> bool:
    return bool(view.is_running and view.profile and view.profile.quota)
