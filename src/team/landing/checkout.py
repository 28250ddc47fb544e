"""Move the local base, and with it the checkout that is on it. Nothing of the owner's is lost.

`git merge --ff-only` won't do. It overwrites ignored files, obeys settings that stash or squash,
and moves whichever branch the owner has just switched to.
"""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from team.errors import Refused
from team.host import git
from team.text import some
from team.worktrees import checkouts
from team.worktrees.repository import Repository

# The files move, and then git is told to move the branch. It is one process of its own, so that
# our death can't come between the two.
_FOLLOW = 'git read-tree -m -u "$1" "$2" >&2 && echo commit'


def require_movable(root: Path, branch: str, old: str, new: str) -> None:
    """Raise what `move` would, changing nothing."""
    if folder := _holder(root, branch):
        _require_room(Repository(folder, is_accepted=True), old, new)


def move(root: Path, branch: str, old: str, new: str) -> None:
    """Move `branch` from `old` to `new`. Raises `Refused`, with the cause, if it can't yet."""
    if old == new:
        return
    folder = _holder(root, branch)
    checkout = Repository(folder or root, is_accepted=True)
    with _locked(checkout, branch, old, new) as update:
        if _holder(root, branch) != folder:
            raise Refused("moved", f"{branch} has just been checked out, or left")
        if folder:
            _require_room(checkout, old, new)
        with subprocess.Popen(
            ["sh", "-c", _FOLLOW if folder else "echo commit", "sh", old, new],
            stdin=subprocess.DEVNULL,
            stdout=update.stdin,
            **_detached(checkout),
        ) as follow:
            cause = _await_end(follow)
        if follow.returncode:
            raise _cannot_follow(checkout, cause)
        cause = _await_end(update)
        if update.returncode:
            raise _cannot_move(branch, cause)


@contextmanager
def _locked(
    checkout: Repository, branch: str, old: str, new: str
) -> Iterator["subprocess.Popen[bytes]"]:
    """Git compares `old`, and locks the branch and HEAD. The end of its input gives that up."""
    command = ["git", "update-ref", "-m", "team land", "--stdin"]
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, **pipes, **_detached(checkout)) as update:
        assert update.stdin and update.stdout
        update.stdin.write(os.fsencode(f"start\nupdate refs/heads/{branch} {new} {old}\nprepare\n"))
        if [update.stdout.readline(), update.stdout.readline()][1] != b"prepare: ok\n":
            cause = _await_end(update)
            if checkout.tip(branch) != old:
                raise Refused("moved", f"{branch} has moved since the check")
            raise _cannot_move(branch, cause)
        yield update


def _await_end(process: "subprocess.Popen[bytes]") -> str:
    """Returns git's words on why it failed, if it did."""
    complaint = os.fsdecode(process.communicate()[1])
    return git.GitResult(process.returncode or 1, "", complaint).cause


def _detached(checkout: Repository) -> dict[str, Any]:
    """Out of reach of Ctrl-C, which would leave the checkout half moved."""
    variables = git.environment() | checkout.variables
    return {
        "cwd": checkout.folder,
        "env": variables,
        "stderr": subprocess.PIPE,
        "start_new_session": True,
    }


def _holder(root: Path, branch: str) -> Path | None:
    """The checkout that is on the branch. One in mid-operation would undo or lose a landing."""
    holders = checkouts.holding(root, branch)
    for folder, git_folder in holders.items():
        if operation := checkouts.operation_in(git_folder):
            raise Refused(
                "busy", f"{operation} is in progress in {folder}", "finish it or abort it"
            )
        if not folder.exists():
            message = f"{branch} is checked out in {folder}, which is gone"
            raise Refused("busy", message, "bring it back, or run `git worktree prune`")
    if len(holders) > 1:
        message = f"{branch} is checked out in {' and '.join(map(str, holders))}"
        raise Refused("busy", message, "switch all but one to another branch")
    return next(iter(holders), None)


def _require_room(checkout: Repository, old: str, new: str) -> None:
    """`read-tree` spares an edit, but would overwrite an ignored file or a submodule's files."""
    added = checkout.names("diff-tree", "-r", "-z", "--name-only", "--diff-filter=AT", old, new)
    taken = {name for each in added if (name := _obstacle(checkout.folder, each))}
    if taken and (loose := _untracked(checkout, taken)):
        message = (
            f"landing would overwrite {some(loose)} in {checkout.folder}, which git does not track"
        )
        raise Refused("overlap", message, "move it away")
    checkout.run("update-index", "-q", "--refresh")
    if (answer := checkout.run("read-tree", "--dry-run", "-m", "-u", old, new)).code:
        changed = checkout.names("diff-tree", "-r", "-z", "--name-only", old, new)
        words = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        if edited := sorted({entry[3:] for entry in checkout.names(*words)}.intersection(changed)):
            message = f"landing changes {some(edited)}, which you have edited in {checkout.folder}"
            raise Refused("overlap", message, "commit or stash those edits")
        raise _cannot_follow(checkout, answer.cause)


def _obstacle(folder: Path, name: str) -> str | None:
    """What lies where the file `name` is to go, or where one of its folders is."""
    for path in (*reversed(Path(name).parents), Path(name)):
        if not os.path.lexists(folder / path):
            return None
        if (folder / path).is_symlink() or not (folder / path).is_dir():
            return str(path)
    return name


def _untracked(checkout: Repository, names: set[str]) -> list[str]:
    """The files at and below `names` that the index lacks.

    They are compared by inode, since a disk may take another case or form of a name for the same.
    """
    folder = checkout.folder
    tracked = {_inode(folder / name) for name in checkout.names("ls-files", "-z")}
    files = (file for name in sorted(names) for file in _files_at(folder / name))
    return [str(file.relative_to(folder)) for file in files if _inode(file) not in tracked]


def _files_at(path: Path) -> Iterator[Path]:
    if path.is_symlink() or not path.is_dir():
        yield path
    else:
        for inner in sorted(path.iterdir()):
            yield from _files_at(inner)


def _inode(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = path.lstat()
        return found.st_dev, found.st_ino
    return None


def _cannot_follow(checkout: Repository, cause: str) -> Refused:
    return Refused("busy", f"the checkout {checkout.folder} can't follow: {cause}")


def _cannot_move(branch: str, cause: str) -> Refused:
    return Refused("busy", f"{branch} can't be moved: {cause}")
