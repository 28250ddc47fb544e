"""What every kind of host does alike. A test learns of a host only through its protocol."""

import json
import shlex
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

import pytest

from team.agents import tracking
from team.agents.protocol import Setup
from team.agents.signals import Turn
from team.host import connect
from team.host.address import Kubernetes, Ssh, is_pod
from team.host.far.loader import CODE_FOLDER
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
from tests.support import faulty_agent
from tests.support.cluster import Namespace
from tests.support.fake_host import FakeMachine
from tests.support.link import Link
from tests.support.sandbox import wait_for

PATH = "/usr/bin:/bin"


class Bench:
    """One host, with the folders and the practice agent as they are there."""

    def __init__(self, box, host, home=None, agent=None):
        self.box, self.host, self.mux = box, host, host.mux
        self.home = str(home or box.home)
        self.env = box.env | {"HOME": self.home}
        self.agent = agent or faulty_agent.launch_line()

    @classmethod
    def far(cls, box, host):
        """The agent runs there on the code that the host was sent."""
        ask = ["sh", "-c", f"pwd; HOME=$PWD; echo {CODE_FOLDER}/*/bin/python"]
        home, python = host.run([Program(ask, {"PATH": PATH}, 30)])[0].output.split()
        host.put([], {f"{home}/agent.py": Path(faulty_agent.__file__).read_text()})
        return cls(box, host, home, shlex.join([python, f"{home}/agent.py"]))

    def there(self, path):
        """A path in our home, as it is in the host's."""
        return str(self.home / path.relative_to(self.box.home))

    def shell(self, script):
        return self.host.run([Program(["sh", "-c", script], {"PATH": PATH}, 30)])[0].output

    def open(self, *faults):
        """A practice agent at its prompt, and its launch."""
        launch = str(uuid4())
        environment = self.env | {"TMUX_TMPDIR": self.there(scratch_folder(launch))}
        line = " ".join([self.agent, "--journal", f"{self.home}/{launch}", *faults])
        self.mux.start(self.env)
        (pane,) = self.mux.open([Launch(launch, "a", self.home, line, (), environment)])
        return self.showing(pane, "· ready"), launch

    def look(self, pane):
        return self.host.observe([Target(pane.id)]).seats[0].pane

    def showing(self, pane, text):
        return wait_for(lambda: text in (seen := self.look(pane)).capture.text and seen)

    def child_of(self, launch):
        journal = map(json.loads, self.host.read([f"{self.home}/{launch}"])[0].splitlines())
        return self.host.identify([next(it["child"] for it in journal if "child" in it)])[0]


def reach(box, name=None, **addresses):
    return connect.reach(name, Place(box.root, box.file), "beacon", addresses=addresses)


def on_this_machine(request, box):
    return Bench(box, Link(reach(box)))


def on_a_fake(request, box):
    return Bench(box, Link(FakeMachine().host("beacon")))


def over_ssh(request, box):
    request.getfixturevalue("lab").add("big")
    host = reach(box, "big", big=Ssh("big"))
    request.addfinalizer(host.disconnect)
    return Bench.far(box, host)


def in_a_pod(request, box):
    namespace = Namespace(request.getfixturevalue("cluster"), box)
    request.addfinalizer(namespace.close)
    host = reach(box, "pool/a", pool=Kubernetes(**namespace.host()["kubernetes"]))
    request.addfinalizer(host.mux.stop)
    assert host.observe([Target("%1")], True).panes is None
    host.mux.start({})  # nothing else of a pod is there before its session
    return Bench.far(box, host)


@pytest.fixture(
    params=[on_this_machine, on_a_fake, over_ssh, pytest.param(in_a_pod, marks=pytest.mark.slow)]
)
def bench(request, box, monkeypatch):
    for name, value in box.env.items():
        monkeypatch.setenv(name, value)
    return request.param(request, box)


@pytest.fixture
def host(bench):
    return bench.host


