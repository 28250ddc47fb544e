"""A block of ports for each worktree, so that servers and tests in two of them don't collide.

One record serves all of the user's projects. A block is free again once its folder is gone.
"""

import errno
import json
import os
import socket
from itertools import chain
from pathlib import Path

from team.errors import Refused
from team.store import locks
from team.store.files import read_json, write_atomic
from team.store.paths import data_folder, run_folder, short_hash

BLOCK = 10
_FIRSTS = range(20000, 30000, BLOCK)  # below the ports that Linux and macOS give to clients


def variables(folder: Path) -> dict[str, str]:
    """The variables that name the worktree's ports.

    For the seat, the setup and the check that run in this worktree, which must exist.
    """
    return {"TEAM_PORT": str(first_of(folder))}


def first_of(folder: Path) -> int:
    """The first port of the worktree's block, which it keeps for as long as it exists."""
    name, path = str(folder.resolve()), data_folder() / "ports.json"
    with locks.hold(run_folder() / "locks/ports", "the worktrees' ports", wait=30):
        blocks = _recorded(path)
        if name not in blocks:
            blocks[name] = _free_block(name, set(blocks.values()))
            write_atomic(path, json.dumps(blocks, indent=2) + "\n")
        return blocks[name]


def _recorded(path: Path) -> dict[str, int]:
    try:
        return {name: int(first) for name, first in read_json(path).items() if os.path.isdir(name)}
    except (FileNotFoundError, ValueError, TypeError, AttributeError):
        return {}


def _free_block(name: str, taken: set[int]) -> int:
    """The search starts by the folder's name, so that two users of a machine rarely meet."""
    start = int(short_hash(name), 16) % len(_FIRSTS)
    for first in chain(_FIRSTS[start:], _FIRSTS[:start]):
        if first not in taken and all(map(_is_free, range(first, first + BLOCK))):
            return first
    message = f"no {BLOCK} ports in a row are free from {_FIRSTS.start} to {_FIRSTS.stop}"
    raise Refused("ports", message, "remove some worktrees")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        try:
            probe.bind(("127.0.0.1", port))
        except OSError as error:
            return error.errno != errno.EADDRINUSE
    return True
