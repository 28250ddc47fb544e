"""What is particular to herdr: its shells, its names, its restored panes and its socket."""

import json
import os
import pickle
import re
import shlex
import shutil
import signal
import socket
import stat
import subprocess
import sys
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from team.host import processes
from team.host.multiplexer import Failure, Unreachable, format_command
from team.host.mux.herdr import Herdr, client, launching, sessions
from team.host.mux.herdr.panes import NO_PROCESS, HerdrRecords, in_front
from team.store.paths import Place
from tests.support.herdr_double import VERSIONS, schemas
from tests.support.multiplexers import Bench
from tests.support.sandbox import wait_for

FIXTURES = Path(__file__).parents[1] / "fixtures/herdr"
REAL_PATH = os.environ["PATH"]
RC_FILES = {
    "sh": ".shrc",
    "bash": ".bashrc",
    "zsh": ".zshrc",
    "fish": ".config/fish/config.fish",
}
# Throws away what is typed. Where the rc file's commands run in front, nothing is.
DISCARD = (
    "import select, termios; select.select([0], [], [], 1); termios.tcflush(0, termios.TCIFLUSH)"
)


@pytest.fixture(params=VERSIONS)
def bench(request, box, monkeypatch):
    return Bench(box, monkeypatch, request.param, grace=0).start()


@pytest.fixture
def cold(box, monkeypatch):
    return Bench(box, monkeypatch, "0.8.2", grace=0)


def open_claude(bench, name="one"):
    """A witness that herdr takes for Claude Code."""
    claude = bench.box.bin / "claude"
    if not claude.exists():
        claude.symlink_to("witness")
    (pane,) = bench.open(bench.launch(name, f"claude {bench.box.base / name}"))
    return bench.until(pane, lambda seen: seen.agent_status == "idle")


def with_rc_file(bench, shell, text):
    if (path := shutil.which(shell, path=REAL_PATH)) is None:
        pytest.skip(f"no {shell} on PATH")
    rc_file = bench.box.home / RC_FILES[shell]
    rc_file.parent.mkdir(parents=True, exist_ok=True)
    rc_file.write_text(text)
    return bench.start(SHELL=path, ENV=str(rc_file), FROM_SERVER="leak")


@pytest.mark.parametrize("shell", RC_FILES)
def test_an_rc_file_that_discards_input_moves_and_exports_changes_nothing(cold, shell):
    discard = f"{sys.executable} -IS -c '{DISCARD}'"
    with_rc_file(cold, shell, f"{discard}\ncd /\nexport FROM_RC=leak PATH=/usr/bin:/bin\n")
    launch = cold.launch("one")

    (pane,) = cold.open(launch)

    report = cold.report("one")
    added = report["environment"].keys() - launch.environment.keys()
    assert {name for name in added if not name.startswith("HERDR_")} <= {
        *("TERM", "COLORTERM", "PWD", "OLDPWD", "SHLVL", "_", "__CF_USER_TEXT_ENCODING")
    }
    assert report["environment"]["HERDR_PANE_ID"] == pane.id
    assert report["environment"]["PATH"] == launch.environment["PATH"]
    assert report["folder"] == launch.folder
    cold.mux.press([(pane, "Q")])
    assert cold.ended(pane).exit_status == 3


def test_probes_that_a_slow_shell_kept_never_reach_the_program(cold):
    journal = cold.box.base / "herdr-requests.jsonl"
    with_rc_file(cold, "bash", f"until grep -q 'echo 3 ' {journal}; do sleep 0.05; done\n")

    (pane,) = cold.open("one")

    cold.mux.press([(pane, "x")])
    assert wait_for(lambda: cold.keys("one")) == b"x"


def test_one_slow_shell_holds_up_no_other(cold):
    other = cold.box.base / "two.json"
    wait = f"until [ -e {other} ]; do sleep 0.05; done"
    with_rc_file(cold, "bash", f"if [ $HERDR_PANE_ID = w1:p1 ]; then {wait}; fi\n")
    assert [pane.id for pane in cold.open("one", "two")] == ["w1:p1", "w2:p1"]


