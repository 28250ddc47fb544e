"""The hook as a CLI runs it. `tests/real_clis` has the CLIs' side."""

import json
import os
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from team.agents import protocol, signals
from team.agents.claude_code import integration as claude_code
from team.agents.codex import integration as codex
from team.agents.codex.rollouts import Rollout
from team.agents.gemini import integration as gemini
from team.agents.opencode import integration as opencode
from team.agents.protocol import Setup
from team.agents.signals import Signals
from team.screens.quota import Quota

STATUS = {
    "cost": {"total_cost_usd": 0.5},
    "context_window": {"used_percentage": 7},
    "rate_limits": {"five_hour": {"used_percentage": 12, "resets_at": 4e9}},
}


@pytest.fixture
def launch(tmp_path, scratch_home):
    def launch(name, *words):
        here, home = str(tmp_path), str(scratch_home)
        setup = Setup(name, "launch-1", here, here, "", "beacon", home, here, list(words), home)
        (tmp_path / protocol.SETUP_FILE).write_text(json.dumps(setup._asdict()))
        return setup

    return launch


def fire(setup, event):
    text = event if isinstance(event, bytes) else json.dumps(event).encode()
    done = subprocess.run(setup.hook, input=text, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


@pytest.mark.parametrize("name", ["claude_code", "opencode"])
@pytest.mark.parametrize("event", [b"", b"\xff{", b"[]", b"{}"])
def test_a_strange_event_is_passed_over_in_silence(launch, tmp_path, name, event):
    assert fire(launch(name), event) == (0, "")
    assert signals.in_folder(tmp_path) == Signals()


def test_a_hook_that_outlives_its_launch_leaves_nothing(launch, tmp_path):
    setup = launch("claude_code")._replace(scratch=str(tmp_path / "gone"))
    assert fire(setup, {"hook_event_name": "Stop"}) == (0, "")
    assert not (tmp_path / "gone").exists()


def test_the_answer_is_kept_privately_and_the_prompt_not_at_all(launch, tmp_path):
    setup = launch("claude_code")
    fire(setup, {"hook_event_name": "UserPromptSubmit", "prompt": "apricots"})
    assert signals.in_folder(tmp_path).turn == "working"
    fire(setup, {"hook_event_name": "Stop", "last_assistant_message": "brambles"})
    assert signals.in_folder(tmp_path).answer == "brambles"
    assert (tmp_path / "signals.json").stat().st_mode & 0o077 == 0
    assert not any("apricots" in path.read_text() for path in tmp_path.iterdir())


def test_a_turn_with_no_end_is_not_believed_for_long():
    assert Signals("working", time.time()).has_just_begun
    assert not Signals("working", time.time() - 60).has_just_begun
    assert not Signals("working", time.time() + 60).has_just_begun


def test_a_redrawn_status_line_makes_no_figure_fresher(launch, tmp_path):
    setup = launch("claude_code")
    fire(setup, STATUS)
    first = signals.in_folder(tmp_path)
    fire(setup, STATUS)
    assert signals.in_folder(tmp_path) == first and first.quota[0].left == 88
    fire(setup, STATUS | {"cost": {"total_cost_usd": 0.6}})
    assert signals.in_folder(tmp_path).quota_at > first.quota_at


def test_the_projects_status_line_runs_only_where_claude_code_would_run_it(launch, tmp_path):
    (tmp_path / ".claude").mkdir()
    own = {"statusLine": {"type": "command", "command": "echo theirs"}}
    (tmp_path / ".claude/settings.json").write_text(json.dumps(own))
    assert fire(launch("claude_code"), {"a new": "shape"}) == (0, "theirs\n")
    assert fire(launch("claude_code", "--setting-sources=user"), STATUS) == (0, "")


@pytest.mark.parametrize(
    ("cli", "line", "variables", "withheld"),
    [
        (claude_code, "/opt/bin/claude --model opus", {}, []),
        (claude_code, "claude --settings=own.json", {}, ["status_line"]),
        (claude_code, "claude-at-work", {}, ["status_line"]),
        (claude_code, "claude --append-system-prompt-file own.md", {}, ["rules"]),
        (codex, "codex -c model=x", {}, []),
        (codex, "codex -c developer_instructions=terse", {}, ["rules"]),
        (opencode, "opencode", {}, ["config_file"]),
        (opencode, "opencode", {"OPENCODE_CONFIG_CONTENT": "{}"}, ["config_text"]),
    ],
)
def test_a_flag_that_would_displace_the_users_is_withheld(
    launch, tmp_path, cli, line, variables, withheld
):
    added = cli.prepare(launch("any", *line.split()), variables, tmp_path / "rules.md")
    assert list(added.withheld) == withheld


@pytest.mark.parametrize(("line", "withheld"), [("claude", "folder"), ("mine", "status_line")])
def test_the_worktrees_folder_is_given_by_settings_or_else_by_flag(launch, line, withheld):
    added = claude_code.prepare(launch("any", line)._replace(worktrees="/tasks"), {}, None)
    assert list(added.withheld) == [withheld] and '["/tasks"]' in added.files["settings.json"]


def test_a_limit_is_believed_for_a_while_or_until_its_window_resets():
    now = time.time()
    assert not Signals().is_past_limit and not Signals("ended", now - 60).is_past_limit
    old = Signals("ended", now - 3600, quota_at=now - 3600)
    assert old._replace(quota=(Quota("openai", "weekly", 40, 9e4),)).is_past_limit
    assert old._replace(quota=(Quota("openai", "session", 0, 3000),)).is_past_limit
    assert not old._replace(quota=(Quota("openai", "session", 0, 7200),)).is_past_limit


def stamp(seconds_ahead):
    return datetime.fromtimestamp(time.time() + seconds_ahead, UTC).isoformat()


def lines(*entries):
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)


