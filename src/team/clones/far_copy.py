"""Lets the task board work on a far folder as it does on a worktree."""

from collections.abc import Callable, Sequence

from team.clones import loans
from team.clones.lending import start_of
from team.clones.retrieval import Fetcher
from team.errors import Refused
from team.host.clones import Gathered
from team.project import Project


class FarCopy:
    """A lent folder, with the methods of a `WorkingCopy`. The host's lock is held meanwhile."""

    def __init__(self, project: Project, host: str, name: str, branch: str) -> None:
        self._fetcher, self._name, self._branch = Fetcher(project, host), name, branch
        self._remote, self._start = self._fetcher.remote, start_of(project)
        self._there = self._fetcher.fetch()
        self.git = self._remote.root
        self.exists = name in self._there.folders

    def gather(self, screen: Callable[[Sequence[str]], object]) -> Gathered:
        remote = self._remote
        found = remote.clones.gather(remote.id, self._name, self._branch)
        remote.fetch({found.tip, *found.merging}, self._there.received)
        remote.fetch({found.tree}, [found.tip], "tree")
        self._require_in_step(found.tip)
        screen(self.git.names("diff-tree", "-r", "-z", "--name-only", found.tip, found.tree))
        return found

    def advance(self, tip: str, head: str) -> None:
        self._send(head)
        self._remote.clones.advance(self._remote.id, self._name, tip, head)
        self._there = self._fetcher.fetch()
        self._require_in_step(head)

    def begin_merge(self, ours: str, merged: str, theirs: str, message: str) -> bool:
        self._send(merged, theirs)
        clones, clone = self._remote.clones, self._remote.id
        return clones.begin_merge(clone, self._name, ours, merged, theirs, message)

    def _send(self, *objects: str) -> None:
        branches = {self._start.name: self._start.tip}
        branches |= {self._branch: tip} if (tip := self.git.tip(self._branch)) else {}
        self._remote.send(self._there, branches, self._start.name, objects)

    def _require_in_step(self, theirs: str) -> None:
        if self.git.tip(self._branch) != theirs:  # the seat may have committed just now
            self._there = self._fetcher.fetch()
        if (ours := self.git.tip(self._branch)) == theirs:
            return
        if ours and not self.git.holds(theirs, ours) and not self._is_agreed(ours):
            self._send()
            message = f"{self._branch} has commits on the owner's machine that this folder lacks"
            raise Refused("behind", message, f"git merge home/{self._branch}")
        message = f"{self._branch} can't be moved on the owner's machine, where it is checked out"
        raise Refused("checked-out", message, "the owner has to commit there, or leave the branch")

    def _is_agreed(self, commit: str) -> bool:
        return loans.read(self._remote.place, self._remote.host)[self._name].agreed == commit
