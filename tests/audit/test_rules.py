"""The rules of saga's stores that no recipe in `fixtures/audit-cases` reaches."""

import os

import pytest

from tests.support.saga import canon, chained, findings

FACTS = "repo/.git/saga-run-facts/run-facts.jsonl"
EVENTS = "repo/.git/saga-outcomes/ship/ledger.jsonl"
ROWS = "repo/.git/saga-outcomes/ship/worktrees.json"
LEASES = "lease/registry.json"
TREE = "repo/.saga-worktrees/ship/api/file"
RUN = "audit/runs/r1/"
RECEIPT = {"schema": "bridge_receipt.v1", "transport": "http"}
RECEIPT |= dict.fromkeys(("engine_id", "variant", "wall_time_s", "bytes_produced"))
RECEIPT |= {"runner": dict.fromkeys(("url", "status_code", "model"))}


def step(event, **fields):
    unit = {"unit_id": "api", "idempotency_key": "k"}
    fact = {"kind": "dispatch-settlement", "event": event, "dispatch_id": "d", "attempt": 1}
    return fact | unit | {"site": "workflow", "units": [unit]} | fields


def teardown(event, **fields):
    return {"kind": "teardown", "event": f"resource-{event}", "action_key": "k", **fields}


def commit(handle):
    return canon({"kind": "dispatch", "phase": "commit", "settlement": handle}) + "\n"


def registry(**leases):
    return {"schema": "fleet_lease_registry.v1", "leases": leases}


def agent(logical_id):
    return {"pool": "agent", "resource_ref": {"logical_unit_id": logical_id}}


def tree_lease(root="{repo}"):
    resource = {"repo_root": root, "outcome_id": "ship", "subplot_id": "api"}
    return {"pool": "worktree", "resource_ref": resource}


def rows(**fields):
    row = dict.fromkeys(("branch", "owner", "shared_install_ref", "at", "repo_root", "outcome_id"))
    return {"worktrees": {"api": row | {"path": "{repo}/.saga-worktrees/ship/api"} | fields}}


def at(path, suffix=""):
    return path.removeprefix("repo/") + suffix


SPAWNED = (step("manifest"), step("spawn"))
HANDLE = {"dispatch_id": "d", "unit_id": "api", "attempt": 1}
REGISTRY = "lease-store:registry.json"
BAD_RUN = [("delegation-evidence-error", "audit-store:runs/r1")]

