"""Verbs on the way from a task to a release."""

from team.catalog import rights
from team.catalog.verb import DRY_RUN, FILE, SESSION, Option, Verb

_TASK = Option("task", "the task's name, which names its folder and its branch", required=True)
_REF = Option("ref", "one commit, or a range such as origin/main..HEAD", required=True)
_SINCE = Option(
    "--since", "skip this commit and its ancestors, instead of identity.since", value="ref"
)

VERBS: list[Verb] = [
    Verb(
        "worktree new",
        "make a folder and a branch for a task, and print the folder",
        _TASK,
        Option("--kind", "what {kind} stands for in workspace.branch", value="kind"),
        Option("--seat", "the seat that will work there", value="name", seat=True),
        DRY_RUN,
        SESSION,
        FILE,
        right=rights.NEW_WORKTREE,
        examples=("team worktree new fix-login", "team worktree new login --kind fix --seat alice"),
        tool=True,
    ),
    Verb(
        "worktree remove",
        "remove a task's folder, unless work would be lost; its branch is kept",
        _TASK,
        DRY_RUN,
        SESSION,
        FILE,
        right=rights.REMOVE_WORKTREE,
        examples=("team worktree remove fix-login --dry-run", "team worktree remove fix-login"),
        tool=True,
    ),
    Verb(
        "worktree list",
        "list the open worktrees, and the files rescued from removed ones",
        SESSION,
        FILE,
        right=rights.ANYONE,
        examples=("team worktree list --json",),
        target="worktree:list_",
        tool=True,
        falls_back=True,
    ),
    Verb(
        "worktree prune",
        "delete the ignored files that were rescued from removed worktrees",
        Option("task", "only this task's files"),
        DRY_RUN,
        FILE,
        right=rights.PRUNE,
        examples=("team worktree prune fix-login", "team worktree prune --dry-run"),
    ),
    Verb(
        "check",
        "check the signatures and forbidden patterns of commits and a pull request",
        _REF,
        Option("--pr", "also check this pull request body; - is stdin", value="file"),
        _SINCE,
        FILE,
        right=rights.ANYONE,
        examples=(
            "team check HEAD",
            "team check origin/main..HEAD --pr body.md --file .github/team.yaml",
        ),
    ),
    Verb(
        "commits check",
        "check the signatures and forbidden patterns of commits",
        _REF,
        _SINCE,
        FILE,
        right=rights.ANYONE,
        examples=("team commits check origin/main..HEAD",),
        target="check:run",
    ),
    Verb(
        "pr check",
        "check the signature and forbidden patterns of a pull request body",
        Option("file", "the body; - is stdin", dest="pr", required=True),
        FILE,
        right=rights.ANYONE,
        examples=("team pr check body.md", "gh pr view --json body -q .body | team pr check -"),
        target="check:run",
    ),
    Verb(
        "release check",
        "check that a version is published, tagged, released and in the changelog",
        Option("package@version", "a package under `releases`", dest="release", required=True),
        Option("--json", "print one JSON document"),
        FILE,
        right=rights.ANYONE,
        examples=("team release check beacon@1.4.0", "team release check @acme/ui@2.0.0 --json"),
        unreadable_exit=64,
        error_codes=True,
    ),
]
