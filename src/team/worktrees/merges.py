"""Whether a branch has been merged into the base: by a merge, a squash or a rebase."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from team.errors import TeamError
from team.host import git
from team.worktrees import base as bases

# No context, so that a change is recognised beside others. The rest overrules the user's config.
_PATCH = ("-U0", "--inter-hunk-context=0", "--binary", "--no-renames", "--no-color")
_PLAIN = ("--no-ext-diff", "--no-textconv", "--ignore-submodules=none", "--submodule=short")
_LOG = ("log", "--stdin", "--no-show-signature", "--no-follow", "--full-history", *_PLAIN)
_MADE_HERE = [f"--grep-reflog=^{verb}" for verb in ("commit", "cherry-pick", "revert", "am")]
_RECENT_COMMITS = 20


class FetchedBase(NamedTuple):
    """The base after a fetch, or why it could not be had."""

    base: bases.Base | None
    problem: str | None  # why this base proves nothing


class MergeStatus(NamedTuple):
    """Whether a branch is merged, or why that can't be told."""

    is_merged: bool
    own_tip: str | None  # where the branch last had commits of its own; pass it to the next check
    problem: str | None = None  # why nothing can be proved. None while the work is merely open


def fetch_base(root: Path, name: str | None) -> FetchedBase:
    """Bring the base up to date, once for any number of checks."""
    try:
        if (base := bases.find(root, name)) is None:
            return FetchedBase(None, f'the base "{name}" is no local branch')
        if not base.upstream and git.read(root, "remote"):
            return FetchedBase(base, f"{name} has no upstream")
        return FetchedBase(base, bases.fetch(root, base))
    except TeamError as error:
        return FetchedBase(None, error.message)


def check(root: Path, fetched: FetchedBase, branch: str, own_tip: str | None) -> MergeStatus:
    """Whether the base has all of the branch, and with it some work that was done there.

    The base also holds a branch that has no commits yet, or whose commits a reset took back.
    """
    base, problem = fetched
    if base is None:
        return MergeStatus(False, own_tip, problem)
    if (tip := git.commit_of(root, f"refs/heads/{branch}")) is None:
        return MergeStatus(False, own_tip, f"the branch {branch} is gone, which proves no merge")
    try:
        if git.has_commits(root, tip, "--not", base.ref, base.local):
            own_tip = tip
        if problem or not _has_landed(root, base.ref, tip):
            return MergeStatus(False, own_tip, problem)
        is_merged = own_tip == tip or any(
            _has_landed(root, base.ref, each) for each in _own_commits(root, branch, own_tip)
        )
        return MergeStatus(is_merged, own_tip)
    except TeamError as error:
        return MergeStatus(False, own_tip, problem or error.message)


def _own_commits(root: Path, branch: str, own_tip: str | None) -> list[str]:
    """`own_tip`, and what was committed on the branch since, which no check may have seen."""
    words = ("rev-list", f"-{_RECENT_COMMITS}", "--walk-reflogs", *_MADE_HERE)
    made = (git.ask(root, *words, f"refs/heads/{branch}", "--") or "").split()
    if own_tip is None or not git.commit_of(root, own_tip):
        return made
    if own_tip in made:
        return made[: made.index(own_tip) + 1]
    return [own_tip, *(each for each in made if git.has_commits(root, each, "--not", own_tip))]


def _has_landed(root: Path, base_ref: str, tip: str) -> bool:
    is_contained = not git.has_commits(root, tip, "--not", base_ref)
    return is_contained or was_rewritten_onto(root, base_ref, tip)


def was_rewritten_onto(root: Path, base_ref: str, tip: str) -> bool:
    """Whether `base_ref` has the changes of `tip`, as one commit or commit by commit."""
    if not (whole := _whole_change(root, base_ref, tip)):  # changing nothing proves no merge
        return False
    landed = _patches(root, _on_the_same_files(root, base_ref, tip))
    return whole in landed or _patches(root, f"{base_ref}..{tip}\n") <= landed


def likely_squash(root: Path, base_ref: str, tip: str) -> str | None:
    """The commit of `base_ref` that looks like a squash of `tip` with hand-resolved conflicts.

    It is no older than `tip`, and changes each file as the branch does, except for files that the
    base had changed too. That is no proof, so it serves only where the branch is kept.
    """
    if not (ours := _by_file(_whole_change(root, base_ref, tip))):
        return None
    finished = int(git.read(root, "rev-list", "-1", "--timestamp", tip, "--").split()[0])
    words = (*_LOG, "--reverse", "--topo-order", "--no-merges", "--format=%x00%h %ct", *_PATCH)
    log = git.read(root, *words, stdin=_on_the_same_files(root, base_ref, tip))
    contested: set[str] = set()
    for entry in re.split("^\0", log, flags=re.MULTILINE)[1:]:
        head, _, patch = entry.partition("\n")
        commit, time = head.split()
        theirs = _by_file(_normalized_patch(patch))
        differing = {name for name in ours if theirs.get(name) != ours[name]}
        is_related = differing != ours.keys() or ours.keys() <= theirs.keys()
        if is_related and differing <= contested and int(time) >= finished:
            return commit
        contested.update(theirs)
    return None


def _whole_change(root: Path, base_ref: str, tip: str) -> str:
    """All that the branch changes, as one patch. Empty unless the base has moved on too."""
    fork = git.ask(root, "merge-base", base_ref, tip)
    if fork is None or not git.has_commits(root, f"{tip}..{base_ref}"):
        return ""
    return _normalized_patch(git.read(root, "diff", *_PLAIN, *_PATCH, fork, tip, "--"))


def _on_the_same_files(root: Path, base_ref: str, tip: str) -> str:
    """What makes `git log --stdin` select the base's new commits to the branch's files."""
    words = (*_LOG, "--format=", "--name-only", "--no-renames", "-z")
    names = set(git.read(root, *words, stdin=f"{base_ref}..{tip}\n").split("\0")) - {""}
    # Git reads one path a line, so a wildcard stands in for a line break in a name.
    escaped = (re.sub(r"[\r\n]", "?", re.sub(r"[\\*?[]", r"\\\g<0>", name)) for name in names)
    return f"{tip}..{base_ref}\n--\n" + "".join(f":(top){name}\n" for name in escaped)


def _patches(root: Path, selection: str) -> Counter[str]:
    """The change of each selected commit. A merge's is what its author added to both sides."""
    log = git.read(root, *_LOG, "--format=%x00", "--cc", *_PATCH, stdin=selection)
    return Counter(filter(None, map(_normalized_patch, log.split("\0\n"))))


def _normalized_patch(patch: str) -> str:
    """A patch without what depends on the commit below it. Unlike a patch id, it keeps spacing."""
    lines = patch.split("\n")
    return "\n".join(line for line in lines if line and not line.startswith(("index ", "@@", "\0")))


def _by_file(patch: str) -> dict[str, str]:
    parts = (part.partition("\n") for part in f"\n{patch}".split("\ndiff --git ")[1:])
    return {names: change for names, _, change in parts}