@pytest.mark.parametrize(
    ("rc", "cause"),
    [
        ("exec sleep 600", "its shell read no input within 1 s"),
        ("exit", "its shell exited at once"),
    ],
)
def test_a_shell_that_never_reads_is_a_failure_and_leaves_no_pane(cold, monkeypatch, rc, cause):
    if rc != "exit":
        monkeypatch.setattr(launching, "_SHELL_SECONDS", 1)
    with_rc_file(cold, "bash", rc)

    assert cold.mux.open([cold.launch("one")]) == [Failure(cause)]
    assert cold.mux.panes() == []


def test_open_returns_with_the_program_in_front(bench):
    assert all(pane.front for pane in bench.mux.open([bench.launch(name) for name in "abcd"]))


def test_an_environment_larger_than_a_pipe_arrives_whole(cold):
    values = {name: name * 50_000 for name in "ABC"}
    cold.start().open(cold.launch("one", **values))
    assert values.items() <= cold.report("one")["environment"].items()


def test_the_line_in_the_shells_history_launches_nothing(cold):
    (pane,) = cold.start().open("one")
    cold.mux.press([(pane, "Q")])
    cold.ended(pane)
    (cold.box.base / "one.json").unlink()
    typed = [entry["request"]["params"].get("text", "") for entry in cold.herdr.journal]

    line = next(text for text in typed if text.endswith("/script"))
    cold.herdr.call("pane.send_text", pane_id=pane.id, text=f"{line}; echo $?=status\n")

    wait_for(lambda: re.search(r"[1-9]\d*=status", cold.herdr.read(pane.id)))
    assert not (cold.box.base / "one.json").exists()


def test_a_launch_whose_opener_was_killed_has_ended(cold):
    with_rc_file(cold, "bash", "exec sleep 600")
    code = (
        "import pickle, sys; from team.host.mux.herdr import Herdr;"
        "place, launch = pickle.load(sys.stdin.buffer); Herdr(place, 'beacon').open([launch])"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE) as opener:
        opener.stdin.write(pickle.dumps((cold.place, cold.launch("one"))))
        opener.stdin.close()
        (pane,) = wait_for(lambda: [pane for pane in cold.mux.panes() if pane.tag])
        assert pane.exit_status is None
        opener.kill()

    assert cold.look(pane).exit_status == 137


def test_ctrl_c_ends_the_program_and_its_status_is_kept(cold):
    (pane,) = cold.start().mux.open([cold.launch("one", "sleep 600")])
    cold.until(pane, lambda seen: seen.programs == ("sleep",))
    cold.mux.press([(pane, "ctrl+c")])
    assert cold.ended(pane).exit_status == 130


def test_the_program_leads_its_own_job_and_is_resumed_if_suspended(cold):
    (pane,) = cold.start().open("one")
    pid = cold.report("one")["pid"]
    assert os.getpgid(pid) == pid

    os.kill(pid, signal.SIGTSTP)
    cold.herdr.call("pane.send_text", pane_id=pane.id, text="x")

    assert wait_for(lambda: cold.keys("one")) == b"x"
    cold.herdr.call("pane.send_text", pane_id=pane.id, text="Q")
    assert cold.ended(pane).exit_status == 3


@pytest.mark.parametrize(
    ("agent", "runner", "program", "front"),
    [
        (None, 20, 30, {30: ""}),
        ("claude", 20, None, {}),
        ("claude", None, None, {10: "claude"}),
        (None, None, None, {}),
    ],
)
def test_a_foreground_that_herdr_could_not_read_is_no_exit(agent, runner, program, front):
    assert in_front({"shell_pid": 10}, agent, runner, program) == front


