"""The hook as a CLI runs it. `tests/real_clis` has the CLIs' side."""

import json
import subprocess
import time

import pytest

from team.lifecycle import hooks
from team.lifecycle.hooks import Setup, claude_code, codex, opencode
from team.seats import signals
from team.seats.signals import Signals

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
        (tmp_path / hooks.SETUP_FILE).write_text(json.dumps(setup._asdict()))
        return setup

    return launch


def fire(setup, event):
    text = event if isinstance(event, bytes) else json.dumps(event).encode()
    done = subprocess.run(setup.hook, input=text, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


@pytest.mark.parametrize("name", ["claude_code", "codex", "opencode"])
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
