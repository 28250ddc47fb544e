"""What the watch knows, for the dashboard and for the watch that follows it.

Spans are counted on the monotonic clock, which processes share and no step of the date moves.
"""

from contextlib import suppress
from pathlib import Path
from typing import Literal, TypedDict

from team import clock
from team.store.files import read_json
from team.store.paths import Place, run_folder
from team.store.shapes import validator_for

Audience = Literal["owner", "operator"]


class ReadingSince(TypedDict):
    """How long a seat has had one reading."""

    terminal: str  # a reading in another terminal belongs to an earlier launch
    reading: str
    since: float


class Report(TypedDict):
    """One thing that the watch has reported."""

    at: str
    check: str
    seat: str | None
    reading: str | None
    audience: Audience
    text: str
    repair: str | None


class Passed(TypedDict):
    """How far one window of an account has been reported."""

    peak: float  # percent used
    resets_at: float | None  # seconds since the epoch


class WatchState(TypedDict):
    """All that one session's watch keeps."""

    readings: dict[str, ReadingSince]  # by seat
    reports: list[Report]  # the latest, oldest first
    standing: dict[str, list[str]]  # by source, the conditions that were reported and still hold
    marks: dict[str, Passed]  # by account and window
    unheard_since: float | None  # when the oldest report came that the operator was not told of


def path(place: Place, session: str) -> Path:
    return run_folder() / f"watch-{place.id_of(session)}.json"


def read(place: Place, session: str) -> WatchState:
    """Read the watch's state.

    Empty if no watch has run. It holds nothing precious, so a damaged one is empty too.
    """
    with suppress(OSError, ValueError):
        watched: WatchState = read_json(path(place, session))
        if validator_for(WatchState)(watched) is None:
            return watched
    return WatchState(readings={}, reports=[], standing={}, marks={}, unheard_since=None)


def seconds_in(watched: WatchState, seat: str, terminal: str, reading: str) -> float | None:
    """How long the seat has had this reading. None if the watch has not seen it so."""
    current = watched["readings"].get(seat)
    if current is None or (current["terminal"], current["reading"]) != (terminal, reading):
        return None
    return max(0, clock.monotonic() - current["since"])