def test_our_files_are_private_and_go_with_the_session(cold):
    cold.start().mux.hold({"KEY": "value"})
    cold.open("one")
    run = cold.box.home / ".local/state/team/run"
    assert {stat.S_IMODE(path.lstat().st_mode) for path in run.rglob("*")} == {0o600, 0o700}

    cold.mux.stop()

    assert list(run.iterdir()) == []


def test_held_values_end_with_a_killed_server(cold):
    server = cold.herdr.start()
    cold.mux.hold({"KEY": "value"})
    assert cold.mux.held() == {"KEY": "value"}
    server.kill()
    wait_for(lambda: cold.mux.held() == {})
    assert cold.mux.presence() == "stopped"


def test_the_shells_parent_goes_by_the_name_herdr(cold):
    (pane,) = cold.start().open("one")
    assert "herdr" in processes.describe(psutil.Process(pane.pid).ppid()).names


def test_an_agent_is_named_and_is_no_agent_once_it_has_left(bench):
    pane = open_claude(bench)
    assert (pane.agent, pane.agent_name) == ("claude", None)

    assert bench.mux.name_agents([(pane, "builder")]) == [None]
    assert bench.look(pane).agent_name == "builder"
    assert (
        "already used" in bench.mux.name_agents([(open_claude(bench, "two"), "builder")])[0].cause
    )

    bench.mux.press([(pane, "Q")])
    left = bench.ended(pane)
    assert (left.agent, left.agent_status, left.label) == (None, None, "one")


def test_an_agent_that_herdr_has_not_read_yet_has_no_status_to_report(box, monkeypatch):
    bench = Bench(box, monkeypatch, "0.8.2", grace=999).start()
    (box.bin / "claude").symlink_to("witness")
    (pane,) = bench.open(bench.launch("one", f"claude {box.base / 'one'}"))
    assert bench.until(pane, lambda seen: seen.agent).agent_status is None


@pytest.mark.parametrize(
    ("words", "status"), [("Esc to cancel", "blocked"), ("Would you like to? Say yes.", None)]
)
def test_a_question_in_an_old_answer_does_not_block_codex(cold, words, status):
    (cold.box.bin / "codex").symlink_to("witness")
    (pane,) = cold.start().open(cold.launch("one", f"codex {cold.box.base / 'one'}"))

    cold.draw("one", words)

    wait_for(lambda: cold.herdr.agents.get(pane.id, {}).get("agent_status") == "blocked")
    assert cold.look(pane).agent_status == status


def test_a_program_that_herdr_does_not_know_is_named_only_by_the_old_one(bench):
    (pane,) = bench.open("one")
    (failure,) = bench.mux.name_agents([(pane, "builder")])
    is_old = bench.mux.version() == "0.7.1"
    assert (failure is None, bench.look(pane).agent_name == "builder") == (is_old, is_old)


def test_an_agent_that_replaced_the_shell_is_in_front(cold):
    open_claude(cold.start())
    cold.herdr.call("workspace.create")
    cold.herdr.run("w2:p1", f"exec claude {cold.box.base / 'two'}")
    pane = cold.until(cold.mux.panes()[1], lambda seen: seen.agent)
    assert (pane.front, pane.tag) == ((pane.pid,), "")


SEAT_NAMES = st.from_regex(r"[A-Za-z0-9][A-Za-z0-9._-]{0,40}", fullmatch=True)


@given(st.sets(SEAT_NAMES, min_size=1, max_size=5))
def test_every_seat_gets_a_name_of_its_own_that_herdr_takes(seats):
    mux = Herdr(Place(Path("/project"), Path("/project/team.yaml")), "beacon")
    seats |= {seat.swapcase() for seat in seats}
    names = {seat: mux.agent_name(seat) for seat in seats}

    valid = re.compile(r"[a-z][a-z0-9_-]{0,31}").fullmatch
    assert all(map(valid, names.values()))
    assert all(name == seat for seat, name in names.items() if valid(seat))
    assert len(set(names.values())) == len(seats)


