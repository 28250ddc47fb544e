"""The hook as a CLI runs it. `tests/real_clis` has the CLIs' side."""

import json
import os
import subprocess
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

from team.agents import profiles, protocol, spool, tracking
from team.agents.protocol import Setup
from team.agents.signals import Signals, Turn
from team.host import connect, local
from team.lifecycle import conversations
from team.store.paths import Place

STATUS = {
    "session_id": "one",
    "cost": {"total_cost_usd": 0.5},
    "context_window": {"used_percentage": 7},
    "rate_limits": {"five_hour": {"used_percentage": 12, "resets_at": 4e9}},
}


@pytest.fixture
def launch(tmp_path, scratch_home):
    def launch(name, *words):
        here, home = str(tmp_path), str(scratch_home)
        setup = Setup(name, "launch-1", here, here, "", "beacon", home, here, list(words), home)
        setup = setup._replace(conversation=setup.launch)
        (tmp_path / protocol.SETUP_FILE).write_text(json.dumps(setup._asdict()))
        return setup

    return launch


def fire(setup, event):
    text = event if isinstance(event, bytes) else json.dumps(event).encode()
    done = subprocess.run(setup.hook, input=text, capture_output=True)
    return done.returncode, (done.stdout + done.stderr).decode()


def leave(setup, kind, event):
    """As a hook that only reports."""
    text = json.dumps(event, ensure_ascii=False).encode()
    done = subprocess.run(spool.line(setup, kind), shell=True, input=text, capture_output=True)
    time.sleep(0.015)  # a file's time is coarse, and no CLI is as quick as a test
    return done.returncode, (done.stdout + done.stderr).decode()


def tell(setup, event):
    """As the hook does, without its process."""
    tracking.hear(setup, protocol.load(setup.cli), event)
    return read(setup)


def read(setup):
    return tracking.read(Path(setup.scratch))


def message(identifier, words="apricots"):
    return f"Message from bob ({identifier}): {words} -- end of message {identifier}"


def prompted(setup, turn, words):
    ids = {"session_id": "one", "prompt_id": turn, "turn_id": turn}
    event = {"hook_event_name": "UserPromptSubmit", "transcript_path": str(record_of(setup))}
    return event | ids | {"prompt": words}


def stopped(turn, answer):
    ids = {"session_id": "one", "prompt_id": turn}
    return ids | {"hook_event_name": "Stop", "last_assistant_message": answer}


def record_of(setup):
    return Path(setup.config_folder, "projects/beacon/one.jsonl")


def stamp(seconds_ahead=0):
    return datetime.fromtimestamp(time.time() + seconds_ahead, UTC).isoformat()


def lines(*entries):
    return "".join(json.dumps(entry, separators=(",", ":")) + "\n" for entry in entries)


