"""What a seat's CLI has said about itself, through the hooks and status line of its launch.

A CLI may say nothing: it has no hooks, the user has turned them off, or a turn was interrupted.
So a signal adds to what the screen shows, and nothing may wait on a signal alone.
"""

import json
from pathlib import Path
from typing import Literal, NamedTuple

from team.screens.quota import Quota
from team.seats.folders import scratch_folder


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


def read(launch_id: str) -> Signals:
    try:
        said = Signals(**json.loads(_path_of(launch_id).read_bytes()))
        return said._replace(quota=tuple(Quota(*window) for window in said.quota))
    except (OSError, ValueError, TypeError):
        return Signals()


def _path_of(launch_id: str) -> Path:
    return scratch_folder(launch_id) / "signals.json"
