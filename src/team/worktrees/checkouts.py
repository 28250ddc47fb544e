"""Git's own records of linked checkouts: one folder each, in `<common folder>/worktrees`."""

import os
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from team.errors import Unreadable
from team.roster.find import git_common_folder
from team.store import git, locks


def common_folder(root: Path) -> Path:
    if (common := git_common_folder(root)) is None:
        raise Unreadable("not-a-repo", f"{root} is not in a git repository")
    return common


def hold(common: Path) -> AbstractContextManager[None]:
    """Git commands that add worktrees or fetch one ref at the same time fail on each other."""
    return locks.hold(common / "team-worktrees.lock", "this repository's worktrees", wait=600)


def linked(common: Path) -> dict[Path, Path]:
    """Where git keeps each checkout's HEAD, index and reflog, by its folder, even if gone."""
    found = {}
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):
            named = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
            found[Path(os.path.normpath(pointer.parent / named)).parent] = pointer.parent
    return found


def git_folder_of(common: Path, folder: Path) -> Path | None:
    return linked(common).get(folder.parent.resolve() / folder.name)


def git_folder_in(folder: Path) -> Path:
    """The one that git uses when it is run in `folder`."""
    return Path(git.read(folder, "rev-parse", "--absolute-git-dir"))


def leads_to(folder: Path, git_folder: Path) -> bool:
    """Whether git, run in `folder`, uses `git_folder`: something else may have taken its place."""
    used = git.ask(folder, "rev-parse", "--absolute-git-dir")
    return used is not None and git_folder.samefile(used)


def aside(folder: Path) -> Path:
    """Beside the checkout, so on its volume: for what has to enter or leave it in one step."""
    return folder.with_name(f".{folder.name}.team-aside")


def is_checked_out(git_folder: Path) -> bool:
    """Git writes the index last."""
    return (git_folder / "index").exists()
