"""What a seat's CLI has said about itself, through the hooks and status line of its launch.

A CLI may say nothing: it has no hooks, the user has turned them off, or a turn was interrupted.
So a signal adds to what the screen shows, and nothing may wait on a signal alone.
"""

import json
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from team.screens.quota import Quota
from team.store import locks
from team.store.files import write_atomic
from team.store.paths import scratch_folder

_FILE = "signals.json"
# No hook fires on Esc, so a turn's start is believed only until the screen must have shown it.
_START_SECONDS = 3
_LIMIT_SECONDS = 15 * 60  # for a limit whose end the CLI has not told
_SPENT_PERCENT = 1  # a figure can lag by a request


class Signals(NamedTuple):
    """Times are seconds since the epoch. None means that the CLI has not said."""

    turn: Literal["working", "ended"] | None = None
    turn_at: float | None = None
    answer: str | None = None  # the final text of the last turn that had one
    answered_at: float | None = None
    context_used: float | None = None  # percent
    cost: float | None = None  # US dollars, by the CLI's own estimate
    quota: tuple[Quota, ...] = ()  # `resets_in` counts from `quota_at`
    quota_at: float | None = None
    is_reporting: bool = False  # so a turn would have been told of

    @property
    def has_just_begun(self) -> bool:
        return self.turn == "working" and 0 <= time.time() - (self.turn_at or 0) < _START_SECONDS

    @property
    def is_past_limit(self) -> bool:
        """Whether a limit that ended the last turn has had the time to reset."""
        if self.turn_at is None:
            return self.is_reporting  # the limit is an earlier launch's, in a resumed conversation
        if self.turn != "ended":
            return False
        spent = (quota for quota in self.quota if quota.left <= _SPENT_PERCENT)
        resets = [(self.quota_at or 0) + (quota.resets_in or 0) for quota in spent]
        return time.time() > max([self.turn_at + _LIMIT_SECONDS, *resets])


def read(launch_id: str) -> Signals:
    return in_folder(scratch_folder(launch_id))


def in_folder(scratch: Path) -> Signals:
    try:
        said = Signals(**json.loads((scratch / _FILE).read_bytes()))
        return said._replace(quota=tuple(Quota(*window) for window in said.quota))
    except (OSError, ValueError, TypeError):
        return Signals()


def update(scratch: Path, fields: Mapping[str, Any]) -> None:
    """A hook and the status line can run at once."""
    with locks.hold(scratch / "signals.lock", "the seat's signals"):
        before = in_folder(scratch)
        if (after := before._replace(**fields)) != before and _is_sound(after):
            write_atomic(scratch / _FILE, json.dumps(after._asdict()))


def _is_sound(said: Signals) -> bool:
    """These come from the CLI's event as they are, and a new version may change their kind."""
    quotas = (figure for quota in said.quota for figure in (quota.left, quota.resets_in))
    figures = [each for each in (said.cost, said.context_used, *quotas) if each is not None]
    are_numbers = all(isinstance(each, int | float) and math.isfinite(each) for each in figures)
    return are_numbers and isinstance(said.answer, str | None)
