"""The lease broker's registry. A listed lease is live, whatever its expiry says."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from team.audit.canon import Record
from team.audit.repo import Repo
from team.audit.scan import BadEvidence, Collected, ScanCaps
from team.audit.strict import Store, has_store, parse_document, read_bytes

_SCHEMA = "fleet_lease_registry.v1"
_TABLES = ("leases", "closed_owner_admissions", "resource_fences")


class Registry(NamedTuple):
    """The leases that the broker lists."""

    leases: dict[str, Record]
    closed_owners: Record
    fences: dict[str, Record]
    present: bool = True

    def resources(self, pool: str) -> Iterator[tuple[str, Record]]:
        """Each lease of the pool, by id, with what it is a lease on."""
        for name, lease in self.leases.items():
            if lease.get("pool") == pool and isinstance(lease.get("resource_ref"), dict):
                yield name, lease["resource_ref"]


NO_REGISTRY = Registry({}, {}, {}, present=False)


def path_in(store: Store) -> Path:
    return store.root / "registry.json"


def collect_leases(caps: ScanCaps, repo: Repo, store: Store) -> Collected[Registry]:
    subject = repo.show(path_in(store))
    if not has_store(store, repo.show(store.root)):
        return Collected(NO_REGISTRY)
    if (data := read_bytes(path_in(store), subject, caps.size(8))) is None:
        return Collected(NO_REGISTRY)
    document = parse_document(data, subject)
    if not isinstance(document, dict) or document.get("schema") != _SCHEMA:
        raise BadEvidence("schema-skew", subject, f"schema is not {_SCHEMA}")
    for table in _TABLES:
        if not isinstance(document.setdefault(table, {}), dict):
            raise BadEvidence("schema-skew", subject, f"{table} is not an object")
    registry = Registry(*(document[table] for table in _TABLES))
    caps.check_count(len(registry.leases), subject)
    rows = (*registry.leases.values(), *registry.fences.values())
    if not all(isinstance(row, dict) for row in rows):
        raise BadEvidence("schema-skew", subject, "a lease or a fence is not an object")
    return Collected(registry, hashlib.sha256(data).hexdigest(), len(registry.leases))
