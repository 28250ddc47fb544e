"""The files of a worktree in which a seat works, on this machine or on a far host."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from team.errors import Refused
from team.host.clones import Gathered
from team.store.files import write_atomic
from team.worktrees import checkouts
from team.worktrees.repository import Repository

_MERGE_FILES = ("MERGE_MSG", "MERGE_MODE", "MERGE_HEAD")
_STAGE_ALL = ("--add", "--remove", "--replace", "--ignore-skip-worktree-entries", "-z", "--stdin")
# With these, the same files always give the same commit.
_NOBODY_AT_NO_TIME = {
    f"GIT_{who}_{field}": value
    for who in ("AUTHOR", "COMMITTER")
    for field, value in {"NAME": "team", "EMAIL": "team@invalid", "DATE": "@1 +0000"}.items()
}


class WorkingCopy:
    """A worktree as git's own records have it. Its `.git` file is not believed.

    A draft is a commit that holds what is uncommitted. Its parents are those of a real commit.
    """

    def __init__(self, common: Path, folder: Path) -> None:
        if (git_folder := checkouts.git_folder_of(common, folder)) is None:
            message = f"{folder} is no worktree of this repository"
            raise Refused("foreign", message, "git worktree repair")
        self.folder, self.git_folder = folder, git_folder
        self.git = Repository(folder, git_folder)

    def on(self, branch: str) -> "WorkingCopy":
        """Itself, if it is on that branch, and in the middle of nothing but a merge."""
        operation = checkouts.operation_in(self.git_folder)
        if operation not in (None, checkouts.MERGE):
            message = f"{operation} is in progress in {self.folder}"
            raise Refused("in-progress", message, "finish it or abort it")
        if checkouts.branch_of(self.git_folder) != branch:
            message = f"{self.folder} is not on the task's branch, {branch}"
            raise Refused("branch", message, "bring the work to that branch, and switch to it")
        return self

    @property
    def head(self) -> str:
        return self.git.read("rev-parse", "HEAD")

    @property
    def merging(self) -> list[str]:
        path = self.git_folder / "MERGE_HEAD"
        return path.read_text().split() if path.exists() else []

    def gather(self, screen: Callable[[Sequence[str]], object] = lambda names: None) -> Gathered:
        """What a commit of everything would hold. `screen` may refuse the files to be read."""
        new, nested = self.untracked()
        if nested:
            message = f"{nested[0]} is a repository of its own, whose files can't be committed"
            raise Refused("nested", message, "remove its .git, move it away, or ignore it")
        if self.git.skipped_filters:
            touched = self.git.names("diff-files", "-z", "--name-only", "--ignore-submodules")
            screen([*new, *touched])
        return Gathered(self.head, self._tree_with(new), self.merging)

    def advance(self, tip: str, head: str) -> None:
        """Move the branch from `tip` to a commit of what was gathered."""
        reason = "commit: what was left at `team task done`"
        self.git.read("update-ref", "-m", reason, "HEAD", head, tip)
        self.git.read("read-tree", "--reset", head)
        self._forget_merge()

    def begin_merge(self, ours: str, merged: str, theirs: str, message: str) -> bool:
        """Put the tree `merged` into the files of `ours`. Says if a merge is now under way."""
        if not self.merging and self.head == ours:
            self._carry(ours, merged)
            write_atomic(self.git_folder / "MERGE_MSG", message)
            write_atomic(self.git_folder / "MERGE_HEAD", f"{theirs}\n")
        return bool(self.merging)

    def follow(self, old: str, new: str) -> None:
        """Move to another commit, and keep what is uncommitted, or else refuse."""
        self._carry(old, new)
        self.git.read("update-ref", "-m", "team: follow the branch", "HEAD", new, old)

    def draft(self) -> str | None:
        """None if nothing is uncommitted."""
        tree, head, merging = self._tree_with(self.untracked()[0]), self.head, self.merging
        is_clean = tree == self.git.tree(head) and not merging
        return None if is_clean else self._commit(tree, [head, *merging], "Uncommitted work")

    def staged(self) -> str | None:
        """A commit of the index, if that has what neither the last commit nor the files have."""
        asked = ("-z", "--name-only", "--no-renames", "--ignore-submodules", "--diff-filter=u")
        with self._spare_index() as spare:
            staged = self.git.read("diff-index", "--cached", *asked, "HEAD", "--", more=spare)
            since = self.git.read("diff-files", *asked, more=spare)
            if set(staged.split("\0")) & set(since.split("\0")) <= {""}:
                return None
            listed = self.git.read("ls-files", "-z", "--unmerged", more=spare).split("\0")
            conflicts = "\0".join(entry.partition("\t")[2] for entry in listed if entry)
            forget = ("update-index", "--force-remove", "-z", "--stdin")
            self.git.read(*forget, stdin=conflicts, more=spare)
            return self._commit(self.git.read("write-tree", more=spare), [self.head], "Staged work")

    def restore(self, draft: str) -> bool:
        """Take over a draft, if it was made on the commit that is checked out. Says if so."""
        tip, *merging = self.git.read("rev-parse", f"{draft}^@").split()
        if tip != self.head:
            return False
        if merging:
            self.begin_merge(tip, draft, "\n".join(merging), "Merge the base\n")
        else:
            self._carry(tip, draft)
            self.git.read("read-tree", "--reset", tip)
        return True

    def give_up(self, draft: str) -> None:
        """Take out of the files what this draft of them holds."""
        self.git.read("read-tree", "--reset", draft)
        self._carry(draft, "HEAD")
        self._forget_merge()

    def untracked(self) -> tuple[list[str], list[str]]:
        """The new files that are not ignored, and the new repositories."""
        new = self.git.names("ls-files", "-z", "--others", "--exclude-standard")
        return [name for name in new if name[-1] != "/"], [name for name in new if name[-1] == "/"]

    def _carry(self, old: str, new: str) -> None:
        self.git.run("update-index", "-q", "--ignore-submodules", "--refresh")
        self.git.read("read-tree", "-m", "-u", old, new)

    def _forget_merge(self) -> None:
        for name in _MERGE_FILES:
            (self.git_folder / name).unlink(missing_ok=True)

    def _commit(self, tree: str, parents: list[str], subject: str) -> str:
        return self.git.commit(tree, parents, f"{subject}\n", _NOBODY_AT_NO_TIME)

    def _tree_with(self, new: Sequence[str]) -> str:
        """What `git add -A` would stage. That command would run git in each submodule."""
        names = "\0".join(dict.fromkeys((*self.git.names("ls-files", "-z"), *new)))
        with self._spare_index() as spare:
            self.git.read("update-index", *_STAGE_ALL, stdin=names, more=spare)
            return self.git.read("write-tree", more=spare)

    @contextmanager
    def _spare_index(self) -> Iterator[Mapping[str, str]]:
        spare = self.git_folder / "team-index"
        shutil.copy2(self.git_folder / "index", spare)
        spare.with_suffix(".lock").unlink(missing_ok=True)
        try:
            yield {"GIT_INDEX_FILE": str(spare)}
        finally:
            spare.unlink(missing_ok=True)