def append(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a") as opened:
        opened.write(text)


def events(*payloads):
    return lines(*({"timestamp": stamp(), "type": "event_msg", "payload": p} for p in payloads))


@pytest.mark.parametrize("name", ["claude-code", "codex", "opencode"])
@pytest.mark.parametrize("event", [b"\xff{", b"{}"])
def test_a_strange_event_leaves_a_line_and_does_not_reach_the_cli(launch, tmp_path, name, event):
    assert fire(launch(name), event) == (0, "")
    assert tracking.stored(tmp_path) == Signals()
    assert tracking.faults(tmp_path)[0].startswith(("KeyError at", "JSONDecodeError at"))


def test_a_hooks_fault_outlives_its_launch_and_quotes_no_prompt(launch, tmp_path, monkeypatch):
    fire(launch("claude-code"), {"hook_event_name": "UserPromptSubmit", "prompt": "apricots"})
    monkeypatch.setattr(local, "scratch_folder", lambda _: tmp_path)
    place = Place(tmp_path, tmp_path / "team.yaml")
    conversations.catch_up(place, connect.this_machine(), ["launch-1"])
    logged = place.log.read_text()
    assert "a hook failed: KeyError at claude_code/" in logged and "apricots" not in logged


def test_a_hook_that_outlives_its_launch_leaves_nothing(launch, tmp_path):
    setup = launch("claude-code")._replace(scratch=str(tmp_path / "gone"))
    assert fire(setup, stopped("1", "")) == leave(setup, "other", stopped("1", "")) == (0, "")
    assert not (tmp_path / "gone").exists()


def test_the_answer_is_kept_privately_and_the_prompt_not_at_all(launch, tmp_path):
    setup = launch("claude-code")
    fire(setup, prompted(setup, "1", message("a1")))
    assert read(setup).is_busy
    fire(setup, stopped("1", "brambles"))
    assert read(setup).turn_of("a1").text == "brambles" and not read(setup).is_busy
    assert (tmp_path / "signals.json").stat().st_mode & 0o077 == 0
    assert not any("apricots" in path.read_text() for path in tmp_path.glob("*.*"))


@pytest.mark.parametrize(
    "words",
    [
        "apricots",
        'apricots","session_id":"two',
        "apricots\\",
        "é\u2028\n.\n" + "apricots " * 100_000,
    ],
    ids=["plain", "a field", "a backslash", "long"],
)
def test_a_prompt_leaves_only_its_ids_in_the_spool(launch, tmp_path, words):
    setup = launch("claude-code")
    prompt = words + message("b2", message("a1")) + "\n" + words
    assert leave(setup, "prompt", prompted(setup, "1", prompt)) == (0, "")
    assert spool.names(tmp_path) and tracking.stored(tmp_path) == Signals()
    assert not any("apricots" in path.read_text() for path in tmp_path.glob("*.*"))
    said = read(setup)
    assert (said.conversation, said.last_turn.messages) == ("one", ("b2",))
    assert spool.names(tmp_path) == []


def test_events_that_waited_keep_their_order_and_their_times(launch):
    setup = launch("claude-code")
    row = {"type": "user", "message": {"content": "[Request interrupted]"}, "promptId": "1"}
    leave(setup, "prompt", prompted(setup, "1", message("a1")))
    append(record_of(setup), lines(row | {"timestamp": (escaped := stamp())}))
    leave(setup, "prompt", prompted(setup, "2", message("b2")))
    leave(setup, "other", stopped("2", "brambles"))
    ended_by = time.time()
    first, second = read(setup).turns
    assert (first.state, first.at) == ("interrupted", datetime.fromisoformat(escaped).timestamp())
    assert (second.messages, second.text) == (("b2",), "brambles") and second.at < ended_by


@pytest.mark.parametrize("resets", [4e9, None])
def test_a_limit_is_told_with_its_end_unless_the_transcript_stays_silent(
    launch, monkeypatch, resets
):
    setup = launch("claude-code")
    tell(setup, prompted(setup, "1", message("a1")))
    failure = stopped("1", "At the limit") | {"hook_event_name": "StopFailure"}
    assert tell(setup, failure | {"error": "rate_limit"}).last_turn.is_open
    if resets:
        row = {"isApiErrorMessage": True, "message": {"content": "At the limit"}}
        row["apiErrorParams"] = {"rate_limit_info": {"resetsAt": resets}}
        append(record_of(setup), lines(row | {"timestamp": stamp()}))
    else:
        later = time.time() + 2
        monkeypatch.setattr(time, "time", lambda: later)
    turn = read(setup).last_turn
    assert (turn.state, turn.text, turn.retry_at) == ("failed", "At the limit", resets)


def test_rollouts_that_grew_while_their_events_waited_are_read_from_each_prompt_on(launch):
    setup = launch("codex")
    for turn in ("a1", "b2"):
        rollout = record_of(setup).with_stem(turn)
        append(rollout, events({"type": "task_started", "turn_id": "of another seat"}))
        time.sleep(0.015)
        event = prompted(setup, turn, message(turn)) | {"transcript_path": str(rollout)}
        leave(setup, "prompt", event)
        leave(setup, "prompt", prompted(setup, "aside", "a title") | {"transcript_path": None})
        done = {"type": "task_complete", "turn_id": turn, "last_agent_message": turn * 100_000}
        append(rollout, events({"type": "user_message"}, done))
        time.sleep(0.015)
    turns = [(turn.messages, turn.state) for turn in read(setup).turns]
    assert turns == [(("a1",), "answered"), (("b2",), "answered")]


def test_a_spool_that_nobody_reads_stays_small_and_loses_nothing(launch, tmp_path):
    setup, sizes = launch("claude-code"), []
    for total in range(40):
        leave(setup, "status", STATUS | {"cost": {"total_cost_usd": total}})
        sizes.append(len(spool.names(tmp_path)))
    assert max(sizes) == 32 and read(setup).cost == 39


@pytest.mark.parametrize("step", [(tracking, "write_atomic"), (spool, "remove")])
def test_an_event_counts_once_though_its_reader_could_not_finish(launch, monkeypatch, step):
    setup = launch("claude-code")
    for total in (1, 2, 3):
        leave(setup, "other", STATUS | {"cost": {"total_cost_usd": total}})
    with monkeypatch.context() as patch:
        patch.setattr(*step, lambda *_: open("/"))  # noqa: SIM115
        assert read(setup).cost == 2
    assert read(setup).cost == 2


def test_half_an_event_is_waited_for_and_at_last_removed(launch, tmp_path):
    setup, file = launch("claude-code"), tmp_path / "event.1"
    file.write_text(json.dumps(stopped("1", "brambles")))
    assert read(setup).turns == () and file.exists()
    os.utime(file, (0, 0))
    assert read(setup).turns == () and not file.exists()


def test_the_users_status_line_runs_without_python_until_their_settings_change(launch, tmp_path):
    setup, file = launch("claude-code"), tmp_path / ".claude/settings.json"

    def own(word):
        return json.dumps({"statusLine": {"command": f"grep -q 'total_cost' && echo {word}"}})

    append(file, own("first"))
    os.utime(file, (0, 0))
    assert [leave(setup, "status", STATUS) for _ in range(3)] == [(0, "first\n")] * 3
    assert len(spool.names(tmp_path)) == 2
    file.write_text(own("second"))
    assert leave(setup, "status", STATUS) == (0, "second\n")
    file.unlink()
    assert leave(setup, "status", STATUS) == (0, "")
    file.write_text(own("third"))
    assert leave(setup, "status", STATUS) == (0, "third\n")


def test_an_answer_goes_to_its_own_message_and_not_to_one_that_it_quotes(launch):
    setup = launch("claude-code")
    tell(setup, prompted(setup, "1", message("a1")))
    tell(setup, prompted(setup, "2", message("b2", message("a1"))))
    said = tell(setup, stopped("2", "brambles"))
    assert (said.turn_of("a1").state, said.turn_of("b2").text) == ("interrupted", "brambles")


@pytest.mark.parametrize("order", ["hook first", "refusal first", "refusal first, and read"])
def test_a_refusal_counts_whichever_hook_is_quicker(launch, order):
    setup = launch("claude-code")
    ending = {"ending": {"reason": "no fruit here"}}
    row = {"content": message("b2"), "preventContinuation": True, "promptSubmitEnding": ending}
    if order.endswith("read"):
        tell(setup, prompted(setup, "1", message("a1")))
        tell(setup, stopped("1", "brambles"))
    if order == "hook first":
        tell(setup, prompted(setup, "2", message("b2")))
    append(record_of(setup), lines(row | {"timestamp": stamp()}))
    if order != "hook first":
        read(setup)
        tell(setup, prompted(setup, "2", message("b2")))
    turn = read(setup).turn_of("b2")
    assert (turn.state, turn.text) == ("refused", "no fruit here")
    assert tell(setup, prompted(setup, "3", message("c3"))).turn_of("c3").state == "submitted"


@pytest.mark.parametrize(("name", "is_busy"), [("claude-code", False), ("codex", True)])
def test_an_old_open_turn_counts_only_where_every_end_is_told(launch, tmp_path, name, is_busy):
    setup = launch(name)
    tracking.update(tmp_path, lambda said: said.with_turn(Turn("1", "running", time.time() - 60)))
    assert read(setup).is_busy == is_busy


def test_a_redrawn_status_line_makes_no_figure_fresher(launch):
    setup = launch("claude-code")
    first = tell(setup, STATUS)
    assert tell(setup, STATUS).quota_at == first.quota_at and first.quota[0].left == 88
    assert tell(setup, STATUS | {"cost": {"total_cost_usd": 0.6}}).quota_at > first.quota_at


def test_a_launch_counts_its_own_spend_through_a_resume_and_a_clear(launch):
    setup = launch("claude-code")
    totals = [("one", 2), ("one", 3), ("two", 0), ("two", 0.5), ("old", 9), ("old", 10)]
    statuses = (STATUS | {"session_id": s, "cost": {"total_cost_usd": c}} for s, c in totals)
    assert [tell(setup, status).cost for status in statuses] == [0, 1, 1, 1.5, 1.5, 2.5]


def test_the_projects_status_line_runs_only_where_claude_code_would_run_it(launch, tmp_path):
    (tmp_path / ".claude").mkdir()
    own = {"statusLine": {"type": "command", "command": "echo theirs"}}
    (tmp_path / ".claude/settings.json").write_text(json.dumps(own))
    assert fire(launch("claude-code"), {"a new": "shape"}) == (0, "theirs\n")
    assert fire(launch("claude-code", "--setting-sources=user"), STATUS) == (0, "")


@pytest.mark.parametrize(
    ("cli", "line", "variables", "withheld"),
    [
        ("claude-code", "/opt/bin/claude --model opus", {}, []),
        ("claude-code", "claude --settings=own.json", {}, ["status_line"]),
        ("claude-code", "claude-at-work", {}, ["status_line"]),
        ("claude-code", "claude --append-system-prompt-file own.md", {}, ["rules"]),
        ("codex", "codex -c model=x", {}, []),
        ("codex", "codex -c developer_instructions=terse", {}, ["rules"]),
        ("codex", "codex -c hooks.Stop=[]", {}, ["hooks"]),
        ("opencode", "opencode", {}, ["config_file"]),
        ("opencode", "opencode", {"OPENCODE_CONFIG_CONTENT": "{}"}, ["config_text"]),
        ("opencode", "opencode", {"OPENCODE_TUI_CONFIG": "own"}, ["config_file", "exit_status"]),
    ],
)
def test_a_flag_that_would_displace_the_users_is_withheld(
    launch, tmp_path, cli, line, variables, withheld
):
    added = protocol.load(cli).prepare(launch(cli, *line.split()), variables, tmp_path / "rules.md")
    assert list(added.withheld) == withheld
    assert {*withheld} <= {*profiles.load(cli).launch, *profiles.load(cli).integration}


@pytest.mark.parametrize("line", ["mine", "./mine", "bash mine.sh"])
@pytest.mark.parametrize(
    ("cli", "flag"),
    [("claude-code", "--append-system-prompt "), ("codex", "-c developer_instructions=")],
)
def test_the_instructions_that_a_launcher_gives_are_kept(launch, tmp_path, cli, flag, line):
    (tmp_path / line.split()[-1]).write_text(f'#!/bin/sh\nexec agent {flag}terse "$@"\n')
    added = protocol.load(cli).prepare(launch(cli, *line.split()), {"PATH": str(tmp_path)}, None)
    assert "rules" in added.withheld


@pytest.mark.parametrize(("line", "withheld"), [("claude", "folder"), ("mine", "status_line")])
def test_the_worktrees_folder_is_given_by_settings_or_else_by_flag(launch, line, withheld):
    added = protocol.load("claude-code").prepare(
        launch("claude-code", line)._replace(worktrees="/tasks"), {}, None
    )
    assert list(added.withheld) == [withheld] and '["/tasks"]' in added.files["settings.json"]


def test_a_limit_is_believed_until_it_resets_or_else_for_a_while():
    failed = Turn("1", "failed", at=1000)
    assert not Signals().is_past_limit and Signals(is_resumed=True).is_past_limit
    assert not Signals(turns=(failed,), now=1060).is_past_limit
    assert Signals(turns=(failed,), now=2000).is_past_limit
    assert Signals(turns=(failed._replace(retry_at=1045),), now=1046).is_past_limit
    assert not Signals(turns=(failed._replace(retry_at=9000),), now=2000).is_past_limit


def test_a_rollout_is_read_in_whole_lines_past_rows_of_unknown_shape(launch):
    setup = launch("codex")
    append(record_of(setup), events({"type": "task_started", "turn_id": "of an earlier launch"}))
    tell(setup, prompted(setup, "1", message("a1")))
    tell(setup, prompted(setup, "2", "a task") | {"agent_id": "a sub-agent"})
    done = {"type": "task_complete", "turn_id": "1", "last_agent_message": "done"}
    text = events({"type": "user_message"}, {"type": "token_count", "info": [1]}, None, done)
    append(record_of(setup), text[:-5])
    assert [turn.state for turn in read(setup).turns] == ["running"]
    append(record_of(setup), text[-5:])
    assert (read(setup).turn_of("a1").text, read(setup).conversation) == ("done", "one")


def test_one_models_limit_is_not_taken_for_the_accounts(launch):
    def bucket(name, used):
        weekly = {"used_percent": used, "window_minutes": 10080, "resets_at": 4e9}
        return {"type": "token_count", "rate_limits": {"limit_id": name, "secondary": weekly}}

    setup = launch("codex")
    tell(setup, prompted(setup, "1", "hello"))
    append(record_of(setup), events(bucket("codex", 97), bucket("codex_spark", 0)))
    assert [(quota.window, quota.left) for quota in read(setup).quota] == [("weekly", 3)]


@pytest.mark.parametrize(("hours", "window"), [(0, "session"), (72, "weekly")])
def test_a_limit_without_figures_is_dated_by_its_message(launch, hours, window):
    setup = launch("codex")
    reset = datetime.fromtimestamp(time.time() + hours * 3600)
    when = f"{reset:%b} {reset.day}th, {reset:%Y %I:%M %p}" if hours else f"{reset:%I:%M %p}"
    error = {"message": f"Try again at {when}.", "codex_error_info": "usage_limit_exceeded"}
    tell(setup, prompted(setup, "1", "hello"))
    append(record_of(setup), events({"type": "task_complete", "turn_id": "1", "error": error}))
    said = read(setup)
    assert 0 < said.last_turn.retry_at - reset.timestamp() <= 60
    assert [(quota.window, quota.left) for quota in said.quota] == [(window, 0)]


@pytest.mark.parametrize(
    ("theirs", "ahead", "found"), [("stop", 2, "after"), ("go", 60, "after"), ("go", 2, "launch-1")]
)
def test_geminis_chat_is_known_by_a_prompt_that_no_other_got(
    launch, scratch_home, theirs, ahead, found
):
    setup = launch("gemini")
    folder = scratch_home / ".gemini/tmp/beacon"
    os.utime(Path(setup.scratch, protocol.SETUP_FILE), (0, 0))
    prompts = {"launch-1": ("hi", 1), "after": ("go", 2), "other": (theirs, ahead)}
    log = []
    for chat, (text, seconds) in prompts.items():
        entry = {"type": "user", "content": [{"text": text}], "timestamp": stamp(seconds)}
        append(folder / f"chats/session-0-{chat}.jsonl", lines({"sessionId": chat}, entry))
        log.append(entry | {"sessionId": chat.replace("after", "launch-1"), "message": text})
    (folder / "chats/session-headless.jsonl").write_text(lines(entry))
    (folder / "logs.json").write_text(json.dumps(log))
    assert read(setup).conversation == found


def test_without_hooks_the_transcript_tells_each_turn(launch):
    def prompt(turn, ahead=1):
        said = {"message": {"content": message(turn)}, "timestamp": stamp(ahead)}
        return said | {"type": "user", "promptId": turn, "promptSource": "typed"}

    def reply(text, **more):
        said = {"id": "m", "model": "x", "stop_reason": "end_turn", "content": [{"text": text}]}
        return {"type": "assistant", "message": said, "timestamp": stamp(2), **more}

    setup = launch("claude-code")
    ending = {"ending": {"reason": "halted"}, "promptKept": True}
    stop = {"content": "", "preventContinuation": True, "promptSubmitEnding": ending}
    rows = [prompt("a0", ahead=-60), prompt("a1"), reply("one"), reply("two")]
    rows += [prompt("b2"), reply("API Error", isApiErrorMessage=True)]
    rows += [prompt("c3"), stop | {"timestamp": stamp(2)}]
    append(record_of(setup).with_stem(setup.launch), lines(*rows))
    assert [(*turn.messages, turn.state, turn.text) for turn in read(setup).turns] == [
        ("a1", "answered", "one\ntwo"),
        ("b2", "failed", "API Error"),
        ("c3", "refused", "halted"),
    ]


@pytest.mark.parametrize(
    ("bindings", "key"),
    [
        ({"ctrl+j": "chat:submit"}, "enter"),
        ({"Enter": "chat:newline", "ctrl+j": "chat:submit"}, "ctrl+j"),
        ({"enter": None, "f5": "chat:submit", "meta+return": "chat:submit"}, "alt+enter"),
        ({"enter": "chat:newline", "ctrl+x s": "chat:submit"}, None),
        ("no mapping", "enter"),
    ],
)
def test_the_submit_key_is_the_users_own(launch, scratch_home, bindings, key):
    blocks = [{"context": "Chat", "bindings": bindings}, {"context": "Select", "bindings": {}}]
    (scratch_home / "keybindings.json").write_text(json.dumps({"bindings": blocks}))
    assert read(launch("claude-code")).submit_key == key


@pytest.mark.parametrize("cli", ["claude-code", "qwen", "copilot"])
def test_a_new_prompt_cuts_off_a_turn_whose_end_was_never_told(launch, cli):
    setup = launch(cli)
    for at, identifier in enumerate(("aa", "bb"), start=1):
        stamp = at * 1000 if cli == "copilot" else datetime.now(UTC).isoformat()
        event = prompted(setup, identifier, message(identifier))
        said = tell(setup, event | {"timestamp": stamp, "sessionId": "one"})
    assert [said.turn_of(each).state for each in ("aa", "bb")] == ["interrupted", "submitted"]
