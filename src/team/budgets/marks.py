"""Which of the `marks` a window's use has newly passed. Pure."""

from collections.abc import Sequence

from team.budgets.readings import Figure
from team.store.watch_state import Passed

_REARMING_DROP = 10  # points: so large a drop is a new window, though no reset time told us


def advance(
    before: Passed | None, figure: Figure, marks: Sequence[float], now: float
) -> tuple[Passed, list[float]]:
    """What to remember of this window, and the marks to report."""
    peak = before["peak"] if before and not _is_rearmed(before, figure, now) else 0
    passed = sorted(mark for mark in marks if peak < mark <= figure.used)
    return Passed(peak=max(peak, figure.used), resets_at=figure.resets_at), passed


def _is_rearmed(before: Passed, figure: Figure, now: float) -> bool:
    has_reset = before["resets_at"] is not None and before["resets_at"] <= now
    return has_reset or figure.used <= before["peak"] - _REARMING_DROP
