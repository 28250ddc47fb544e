"""`team.state.json`: what was launched and where. Fields we don't know are kept as they are."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NotRequired, Required, TypedDict, cast

from team.errors import Unreadable
from team.store import locks, seat_record
from team.store.files import read_json, write_atomic
from team.store.paths import Place
from team.store.seat_record import SeatRecord, StoredSeat
from team.store.shapes import validator_for

Readings = dict[str, dict[str, object]]


class WorktreeRecord(TypedDict):
    """One task's worktree."""

    path: str
    branch: str
    setup: Literal["ok", "failed"]
    own_commits: NotRequired[object]
    own_tip: NotRequired[str]  # the commit at which the branch was last seen to have them
    seat: NotRequired[str | None]
    from_board: NotRequired[bool]  # it was made for a task on the board
    kept: NotRequired[str | None]  # why the watch last left it, so that a reason is logged once


class WatchRecord(TypedDict):
    """The session's watch, and its last heartbeat."""

    pid: int
    heartbeat: str
    stamp: NotRequired[str]


class SessionRecord(TypedDict, total=False):
    """One session's seats, worktrees and watch."""

    multiplexer: str
    watch: WatchRecord
    worktrees: dict[str, WorktreeRecord]
    seats: dict[str, StoredSeat]


class LastValid(TypedDict):
    """The last valid text of the team file."""

    read_at: str
    file: str


class State(TypedDict, total=False):
    """The whole state file."""

    format: Required[Literal[1]]
    sessions: Required[dict[str, SessionRecord]]
    last_valid: LastValid
    budgets: Readings
    spend: Readings


def read(place: Place) -> State:
    """Read the state.

    An absent file is an empty state. A damaged one is an error, and is never overwritten.
    """
    try:
        data = read_json(place.state)
    except FileNotFoundError:
        return {"format": 1, "sessions": {}}
    except (OSError, ValueError) as error:
        raise _damaged(place, str(error)) from error
    if (path := validator_for(State)(data)) is not None:
        raise _damaged(place, f"{path[1:] or 'its top level'} is missing or has the wrong type")
    for session in data["sessions"].values():
        for readings in ("budgets", "spend"):  # the original once kept these for each session
            old = session.pop(readings, None)
            if validator_for(Readings)(old) is None:
                data[readings] = old | data.get(readings, {})
    return cast(State, data)


def read_session(place: Place, name: str) -> SessionRecord:
    """The session's record as it is stored now. Empty if it has none."""
    return read(place)["sessions"].get(name, {})


@contextmanager
def edit(place: Place) -> Iterator[State]:
    """Read, change and write under one lock, so that no writer erases another's change."""
    with locks.hold(locks.lock_path(place, "state"), str(place.state), wait=10):
        state = read(place)
        before = json.dumps(state)
        yield state
        # On one line: Python's indenting encoder is several times slower, and `up` writes often.
        if (after := json.dumps(state)) != before:
            write_atomic(place.state, after + "\n")


def session_of(state: State, name: str) -> SessionRecord:
    """The session's record, added with both of its tables if it is new."""
    session = state["sessions"].setdefault(name, {})
    session.setdefault("worktrees", {})
    session.setdefault("seats", {})
    return session


def seats_of(session: SessionRecord) -> dict[str, SeatRecord]:
    return {name: seat_record.decode(stored) for name, stored in session.get("seats", {}).items()}


def update_seat(
    state: State, session: str, seat: str, before: SeatRecord, after: SeatRecord
) -> bool:
    """Make our change to the seat's record, and keep what others have changed since we read it.

    False if the launch that `before` tells of is no longer recorded.
    """
    seats = state["sessions"].get(session, {}).get("seats", {})
    if seat not in seats or (current := seat_record.decode(seats[seat])).launch != before.launch:
        return False
    seats[seat] = seat_record.encode(seat_record.merge(before, after, current), over=seats[seat])
    return True


def _damaged(place: Place, cause: str) -> Unreadable:
    repair = "fix it, or move it aside: running seats are found again from their panes"
    return Unreadable("state", f"{place.state} can't be read: {cause}", repair)
