"""What the ledger says should exist, folded from its facts as they stream past."""

import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import NamedTuple, TypeVar

from team.audit.scan import BadEvidence, Collected
from team.evidence.chain import LEDGER, Chain
from team.evidence.scope import Scope
from team.host.address import declared_name
from team.host.multiplexer import Unreachable
from team.host.protocol import LOCAL, Census, HostName, Process, System
from team.scheduler import concurrently
from team.store import ledger_index
from team.store.facts import Line
from team.store.ledger_index import EntryKey, LandedClaim, OpenLaunch, OpenRun, OpenWorktree, decode
from team.store.paths import scratch_name
from team.text import timestamp

_UNDER_WAY = ("intent", "opened", "started", "removing")
_TIDYING_SECONDS = 60  # how long a command may go on after its last fact, as in updating the state

Summary = Callable[[], Iterable[Line]]  # gives one line for each thing that is open
Answer = TypeVar("Answer")


class Session(NamedTuple):
    """One multiplexer's session on one host."""

    name: str
    multiplexer: str
    host: HostName = LOCAL


class Spawner(NamedTuple):
    """The launch or the run that a process may have come from."""

    key: EntryKey
    session: str | None  # None if the ledger lacks its first fact
    seat: str | None


class History:
    """The launches, runs and worktrees that the ledger knows."""

    def __init__(self, system_of: Callable[[HostName], System]) -> None:
        self._system_of = system_of
        self.unreachable: dict[HostName, Unreachable] = {}  # nothing on these can be judged
        self.open: dict[EntryKey, Line] = {}
        self.launches: list[OpenLaunch] = []  # these three are the typed parts of `open`
        self.worktrees: list[OpenWorktree] = []
        self.runs: list[OpenRun] = []
        self.ended: dict[EntryKey, str] = {}  # with the event that ended each
        self.sessions: set[Session] = set()
        self.suspects: dict[HostName, dict[Process, Spawner]] = defaultdict(dict)
        self.busy: set[EntryKey] = set()  # a command is at work on these, so they can't be judged
        self.landed: dict[str, LandedClaim] = {}  # by task
        self.settled: dict[str, set[str]] = {}  # the ids of the accepted findings on each subject
        self.given_up: set[HostName] = set()  # and not launched on since

    def ask(self, host: HostName, question: Callable[[System], Answer]) -> Answer | None:
        """The host's answer. None from one that gives none, which is noted and not asked again."""
        if host not in self.unreachable:
            try:
                return question(self._system_of(host))
            except Unreachable as error:
                self.unreachable[host] = error
        return None

    def reach(self, hosts: Iterable[str]) -> None:
        """Connect to these hosts at once, so that the questions that follow wait for none."""
        concurrently([partial(self.ask, host, lambda it: it.cores()) for host in hosts])

    def fold(self, facts: Iterable[Line]) -> None:
        """Take in facts.

        The facts must be older than this call, for the census to hold each live writer.
        """
        census_of = cache(lambda host: self.ask(host, lambda it: it.census()) or Census({}))
        inherited = cache(lambda host: self.ask(host, lambda it: it.by_launch()) or {})
        census = census_of(LOCAL)  # every writer runs here
        recent = timestamp(time.time() - _TIDYING_SECONDS)
        for fact in facts:
            key, event = ledger_index.key_of(fact), fact["event"]
            topic, name = key
            known = self.open.pop(key, None)
            if merged := ledger_index.advance(known, fact):
                self.open[key] = merged
            elif ledger_index.ends(fact):
                self.ended[key] = sys.intern(event)
            if event == "landed":
                self.landed[name] = decode(LandedClaim, fact)
            elif (topic, event) == ("finding", "accepted"):
                self.settled.setdefault(fact["subject"], set()).add(name)
            elif topic == "task":  # its name may by now stand for another worktree
                self.settled.pop(name, None)
            host = fact.get("host") or (known.get("host") if known else LOCAL)
            if event == "given-up":
                self.given_up.add(host)
            elif host and (fact["kind"], event) == ("launch", "intent"):
                self.given_up -= {host, declared_name(host)}
            if "multiplexer" in fact:
                self.sessions.add(Session(fact["session"], fact["multiplexer"], host))
            for pid, stamp in fact.get("processes", {}).items():
                if pid in census_of(host).starts:
                    self.suspects[host][Process(int(pid), stamp)] = _spawner(key, known or fact)
            if fact["kind"] in ("stop", "delegation"):  # a daemon is no proof that its seat runs
                for process in inherited(host).get(scratch_name(name), ()):
                    self.suspects[host].setdefault(process, _spawner(key, known or fact))
            unfinished = event in _UNDER_WAY or fact["at"] > recent
            if unfinished and census.still_runs(fact["writer"], fact["at"]):
                self.busy.add(key)
            else:
                self.busy.discard(key)
        self.launches = [decode(OpenLaunch, line) for line in self._open_of("launch")]
        self.worktrees = [decode(OpenWorktree, line) for line in self._open_of("task")]
        self.runs = [decode(OpenRun, line) for line in self._open_of("run")]

    def _open_of(self, topic: str) -> list[Line]:
        return [line for (kind, _), line in self.open.items() if kind == topic]


def _spawner(key: EntryKey, line: Line) -> Spawner:
    return Spawner(key, line.get("session"), line.get("seat"))


def collect_history(scope: Scope, chain: Chain, summary: Summary | None) -> Collected[History]:
    """Read the ledger into a history.

    A `summary` stands in for the facts. The history then lacks all that has ended.
    """
    history, anchors = History(scope.system_of), chain.anchors()
    history.reach(scope.team.hosts.keys() & scope.lent_to())
    if summary:
        chain.pass_over(anchors)
    try:
        history.fold(summary() if summary else chain.read(anchors))
    except (KeyError, TypeError, ValueError, AttributeError):
        raise BadEvidence("schema-skew", LEDGER, "a fact lacks a field that it needs") from None
    return Collected(history, chain.head, chain.length, "verified")
