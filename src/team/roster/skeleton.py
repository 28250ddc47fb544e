"""The team file that `team init` writes."""

import json
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent

from team.roster import secrets
from team.roster.document import compose
from team.screens.profile import Profile
from team.store.paths import lobby, tilde

_TEXT = """\
# yaml-language-server: $schema={schema}
# After each change, run `team approve`. `team schema` describes every key.
format: 1
project: {project}
coordinator: lead              # the seat that hands out work
operator: lead                 # the seat that gets the watch's reports

trust:                         # the folders that seats may work in
  - {lobby}
  - {root}
  # - {worktrees}

workspace:
  mode: shared                 # seats work in this checkout
  protected: []                # [.] tells them not to switch, reset or commit in it
  # For a worktree per task, set `mode: worktree` and enable these and the last `trust` entry:
  # path: ../worktrees/{{repo}}/{{task}}
  # base: {branch}

seats:
{lead}
{second}
# multiplexer: tmux            # or herdr

# permissions: unattended      # adds the flags that skip every permission question

# env: [{key}]  # seats get no key or token that is not named here

# rules:
#   - Run the tests before each commit.

# identity:
#   humans: [you@example.com]  # authors whose commits need no signature
#   # `team check` skips this commit and all before it:
#   since: {head}

# limits:
#   temporary: 2

# watch:
#   idle_first: 10m

# budgets:
#   accounts:
#     {profile.vendor}: {{ kind: subscription, reserve: 10% }}
"""
_SEAT = """\
- role: {role}
  name: {name}
  label: {name}
  cli: {profile.cli}
  vendor: {profile.vendor}
  model: {profile.init.model:19} # a family, as in {family}; `launch` picks the model
  version: "0"               # any release; `team doctor` names the one that runs
  launch: {profile.init.launch}
"""


def skeleton(
    root: Path, profiles: Sequence[Profile], head: str | None, branch: str | None, schema: Path
) -> str:
    """The lead runs the first of `profiles`. A second seat, as a comment, runs the next if any."""
    profile, project = profiles[0], _project_name(root.name)
    return _TEXT.format(
        schema=schema.as_uri(),
        project=_scalar(project),
        lobby=tilde(lobby()),
        root=_scalar(str(root)),
        worktrees=_scalar(str(root.parent / "worktrees" / project)),
        branch=_scalar(branch) if branch and branch.isprintable() else "main",
        lead=indent(_seat("coordinator", "lead", profile), "  "),
        second=indent(_seat("implementer", "builder", profiles[:2][-1]), "  # "),
        profile=profile,
        key=next(iter(profile.provider_keys), "GH_TOKEN"),
        head=head or "<commit>",
    )


def _seat(role: str, name: str, profile: Profile) -> str:
    family = next(iter(profile.models.shown), profile.init.model)
    return _SEAT.format(role=role, name=name, profile=profile, family=family)


def _project_name(folder: str) -> str:
    """The nearest valid name, and never the one that no session may have."""
    letters = unicodedata.normalize("NFKD", folder).encode("ascii", "ignore").decode()
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", letters).lstrip("._-").rstrip("-")[:100]
    if secrets.credential_in(name):  # as `sk-learn-experiments` would seem to be
        return f"team-{name}"
    if name == "default":
        return "default-team"
    return name or "project"


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w/][\w./-]*", text) and compose(text).typed == text
    return text if is_plain else json.dumps(text, ensure_ascii=False)