@pytest.mark.parametrize(("source", "heard"), [("cli", "one"), ({"subagent": {}}, None)])
def test_a_rollout_is_read_once_in_whole_lines_and_never_a_sub_agents(tmp_path, source, heard):
    turn = [{"type": "task_started"}, {"type": "task_complete", "last_agent_message": "done"}]
    events = ({"timestamp": stamp(0), "type": "event_msg", "payload": each} for each in turn)
    text = lines({"payload": {"id": "one", "source": source}}, *events)
    rollout = Rollout(file := tmp_path / "rollout-one.jsonl")
    file.write_text(text[:-5])
    assert codex.report_of(rollout.news()).conversation == heard
    file.write_text(text)
    assert codex.report_of(rollout.news()).signals.get("answer") == (heard and "done")
    assert rollout.news() == []


@pytest.mark.parametrize(
    ("theirs", "ahead", "found"), [("stop", 2, "after"), ("go", 60, "after"), ("go", 2, "before")]
)
def test_geminis_chat_is_known_by_a_prompt_that_no_other_got(
    launch, scratch_home, theirs, ahead, found
):
    setup = launch("gemini")._replace(conversation="before")
    folder = scratch_home / ".gemini/tmp/beacon"
    (folder / "chats").mkdir(parents=True)
    os.utime(Path(setup.scratch, protocol.SETUP_FILE), (0, 0))
    prompts = {"before": ("hi", 1), "after": ("go", 2), "other": (theirs, ahead)}
    log = []
    for chat, (text, seconds) in prompts.items():
        entry = {"type": "user", "content": [{"text": text}], "timestamp": stamp(seconds)}
        (folder / f"chats/session-{chat}.jsonl").write_text(lines({"sessionId": chat}, entry))
        log.append(entry | {"sessionId": chat.replace("after", "before"), "message": text})
    (folder / "chats/session-headless.jsonl").write_text(lines(entry))
    (folder / "logs.json").write_text(json.dumps(log))
    assert gemini.unreported(setup) == found
