"""Inputs for `check` and `worktree new`, each with our command and the git commands beneath it.

Every command runs in the sandbox's root.
"""

import subprocess
from collections.abc import Iterable

from team.signatures.history import FORMAT
from tests.support.sandbox import Sandbox, practice_seat

Command = list[str]

CHECK: Command = ["team", "check", "start..main"]
CHECK_FLOOR: Command = ["git", "log", "-z", f"--format={FORMAT}", "start..main"]
_SECRETS = [r"sk-[A-Za-z0-9]{20,}", r"AKIA[0-9A-Z]{16}", r"\w+@corp\.example", r"\d{3}-\d{2}-\d{4}"]
_NAMES = [*(rf"\bPROJ{n}-\d+\b" for n in range(12)), *(f"codename{n}" for n in range(12))]
# Forbidden patterns, flags, and how many commits of `build_history` are then refused.
HARD_CHECKS = {
    "all refused": (["^Make change"], [], 100_000),
    "all refused, `--json`": (["^Make change"], ["--json"], 100_000),
    "30 patterns, 2% refused": ([*_SECRETS, *_NAMES, "^WIP", r"change \d*[05]7$"], [], 1999),
}


def build_history(box: Sandbox, commits: int = 100_000) -> None:
    """Signed commits after the tag `start`, under two forbidden patterns of the team's own."""
    seat = practice_seat("alice")
    box.declare(seat, identity={"forbidden": [r"\bTIDE-(?<n>[0-9]+)\b", "^Co-Authored-By:"]})
    box.git("tag", "start")
    signature = f"Agent: {seat['model']} {seat['version']} · {seat['role']}"
    why = "The reason for change {0} takes a line or two,\nas it does in most real histories ({0})."
    messages = (f"Make change {n}\n\n{why.format(n)}\n\n{signature}\n" for n in range(commits))
    _import(box, (_commit(number, message) for number, message in enumerate(messages)))


def build_checkout(box: Sandbox, files: int = 10_000) -> None:
    """A `main` of that many files, which tracks a remote on the same disk."""
    trust = ["~/.config/team/lobby", "~/Code/beacon", "~/Code/worktrees"]
    workspace = {"path": "../worktrees/{task}", "base": "main", "limit": 1000}
    box.declare("alice", trust=trust, workspace=workspace)
    added = (f"M 644 inline src/{n % 100}/{n}.py\n{_data(f'VALUE = {n}')}" for n in range(files))
    _import(box, [_commit(0, "Add the files") + "".join(added)])
    box.git("reset", "-q", "--hard")
    box.git("clone", "-q", "--bare", box.root, box.base / "origin.git")
    box.git("remote", "add", "origin", box.base / "origin.git")
    box.git("push", "-q", "-u", "origin", "main")


def worktree_new(task: str) -> Command:
    """Needs a terminal, and a new `task` for each run."""
    return ["team", "worktree", "new", task]


def worktree_new_floor(task: str) -> list[Command]:
    add = ["git", "worktree", "add", "--no-track", "-b", task, f"../worktrees/{task}"]
    return [["git", "fetch", "--quiet", "origin", "main"], [*add, "origin/main"]]


def _commit(number: int, message: str) -> str:
    committer = f"committer Dev <dev@example.com> {2_000_000_000 + number} +0000"
    parent = "" if number else "from refs/heads/main^0\n"
    return f"commit refs/heads/main\n{committer}\n{_data(message)}{parent}"


def _data(text: str) -> str:
    return f"data {len(text.encode())}\n{text}\n"


def _import(box: Sandbox, commands: Iterable[str]) -> None:
    stream = "".join(commands).encode()
    subprocess.run(
        ["git", "fast-import", "--quiet"], input=stream, cwd=box.root, env=box.env, check=True
    )
