"""A host in memory, on a clock that only sleeping moves, so that a minute's wait costs nothing.

Its panes run the practice agent, with the faults of `faulty_agent`, inside the test's own process.
Its files are real. Every fake host counts its pids and pane ids from the same number, so code that
takes one host's for another's goes wrong.
"""

import os
import shlex
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import count

import pytest

from team import clock
from team.agents import tracking
from team.agents.signals import Signals
from team.host.ancestry import Ancestry
from team.host.local import LocalSystem
from team.host.multiplexer import Failure, Pane
from team.host.protocol import (
    Census,
    Description,
    Figures,
    Observation,
    Process,
    SeatObservation,
    Site,
)
from team.host.tags import WATCH_TAG
from team.practice import agent
from team.practice.terminal import BACKSPACE, ENTER, ESCAPE, Paste, wrap
from team.screens.screen import Capture
from team.store.paths import scratch_folder
from tests.support import faulty_agent

_KEYS = {"enter": ENTER, "esc": ESCAPE, "backspace": BACKSPACE}
_LONGEST_TEST = 7200  # seconds on the fake clock


class FakeClock:
    def __init__(self, monkeypatch):
        self.date = time.time()  # at the start; add to it to step the date
        self.elapsed = 0.0
        self._began, self._alarms = 100_000.0, []  # fixed, so that sums round alike in each run
        monkeypatch.setattr(clock, "source", self)
        for module in (agent, faulty_agent):
            monkeypatch.setattr(module, "time", self)

    def time(self):
        return self.date + self.elapsed

    def monotonic(self):
        return self._began + self.elapsed

    def sleep(self, seconds):
        self.elapsed += seconds
        if self.elapsed > _LONGEST_TEST:
            pytest.fail("something waits for ever")
        for alarm in list(self._alarms):
            if alarm in self._alarms and alarm[0]():
                self._alarms.remove(alarm)
                alarm[1]()

    def when(self, condition, action):
        """Act once, in the first sleep at which `condition` holds. The sleeper waits meanwhile."""
        self._alarms.append((condition, action))

    def after(self, seconds, action):
        due = self.elapsed + seconds
        self.when(lambda: self.elapsed >= due, action)


@dataclass
class FakeProcess:
    pid: int
    name: str
    parent: int | None
    session: int
    scratch: str = ""
    on_end: list = field(default_factory=list)
    arguments: tuple = ()

    @property
    def identity(self):
        return Process(self.pid, f"started as {self.pid}")


class FakeMachine(LocalSystem):
    def __init__(self, name=None):
        self.name = name
        self.answers = True
        self.calls = []  # the name of each that reached it
        self.processes = {}
        self.sessions = {}
        self.figures = Figures(0, load=0, memory=90, disk=1e12)
        self.start_watch = lambda process, session: None
        self._pids = count(5_000_000)  # above any real one

    def host(self, session):
        return FakeHost(self, self.sessions.setdefault(session, FakeMux(self, session)))

    def spawn(self, name, parent=None, *, pid=None, detached=False, scratch=""):
        pid = pid or next(self._pids)
        session = pid if detached or parent is None else parent.session
        process = FakeProcess(pid, name, parent and parent.pid, session, scratch)
        self.processes[pid] = process
        return process

    def reap(self, pid):
        if process := self.processes.pop(pid, None):
            for action in process.on_end:
                action()

    def identify(self, pids):
        return [self.processes[pid].identity if pid in self.processes else None for pid in pids]

    def describe(self, pids):
        found = map(self.processes.get, pids)
        return [
            p and Description(p.pid, p.name, (p.name,), [p.name, *p.arguments], p.session)
            for p in found
        ]

    def ancestry(self, pid):
        chain, process = [], self.processes.get(pid)
        while process:
            chain += self.describe([process.pid])
            process = self.processes.get(process.parent)
        return Ancestry(chain, "tmux" if chain else None)

    def trees(self, roots):
        def tree(root):
            pids = [root]
            for pid in pids:
                below = (p.pid for p in self.processes.values() if pid in (p.parent, p.session))
                pids += [each for each in below if each not in pids]
            return list(filter(None, self.identify(pids)))

        return list(map(tree, roots))

    def living(self, processes, seconds=0):
        return [each for each in processes if self.identify([each.pid]) == [each]]

    def on_terminals(self, processes):
        leaders = {pane.process.pid for mux in self.sessions.values() for pane in mux.live}
        return [p for p in self.living(processes) if self.processes[p.pid].session in leaders]

    def census(self):
        """The test's own process writes each command's facts, and must not seem to be at work."""
        return Census({str(pid): 0 for pid in self.processes if pid != os.getpid()})

    def by_launch(self):
        found = {}
        for process in self.processes.values():
            if process.scratch:
                found.setdefault(process.scratch, []).append(process.identity)
        return found

    def working_in(self, folder):
        return []

    def end(self, trees):
        return [self.kill(tree.members, 0) for tree in trees]

    def kill(self, processes, seconds):
        for process in self.living(processes):
            self.reap(process.pid)
        return []

    def cores(self):
        return 2

    def measure(self, folder):
        return self.figures._replace(at=clock.now())


