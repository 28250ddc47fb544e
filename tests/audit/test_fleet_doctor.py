import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import team
from bench.cases.audit import build_store, floor_command
from team.audit import main, strict
from team.audit.saga import facts
from tests.support import damage
from tests.support.saga import Fleet, chained, findings, fingerprint, sha

SCRIPT = Path(__file__).parents[2] / "bin/fleet-doctor"
FACTS = ".git/saga-run-facts/run-facts.jsonl"
REGISTRY = {"schema": "fleet_lease_registry.v1"}


def step(event, dispatch="d", attempt=1):
    unit = {"unit_id": "api", "idempotency_key": "k"}
    fact = {"kind": "dispatch-settlement", "event": event, "dispatch_id": dispatch}
    return fact | unit | {"attempt": attempt, "site": "outcome", "units": [unit, 7]}


def test_text_report(fleet):
    fleet.load("tree-stale-plain-folder")
    assert fleet.doctor(form="text").session == (
        """fleet doctor — fleet_doctor_report.v1
repo: repo
complete: true

sources:
  audit-store      absent           records=0 audit-store:runs
  git-repo         present          records=1 repo
  git-worktrees    present          records=1 git worktree list
  lease-registry   absent           records=0 lease-store:registry.json
  outcome-dispatch-events absent           records=0 saga-outcomes/*/ledger.jsonl
  run-facts        absent           records=0 .git/saga-run-facts/run-facts.jsonl
  worktree-registries absent           records=0 saga-outcomes/*/worktrees.json

findings:
  [leaked-resource] stale-worktree ship/old
    evidence: .saga-worktrees: the folder exists
    evidence: worktree-registries: no row
    owner: /outcome status

warnings:
  none

counts: sources=7 findings=1 evidence_errors=0
exit 1
"""
    )


def test_counts_and_digests(tmp_path):
    fleet = Fleet(tmp_path)
    for folder in (fleet.repo, fleet.lease):
        shutil.rmtree(folder)
    build_store(fleet.base, facts=6, runs=2, worktrees=3)
    subprocess.run(floor_command(fleet.base), check=True)
    outcomes = fleet.common / "saga-outcomes"
    rows = json.loads((outcomes / "o0/worktrees.json").read_text())["worktrees"]
    ledgers = [path.read_text().splitlines() for path in outcomes.glob("*/ledger.jsonl")]

    result = fleet.doctor()

    assert result.code == 0
    assert {s["kind"]: (s["record_count"], s["digest"]) for s in result.json["sources"]} == {
        "audit-store": (2, sha(["run-000000", "run-000001"])),
        "git-repo": (1, sha("repo")),
        "git-worktrees": (1, sha(["."])),
        "lease-registry": (3, sha((fleet.lease / "registry.json").read_bytes())),
        "outcome-dispatch-events": (2, sha(sorted(sha([*map(json.loads, x)]) for x in ledgers))),
        "run-facts": (6, sha((fleet.repo / FACTS).read_bytes())),
        "worktree-registries": (3, sha({f"o0/{name}": row for name, row in rows.items()})),
    }


def test_local_paths_are_shown_on_request(fleet):
    registry = fleet.write(fleet.lease / "registry.json", "{")
    report = fleet.doctor("--show-local-paths").json
    assert (report["repo"], findings(report)) == (
        str(fleet.repo),
        [("malformed-json", str(registry))],
    )


def test_a_store_named_by_way_of_the_repository_is_not_inside_it(fleet):
    fleet.write(fleet.lease / "registry.json", "{")
    report = fleet.doctor(cwd=fleet.repo, flags={"--lease-store": "../lease"}).json
    assert findings(report) == [("malformed-json", "lease-store:registry.json")]


def test_max_records_raises_record_and_byte_caps(fleet):
    fleet.write(fleet.repo / FACTS, chained(*[{}] * 10_001))
    fleet.write(fleet.lease / "registry.json", REGISTRY | {"padding": "x" * (8 << 20)})
    assert findings(fleet.doctor().json) == [
        ("cap-exceeded", FACTS),
        ("cap-exceeded", "lease-store:registry.json"),
    ]
    assert fleet.doctor("--max-records", "11000").code == 0


@pytest.mark.parametrize(
    ("folders", "subjects"),
    [
        ("audit/runs", ["audit-store:runs"]),
        ("repo/.saga-worktrees/ship", [".saga-worktrees"]),
        (
            "repo/.git/saga-outcomes",
            ["saga-outcomes/*/ledger.jsonl", "saga-outcomes/*/worktrees.json"],
        ),
    ],
)
def test_a_count_may_equal_its_cap(fleet, folders, subjects):
    for name in "abc":
        (fleet.base / folders / name).mkdir(parents=True)
    assert fleet.doctor("--max-records", "3").json["complete"]
    over = fleet.doctor("--max-records", "2")
    assert findings(over.json) == [("cap-exceeded", subject) for subject in subjects]