# The files, the findings, and how many warnings.
CASES = {
    "a fact that is no object": ({FACTS: "[]\n"}, [("chain-broken", at(FACTS, "#1"))], 0),
    "a tail that is a number": ({FACTS: "7"}, [("chain-broken", at(FACTS, "#torn-tail"))], 0),
    "a tail cut inside a character": ({FACTS: [chained({}), {"hex": "22c3"}]}, [], 1),
    "facts with CRLF": ({FACTS: chained({}, {}).replace("\n", "\r\n")}, [], 0),
    "a fact nested too deep": ({FACTS: "[" * 129 + "\n"}, [("cap-exceeded", at(FACTS, "#1"))], 0),
    "a first fact with a past": (
        {FACTS: chained({"prev_hash": None})},
        [("chain-broken", at(FACTS, "#1"))],
        0,
    ),
    "units that are no array": (
        {FACTS: chained(step("manifest", units={}))},
        [("schema-skew", at(FACTS, "#1"))],
        0,
    ),
    "a boolean attempt": (
        {FACTS: chained(step("late-delivery", attempt=True))},
        [("schema-skew", at(FACTS, "#1"))],
        0,
    ),
    "a site that is an array": (
        {FACTS: chained(step("manifest", site=[], dispatch_id=None))},
        [("unsupported-site", "None")],
        0,
    ),
    "the last manifest counts": (
        {FACTS: chained(*SPAWNED, step("settle"), step("manifest", units=[]))},
        [("contradictory-identity", "d:api:1")],
        0,
    ),
    "a late delivery before its spawn": ({FACTS: chained(step("late-delivery"), *SPAWNED)}, [], 0),
    "a settle before its spawn": (
        {FACTS: chained(step("settle"), *SPAWNED)},
        [("contradictory-identity", "d:api:1"), ("phantom-spawn-fact", "d:api:1")],
        0,
    ),
    "no phantom while the events are unread": (
        {FACTS: chained(*SPAWNED), EVENTS: "7\n"},
        [("malformed-json", at(EVENTS, "#1"))],
        0,
    ),
    "no phantom while the leases are unread": (
        {FACTS: chained(*SPAWNED), LEASES: registry(L=7)},
        [("schema-skew", REGISTRY)],
        0,
    ),
    "unsettled even while the leases are unread": (
        {FACTS: chained(*SPAWNED), EVENTS: commit(HANDLE), LEASES: "[]"},
        [("schema-skew", REGISTRY), ("unsettled-spawn", "d:api:1")],
        0,
    ),
    "a tag with colons": (
        {FACTS: chained(*SPAWNED), LEASES: registry(L=agent("outcome:ship:api:a:b-1"))},
        [("unsettled-spawn", "d:api:1")],
        0,
    ),
    "an attempt with a leading zero": (
        {
            FACTS: chained(*SPAWNED, step("settle")),
            LEASES: registry(L=agent("outcome-dispatch:api:01")),
        },
        [("lease-without-spawn-fact", "outcome-dispatch:api:01")],
        0,
    ),
    "a handle that is no object": (
        {EVENTS: commit("d")},
        [("contradictory-identity", at(EVENTS, ":None"))],
        0,
    ),
    "events are parsed before they are used": (
        {EVENTS: commit("d") + "{\n"},
        [("malformed-json", at(EVENTS, "#2"))],
        0,
    ),
    "a whole event with no newline": (
        {EVENTS: commit(HANDLE) + "{}"},
        [("malformed-json", at(EVENTS, "#torn-tail"))],
        0,
    ),
    "a null table": ({LEASES: registry() | {"leases": None}}, [("schema-skew", REGISTRY)], 0),
    "a fence that is no object": (
        {LEASES: registry() | {"resource_fences": {"f": None}}},
        [("schema-skew", REGISTRY)],
        0,
    ),
    "only the last result of a teardown counts": (
        {
            FACTS: chained(
                teardown("attempt", resource_id="L"),
                teardown("result", disposition="released"),
                teardown("result", disposition="retained"),
            ),
            LEASES: registry(L={}),
        },
        [],
        1,
    ),
    "two rules with one triple": (
        {
            FACTS: chained(
                teardown("result", disposition="already-absent"),
                teardown("attempt", resource_id="L"),
            ),
            LEASES: registry(L={})
            | {"resource_fences": {"f": {"lease_id": "L", "close_receipt": False}}},
        },
        [("terminal-resource-open", "L")] * 2,
        0,
    ),
    "two leases on one lost worktree": (
        {LEASES: registry(L=tree_lease(), M=tree_lease())},
        [("ownership-drift", "ship/api")],
        0,
    ),
    "another repository's lease": ({LEASES: registry(L=tree_lease("{repo}/"))}, [], 0),
    "a row that is no object": ({ROWS: {"worktrees": {"a": 7}}}, [("schema-skew", at(ROWS))], 0),
    "a row with an unknown key": ({ROWS: rows(more=1)}, [("schema-skew", at(ROWS, ":api"))], 0),
    "a dangling row is checked no further": (
        {ROWS: rows(path="\0", lease={}), LEASES: registry()},
        [("dangling-registry", "ship/api")],
        0,
    ),
    "a path with a trailing slash": (
        {ROWS: rows(path="{repo}/.saga-worktrees/ship/api/"), TREE: ""},
        [("ownership-drift", "ship/api")],
        0,
    ),
    "no drift while the leases are unread": (
        {ROWS: rows(lease={}), TREE: "", LEASES: "\ufeff{}"},
        [("malformed-json", REGISTRY)],
        0,
    ),
    "nothing dangles while the folders are unread": (
        {ROWS: rows(), "repo/.saga-worktrees": ""},
        [("unsafe-path", ".saga-worktrees")],
        0,
    ),
    "runs is a file": ({"audit/runs": ""}, [("unsafe-path", "audit-store:runs")], 0),
    "a result that is no object": ({RUN + "result.json": "null"}, BAD_RUN, 0),
    "a fallback that launched": (
        {
            RUN + "manifest.json": {"disposition": "fell-back-to-claude"},
            RUN + "result.json": {"agy_launched": True},
        },
        [("claimed-without-receipt", "audit-store:runs/r1")],
        0,
    ),
    "an unknown disposition and a receipt": (
        {RUN + "manifest.json": {"disposition": []}, RUN + "receipt.json": RECEIPT},
        [],
        2,
    ),
    "an unknown disposition and an invalid receipt": (
        {RUN + "manifest.json": {"disposition": "later"}, RUN + "receipt.json": {}},
        BAD_RUN,
        1,
    ),
}


@pytest.mark.parametrize(("files", "found", "warnings"), CASES.values(), ids=CASES)
def test_rule(fleet, files, found, warnings):
    for name, content in files.items():
        if isinstance(content, dict):
            content = canon(content).replace("{repo}", os.fspath(fleet.repo))
        fleet.write(fleet.base / name, content)
    report = fleet.doctor().json
    assert (findings(report), len(report["warnings"])) == (found, warnings)


@pytest.mark.parametrize(
    "flaw",
    [{"transport": []}, {"run_id": " "}, {"receipt_emitter": 7}, {"external_tokens": True}],
)
def test_a_flawed_receipt(fleet, flaw):
    fleet.write(fleet.base / RUN / "receipt.json", RECEIPT | flaw)
    assert findings(fleet.doctor().json) == BAD_RUN
