"""The rules for `leaked-resource`: worktrees, their registry rows and their leases must agree."""

import os
import stat
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from team.audit.canon import Record
from team.audit.repo import Repo
from team.audit.saga.facts import RunFacts
from team.audit.saga.leases import NO_REGISTRY, Registry
from team.audit.saga.outcomes import RowKey
from team.audit.scan import LEAKED, BadEvidence, Scan, ScanCaps
from team.audit.strict import entries_of, has_folder, is_safe_name

MANAGED = ".saga-worktrees"
_OUTCOME = "/outcome status"
_BROKER = "lease-broker inspect"
_TEARDOWN = "B8 status/recover"


class SeenWorktrees(NamedTuple):
    """The worktrees that git and the disk show, and whether that list is whole."""

    seen: dict[RowKey, str]  # with the witness
    whole: bool  # git and the disk both answered, so what is not seen is not there


def observe(scan: Scan, repo: Repo, worktrees: list[Path] | None, start: Path) -> SeenWorktrees:
    area = repo.root / MANAGED
    try:
        folders = _managed_folders(scan.caps, area)
    except BadEvidence as error:
        scan.reject(error)
        folders = None
    listed = (_below(area, path) for path in worktrees or [])
    seen = dict.fromkeys(folders or [], f"{MANAGED}: the folder exists")
    seen |= {(key[0], key[1]): "git-worktrees: listed" for key in listed if _is_key(key)}
    for folder in (start, Path()):
        with suppress(FileNotFoundError, ValueError):
            outcome, subplot, *_ = _below(area, folder.resolve())
            seen.pop((outcome, subplot), None)
    return SeenWorktrees(seen, whole=worktrees is not None and folders is not None)


def check_worktrees(
    scan: Scan,
    repo: Repo,
    observed: SeenWorktrees,
    rows: dict[RowKey, Record] | None,
    registry: Registry | None,
) -> None:
    if rows is None:
        return
    seen, whole = observed
    registry = registry or NO_REGISTRY

    def find(classification: str, key: RowKey, advice: str, *evidence: str) -> None:
        scan.find(LEAKED, classification, "/".join(key), advice, *evidence)

    for key in sorted(seen.keys() - rows.keys()):
        find("stale-worktree", key, _OUTCOME, seen[key], "worktree-registries: no row")
    for key, row in rows.items():
        if whole and key not in seen and not _is_folder(str(row["path"])):
            find("dangling-registry", key, _OUTCOME, "worktree-registries: a row with no worktree")
            continue
        if row["path"] != os.path.join(repo.root, MANAGED, *key):
            find("ownership-drift", key, _OUTCOME, "worktree-registries: not the managed path")
        if drift := _lease_drift(row.get("lease"), registry):
            find("ownership-drift", key, _BROKER, drift)
    for key, lease in _leased_keys(repo, registry).items():
        if whole and key not in rows and key not in seen:
            find("ownership-drift", key, _BROKER, f"lease-registry: {lease} has no row or worktree")


def check_terminal_leases(scan: Scan, facts: RunFacts | None, registry: Registry | None) -> None:
    """Report the leases that live on after something recorded their end."""
    facts, registry = facts or RunFacts(), registry or NO_REGISTRY
    find = partial(scan.find, LEAKED, "terminal-resource-open")
    for action, disposition in facts.dispositions.items():
        lease, run = facts.teardowns.get(action, (None, None))
        if disposition == "retained":
            scan.warnings.append(f"run-facts: team run {run} kept {lease} on purpose")
        elif disposition in ("released", "already-absent") and lease in registry.leases:
            find(lease, _TEARDOWN, f"run-facts: {disposition}", "lease-registry: still listed")
    held = Counter(str(lease.get("owner_id")) for lease in registry.leases.values())
    for owner in registry.closed_owners:
        if held[owner]:
            find(owner, _TEARDOWN, f"lease-registry: a closed owner holds {held[owner]} lease(s)")
    for fence in registry.fences.values():
        lease = str(fence.get("lease_id"))
        if fence.get("close_receipt") is not None and lease in registry.leases:
            find(lease, _BROKER, "lease-registry: still listed, though its fence is closed")


def _managed_folders(caps: ScanCaps, area: Path) -> list[RowKey]:
    def folders_in(parent: Path) -> list[str]:
        entries = entries_of(parent, MANAGED)
        return [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]

    keys: list[RowKey] = []
    for outcome in filter(is_safe_name, folders_in(area) if has_folder(area, MANAGED) else []):
        keys += filter(_is_key, ((outcome, subplot) for subplot in folders_in(area / outcome)))
        caps.check_count(len(keys), MANAGED)
    return keys


def _below(area: Path, path: Path) -> tuple[str, ...]:
    return path.relative_to(area).parts if path.is_relative_to(area) else ()


def _is_key(names: tuple[str, ...]) -> bool:
    return len(names) == 2 and all(map(is_safe_name, names)) and names[1] != "_shared-install"


def _is_folder(path: str) -> bool:
    with suppress(OSError, ValueError):
        return stat.S_ISDIR(os.lstat(path).st_mode)
    return False


def _lease_drift(claim: object, registry: Registry) -> str | None:
    if not (isinstance(claim, dict) and registry.present):
        return None
    name, token = str(claim.get("lease_id")), claim.get("token")
    if name not in registry.leases:
        return f"lease-registry: has no lease {name}"
    sequence = token.get("fencing_sequence") if isinstance(token, dict) else None
    if sequence != registry.leases[name].get("fencing_sequence"):
        return f"lease-registry: {name} has another fencing sequence than the row"
    return None


def _leased_keys(repo: Repo, registry: Registry) -> dict[RowKey, str]:
    return {
        (str(resource.get("outcome_id")), str(resource.get("subplot_id"))): lease
        for lease, resource in registry.resources("worktree")
        if resource.get("repo_root") == str(repo.root)
    }
