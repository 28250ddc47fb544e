"""Where saga keeps its evidence, and the audit of all of it."""

import os
from pathlib import Path
from typing import NamedTuple

from team.audit.repo import Repo
from team.audit.runs import check_runs, collect_runs
from team.audit.saga import facts, leaks, leases, outcomes, spawns
from team.audit.scan import BadEvidence, Scan
from team.audit.strict import Store

_ADVICE = {
    "config-error": "fleet-doctor --help",
    "source-changed": "fleet-doctor (run it again once the fleet is quiet)",
    "cap-exceeded": "fleet-doctor (on a smaller store, or with a higher --max-records)",
}


class Stores(NamedTuple):
    """The two stores that all repositories share."""

    leases: Store
    runs: Store

    @staticmethod
    def at(leases: str | None = None, runs: str | None = None) -> "Stores":
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state"
        usual = os.environ.get("INFIQUETRA_FLEET_STATE_DIR") or f"{state}/infiquetra/fleet-leases"
        return Stores(
            _store("lease-store", leases, Path(usual)),
            _store("audit-store", runs, Path.home() / ".claude/delegation-audit"),
        )


def advise(error: BadEvidence) -> str:
    return _ADVICE.get(error.classification, spawns.ADVICE)


def examine(
    scan: Scan, repo: Repo, stores: Stores, worktrees: list[Path] | None, start: Path
) -> None:
    """Audit all of saga's stores.

    `worktrees` is git's list, None if that failed. `start` is the folder the user named.
    """
    caps, show = scan.caps, repo.show
    ledger = scan.collect("run-facts", show(facts.path_in(repo)), facts.collect_facts, scan, repo)
    registry = scan.collect(
        "lease-registry",
        show(leases.path_in(stores.leases)),
        leases.collect_leases,
        caps,
        repo,
        stores.leases,
    )
    runs = scan.collect(
        "audit-store", show(stores.runs.root / "runs"), collect_runs, caps, repo, stores.runs
    )
    rows = scan.collect("worktree-registries", outcomes.ROWS, outcomes.collect_rows, caps, repo)
    commits = scan.collect(
        "outcome-dispatch-events", outcomes.EVENTS, outcomes.collect_commits, scan, repo
    )
    leaks.check_worktrees(scan, repo, leaks.observe(scan, repo, worktrees, start), rows, registry)
    leaks.check_terminal_leases(scan, ledger, registry)
    spawns.check_spawns(scan, ledger, commits, registry)
    check_runs(scan, stores.runs, runs or [], spawns.ADVICE)


def _store(label: str, named: str | None, default: Path) -> Store:
    """The way to the root is resolved, but not the root itself, which must be no symlink."""
    path = Path(named or default)
    root = os.path.normpath(os.path.join(os.path.realpath(path.parent), path.name))
    return Store(label, Path(root), required=bool(named))