class FakeHost:
    def __init__(self, machine, mux):
        self.machine, self.mux, self.name = machine, mux, machine.name

    def __getattr__(self, name):
        return getattr(self.machine, name)

    def site(self, named):
        return Site(os.path.expanduser("~"), dict(os.environ), [])

    def observe(self, targets, lists=False):
        def sight(target):
            (pane,) = self.mux.look([target.pane])
            if pane and lists and not target.reads_screen:
                pane = pane._replace(capture=None)
            said = tracking.read(scratch_folder(target.launch)) if target.launch else Signals()
            return SeatObservation(pane, signals=said._replace(now=clock.now()))

        return Observation(list(map(sight, targets)), self.mux.panes() if lists else None)


class FakePane:
    """A pane, and the terminal of the agent in it."""

    columns, rows = 120, 40

    def __init__(self, machine, number, terminal, launch):
        self.id, self.terminal, self.launch = f"%{number}", terminal, launch
        self.exit_status, self.mark, self.agent = None, "", None
        self._machine, self._transcript, self._live, self._cursor = machine, [], [], (0, 0)
        self._scratch = os.path.basename(launch.environment.get("TMUX_TMPDIR", ""))
        name = "python" if launch.tag == WATCH_TAG else "team-practice"
        self.process = machine.spawn(name, scratch=self._scratch)
        self.process.arguments = launch.arguments
        self.process.on_end.append(self._hang_up)

    def start_agent(self):
        words = [*shlex.split(self.launch.line), *self.launch.arguments]
        words = words[2:] if faulty_agent.__file__ in words else words[1:]
        faults = faulty_agent.parse_faults(words)
        faulty_agent.record(faults, "start", arguments=words, folder=self.launch.folder)
        if faults.leave_child:
            child = self._machine.spawn("sleep", self.process, detached=True, scratch=self._scratch)
            faulty_agent.record(faults, "child", child=child.pid)
        if faults.exit_at_once is not None:
            self.say("faulty agent: giving up")
            self._exit(faults.exit_at_once)
        else:
            self.agent = faulty_agent.FaultyAgent(self, faults)
            self._draws_at = clock.monotonic() + faults.slow_start

    def say(self, text):
        self._transcript += wrap(text[-self.columns * self.rows :], self.columns)

    def draw(self, live, row, column):
        self._live, self._cursor = [line[: self.columns] for line in live], (row, column)

    def type(self, *keys):
        for key in keys:
            if self.agent and self.exit_status is None:
                self.agent.press(key)
                self._advance()

    def seen(self):
        self._advance()
        rows = [*self._transcript, *self._live][-self.rows :]
        row, column = self._cursor
        text = "".join(f"{each.rstrip(' ')}\n" for each in rows) + "\n" * (self.rows - len(rows))
        pid, runs, launch = self.process.pid, self.exit_status is None, self.launch
        return Pane(
            *(self.id, self.id.replace("%", "@"), self.terminal, launch.label, launch.tag, pid),
            *((pid,) * runs, (self.process.name,) * runs, launch.folder),
            exit_status=self.exit_status,
            capture=Capture(text, None, (column, len(rows) - len(self._live) + row)),
        )

    def _advance(self):
        if self.agent is None or self.exit_status is not None or clock.monotonic() < self._draws_at:
            return
        self.agent.advance()
        self.agent.draw()
        if not self.agent.running:
            self.say("Practice is over.")
            self.draw([], 0, 0)
            self._exit(0)

    def _exit(self, status):
        self.exit_status = status
        self._machine.reap(self.process.pid)

    def _hang_up(self):
        self.exit_status = 137 if self.exit_status is None else self.exit_status
        for process in list(self._machine.processes.values()):
            if process.session == self.process.pid:
                self._machine.reap(process.pid)


