"""Figures that the seats' own CLIs show."""

from team.authority.project import Project
from team.budgets.readings import STATUS_LINE, Figure, whole
from team.roster.model import Seat
from team.screens import classify
from team.seats.view import SeatView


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
