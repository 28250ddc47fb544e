"""Which open tasks will conflict, judged by what they have committed so far.

It takes four runs of git, however many tasks there are.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, islice
from pathlib import Path
from typing import NamedTuple

from team.tasks.board import TaskRow
from team.tasks.model import FINISHED
from team.worktrees.repository import MERGE, Repository

MOST_BRANCHES = 100
MOST_MERGES = 100


class Conflict(NamedTuple):
    """Two tasks, and the files in which they will conflict."""

    task: str
    other: str  # another task, or the base
    files: list[str]


class Forecast(NamedTuple):
    """The conflicts that were found, and whether every pair was tried."""

    conflicts: list[Conflict]
    is_whole: bool = True  # False if there was too much to compare, or git failed


class _Pair(NamedTuple):
    task: str
    other: str
    commits: str
    files: set[str] | None  # those that both change. Any other conflict is one with the base


def forecast(root: Path, rows: Iterable[TaskRow]) -> Forecast:
    started = [row for row in rows if row.branch and row.state not in FINISHED]
    repository, chosen = Repository(root), started[:MOST_BRANCHES]
    if not chosen:
        return Forecast([])
    base = str(chosen[-1].base)
    names = {f"refs/heads/{row.branch}": row.name for row in chosen}
    listed = repository.run("for-each-ref", "--format=%(refname) %(objectname)", base, *names)
    refs = dict(line.split(" ") for line in listed.out.splitlines())
    if base not in refs:
        return Forecast([], is_whole=False)
    tips = {names[ref]: refs[ref] for ref in names if ref in refs}
    pairs = list(islice(_pairs(repository, tips, base, refs[base]), MOST_MERGES + 1))
    asked = "".join(f"{pair.commits}\n" for pair in pairs[:MOST_MERGES])
    # Each answer is its status, its tree and the files that conflict, and ends in an empty field.
    answers = repository.run(*MERGE, "--stdin", stdin=asked).out.split("\0\0")[:-1]
    conflicts = []
    for pair, answer in zip(pairs, answers, strict=False):
        files = [name for name in answer.split("\0")[2:] if not pair.files or name in pair.files]
        if files:
            conflicts.append(Conflict(pair.task, pair.other, files))
    return Forecast(conflicts, len(answers) == len(pairs) and len(chosen) == len(started))


def _pairs(
    repository: Repository, tips: Mapping[str, str], base: str, base_tip: str
) -> Iterator[_Pair]:
    """What is worth merging: each task with the base, and tasks that change the same file."""
    files = _changed_files(repository, tips, base_tip)
    for name in files:
        yield _Pair(name, base.split("/", 2)[2], f"{base_tip} {tips[name]}", None)
    for one, other in combinations(files, 2):
        if shared := files[one] & files[other]:
            yield _Pair(one, other, f"{tips[one]} {tips[other]}", shared)


def _changed_files(
    repository: Repository, tips: Mapping[str, str], base_tip: str
) -> dict[str, set[str]]:
    """By task, for those that have commits of their own."""
    words = ("log", "-z", "--format=%x01%H %P", "--name-only", "--no-renames", "--no-follow")
    commits: dict[str, tuple[list[str], list[str]]] = {}
    for entry in repository.run(*words, *tips.values(), f"^{base_tip}", "--").out.split("\1")[1:]:
        ids, _, names = entry.partition("\0")
        commit, *parents = ids.split()
        commits[commit] = parents, names.removeprefix("\n").split("\0")[:-1]
    changed = {}
    for task, tip in tips.items():
        pending, seen = [tip], set()
        while pending:
            if (commit := pending.pop()) in commits and commit not in seen:
                seen.add(commit)
                pending += commits[commit][0]
        if seen:
            changed[task] = {name for commit in seen for name in commits[commit][1]}
    return changed
