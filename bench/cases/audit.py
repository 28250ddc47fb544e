"""`fleet-doctor` on a large clean store, against a script that only parses and hashes it."""

import hashlib
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

OUTCOMES = 10

FLOOR = """
import hashlib, json, os, sys
base = sys.argv[1]
def read(path):
    with open(path, "rb") as file:
        return json.loads(file.read())
with open(base + "/repo/.git/saga-run-facts/run-facts.jsonl", "rb") as file:
    for line in file:
        fact = json.loads(line)
        claimed = fact.pop("this_hash")
        body = json.dumps(fact, sort_keys=True, separators=(",", ":"))
        assert hashlib.sha256(body.encode()).hexdigest() == claimed
for outcome in os.scandir(base + "/repo/.git/saga-outcomes"):
    if os.path.exists(outcome.path + "/worktrees.json"):
        read(outcome.path + "/worktrees.json")
    with open(outcome.path + "/ledger.jsonl", "rb") as file:
        for line in file:
            json.loads(line)
if os.path.exists(base + "/lease/registry.json"):
    read(base + "/lease/registry.json")
for run in os.scandir(base + "/audit/runs"):
    for name in ("/manifest.json", "/result.json", "/receipt.json"):
        read(run.path + name)
"""


def floor_command(base: Path) -> list[str]:
    return [sys.executable, "-c", FLOOR, str(base)]


def doctor_command(base: Path, max_records: int = 10_000) -> list[str]:
    return [
        str(Path(sys.executable).with_name("fleet-doctor")),
        *("--repo-root", str(base / "repo"), "--lease-store", str(base / "lease")),
        *("--audit-store", str(base / "audit"), "--max-records", str(max_records)),
    ]


def build_store(base: Path, *, facts: int, runs: int, worktrees: int = 0) -> None:
    """Three facts make a settled dispatch. `base` must be resolved: rows hold absolute paths."""
    for folder in ("repo", "lease", "audit/runs"):
        (base / folder).mkdir(parents=True)
    subprocess.run(["git", "init", "-q", base / "repo"], check=True)
    common, dispatches = base / "repo/.git", range(facts // 3)
    _write(common / "saga-run-facts/run-facts.jsonl", _chained(_facts(dispatches)))
    for outcome in range(OUTCOMES):
        events = _events(dispatches[outcome::OUTCOMES])
        _write(common / f"saga-outcomes/o{outcome}/ledger.jsonl", events)
    for number in range(runs):
        for name, artifact in _artifacts(f"run-{number:06}").items():
            _write(base / f"audit/runs/run-{number:06}/{name}.json", [artifact])
    if worktrees:
        _lease_worktrees(base, worktrees)


def _canon(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def _hash(value: object) -> str:
    return hashlib.sha256(_canon(value).encode()).hexdigest()


def _write(path: Path, records: Iterable[dict]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        file.writelines(f"{_canon(record)}\n" for record in records)


def _handle(number: int) -> dict:
    return {"dispatch_id": f"dispatch-{number:06}", "unit_id": f"unit-{number:06}", "attempt": 1}


def _facts(dispatches: range) -> Iterator[dict]:
    for number in dispatches:
        step = _handle(number) | {"kind": "dispatch-settlement", "subplot_id": "lead"}
        unit = {"unit_id": step["unit_id"], "idempotency_key": _hash(number)[:32]}
        yield step | {"event": "manifest", "site": "outcome", "units": [unit]}
        yield step | unit | {"event": "spawn"}
        yield step | {"event": "settle", "reason": "ok", "evidence_sha256": _hash(unit)}


def _chained(facts: Iterable[dict]) -> Iterator[dict]:
    head = ""
    for fact in facts:
        fact |= {"schema": "run_fact.v1", "at": "2026-01-01T00:00:00Z", "prev_hash": head}
        head = _hash(fact)
        yield fact | {"this_hash": head}


def _events(dispatches: range) -> Iterator[dict]:
    for number in dispatches:
        event = {"kind": "dispatch", "key": f"dispatch:{number}", "at": "2026-01-01T00:00:00Z"}
        yield event | {"phase": "intent"}
        yield event | {"phase": "commit", "settlement": _handle(number)}


def _artifacts(run: str) -> dict[str, dict]:
    answer = {"artifact": "answer", "bytes": 900, "sha256": _hash(run), "empty": False}
    return {
        "manifest": {"execution_id": run, "disposition": "ran-as-requested"},
        "result": {"run_id": run, "status": "success", "summary": "reviewed " * 20},
        "receipt": {"schema": "bridge_receipt.v1", "run_id": run, "engine_id": "codex"}
        | {"variant": "default", "transport": "cli", "wall_time_s": 7.5, "bytes_produced": 900}
        | {"runner": {"pid": 4242, "argv": ["codex", "exec"], "exit_code": 0}}
        | {"output_attestation": answer | {"schema": "output_attestation.v1"}},
    }


def _lease_worktrees(base: Path, count: int) -> None:
    rows, leases = {}, {}
    home = {"repo_root": str(base / "repo"), "outcome_id": "o0"}
    for number in range(count):
        name, token = f"tree-{number:06}", {"fencing_sequence": number}
        (path := base / "repo/.saga-worktrees/o0" / name).mkdir(parents=True)
        rows[name] = home | dict.fromkeys(("branch", "owner", "shared_install_ref", "at"), "")
        rows[name] |= {"path": str(path), "lease": {"lease_id": name, "token": token}}
        leases[name] = token | {"pool": "worktree", "resource_ref": home | {"subplot_id": name}}
    _write(base / "repo/.git/saga-outcomes/o0/worktrees.json", [{"worktrees": rows}])
    _write(base / "lease/registry.json", [{"schema": "fleet_lease_registry.v1", "leases": leases}])
