"""Reading tokens from records that repeat, are cut short, or are written anew."""

import json
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

from team.agents import meter, protocol, records, spending, tracking
from team.agents.protocol import Setup
from team.agents.signals import Signals

ID = "0" * 36


@pytest.fixture
def launch(tmp_path):
    def launch(cli, *files):
        here = str(tmp_path)
        setup = Setup(cli, ID, here, here, "", "beacon", here, here, [], here, conversation=ID)
        (tmp_path / protocol.SETUP_FILE).write_text(json.dumps(setup._asdict()))
        os.utime(tmp_path / protocol.SETUP_FILE, (1000, 1000))
        tracking.update(tmp_path, lambda _: records.having_held(Signals(), *map(str, files)))
        return setup

    return launch


def append(file, *rows):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as stream:
        for row in rows:
            stream.write(row if isinstance(row, str) else json.dumps(row, separators=",:") + "\n")


def stamp(at=2000):
    return {"timestamp": datetime.fromtimestamp(at, UTC).isoformat()}


def reply(name, output=40, at=2000, model="opus"):
    usage = {"input_tokens": 7, "output_tokens": output, "cache_read_input_tokens": 100}
    message = {"id": name, "model": model, "usage": usage}
    return {"type": "assistant", "message": message, **stamp(at)}


def counts(setup, bookmark=""):
    return {spend.id: spend.counts for spend in meter.uncounted(Path(setup.scratch), bookmark)}


def test_claude_codes_last_row_counts_in_every_conversation_and_subagent(launch, tmp_path):
    first, second = tmp_path / "projects/p/one.jsonl", tmp_path / "projects/p/two.jsonl"
    setup = launch("claude-code", first, second)
    append(first, reply("before", at=999), reply("a", 1), reply("a"))
    append(first, reply("made up", model="<synthetic>"), reply("odd", "many"), reply("less", -1))
    append(first, '{"input_tokens": cut\n', '["input_tokens"]\n', reply("\ud800"))
    append(second, reply("b"))
    append(tmp_path / "projects/p/one/subagents/agent-1.jsonl", reply("a"), reply("c"))
    assert counts(setup) == dict.fromkeys("abc", (7, 40, 100, 0))
    assert tracking.faults(tmp_path) == []


def test_each_line_is_read_once_unless_the_file_is_written_anew(launch, tmp_path):
    launch("claude-code", file := tmp_path / "projects/p/one.jsonl")
    text = json.dumps(reply("last")) + "\n"
    append(file, *(reply(str(n)) for n in range(2500)), text[:50])
    first = meter.read(tmp_path, "")
    second = meter.read(tmp_path, first.bookmark)
    assert (len(first.spends), first.has_more, len(second.spends)) == (2000, True, 500)
    assert meter.read(tmp_path, second.bookmark) == ([], second.bookmark, False)
    append(file, text[50:])
    third = meter.read(tmp_path, second.bookmark)
    assert [spend.id for spend in third.spends] == ["last"]
    file.write_text("")
    append(file, reply("anew"), "x" * 1_000_000 + "\n")
    assert [spend.id for spend in meter.read(tmp_path, third.bookmark).spends] == ["anew"]


def test_a_record_that_cannot_be_read_is_a_fault_and_hides_no_other(launch, tmp_path):
    setup = launch("claude-code", bad := tmp_path / "bad.jsonl", good := tmp_path / "good.jsonl")
    bad.symlink_to(bad)
    append(good, reply("a"), reply("a", 1))
    assert counts(setup) == {"a": (7, 40, 100, 0)}
    assert tracking.faults(tmp_path)[0].startswith("OSError")


def test_codex_counts_requests_and_not_its_running_sums(launch, tmp_path):
    def request(name):
        usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 10}
        fields = {"response_id": name, "model": "gpt", "usage": usage, "thread_token_usage": usage}
        return {"type": "token_usage_record", "payload": fields, **stamp()}

    day = tmp_path / "sessions/2026/10/04"
    setup = launch("codex", root := day / f"rollout-0-{ID}.jsonl")
    append(root, request("a"), {"type": "event_msg", "payload": {"type": "token_count"}})
    append(day / "rollout-1-child.jsonl", {"session_id": ID}, request("a"), request("b"))
    append(day / "rollout-2-another.jsonl", {"session_id": "1" * 36}, request("c"))
    assert counts(setup) == dict.fromkeys("ab", (40, 10, 60, 0))


def test_without_a_cap_a_tool_calls_hook_starts_no_program(launch, tmp_path):
    setup = launch("claude-code")
    line = ["sh", "-xc", spending.gate_line(setup)]
    (traced,) = subprocess.run(line, capture_output=True, text=True).stderr.splitlines()
    assert traced.startswith("+ test ")
    meter.allow(tmp_path, spending.Allowance(ID, "", [spending.Remainder("Enough.", 0, None)]))
    verdict = json.loads(subprocess.run(line, capture_output=True).stdout)
    assert (verdict["continue"], verdict["stopReason"]) == (False, "Enough.")