def test_findings_past_the_cap_make_the_report_incomplete(fleet):
    fleet.write(
        fleet.repo / FACTS,
        chained(step("manifest"), *(step("spawn", attempt=n) for n in range(10_001))),
    )
    result = fleet.doctor("--max-records", "20000")
    report = result.json
    assert (result.code, report["complete"], len(report["warnings"])) == (2, False, 1)
    assert (report["counts"]["findings"], report["counts"]["evidence_errors"]) == (10_000, 0)


def test_an_oversized_report_is_withheld(fleet):
    fleet.write(fleet.repo / FACTS, chained(step("settle", dispatch="d" * (16 << 20))))
    result = fleet.doctor()
    assert (result.out, result.code, json.loads(result.err)["complete"]) == ("", 2, False)


def test_an_internal_failure_shows_no_traceback_or_path(fleet, monkeypatch):
    monkeypatch.setattr(main, "locate", lambda *_: open(fleet.base / "secret"))  # noqa: SIM115
    result = fleet.doctor()
    assert (result.out, result.code) == ("", 2)
    assert json.loads(result.err)["warnings"] == ["the audit itself failed with FileNotFoundError"]


def test_without_git(fleet):
    report = fleet.doctor(env={"PATH": str(fleet.home)}).json
    assert (report["repo"], report["sources"]) == ("<unresolved>", [])
    assert findings(report) == [("config-error", "git rev-parse")]


def test_a_ledger_that_grows_during_the_read(fleet, monkeypatch):
    path = fleet.write(fleet.repo / FACTS, chained({}))

    def hash_while_a_writer_appends(fact):
        with path.open("a") as file:
            file.write('{"half')
        return sha(fact)

    monkeypatch.setattr(facts, "digest_of", hash_while_a_writer_appends)
    assert findings(fleet.doctor().json) == [("source-changed", FACTS)]


def test_a_registry_that_is_replaced_during_the_read(tmp_path, monkeypatch):
    path, draft, read = tmp_path / "registry", tmp_path / "draft", os.read
    path.write_text("{}")
    draft.write_text("{}")
    monkeypatch.setattr(os, "read", lambda *what: draft.replace(path) and read(*what))
    with pytest.raises(strict.BadEvidence, match="changed while"):
        strict.read_bytes(path, "registry", 99)


def test_a_socket_is_no_regular_file(fleet):
    with chdir(fleet.lease), socket.socket(socket.AF_UNIX) as listener:
        listener.bind("registry.json")
    assert findings(fleet.doctor().json) == [("nonregular-file", "lease-store:registry.json")]


def test_a_store_of_another_user(fleet, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    assert findings(fleet.doctor().json) == [
        ("unsafe-path", "audit-store"),
        ("unsafe-path", "lease-store"),
    ]


def test_a_lease_matches_the_first_spawn_that_fits(fleet):
    spawns = step("spawn", "early", 2), step("spawn", "d2", 1)
    fleet.write(
        fleet.repo / FACTS, chained(step("manifest", "early"), step("manifest", "d2"), *spawns)
    )
    lease = {"pool": "agent", "resource_ref": {"logical_unit_id": "outcome:ship:api:d2"}}
    fleet.write(fleet.lease / "registry.json", REGISTRY | {"leases": {"L": lease}})
    assert findings(fleet.doctor().json) == [
        ("phantom-spawn-fact", "d2:api:1"),
        ("unsettled-spawn", "early:api:2"),
    ]


def test_a_worktree_of_a_bare_repository_is_its_own_root(fleet):
    fleet.git("clone", "--bare", ".", "../bare.git")
    fleet.git("-C", "../bare.git", "worktree", "add", "--detach", "../side")
    report = fleet.doctor(flags={"--repo-root": fleet.base / "side"}).json
    assert (report["repo"], report["findings"]) == ("side", [])


def test_the_command_needs_no_library_repeats_itself_and_writes_no_bytecode(fleet):
    fleet.load("mixed-all-diseases")
    without_bytecode = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(team.__file__).parent, fleet.base / "lib/team", ignore=without_bytecode)
    before = fingerprint(fleet.base)
    first, second = (
        subprocess.run(
            [sys.executable, "-S", SCRIPT, "--audit-store", fleet.audit],
            cwd=fleet.repo,
            env=fleet.env | {"PYTHONPATH": str(fleet.base / "lib"), "PYTHONHASHSEED": seed},
            capture_output=True,
        )
        for seed in "12"
    )
    assert (first.returncode, first.stderr, first.stdout) == (1, b"", second.stdout)
    assert fingerprint(fleet.base) == before


def test_the_auditor_imports_nothing_else_of_ours():
    listing = "import sys, team.audit.main; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", listing], text=True).split()
    assert {name.split(".")[1] for name in modules if name.startswith("team.")} == {"audit"}


def test_no_single_damage_crashes_or_hangs_it(fleet):
    for case in ("spawn-accounted", "tree-registered-and-leased", "run-with-receipts"):
        fleet.load(case)
    files = sorted(fleet.base.rglob("*.json*"))

    @settings(max_examples=300)
    @given(st.sampled_from(files), damage.injuries, damage.numbers)
    def survives(path, injure, number):
        content = path.read_bytes()
        injure(path, number)
        result = fleet.doctor()
        damage.mend(path, content)
        assert (result.err, result.json["complete"]) == ("", result.code != 2)

    survives()
