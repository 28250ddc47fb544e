"""The refs under which the owner's repository keeps far work.

Below `refs/team/hosts/<host>/`, `heads/` and `tags/` show the clone as it was last seen, and
`kept/` has all that would otherwise be lost. `refs/team/drafts/` has the uncommitted work that a
folder starts with, if it is made anew.
"""

import re

from team.worktrees.repository import Repository


def of_host(host: str) -> str:
    return f"refs/team/hosts/{escaped(host)}"


def draft_of(root: Repository, folder: str) -> str | None:
    return root.run("rev-parse", "--verify", "--quiet", _of_draft(folder)).out or None


def set_draft(root: Repository, folder: str, draft: str | None) -> None:
    ref = _of_draft(folder)
    root.read("update-ref", *((ref, draft) if draft else ("-d", ref)))


def escaped(name: str) -> str:
    """`name` as a part of a ref, whatever characters it has."""
    return re.sub(r"[^A-Za-z0-9_/-]", lambda odd: f"%{ord(odd[0]):02X}", name)


def _of_draft(folder: str) -> str:
    return f"refs/team/drafts/{escaped(folder)}"
