"""The branch that tasks start from and are merged into."""

from pathlib import Path
from typing import NamedTuple

from team.host import git

FETCH_SECONDS = 120
_ASK_SECONDS = 15
_FIELDS = "%(refname) %(upstream) %(upstream:remotename) %(upstream:remoteref)"
_ONLY_THESE_REFS = ("--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc")


class Base(NamedTuple):
    """The base branch, with its upstream."""

    local: str  # refs/heads/main
    upstream: str  # refs/remotes/origin/main. This and the next two are empty without an upstream
    remote: str  # origin
    remote_branch: str  # refs/heads/main

    @property
    def ref(self) -> str:
        """Where work has landed."""
        return self.upstream or self.local

    @property
    def name(self) -> str:
        return self.ref.split("/", 2)[2]

    @property
    def is_remote(self) -> bool:
        return self.remote not in ("", ".")


def find(root: Path, name: str | None) -> Base | None:
    """The local branch of this name, with its upstream."""
    ref = f"refs/heads/{name or ''}"
    for line in git.read(root, "for-each-ref", f"--format={_FIELDS}", ref).splitlines():
        if line.startswith(ref + " "):
            return Base(*line.split(" "))
    return None


def unrecorded_pushes(root: Path, base: Base, branch: str) -> list[str]:
    """The remote's tip of `branch`, in a single-branch or bare clone: those keep no ref for it."""
    remote = base.remote if base.is_remote else "origin"
    refspecs = git.ask(root, "config", "--get-all", f"remote.{remote}.fetch") or ""
    if "refs/heads/*" in refspecs or not git.ask(root, "config", f"remote.{remote}.url"):
        return []
    words = ("ls-remote", "--", remote, f"refs/heads/{branch}")
    return git.run(root, *words, timeout=_ASK_SECONDS).out.split()[::2]


def fetch(root: Path, base: Base, branch: str | None = None) -> str | None:
    """Bring the upstream up to date, and the remote's `branch` if it has one. Says what failed."""
    if not base.is_remote:
        return None
    refspecs = [f"+{base.remote_branch}:{base.upstream}"]
    if branch:  # unlike a name, a pattern may match nothing
        refspecs.append(f"+refs/heads/{branch}*:refs/remotes/{base.remote}/{branch}*")
    words = ("fetch", "--quiet", "--no-prune", *_ONLY_THESE_REFS, "--", base.remote, *refspecs)
    answer = git.run(root, *words, timeout=FETCH_SECONDS)
    if answer.code > 0:  # a seat's own fetch may have been moving the same ref
        answer = git.run(root, *words, timeout=FETCH_SECONDS)
    return f"fetching {base.name} failed: {answer.cause}" if answer.code else None
