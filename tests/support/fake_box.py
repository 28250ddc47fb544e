"""The sandbox on fake hosts: commands run inside the test's process, and waiting costs nothing.

Nothing happens by itself. The watch runs only during `wait`, and `clock.after` or `clock.when`
makes something happen in the middle of a command.
"""

import io
import os
import threading
import time
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from unittest import mock

from team import project
from team.approvals import approval
from team.cli.main import dispatch
from team.cli.terminal import Terminal
from team.clones import lending, retrieval
from team.console import Console
from team.host import ancestry, connect
from team.host.address import Ssh
from team.host.clones import Comparison
from team.host.multiplexer import Unreachable
from team.practice.terminal import ENTER
from team.roster.load import parse
from team.store import locks
from team.store.bell import Bell
from team.store.paths import Place
from team.watch import loop, singleton, snapshot_cache, workers
from team.watch.far_calls import FarCalls
from team.watch.loop import WatchLoop
from tests.support.fake_host import FakeClock, FakeMachine
from tests.support.link import Link
from tests.support.sandbox import Result, Sandbox


class FakeBox(Sandbox):
    def __init__(self, monkeypatch):
        super().__init__()
        # Far from midnight, when the day's sums start anew.
        self.env["TZ"] = "UTC0" if 6 <= time.gmtime().tm_hour < 18 else "FAR-12"
        self._dates = {}
        self.place = Place(self.root, self.file)
        self.clock = FakeClock(monkeypatch)
        self.here = FakeMachine()
        self.machines = {None: self.here}
        self.notifies = True  # whether the next watch also notifies of the operator's reports
        self._homes, self._watch = {}, None
        self.here.start_watch = self._start_watch
        for name in set(os.environ) - {"PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)
        time.tzset()
        monkeypatch.chdir(self.root)
        monkeypatch.setattr(connect, "this_machine", lambda: Link(self.here))
        monkeypatch.setattr(ancestry, "of", lambda pid: self.here.ancestry(pid))
        monkeypatch.setattr(connect, "reach", self._reach)
        monkeypatch.setattr(project, "parse", self._parse)
        monkeypatch.setattr(FarCalls, "follow", lambda *_: None)  # a fake seat has no relay
        monkeypatch.setattr(workers, "Thread", _Inline)
        monkeypatch.setattr(loop, "Bell", lambda *given: _FakeBell(self.clock, *given))
        monkeypatch.setattr(snapshot_cache, "News", lambda bell: bell)
        monkeypatch.setattr(snapshot_cache, "_stamp_of", self._stamp_of)
        # A fake host has no clone: its seats start in the home, and leave nothing to fetch.
        monkeypatch.setattr(lending, "for_launch", lambda *_: lending.FarFolder(str(self.home), {}))
        monkeypatch.setattr(retrieval, "before_stop", lambda *_: [])
        monkeypatch.setattr(retrieval, "compare", lambda *_: Comparison())

    def add_host(self, name, *seats):
        """Another machine, on which these seats are launched."""
        self._homes |= dict.fromkeys(seats, name)
        return self.machines.setdefault(name, FakeMachine(name))

    def _reach(self, name, place, session, multiplexer="tmux", addresses=None):
        if name not in self.machines:
            raise Unreachable("host", f'no host "{name}" is known')
        return Link(self.machines[name].host(session), self.machines[name])

    def _stamp_of(self, path, real=snapshot_cache._stamp_of):
        """A change is dated by the fake clock, or the machine's speed would steer the watch."""
        if (stamp := real(path)) is None:
            return None
        return *stamp[:2], self._dates.setdefault((path, stamp), int(self.clock.time() * 1e9))

    def _parse(self, *arguments):
        team = parse(*arguments)
        seats = {
            name: seat._replace(host=self._homes.get(name, seat.host))
            for name, seat in team.seats.items()
        }
        hosts = {name: Ssh(name) for name in self.machines if name}
        return team._replace(seats=seats, hosts=hosts | team.hosts)

    def team(self, *words, program="team", terminal=True, env=None, keys=""):
        """`keys` are the owner's answers to a launch's questions. Then the input ends."""
        assert program == "team"
        out, err, answers = io.StringIO(), io.StringIO(), iter(keys)

        def choose(console, prompt, _):
            console.print(prompt)
            return next(answers, None)

        with (
            redirect_stdout(out),
            redirect_stderr(err),
            mock.patch.dict(os.environ, env or {}),
            mock.patch.object(os, "isatty", lambda descriptor: terminal and descriptor == 0),
            mock.patch.object(Terminal, "choose", choose),
        ):
            code = dispatch(list(map(str, words)))
        assert code != 3, (self.home / ".local/state/team/crash.log").read_text()
        return Result(out.getvalue(), err.getvalue(), code)

    def approve(self):
        text = self.file.read_text()
        approval.sign(self.place, text, parse(text, self.place), {}, None)

    # The seats

    def pane(self, seat):
        record = self.record(seat)
        return self.machines[record.get("host")].sessions["beacon"].by_id[record["pane"]]

    def screen(self, seat):
        return self.pane(seat).seen().capture.text

    def type_into(self, seat, text, *, enter=True):
        self.pane(seat).type(*text, *[ENTER] * enter)

    def crash(self, seat):
        self.machines[self.record(seat).get("host")].reap(self.pane(seat).process.pid)

    @property
    def is_running(self):
        return any(mux.by_id is not None for mux in self.here.sessions.values())

    @property
    def living(self):
        return [each for machine in self.machines.values() for each in machine.processes.values()]

    # The watch

    def _start_watch(self, supervisor, session):
        process, held = self.here.spawn("team", supervisor, pid=os.getpid()), ExitStack()
        for lock in (locks.watch_lock, locks.watch_code_lock):
            held.enter_context(locks.hold(lock(self.place, session), "the watch"))
        singleton.beat(self.place, session)
        pulse, seen = singleton.Pulse(), project.Project(self.place, session, fall_back=True)
        self._watch = WatchLoop(seen, Console(), pulse, nudges=True, notifies=self.notifies)
        process.on_end += [held.close, lambda: setattr(self, "_watch", None)]

    def kill_watch(self):
        self.here.reap(self.here.processes[os.getpid()].parent)

    def wait(self, seconds):
        """Let the time pass, with the watch at work if there is one."""
        end = self.clock.elapsed + seconds
        while self.clock.elapsed < end:
            self._watch.turn() if self._watch else self.clock.sleep(0.1)

    def wait_for(self, condition, seconds=30):
        end = self.clock.elapsed + seconds
        while not (value := condition()):
            assert self.clock.elapsed < end, f"still false after {seconds} s; the log:\n{self.log}"
            self.wait(0.1)
        return value

    def reported(self, text):
        self.wait_for(lambda: text in self.log)

    def close(self):
        for pid in list(self.here.processes):
            self.here.reap(pid)
        super().close()


class _FakeBell(Bell):
    """The watch's bell and its `News`, with no thread: the hosts are asked while it waits."""

    def __init__(self, clock, place, session):
        super().__init__(place, session)
        self._clock, self._hosts, self._events, self._news = clock, {}, {}, []

    def __del__(self):
        for descriptor in (*self._readers, self._writer):
            os.close(descriptor)

    def follow(self, hosts):
        self._hosts = {host.name: host for host in hosts}
        self._events = {name: it for name, it in self._events.items() if name in self._hosts}

    def take(self):
        news, self._news = self._news, []
        return news

    def wait(self, seconds):
        end = self._clock.elapsed + seconds
        self._clock.sleep(0.004)
        is_rung = super().wait(0)
        while not (is_rung or self._news) and self._clock.elapsed < end:
            self._clock.sleep(min(0.45, end - self._clock.elapsed + 0.001))
            self._news += [it for it in map(self._changes_on, self._hosts) if it != set()]
            is_rung = super().wait(0)
        return is_rung or bool(self._news)

    def _changes_on(self, name):
        try:
            if name not in self._events:
                self._events[name] = self._hosts[name].mux.events()
            panes = self._events[name].changed(0)
        except Unreachable:
            return None
        return None if panes is None else {(name, pane) for pane in panes}


class _Inline(threading.Thread):
    """A worker that has finished by the time that it has started."""

    is_inline = True  # so its effects come in a fixed order, and a `Mishap` counts them

    def start(self):
        super().start()
        self.join()
