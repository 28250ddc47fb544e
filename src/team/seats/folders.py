"""The folder that a seat starts in."""

from pathlib import Path

from team.host.protocol import on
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


def home_of_conversation(place: Place, seat: Seat, worktree: Path | None) -> str:
    """What must be the same for a conversation to be resumed: its folder and its host."""
    return on(seat.host, str(worktree or start_folder(place, seat)))
