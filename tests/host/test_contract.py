"""What every host does alike, with each argument and result carried as JSON."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from uuid import uuid4

import pytest

from team.agents import tracking
from team.agents.protocol import Setup
from team.agents.signals import Turn
from team.host import connect
from team.host.multiplexer import Failure, Launch, Multiplexer
from team.host.protocol import (
    Host,
    Occupancy,
    Process,
    Program,
    ProgramOutput,
    System,
    Target,
    Tree,
)
from team.screens.quota import Quota
from team.store.paths import Place, lobby, scratch_folder, scratch_name
from team.text import timestamp
from tests.support.fake_host import FakeMachine
from tests.support.faulty_agent import journal_of, launch_line
from tests.support.link import Link, through_json
from tests.support.sandbox import wait_for


class Bench:
    def __init__(self, box, host):
        self.box, self.host, self.mux = box, host, host.mux

    def open(self, *faults):
        """A practice agent at its prompt, and its launch."""
        launch = str(uuid4())
        environment = self.box.env | {"TMUX_TMPDIR": str(scratch_folder(launch))}
        line = launch_line("--journal", self.box.base / launch, *faults)
        self.mux.start(self.box.env)
        (pane,) = self.mux.open([Launch(launch, "a", str(self.box.root), line, (), environment)])
        return self.showing(pane, "· ready"), launch

    def look(self, pane):
        return self.host.observe([Target(pane.id)]).sights[0].pane

    def showing(self, pane, text):
        return wait_for(lambda: text in (seen := self.look(pane)).capture.text and seen)

    def child_of(self, launch):
        pid = journal_of(self.box.base / launch, "child")[0]["child"]
        return self.host.identify([pid])[0]


@pytest.fixture(params=["local", "fake"])
def bench(request, box, monkeypatch):
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    if request.param == "fake":
        return Bench(box, Link(FakeMachine().host("beacon")))
    return Bench(box, Link(connect.reach(None, Place(box.root, box.file), "beacon")))


@pytest.fixture
def host(bench):
    return bench.host


def test_one_call_gives_the_panes_the_screens_the_signals_and_the_time(bench, host):
    assert host.observe([Target("%1")], True).panes is None
    (read, launch), (unread, _) = bench.open(), bench.open()
    host.put([str(scratch_folder(launch))], {})
    turn, quota = Turn("1", "answered", 5.0, ("ab12",), "é"), Quota("one", "weekly", 40, 60)
    tracking.update(scratch_folder(launch), lambda s: s.with_turn(turn)._replace(quota=(quota,)))
    cli = tuple(host.identify([read.pid]))
    targets = [Target(read.id, launch, cli, True), Target(unread.id, reads_screen=False)]

    (first, second, gone, heard), panes, _ = host.observe(
        [*targets, Target("%99"), Target(launch=launch)], True
    )

    assert [(pane.id, pane.capture) for pane in panes] == [(read.id, None), (unread.id, None)]
    assert (first.pane, first.occupancy) == (read, Occupancy())
    assert (second.pane, second.signals.turns, gone.pane) == (panes[1], (), None)
    assert (first.signals.turns, first.signals.quota) == ((turn,), (quota,))
    assert (heard.pane, heard.signals.turns) == (None, (turn,))
    assert all(abs(sight.signals.now - time.time()) < 60 for sight in (first, gone))


def test_typing_reaches_only_a_pane_that_is_as_it_was_read(bench):
    pane, _ = bench.open()
    assert bench.mux.paste([(pane, "asked")]) == [None]
    typed = bench.showing(pane, "❯ asked")
    assert isinstance(bench.mux.press([(pane, "enter")])[0], Failure)
    assert bench.mux.erase([(typed, 2)]) == [None]
    assert bench.mux.press([(bench.showing(pane, "❯ ask\n"), "enter")]) == [None]
    bench.showing(pane, "Do you want to proceed?")


def test_a_pane_outlives_its_program_and_the_session_its_panes(bench, host):
    pane, _ = bench.open()
    bench.mux.hold({"KEY": "é"})
    (program,) = host.identify([pane.pid])
    assert host.kill([program], 5) == []
    ended = wait_for(lambda: (seen := bench.look(pane)).exit_status is not None and seen)
    assert (ended.front, host.living([program]), host.describe([pane.pid])) == ((), [], [None])
    assert isinstance(bench.mux.paste([(ended, "x")])[0], Failure)
    assert bench.mux.close([ended]) == [None] and bench.look(pane) is None
    assert (bench.mux.presence(), bench.mux.held()) == ("running", {"KEY": "é"})
    assert bench.mux.stop()
    assert (bench.mux.presence(), bench.mux.panes(), bench.mux.held()) == ("absent", None, {})


def test_a_child_that_outlives_its_pane_is_found_and_ended(bench, host):
    (pane, launch), (other, _) = bench.open("--leave-child"), bench.open()
    child, (program, bystander) = bench.child_of(launch), host.identify([pane.pid, other.pid])
    assert host.trees([pane.pid, other.pid]) == [[program, child], [bystander]]
    assert host.on_terminals([program, child]) == [program]
    assert wait_for(lambda: host.describe([child.pid])[0].goes_by({"sleep"}))
    chain, multiplexer = host.ancestry(child.pid)
    assert ([each.pid for each in chain[:2]], multiplexer) == ([child.pid, pane.pid], "tmux")
    assert host.census().still_runs(child.pid, timestamp())

    bench.mux.close([pane])

    assert host.living([program], 30) == [] and host.by_launch()[scratch_name(launch)] == [child]
    namesake = Process(bystander.pid, "an earlier start")
    assert host.end([Tree([child]), Tree([namesake])]) == [[], []]
    assert host.living([child, namesake, bystander]) == [bystander]


def test_a_launchs_files_are_private_and_go_with_it(host):
    scratch = scratch_folder(launch := str(uuid4()))
    rules, text = str(Path.home() / "rules/a.md"), "- Be brief, é.\n"
    host.put([str(scratch)], {rules: text, str(scratch / "faults.log"): "KeyError\n"})
    assert [os.stat(each).st_mode & 0o777 for each in (scratch, rules)] == [0o700, 0o600]
    assert host.read([rules, rules + "x"]) == [text, Failure("No such file or directory")]
    assert host.last_words([launch])[0].faults == ["KeyError"]
    host.remove([launch, "../" * 12], [rules])
    assert (scratch.exists(), os.path.exists(rules), scratch.parent.exists()) == (
        False,
        False,
        True,
    )


def test_the_lobby_is_made_only_on_request_and_holds_only_what_is_allowed(host):
    assert host.lobby([], False) == ("~/.config/team/lobby", None, None)
    assert host.lobby([], True).holds == []
    (lobby() / "kept").touch()
    assert "move kept out of it" in host.lobby([], False).fault
    assert host.lobby(["kept"], False)[1:] == (None, ["kept"])


def test_programs_are_found_and_asked(bench, host):
    path = {"PATH": "/usr/bin:/bin"}
    assert host.locate(["git", "nothing"], str(bench.box.bin)) == [str(bench.box.bin / "git"), None]
    asked = [(["sh", "-c", "pwd; exit 3"], 30), (["nothing"], 30), (["sleep", "600"], 0.05)]
    replies = host.run([Program(command, path, seconds) for command, seconds in asked])
    assert replies == [
        ProgramOutput(3, f"{bench.box.home}\n"),
        ProgramOutput(None, ""),
        ProgramOutput(None, ""),
    ]


def test_an_integration_is_prepared_beside_its_cli(bench, host):
    home = str(bench.box.home)
    setup = Setup("claude-code", "id", home, home, home, "beacon", home, home, ["claude"], home)
    added = host.integrate(setup, {}, f"{home}/rules.md")
    assert "team.agents.hook" in json.dumps([added.files, added.words])


def test_resources(bench, host):
    assert host.cores() >= 1 and host.measure(str(bench.box.root)).disk > 0
    assert "/" in host.mount_points() and host.working_in(str(bench.box.bin)) == []


def test_the_fake_host_lacks_no_call():
    fake = FakeMachine().host("beacon")
    for protocol, part in ((System, fake), (Host, fake), (Multiplexer, fake.mux)):
        calls = {name for name in vars(protocol) if not name.startswith("_")} - {"attach"}
        assert [name for name in calls if not hasattr(part, name)] == []


@pytest.mark.parametrize(
    ("value", "hint"), [(Path("/"), str), ({1}, list[int]), (b"", str), ({1: 2}, dict[int, int])]
)
def test_the_link_carries_nothing_but_plain_data(value, hint):
    with pytest.raises((TypeError, AssertionError)):
        through_json(value, hint)


def test_the_local_host_loads_without_psutil():
    code = "import sys, team.host.local, team.host.mux.tmux; sys.exit('psutil' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
