"""Gives a far seat its folder in the host's clone, and works on that folder for the task board."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from team.clones import homecoming, loans
from team.clones.homecoming import Homecoming
from team.clones.loans import Loan
from team.console import Console
from team.errors import Refused
from team.host import git
from team.host.clones import Gathered, Opening, Survey
from team.host.multiplexer import Unreachable
from team.project import Project
from team.roster import trust
from team.roster.model import Seat
from team.seats import rules
from team.store.files import write_atomic
from team.text import printable
from team.worktrees import base as bases
from team.worktrees import setup
from team.worktrees.repository import Repository


class FarFolder(NamedTuple):
    """Where a far seat works."""

    path: str
    variables: Mapping[str, str]


class Start(NamedTuple):
    """The branch that all work starts from."""

    name: str
    tip: str


def start_of(project: Project) -> Start:
    """The base, or in a team without one, the branch that the project is on."""
    root, team = project.place.root, project.require_approved()
    name = team.workspace.base or git.ask(root, "branch", "--show-current") or "main"
    base = bases.find(root, team.workspace.base)
    ref = "HEAD" if base is None else base.local if team.landing.to == "local" else base.ref
    if (tip := git.commit_of(root, ref)) is None:
        message = f"a far seat works in a clone, and {root} has no commit to clone"
        raise Refused("no-commit", message, "commit the project's files with git")
    return Start(name, tip)


def for_launch(project: Project, seat: Seat, folder: Path | None, console: Console) -> FarFolder:
    """The seat's own folder, made or brought up to date; or else its task's `folder`."""
    host = str(seat.host)
    if folder:
        name = f"{folder.parent.name}/{folder.name}"
        if (loan := loans.read(project.place, host).get(name)) is None:
            raise Refused("worktree", f"{folder} is no folder that `team` has made on {host}")
        return lend(project, host, name, loan.branch, console, at=loan.agreed)
    name, branch = f"seats/{seat.name}", rules.far_branch(seat.name)
    for other in loans.hosts_with(project.place, name).keys() - {host}:
        _end_loan(project, other, name, console)
    lent = lend(project, host, name, branch, console)
    return lent._replace(path=str(PurePosixPath(lent.path, _inner_folder(project, seat))))


def _end_loan(project: Project, host: str, name: str, console: Console) -> None:
    """The seat has moved. A host that does not answer keeps the folder, and holds nobody up."""
    try:
        lines = homecoming.remove(project, host, name)
    except Unreachable:
        with loans.turn(project.place, host):
            loans.save(project.place, host, name, None)
        lines = [f"{name} stays in the clone on {host}, which does not answer"]
    for line in lines:
        console.warn(line)


def _inner_folder(project: Project, seat: Seat) -> Path:
    cwd, root = trust.from_root(project.place, seat.cwd), project.place.root
    return cwd.relative_to(root) if seat.mode == "shared" and cwd.is_relative_to(root) else Path()


def lend(
    project: Project,
    host: str,
    name: str,
    branch: str | None,
    console: Console,
    at: str | None = None,
) -> FarFolder:
    """Make the folder ready, on `branch`, or without one `at` a commit.

    Uncommitted work that came home from an earlier folder of this name goes into a new one.
    """
    place, workspace = project.place, project.require_approved().workspace
    visit, start = Homecoming(project, host), start_of(project)
    remote, root = visit.remote, visit.remote.root
    with loans.turn(place, host):
        there = _without_leftovers(visit, name, branch)
        loan = loans.read(place, host).get(name)
        tip = _tip_for(root, name, branch, start) if branch else str(at)
        is_new = name not in there.folders or not (loan and loan.path)
        draft = homecoming.draft_of(root, name) if is_new else None
        sent = {start.name: start.tip} | ({branch: tip} if branch else {})
        remote.send(there, sent, start.name, [tip, *filter(None, [draft])])
        if loan is None or name not in there.folders:
            loans.save(place, host, name, loan := Loan(branch, tip))
    if is_new and workspace.copy:
        console.warn(f"workspace.copy: those files stay on this machine, and {host} gets none")
    opening = Opening(
        *(name, branch, tip, loan.agreed if loan.agreed != tip else None, draft, start.tip),
        *(workspace.setup, workspace.setup_timeout, _passed_on(project) if is_new else {}),
    )
    opened = remote.clones.open(remote.id, opening)
    for line in visit.lines:
        console.warn(line)
    if opened.failure:
        write_atomic(log := setup.log_of(place, name.partition("/")[2]), opened.log)
        cause = printable(opened.failure[:200])
        raise Refused("setup", f"on {host}, {cause}; its output is in {log}")
    _require_plain(visit, name, opened.path, opened.variables)
    with loans.turn(place, host):
        if loan := loans.read(place, host).get(name):
            agreed = tip if opened.head == tip else loan.agreed
            loans.save(place, host, name, Loan(branch, agreed, opened.path))
    return FarFolder(opened.path, opened.variables)


def _without_leftovers(visit: Homecoming, name: str, branch: str | None) -> Survey:
    """What a host that was given up still has under these names would pass for new work."""
    there, remote = visit.fetch(), visit.remote
    is_there = name in there.folders or f"heads/{branch}" in there.refs
    if is_there and name not in loans.read(remote.place, remote.host):
        visit.remove(name, branch)
        return visit.fetch()
    return there


def _tip_for(root: Repository, name: str, branch: str, start: Start) -> str:
    """A seat's own branch keeps up with the base for as long as it adds nothing to it."""
    tip = root.tip(branch)
    is_spent = tip is None or (name.startswith("seats/") and root.holds(start.tip, tip))
    return start.tip if is_spent else str(tip)


def _passed_on(project: Project) -> dict[str, str]:
    """The values that every seat is given, which a setup may need too."""
    names = project.require_approved().env
    return project.held_values() | {name: os.environ[name] for name in names if name in os.environ}


def _require_plain(visit: Homecoming, name: str, path: str, variables: Mapping[str, str]) -> None:
    """The path goes into messages and rules, and the variables into a launch."""
    is_port = variables.keys() == {"TEAM_PORT"} and variables["TEAM_PORT"].isdecimal()
    is_path = path.startswith("/") and path.endswith(f"/{name}") and printable(path) == path
    if not is_path or len(path) > 1024 or "\n" in path or not is_port:
        raise visit.remote.refusal("a folder that is not the one that was asked for")


class FarCopy:
    """A lent folder, with the methods of a `WorkingCopy`. The host's turn is held meanwhile."""

    def __init__(self, project: Project, host: str, name: str, branch: str) -> None:
        self._visit, self._name, self._branch = Homecoming(project, host), name, branch
        self._remote, self._start = self._visit.remote, start_of(project)
        self._there = self._visit.fetch()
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
        self._there = self._visit.fetch()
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
            self._there = self._visit.fetch()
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
