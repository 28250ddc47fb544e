"""Git's own records of linked checkouts: one folder each, in `<common folder>/worktrees`."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from team.errors import Unreadable
from team.roster.find import git_common_folder
from team.store import locks


def common_folder(root: Path) -> Path:
    if (common := git_common_folder(root)) is None:
        raise Unreadable("not-a-repo", f"{root} is not in a git repository")
    return common


def hold(common: Path) -> AbstractContextManager[None]:
    """Git commands that add worktrees or fetch one ref at the same time fail on each other."""
    return locks.hold(common / "team-worktrees.lock", "this repository's worktrees", wait=600)


def git_folder_of(common: Path, folder: Path) -> Path | None:
    """Where git keeps the HEAD, index and reflog of the checkout at `folder`, even if gone."""
    wanted = folder.parent.resolve() / folder.name / ".git"
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):
            named = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
            if Path(os.path.normpath(pointer.parent / named)) == wanted:
                return pointer.parent
    return None


def is_checked_out(git_folder: Path) -> bool:
    """Git writes the index last."""
    return (git_folder / "index").exists()
