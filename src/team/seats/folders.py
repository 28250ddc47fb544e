"""The folders that a seat starts in and keeps its scratch files in."""

from pathlib import Path

from team.roster.model import Seat
from team.roster.trust import from_root
from team.store.paths import Place, lobby, scratch_folder

_UUID_LENGTH = 36


def start_folder(place: Place, seat: Seat) -> Path:
    """A worktree seat has no worktree until it is briefed, so it waits in the lobby."""
    return from_root(place, seat.cwd) if seat.mode == "shared" else lobby()


def remove_scratch(launch_id: str) -> None:
    import shutil

    # The id comes from the state, which a seat can edit, so it must not be able to name a path.
    if len(launch_id) == _UUID_LENGTH and launch_id.replace("-", "").isalnum():
        shutil.rmtree(scratch_folder(launch_id), ignore_errors=True)
