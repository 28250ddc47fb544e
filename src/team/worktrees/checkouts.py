"""Git's own records of linked checkouts: one folder each, in `<common folder>/worktrees`."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from team.errors import Unreadable
from team.host import git
from team.roster.find import git_common_folder
from team.store import locks

MERGE = "a merge"
_OPERATIONS = {
    "rebase-merge": "a rebase",
    "rebase-apply/applying": "a `git am`",
    "rebase-apply": "a rebase",
    "MERGE_HEAD": MERGE,
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "BISECT_LOG": "a bisection",
}
# Where a rebase or a bisection, which detach HEAD, keep the branch that they will return to.
_RETURNS_TO = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def common_folder(root: Path) -> Path:
    if (common := git_common_folder(root)) is None:
        raise Unreadable("not-a-repo", f"{root} is not in a git repository")
    return common


def lock(common: Path) -> AbstractContextManager[None]:
    """Take turns at adding worktrees and fetching: two such git commands fail on each other."""
    return locks.hold(common / "team-worktrees.lock", "this repository's worktrees", wait=600)


def linked(common: Path) -> dict[Path, Path]:
    """Where git keeps each checkout's HEAD, index and reflog, by its folder, even if gone."""
    found = {}
    for pointer in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):
            named = os.fsdecode(pointer.read_bytes()).removesuffix("\n")
            folder = Path(os.path.normpath(pointer.parent / named)).parent
            found[folder.parent.resolve() / folder.name] = pointer.parent
    return found


def of_branch(common: Path, branch: str | None) -> Path | None:
    """The linked checkout that is on `branch`."""
    checkouts = linked(common).items()
    return next((at for at, each in checkouts if at.exists() and branch_of(each) == branch), None)


def holding(root: Path, branch: str) -> dict[Path, Path]:
    """Each checkout that is on `branch` or will return to it, with its git folder."""
    common, ref, found = common_folder(root), f"refs/heads/{branch}", {}
    others = linked(common)
    entries = git.read(root, "worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]
    for number, (first, *fields) in enumerate(entry.split("\0") for entry in entries):
        # The main checkout comes first. Git lists a submodule's by its git folder.
        folder = Path(first.removeprefix("worktree ")).resolve() if number else root
        if git_folder := others.get(folder) if number else common:
            returns = {ref, branch}.intersection(_text_of(git_folder / it) for it in _RETURNS_TO)
            if returns or f"branch {ref}" in fields:
                found[folder] = git_folder
    return found


def operation_in(git_folder: Path) -> str | None:
    """What git has begun in a checkout and not finished, as in "a rebase"."""
    return next((name for file, name in _OPERATIONS.items() if (git_folder / file).exists()), None)


def branch_of(git_folder: Path) -> str:
    """The branch that a checkout is on; empty on a detached HEAD."""
    ref = git.ask(git_folder, "--git-dir=.", "symbolic-ref", "HEAD")
    return (ref or "").removeprefix("refs/heads/")


def git_folder_of(common: Path, folder: Path) -> Path | None:
    """Git's folder for the linked checkout at `folder`, if it lists one there."""
    return linked(common).get(folder.parent.resolve() / folder.name)


def renamed(folder: Path, git_folder: Path, places: Iterable[Path]) -> Path | None:
    """Where in or just below `places` a checkout went that was moved without git's knowledge."""
    for place in places:
        for pointer in (*place.glob("*/.git"), *place.glob("*/*/.git")):
            with suppress(OSError):  # such as a repository's own folder
                named = os.fsdecode(pointer.read_bytes()).removeprefix("gitdir: ").rstrip("\n")
                is_aside = pointer.parent.name == staging_path(folder).name
                if not is_aside and git_folder.samefile(pointer.parent / named):
                    return pointer.parent
    return None


def git_folder_in(folder: Path) -> Path:
    """The git folder that git uses when it is run in `folder`."""
    return Path(git.read(folder, "rev-parse", "--absolute-git-dir"))


def is_linked(folder: Path) -> bool:
    """Whether `folder` is a linked checkout of any repository."""
    used = git.ask(folder, "--git-dir=.git", "rev-parse", "--absolute-git-dir")
    return used is not None and Path(used, "commondir").exists()


def leads_to(folder: Path, git_folder: Path) -> bool:
    """Whether git, run in `folder`, uses `git_folder`: something else may have taken its place."""
    used = git.ask(folder, "rev-parse", "--absolute-git-dir")
    return used is not None and git_folder.samefile(used)


def staging_path(folder: Path) -> Path:
    """A place on the checkout's volume, for what has to enter or leave it in one rename."""
    return folder.with_name(f".{folder.name}.team-aside")


def is_checked_out(git_folder: Path) -> bool:
    """Whether `git worktree add` has finished. It writes the index last."""
    return (git_folder / "index").exists()


def _text_of(path: Path) -> str | None:
    with suppress(FileNotFoundError):
        return os.fsdecode(path.read_bytes()).strip()
    return None
