"""Open a task's pull request and learn what became of it, through `gh`. Others merge it."""

import json
from pathlib import Path
from typing import NamedTuple

from team.errors import Refused
from team.host import git, programs
from team.worktrees.base import Base

_SECONDS = 60


class PullRequestStatus(NamedTuple):
    """What has become of a pull request."""

    state: str  # OPEN, CLOSED or MERGED
    merge_commit: str | None


def open_for(root: Path, base: Base, branch: str, title: str, body: str) -> str:
    """The address of the branch's open pull request, which is made if there is none."""
    target = base.remote_branch.removeprefix("refs/heads/")
    aim = (f"--head={branch}", f"--base={target}")
    listed = _gh(root, "list", *aim, "--state=open", "--json=url,isCrossRepository")
    try:
        ours = [each["url"] for each in json.loads(listed) if not each["isCrossRepository"]]
        made = (
            ours
            or _gh(root, "create", *aim, f"--title={title}", "--body-file=-", stdin=body).split()
        )
        return str(made[-1])
    except (ValueError, LookupError, TypeError):
        raise _unexpected() from None


def status_of(root: Path, address: str) -> PullRequestStatus:
    try:
        fields = json.loads(_gh(root, "view", address, "--json=state,mergeCommit"))
        return PullRequestStatus(fields["state"], (fields["mergeCommit"] or {}).get("oid"))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise _unexpected() from None


def _gh(root: Path, *words: str, stdin: str = "") -> str:
    ended = programs.run(
        ["gh", "pr", *words],
        seconds=_SECONDS,
        folder=root,
        environment=git.environment() | {"GH_PROMPT_DISABLED": "1", "CLICOLOR_FORCE": "0"},
        stdin=stdin.encode(),
        keep=1_000_000,
    )
    if ended.status == programs.NOT_STARTED:
        raise Refused("gh", "gh is not on the PATH", "install it, and run `gh auth login`")
    if ended.status != 0:
        cause = " ".join(ended.errors.decode(errors="replace").split()) or "no answer"
        raise Refused("gh", f"gh pr {words[0]} failed: {cause}", "gh auth status")
    return ended.output.decode(errors="replace")


def _unexpected() -> Refused:
    return Refused("gh", "gh gave an answer that can't be read", "upgrade gh")