def test_restored_and_resumed_panes_carry_no_tag(bench):
    plain, resumed = open_claude(bench, "plain"), open_claude(bench, "resumed")
    conversation = {"source": "herdr:claude", "agent": "claude", "agent_session_id": "id"}
    bench.herdr.call("pane.report_agent_session", pane_id=resumed.id, **conversation)
    bench.herdr.stop()
    assert (bench.mux.presence(), bench.mux.panes()) == ("stopped", None)

    bench.herdr.start()

    first, second = bench.mux.panes()
    assert (first.id, first.label, first.tag, first.front) == (plain.id, "plain", "", ())
    assert (first.exit_status, second.id, second.tag) == (None, resumed.id, "")
    if bench.mux.version() == "0.7.1":  # listed as an idle agent, with no process yet
        assert (second.pid, second.agent, bench.look(second).capture) == (NO_PROCESS, None, None)
    else:
        assert bench.until(second, lambda seen: seen.agent).tag == ""
    assert bench.mux.close([plain, second]) == [None, None]
    assert [pane.id for pane in bench.mux.panes()] == [plain.id]


def test_another_project_in_the_same_session_sees_no_tag_of_ours(cold):
    cold.start().open("one")
    other = Herdr(Place(cold.box.home, cold.box.home / "team.yaml"), "beacon")
    assert [pane.tag for pane in other.panes()] == [""]


def test_a_repositorys_workspace_takes_its_worktrees_with_it():
    def tree(key, linked):
        return {"worktree": {"repo_key": key, "is_linked_worktree": linked}}

    workspaces = {"w1": tree("a", False), "w2": tree("a", True), "w3": tree("b", False), "w4": {}}
    listed = HerdrRecords({}, workspaces, {})
    assert [listed.opened_from(each) for each in workspaces] == [["w2"], [], [], []]


def test_looking_at_a_full_screen_agent_types_nothing(cold):
    cold.box.program("claude", f"#!{sys.executable} -IS\n{(FIXTURES / 'agent.py').read_text()}")
    (pane,) = cold.start().mux.open([cold.launch("one", "claude --log --alt")])
    pane = cold.until(pane, lambda seen: seen.agent_status == "idle" and seen.capture.title)
    assert pane.capture.title == "✳ stand-in"

    cold.mux.press([(cold.look(pane), "x")])

    assert wait_for((cold.box.home / "w1:p1.keys").read_bytes) == b"x"


def test_only_the_panes_that_are_looked_at_cost_requests(cold, monkeypatch):
    monkeypatch.setattr(client, "_REPEAT_AFTER", 60)
    panes = cold.start().open(*"abcde")

    def cost(call, *arguments):
        before = len(cold.herdr.requests)
        call(*arguments)
        return Counter(cold.herdr.requests[before:])

    lists = ["pane.list", "workspace.list", "agent.list"]
    by_id = ["pane.get", "workspace.list", "agent.get"]
    each = ["pane.read", "pane.process_info"]
    assert cost(cold.mux.panes) == Counter(lists)
    assert cost(cold.mux.look, [panes[0].id]) == Counter(by_id + each)
    assert cost(cold.mux.look, [pane.id for pane in panes]) == Counter(lists + each * 5)


def test_a_pane_is_the_same_in_the_list_as_when_asked_for_by_its_id(bench):
    pane = open_claude(bench)
    bench.mux.name_agents([(pane, "builder")])
    bench.open("two")

    by_id = bench.look(pane)

    assert by_id.agent_name == "builder"
    assert bench.mux.panes()[0] == by_id._replace(capture=None, programs=("claude",))


def test_an_idle_animation_holds_back_no_key(cold):
    (pane,) = cold.start().open("one")
    cold.draw("one", "\x1b[H\x1b[35mlistening ⠙")
    cold.showing(pane, "⠙")
    assert cold.mux.press([(pane, "x")]) == [None]