class FakeMux:
    name, oldest, newest = "tmux", "3.2", "3.7"
    commands = {
        "start": "tmux start-server",
        "open": "tmux new-window -d -n {label} -c {folder} {command}",
        "type": "tmux send-keys -t {pane} {text} Enter",
        "close": "tmux kill-pane -t {pane}",
        "stop": "tmux kill-server",
        "exited": "has ended",
    }

    def __init__(self, machine, session):
        self.session, self.socket = session, f"/fake/{session}.sock"
        self.by_id = None  # while the session is not running
        self._machine, self._held, self._terminals = machine, {}, count()

    @property
    def live(self):
        return [pane for pane in (self.by_id or {}).values() if pane.exit_status is None]

    def version(self):
        return self.newest

    def presence(self):
        return "absent" if self.by_id is None else "running"

    def start(self, environment):
        if self.by_id is None:
            self.by_id, self._numbers = {}, count(1)

    def stop(self):
        self.close(self.panes() or [])
        self.by_id, self._held = None, {}
        return True

    def hold(self, values):
        self._held = dict(values)

    def held(self):
        return self._held

    def panes(self, read=()):
        if self.by_id is None:
            return None
        seen = (pane.seen() for pane in self.by_id.values())
        return [pane if pane.id in read else pane._replace(capture=None) for pane in seen]

    def look(self, pane_ids):
        return [pane and pane.seen() for pane in map((self.by_id or {}).get, pane_ids)]

    def open(self, launches):
        return list(map(self._open, launches))

    def _open(self, launch):
        if not os.path.isdir(launch.folder):
            return Failure(f"{launch.folder} is not a folder")
        pane = FakePane(self._machine, next(self._numbers), f"t{next(self._terminals)}", launch)
        self.by_id[pane.id] = pane
        if launch.tag == WATCH_TAG:
            self._machine.start_watch(pane.process, self.session)
        else:
            pane.start_agent()
        return pane.seen()._replace(capture=None)

    def agent_name(self, seat):
        return None

    def name_agents(self, names):
        return [None] * len(names)

    def paste(self, texts):
        return [self._type(pane, Paste(text)) for pane, text in texts]

    def press(self, keys):
        return [self._type(pane, _KEYS.get(key, key)) for pane, key in keys]

    def erase(self, counts):
        return [self._type(pane, *BACKSPACE * number) for pane, number in counts]

    def _type(self, read, *keys):
        """As tmux does, only if it is the same terminal and its cursor is where it was read."""
        pane = self._same(read)
        has_moved = pane and read.capture and pane.seen().capture.cursor != read.capture.cursor
        if pane is None or pane.exit_status is not None or has_moved:
            return Failure("its pane has ended or has just changed")
        return pane.type(*keys)

    def _same(self, read):
        pane = (self.by_id or {}).get(read.id)
        return pane if pane and pane.terminal == read.terminal else None

    def holding_keys(self, pane):
        return nullcontext()

    def close(self, panes):
        for pane in filter(None, map(self._same, panes)):
            self._machine.reap(self.by_id.pop(pane.id).process.pid)
        return [None] * len(panes)

    def focus(self, pane):
        pass

    def shown(self, pane):
        return nullcontext(lambda: True)

    def events(self):
        return FakeEvents(self)

    def mark(self, words):
        for pane, word in words:
            self.by_id[pane.id].mark = word


class FakeEvents:
    def __init__(self, mux):
        self._mux, self._panes = mux, None

    def changed(self, timeout):
        if timeout:
            clock.sleep(timeout)
        before = self._panes
        self._panes = {key: pane.seen() for key, pane in (self._mux.by_id or {}).items()}
        if before is None or before.keys() != self._panes.keys():
            return None
        return {key for key, pane in self._panes.items() if pane != before[key]}

    def close(self):
        pass
