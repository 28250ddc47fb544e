"""The kinds of fact that the ledger holds, and their lines in the format `team_fact.v1`.

A field that is None is left out of the line. A `host` of None is this machine.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

SCHEMA = "team_fact.v1"

Line = Mapping[str, Any]  # a fact as it is stored
Stamps = Mapping[str, str]  # pid to start stamp
WorktreeEvent = Literal["intent", "created", "failed", "removing", "removed"]
Remedy = Literal["accepted", "killed", "new-chain", "set-aside", "given-up"]


class LaunchFact(NamedTuple):
    """A step in a seat's launch. The first, `intent` or `adopted`, says whose it is."""

    event: Literal["intent", "opened", "waiting", "ready", "adopted"]
    launch: str = ""  # the journal fills it in from the seat's record, with `host`
    session: str | None = None
    seat: str | None = None
    cli: str | None = None
    multiplexer: str | None = None
    pane: str | None = None
    terminal: str | None = None
    pid: int | None = None
    processes: Stamps | None = None
    host: str | None = None


class StopFact(NamedTuple):
    """A step in the stop of a launch. `left` takes the intent back."""

    event: Literal["intent", "left", "done"]
    launch: str = ""
    how: Literal["exit", "closed", "gone", "given-up"] | None = None
    processes: Stamps | None = None
    host: str | None = None


class WorktreeFact(NamedTuple):
    """A step in a worktree's life."""

    event: WorktreeEvent
    task: str
    path: str
    branch: str
    session: str
    host: str | None = None


class DelegationFact(NamedTuple):
    """A step of a delegated run. Its `intent` says whose it is."""

    event: Literal["intent", "started", "failed", "done"]
    run: str
    session: str | None = None
    seat: str | None = None
    cli: str | None = None
    status: str | None = None
    processes: Stamps | None = None
    host: str | None = None


class SettlementFact(NamedTuple):
    """The owner's word on a finding of the audit."""

    event: Remedy
    finding: str
    subject: str
    why: str
    session: str | None = None  # with one, it stays open, and so excuses its finding from then on
    host: str | None = None


class TaskFact(NamedTuple):
    """A move on the board. It holds no title, brief or cause: people's words may hold anything."""

    event: str  # `tasks.board` lists them, and the states
    task_name: str
    state: str
    by: str
    seat: str | None = None
    reviewer: str | None = None
    branch: str | None = None
    base: str | None = None
    head: str | None = None
    accepted_by: str | None = None
    landed_as: str | None = None
    host: str | None = None


class CheckFact(NamedTuple):
    """The merge queue's check of one commit."""

    event: Literal["done", "failed"]
    commit: str
    host: str | None = None


class RecoveryFact(NamedTuple):
    """What the watch did for a seat that crashed, or whose turn a limit ended (`continued`).

    A launch that fails counts as a crash. With a field `session`, the index would keep it open.
    """

    event: Literal["crashed", "restarted", "gave-up", "continued"]
    seat: str
    in_session: str
    task_name: str | None = None
    cause: str | None = None  # in our own words, such as "it was killed"
    host: str | None = None
    launch: str | None = None  # which tells one crash from the next


class AnswerFact(NamedTuple):
    """The owner's answer to a request. It holds no command and no words, which may be secret."""

    event: str  # what became of it, as `team answer` says
    request: str
    seat: str
    tool: str
    decision: str  # allow, deny or answer
    host: str | None = None


Fact = (
    AnswerFact
    | LaunchFact
    | StopFact
    | WorktreeFact
    | DelegationFact
    | SettlementFact
    | TaskFact
    | CheckFact
    | RecoveryFact
)

KINDS: Mapping[str, type[Fact]] = {
    "launch": LaunchFact,
    "stop": StopFact,
    "worktree": WorktreeFact,
    "delegation": DelegationFact,
    "settlement": SettlementFact,
    "task": TaskFact,
    "check": CheckFact,
    "answer": AnswerFact,
    "recovery": RecoveryFact,
}
# The field that names what a fact is about comes right after `event`.
NAMED_BY = {kind: shape._fields[1] for kind, shape in KINDS.items()}
_KIND_OF = {shape: kind for kind, shape in KINDS.items()}


def encode(fact: Fact) -> Line:
    """Its line, without what the ledger adds to each."""
    fields = {name: value for name, value in fact._asdict().items() if value is not None}
    return {"kind": _KIND_OF[type(fact)], **fields}
