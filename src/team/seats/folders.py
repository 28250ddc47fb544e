"""The folder that a seat starts in."""

from pathlib import Path

from team.roster.model import Seat
from team.roster.trust import from_root
from team.store.paths import Place, lobby


def start_folder(place: Place, seat: Seat) -> Path:
    """The folder that a seat starts in.

    A worktree seat has no worktree until it is briefed, so it waits in the lobby.

    For a task seat, the root stands for the worktrees that it will be launched in.
    """
    if seat.mode == "task":
        return place.root
    return from_root(place, seat.cwd) if seat.mode == "shared" else lobby()
