"""Gives a far seat its folder in the host's clone."""

import os
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from team.clones import loans, ref_names, retrieval
from team.clones.loans import Loan
from team.clones.retrieval import Fetcher
from team.console import Console
from team.errors import Refused
from team.host import git
from team.host.clones import Opening, Survey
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


class StartBranch(NamedTuple):
    """The branch that all work starts from."""

    name: str
    tip: str


def start_of(project: Project) -> StartBranch:
    """The base, or in a team without one, the branch that the project is on."""
    root, team = project.place.root, project.require_approved()
    name = team.workspace.base or git.ask(root, "branch", "--show-current") or "main"
    base = bases.find(root, team.workspace.base)
    ref = "HEAD" if base is None else base.local if team.landing.to == "local" else base.ref
    if (tip := git.commit_of(root, ref)) is None:
        message = f"a far seat works in a clone, and {root} has no commit to clone"
        raise Refused("no-commit", message, "commit the project's files with git")
    return StartBranch(name, tip)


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
        lines = retrieval.remove(project, host, name)
    except Unreachable:
        with loans.lock(project.place, host):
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
    fetcher, start = Fetcher(project, host), start_of(project)
    remote, root = fetcher.remote, fetcher.remote.root
    with loans.lock(place, host):
        there = _without_leftovers(fetcher, name, branch)
        loan = loans.read(place, host).get(name)
        is_new = name not in there.folders or not (loan and loan.path)
        draft = ref_names.draft_of(root, name) if is_new else None
        tip = _tip_for(root, name, branch, start, draft) if branch else str(at)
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
    for line in fetcher.lines:
        console.warn(line)
    if opened.failure:
        write_atomic(log := setup.log_of(place, name.partition("/")[2]), opened.log)
        cause = printable(opened.failure[:200])
        raise Refused("setup", f"on {host}, {cause}; its output is in {log}")
    _require_plain(fetcher, name, opened.path, opened.variables)
    with loans.lock(place, host):
        if loan := loans.read(place, host).get(name):
            agreed = tip if opened.head == tip else loan.agreed
            loans.save(place, host, name, Loan(branch, agreed, opened.path))
    return FarFolder(opened.path, opened.variables)


def _without_leftovers(fetcher: Fetcher, name: str, branch: str | None) -> Survey:
    """What a host that was given up still has under these names would pass for new work."""
    there, remote = fetcher.fetch(), fetcher.remote
    is_there = name in there.folders or f"heads/{branch}" in there.refs
    if is_there and name not in loans.read(remote.place, remote.host):
        fetcher.remove(name, branch)
        return fetcher.fetch()
    return there


def _tip_for(
    root: Repository, name: str, branch: str, start: StartBranch, draft: str | None
) -> str:
    """A seat's own branch keeps up with the base for as long as it adds nothing to it.

    It stays behind for a draft, which can only go back onto the commit that it was made on.
    """
    tip = root.tip(branch)
    if tip and not (name.startswith("seats/") and root.holds(start.tip, tip)):
        return tip
    return root.read("rev-parse", f"{draft}^") if draft and name.startswith("seats/") else start.tip


def _passed_on(project: Project) -> dict[str, str]:
    """The values that every seat is given, which a setup may need too."""
    names = project.require_approved().env
    return project.held_values() | {name: os.environ[name] for name in names if name in os.environ}


def _require_plain(fetcher: Fetcher, name: str, path: str, variables: Mapping[str, str]) -> None:
    """The path goes into messages and rules, and the variables into a launch."""
    is_port = variables.keys() == {"TEAM_PORT"} and variables["TEAM_PORT"].isdecimal()
    is_path = path.startswith("/") and path.endswith(f"/{name}") and printable(path) == path
    if not is_path or len(path) > 1024 or "\n" in path or not is_port:
        raise fetcher.remote.refusal("a folder that is not the one that was asked for")