def test_one_call_gives_the_panes_the_screens_the_signals_and_the_time(bench, host):
    assert host.observe([Target("%1")], True).panes == ([] if is_pod(host.name) else None)
    (read, launch), (unread, _) = bench.open(), bench.open()
    (said := bench.box.base / "said").mkdir()
    turn, quota = Turn("1", "answered", 5.0, ("ab12",), "é"), Quota("one", "weekly", 40, 60)
    tracking.update(said, lambda s: s.with_turn(turn)._replace(quota=(quota,)))
    scratch = bench.there(scratch_folder(launch))
    host.put([scratch], {f"{scratch}/{file.name}": file.read_text() for file in said.iterdir()})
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
    assert all(abs(observed.signals.now - time.time()) < 60 for observed in (first, gone))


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
    assert host.census().still_runs(child.pid, timestamp())

    bench.mux.close([pane])

    assert host.living([program], 30) == [] and host.by_launch()[scratch_name(launch)] == [child]
    namesake = Process(bystander.pid, "an earlier start")
    assert host.end([Tree([child]), Tree([namesake])]) == [[], []]
    assert host.living([child, namesake, bystander]) == [bystander]


def test_a_launchs_files_are_private_and_go_with_it(bench, host):
    scratch = bench.there(scratch_folder(launch := str(uuid4())))
    rules, text = f"{bench.home}/rules/a.md", "- Be brief, é.\n"
    host.put([scratch], {rules: text, f"{scratch}/faults.log": "KeyError\n"})
    modes = [bench.shell(f"ls -ld {each}")[:10] for each in (scratch, rules)]
    assert modes == ["drwx------", "-rw-------"]
    assert host.read([rules, rules + "x"]) == [text, Failure("No such file or directory")]
    assert host.last_words([launch])[0].faults == ["KeyError"]
    host.remove([launch, "../" * 12], [rules])
    runs = str(Path(scratch).parent)
    assert bench.shell(f"ls -d {scratch} {rules} {runs}").split() == [runs]


def test_the_systems_refusal_arrives_as_it_was_raised(bench, host):
    host.put([], {f"{bench.home}/file": ""})
    with pytest.raises((NotADirectoryError, FileExistsError)):
        host.put([f"{bench.home}/file/folder"], {})


def test_the_lobby_is_made_only_on_request_and_holds_only_what_is_allowed(bench, host):
    assert host.lobby([], False) == ("~/.config/team/lobby", None, None)
    assert host.lobby([], True).holds == []
    host.put([], {bench.there(lobby() / "kept"): ""})
    assert "move kept out of it" in host.lobby([], False).fault
    assert host.lobby(["kept"], False)[1:] == (None, ["kept"])


def test_programs_are_found_and_asked(bench, host):
    assert host.locate(["sh", "nothing"], "/bin") == ["/bin/sh", None]
    asked = [(["sh", "-c", "pwd; exit 3"], 30), (["nothing"], 30), (["sleep", "600"], 0.05)]
    replies = host.run([Program(command, {"PATH": PATH}, seconds) for command, seconds in asked])
    assert replies == [
        ProgramOutput(3, f"{bench.home}\n"),
        ProgramOutput(None, ""),
        ProgramOutput(None, ""),
    ]


def test_an_integration_is_prepared_beside_its_cli(bench, host):
    home = bench.home
    setup = Setup("claude-code", "id", home, home, home, "beacon", home, home, ["claude"], home)
    added = host.integrate(setup, {}, f"{home}/rules.md")
    assert "team.agents.hook" in json.dumps([added.files, added.words])


def test_a_change_on_a_screen_is_told(bench):
    pane, _ = bench.open()
    with closing(bench.mux.events()) as events:
        events.changed(0.1)
        assert bench.mux.paste([(pane, "news")]) == [None]
        wait_for(lambda: (changed := events.changed(0.1)) is None or pane.id in changed)


def test_resources(bench, host):
    assert host.cores() >= 1 and host.measure(bench.home).disk > 0
    assert "/" in host.mount_points() and host.working_in("/etc") == []


def test_the_fake_host_lacks_no_call():
    fake, only_real = FakeMachine().host("beacon"), {"attach", "await_calls", "reply"}
    for protocol, part in ((System, fake), (Host, fake), (Multiplexer, fake.mux)):
        calls = {name for name in vars(protocol) if not name.startswith("_")} - only_real
        assert [name for name in calls if not hasattr(part, name)] == []


def test_the_local_host_loads_without_psutil():
    code = "import sys, team.host.local, team.host.mux.tmux; sys.exit('psutil' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
