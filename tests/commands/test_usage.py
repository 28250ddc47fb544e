"""Budgets from a check's run to the gates, `usage` and `doctor`."""

import json
import os
import signal
import time

from team.approvals import overrides
from team.store.files import write_atomic
from team.store.paths import Place
from tests.support.sandbox import practice_seat, wait_for

PLAN = {"kind": "subscription", "reserve": "10%"}
QUOTA = '#!/bin/sh\nenv > ~/environment\necho "token-in-stderr" >&2\ncat ~/quota\n'


def with_check(box, output, account=PLAN):
    box.program("quota", QUOTA)
    set_output(box, output)
    budgets = {"check_every": "0.5s", "accounts": {"practice": account | {"check": "quota"}}}
    return {"budgets": budgets}


def set_output(box, output):
    (box.home / "next").write_text(output)
    (box.home / "next").rename(box.home / "quota")


def test_nothing_to_show(box):
    box.declare("a")
    assert box.team("usage").session == (
        "budgets: none declared, and no seat shows a quota\nseats: none is running\nexit 0\n"
    )


def test_a_check_feeds_the_marks_the_rows_and_the_gate(box):
    box.up("a", practice_seat("b", stopped=True), **with_check(box, "weekly 60% used resets 3h\n"))
    wait_for(lambda: "budget: practice weekly is 60% used, past the 50% mark" in box.log)
    usage = box.team("usage", "--json").json
    expected = {"account": "practice", "window": "weekly", "left": 40, "used": 60, "reserve": 10}
    assert usage["budgets"][0].items() >= (expected | {"state": "fresh", "inside": False}).items()
    assert [seat["name"] for seat in usage["seats"]] == ["a"]

    set_output(box, "weekly 95% used resets 3h\n")
    shortage = "practice weekly left 5%, inside its 10% reserve"
    wait_for(lambda: f"budget: {shortage} (for the owner)" in box.log)
    refused = box.team("add", "b")
    assert refused.code == 1
    assert shortage in refused.session
    assert box.log.count("past the 50%") == 1


def test_money_at_its_floor(box):
    box.up("a", **with_check(box, "4.50 USD\n", {"kind": "spend", "floor": "5 USD"}))
    wait_for(lambda: "practice has 4.50 USD left, at or below its 5.00 USD floor" in box.log)
    assert "left 4.50 USD" in box.team("usage").out


def test_a_check_sees_no_secret_and_its_output_is_never_shown(box):
    box.declare("a", **with_check(box, "token-in-stdout\n"))
    doctor = box.team("doctor", env={"SECRET": "1"})
    assert "the check for practice printed something that broke the contract" in doctor.out
    assert "SECRET" not in (box.home / "environment").read_text()
    box.up()
    wait_for(lambda: "practice is unknown while seats run on it" in box.log)
    assert "token-in" not in doctor.session + box.log + str(box.state)


def test_a_check_that_changed_is_not_run(box):
    budgets = with_check(box, "")
    # It replaces itself, since an edit of ours could fall between a hash and its run.
    edited = box.program("edited", "#!/bin/sh\ntouch ~/ran\necho 'weekly 2% used'\n")
    box.program("quota", f"#!/bin/sh\nmv {edited} \"$0\"\necho 'weekly 1% used'\n")
    box.up("a", **budgets)
    wait_for(lambda: "the check for practice changed after approval and was not run" in box.log)
    assert box.team("usage", "--json").json["budgets"][0]["state"] == "unknown"
    assert not edited.exists() and not (box.home / "ran").exists()


def test_the_watch_of_another_session_stores_no_reading(box):
    box.declare("a", **with_check(box, "weekly 95% used\n"))
    watch = box.start("watch", "--session", "other")
    watch.expect("inside its 10% reserve")
    os.kill(watch.pid, signal.SIGTERM)
    assert watch.wait().code == 0
    assert "budgets" not in box.state


def test_two_status_lines_that_agree_count(box, monkeypatch):
    monkeypatch.setenv("HOME", str(box.home))
    box.declare("a", "b", budgets={"accounts": {"practice": PLAN}}, watch={"interval": "0.5s"})
    assert "no pattern can read this account" in box.team("doctor").out
    rule = "{account: practice, window: daily, match: 'Practice ([0-9]+)', left: '{1}%'}"
    overrides.path(Place(box.root, box.file)).write_text(
        f"format: 1\nprofiles: {{practice: {{quota: [{rule}]}}}}\n"
    )
    box.approve()
    box.up()
    wait_for(lambda: "practice daily left 1%, inside its 10% reserve" in box.log)
    assert box.team("usage", "--json").json["budgets"][0]["source"] == "status_line"


def test_what_a_cli_tells_of_itself(box):
    box.up("a", "b", budgets={"accounts": {"practice": PLAN}}, watch={"interval": "0.5s"})
    said = {"context_used": 41.6, "quota_at": time.time()}
    said["quota"] = [["practice", "session", 8, 7200]]
    scratch = box.home / ".local/state/team/run" / box.record("b")["launch"][:8]
    write_atomic(scratch / "signals.json", json.dumps(said))
    spend = {"id": "1", "at": time.time(), "model": "m", "input": 1200, "cost": 1.5}
    write_atomic(scratch / "spending.jsonl", json.dumps(spend) + "\n")
    lines = [" ".join(line.split()) for line in box.team("usage").out.splitlines()]
    assert lines[1].startswith("practice session left 8% used 92% resets in 1h5")
    assert lines[2:7] == [
        "seats:",
        "a practice context - cost -",
        "b practice context 42% used cost 1.50 USD",
        "used:",
        "seat input output cache read cache write tokens cost",
    ]
    assert "b 1,200 0 0 0 1,200 1.50 USD" in lines[7:]  # a has a row too, once it has been nudged
    wait_for(lambda: "practice session left 8%, inside its 10% reserve" in box.log)
