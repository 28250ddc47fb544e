"""The repository under audit, as git describes it, and how paths are shown in its report."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from team.audit.canon import digest_of
from team.audit.scan import BadEvidence, Collected, Scan, ScanCaps
from team.audit.strict import Store

GIT_SECONDS = 10
GIT_STDERR_BYTES = 64 << 10
WORKTREE_LIST = "git worktree list"


class Repo(NamedTuple):
    """The repository under audit."""

    root: Path  # the primary checkout
    common: Path  # git's common folder
    stores: Sequence[Store]
    local_paths: bool

    @property
    def identity(self) -> str:
        return str(self.root) if self.local_paths else self.root.name

    def show(self, path: Path) -> str:
        if self.local_paths:
            return str(path)
        if path.is_relative_to(self.root):
            return str(path.relative_to(self.root))
        for store in self.stores:
            if path.is_relative_to(store.root):
                below = "/".join(path.relative_to(store.root).parts[:2])
                return f"{store.label}:{below}" if below else store.label
        return "<external-path-redacted>"


def locate(
    scan: Scan, start: Path, stores: Sequence[Store], local_paths: bool, *, or_bare: bool = False
) -> Repo | None:
    """The repository that holds `start`. None, with a finding, if there is none.

    With `or_bare`, `start` is the root if its `.git` leads to a bare repository.
    """

    def ask(option: str) -> Path:
        return start / _git(start, scan.caps, "rev-parse", option).removesuffix("\n")

    try:
        is_bare = (
            or_bare and _git(start, scan.caps, "rev-parse", "--is-bare-repository") == "true\n"
        )
        root = start if is_bare else ask("--show-toplevel")
        common = ask("--git-common-dir").resolve()
        if ask("--git-dir").resolve() != common:
            root = _primary(start, scan.caps) or root
    except BadEvidence as error:
        scan.reject(error)
        return None
    repo = Repo(root, common, stores, local_paths)
    scan.repo = repo.identity
    scan.collect("git-repo", repo.identity, collect_repo, repo)
    return repo


def collect_repo(repo: Repo) -> Collected[Repo]:
    return Collected(repo, digest_of(repo.identity), 1)


def collect_worktrees(caps: ScanCaps, repo: Repo) -> Collected[list[Path]]:
    paths = _paths_in(_git(repo.root, caps, "worktree", "list", "--porcelain"))
    caps.check_count(len(paths), WORKTREE_LIST)
    return Collected(paths, digest_of(sorted(map(repo.show, paths))), len(paths))


def _primary(start: Path, caps: ScanCaps) -> Path | None:
    first = _git(start, caps, "worktree", "list", "--porcelain").partition("\n\n")[0]
    return None if "bare" in first.split("\n") else next(iter(_paths_in(first)), None)


def _paths_in(listing: str) -> list[Path]:
    lines = (line.partition(" ") for line in listing.split("\n"))
    return [Path(path) for word, _, path in lines if word == "worktree"]


def _git(folder: Path, caps: ScanCaps, *words: str) -> str:
    subject = f"git {words[0]}"
    try:
        done = subprocess.run(
            ["git", "-C", folder, *words],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=GIT_SECONDS,
        )
    except OSError as error:
        cause = f"git can't be run: [Errno {error.errno}] {error.strerror}"
        raise BadEvidence("config-error", subject, cause) from None
    except subprocess.TimeoutExpired:
        raise BadEvidence("cap-exceeded", subject, f"no answer in {GIT_SECONDS} s") from None
    if len(done.stdout) > caps.size(8) or len(done.stderr) > GIT_STDERR_BYTES:
        raise BadEvidence("cap-exceeded", subject, "too much output")
    if done.returncode:
        raise BadEvidence("config-error", subject, f"git exited with {done.returncode}")
    return os.fsdecode(done.stdout)
