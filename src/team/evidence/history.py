"""What the ledger says should exist, folded from its facts as they stream past."""

import sys
import time
from collections.abc import Callable, Iterable

from team.audit.scan import BadEvidence, Collected
from team.evidence.chain import LEDGER, Chain
from team.host.processes import Census, Process, by_launch
from team.store import ledger_index
from team.store.ledger_index import Fact, Key
from team.store.paths import scratch_name
from team.text import timestamp

_UNDER_WAY = ("intent", "opened", "started", "removing")
_TIDYING_SECONDS = 60  # how long a command may go on after its last fact, as in updating the state
_NEEDS = {"launch": {"seat", "multiplexer", "stage"}, "task": {"path"}}
_LANDING = ("base", "head", "landed_as")

Summary = Callable[[], Iterable[Fact]]  # gives each open matter as one fact


class History:
    def __init__(self) -> None:
        self.open: dict[Key, Fact] = {}
        self.ended: dict[Key, str] = {}  # with the event that ended each
        self.sessions: set[tuple[str, str]] = set()  # each with its multiplexer
        self.suspects: dict[Process, Fact] = {}  # processes that may be a launch's or a run's
        self.busy: set[Key] = set()  # a command is at work on these, so they can't be judged
        self.landed: dict[str, Fact] = {}  # by task
        self.settled: dict[str, set[str]] = {}  # the ids of the accepted findings on each subject

    def open_of(self, topic: str) -> dict[str, Fact]:
        return {name: facts for (kind, name), facts in self.open.items() if kind == topic}

    def fold(self, facts: Iterable[Fact]) -> None:
        """The facts must be older than this call, for the census to hold each live writer."""
        census, inherited = Census(), by_launch()
        pids = set(map(str, census.starts))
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
                self.landed[name] = {field: fact[field] for field in _LANDING}
            elif (topic, event) == ("finding", "accepted"):
                self.settled.setdefault(fact["subject"], set()).add(name)
            elif topic == "task":  # its name may by now stand for another worktree
                self.settled.pop(name, None)
            if "multiplexer" in fact:
                self.sessions.add((fact["session"], fact["multiplexer"]))
            for pid, stamp in fact.get("processes", {}).items():
                if pid in pids:
                    self.suspects[Process(int(pid), stamp)] = known or fact
            if fact["kind"] in ("stop", "delegation"):  # a daemon is no proof that its seat runs
                for process in inherited.get(scratch_name(name), ()):
                    self.suspects.setdefault(process, known or fact)
            unfinished = event in _UNDER_WAY or fact["at"] > recent
            if unfinished and census.still_runs(fact["writer"], fact["at"]):
                self.busy.add(key)
            else:
                self.busy.discard(key)


def collect_history(chain: Chain, summary: Summary | None) -> Collected[History]:
    """A `summary` stands in for the facts. The history then lacks all that has ended."""
    history, anchors = History(), chain.anchors()
    if summary:
        chain.pass_over(anchors)
    try:
        history.fold(summary() if summary else chain.read(anchors))
        for (topic, _), facts in history.open.items():
            if not facts.keys() >= _NEEDS.get(topic, set()):
                raise KeyError(topic)
    except (KeyError, TypeError, ValueError, AttributeError):
        raise BadEvidence("schema-skew", LEDGER, "a fact lacks a field that it needs") from None
    return Collected(history, chain.head, chain.length, "verified")