def test_a_read_that_the_server_sleeps_on_is_asked_again(box, monkeypatch):
    bench = Bench(box, monkeypatch, "0.8.2", late_every=2, late_by=600)
    bench.herdr.start()
    assert [bench.mux.presence() for _ in range(4)] == ["running"] * 4


def test_a_key_that_the_server_sleeps_on_is_sent_once(box, monkeypatch):
    bench = Bench(box, monkeypatch, "0.8.2", late_every=1).start()
    (pane,) = bench.open("one")
    bench.mux.press([(pane, "a"), (pane, "b")])
    wait_for(lambda: bench.keys("one") == b"ab")
    assert bench.herdr.requests.count("pane.send_keys") == 2


def test_a_paste_past_herdrs_limit_is_a_failure(cold):
    (pane,) = cold.start().open("one")
    assert cold.mux.paste([(pane, "é" * 2**19)]) == [Failure("herdr takes at most 1 MiB at once")]


def test_every_request_is_one_that_all_versions_have(cold):
    pane = open_claude(cold.start())
    cold.mux.hold({})
    cold.mux.look([cold.open("two")[0].id])
    cold.mux.name_agents([(pane, "one")])
    cold.mux.paste([(pane, "text")])
    cold.mux.press([(pane, "enter")])
    cold.mux.focus(pane)
    cold.mux.close([pane])

    refusal = next(line for line in (FIXTURES / "0.7.1/errors.jsonl").open() if "no.such" in line)
    assert set(cold.herdr.requests) <= set(re.findall(r"`([\w.]+)`", refusal))
    for version in schemas.SCHEMA_VERSIONS:
        schemas.check(version, "request", [entry["request"] for entry in cold.herdr.journal])


def test_the_spelled_commands_work_as_typed(bench):
    def typed(action, **words):
        words = {name: shlex.quote(word) for name, word in words.items()}
        subprocess.run(format_command(bench.mux, action, **words), shell=True, check=True)

    typed("open", folder=str(bench.box.root), label="by hand")
    typed("run", pane="w1:p1", command=f"witness {bench.box.base}/one")
    (pane,) = bench.mux.panes()
    assert bench.showing(pane, "second row").label == "by hand"
    typed("close", workspace="w1")
    assert bench.mux.panes() == []
    typed("stop")
    assert bench.mux.presence() == "stopped"
    typed("clear")
    assert bench.mux.presence() == "absent"


def test_the_default_session_has_no_option_and_is_never_stopped_for_good(box, monkeypatch):
    bench = Bench(box, monkeypatch, "0.8.2", session="default")
    assert format_command(bench.mux, "close", workspace="w1") == "herdr workspace close w1"
    assert bench.mux.presence() == "absent"
    bench.start().open("one")
    assert bench.mux.socket == str(box.home / ".config/herdr/herdr.sock")


def test_herdrs_folder_follows_xdg_config_home(cold, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(cold.box.base / "xdg"))
    mux = cold.reconnect()
    mux.start(cold.box.env)
    assert (cold.box.base / "xdg/herdr/sessions/beacon/herdr.sock").is_socket()


def test_a_session_that_does_not_clear_has_still_stopped(cold, monkeypatch):
    monkeypatch.setattr(sessions, "_CLEAR_SECONDS", 0)
    cold.start()
    double = (cold.box.bin / "herdr").rename(cold.box.bin / "double")
    cold.box.program("herdr", f'#!/bin/sh\n[ "$2" != delete ] && exec {double} "$@"\n')
    assert (cold.mux.stop(), cold.mux.presence()) == (False, "stopped")


@pytest.mark.parametrize(("meanwhile", "status"), [("--version", 1), ("session stop beacon", 0)])
def test_attaching_has_not_failed_if_the_session_ended_meanwhile(cold, meanwhile, status):
    cold.start()
    double = (cold.box.bin / "herdr").rename(cold.box.bin / "double")
    cold.box.program("herdr", f"#!/bin/sh\n{double} {meanwhile}\nexit 1\n")
    assert cold.mux.attach() == status


def test_a_server_that_fails_to_start_is_quoted(cold):
    double = (cold.box.bin / "herdr").rename(cold.box.bin / "double")
    refuse = '[ "$3" = server ] && { echo "bad config.toml" >&2; exit 1; }'
    cold.box.program("herdr", f'#!/bin/sh\n{refuse}\nexec {double} "$@"\n')
    with pytest.raises(Unreachable, match=r"herdr did not start: bad config\.toml"):
        cold.start()


@pytest.mark.parametrize("length", [102, 110], ids=["herdr's second socket", "ours too"])
def test_a_socket_path_past_the_systems_limit_is_explained(cold, length):
    session = cold.mux.session.ljust(len(cold.mux.session) + length - len(cold.mux.socket), "x")
    with pytest.raises(Unreachable, match="too long") as raised:
        Herdr(cold.place, session).start(cold.box.env)
    assert "shorter `session`" in raised.value.repair
    assert not list(cold.box.home.glob(".config/herdr/sessions/*"))


def test_a_missing_herdr_has_no_version_and_is_not_taken_for_an_absent_session(cold, monkeypatch):
    monkeypatch.setenv("PATH", str(cold.box.home))
    assert cold.mux.version() is None
    with pytest.raises(Unreachable, match="not on the PATH"):
        cold.mux.panes()


@pytest.mark.parametrize("script", ["exit 1", "echo nonsense", "echo '{}'"])
def test_a_broken_command_is_not_taken_for_an_absent_session(cold, script):
    cold.box.program("herdr", f"#!/bin/sh\n{script}\n")
    with pytest.raises(Unreachable):
        cold.mux.panes()


def test_a_server_that_hangs_is_silent(cold, monkeypatch):
    monkeypatch.setattr(client, "_ANSWER_SECONDS", 1)
    cold.herdr.start().send_signal(signal.SIGSTOP)
    with pytest.raises(Unreachable, match="did not answer within 1 s"):
        cold.mux.panes()


UNAVAILABLE = {"id": "", "error": {"code": "server_unavailable", "message": "stopping"}}


@pytest.mark.parametrize(
    "answer", ["", "nonsense", "[]", '{"result": {}}', json.dumps(UNAVAILABLE)]
)
def test_an_answer_that_makes_no_sense_is_silence(cold, answer):
    def serve():
        while (connection := listener.accept()[0]).recv(4096):
            with connection, suppress(OSError):
                connection.send(answer.encode())

    cold.herdr.socket.parent.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(cold.mux.socket)
        listener.listen()
        server = threading.Thread(target=serve)
        server.start()
        with pytest.raises(Unreachable):
            cold.mux.panes()
        cold.herdr.is_running()
        server.join()


def next_change(events):
    return wait_for(lambda: [change] if (change := events.changed(0.1)) != set() else None)[0]


def test_events_name_the_pane_whose_screen_changed(bench):
    quiet, loud = bench.mux.open([bench.launch(name, "cat") for name in ("quiet", "loud")])
    for pane in (quiet, loud):
        bench.until(pane, lambda seen: seen.programs == ("cat",) and not seen.capture.text)
    events = bench.mux.events()
    assert events.changed(0) == set()

    bench.mux.paste([(loud, "a dialog that herdr has no rule for")])
    assert next_change(events) == {loud.id}

    bench.mux.close([quiet])
    wait_for(lambda: next_change(events) is None)
    events.close()


def test_events_outlive_the_server(cold):
    events = cold.start().mux.events()
    cold.mux.stop()
    assert next_change(events) is None
    assert events.changed(0.6) == set()
    cold.start()
    assert next_change(events) is None
    events.close()
