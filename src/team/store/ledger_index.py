"""What the ledger's facts add up to: the launches, worktrees and runs that are open.

The folding works on stored lines, since an audit may stream a million. What comes out is typed.
"""

from typing import NamedTuple, TypeVar

from team.store.facts import NAMED_BY, Line, Stamps, WorktreeEvent

EntryKey = tuple[str, str]  # the field that names what a fact is about, and that name

_ENDINGS = ("done", "failed", "removed")
_DETOURS = (("stop", "intent"), ("stop", "left"), ("worktree", "removing"))


class OpenLaunch(NamedTuple):
    """A launch whose stop is not done."""

    launch: str
    session: str
    seat: str
    multiplexer: str
    stage: str  # its last event, not counting a stop that may yet be given up
    terminal: str | None = None
    processes: Stamps = {}
    host: str | None = None


class OpenWorktree(NamedTuple):
    """A worktree whose end the ledger has not seen."""

    task: str
    session: str
    path: str
    branch: str
    event: WorktreeEvent  # its last
    stage: WorktreeEvent  # its last but for `removing`
    host: str | None = None


class OpenRun(NamedTuple):
    """A delegated run that has not ended, or whose `team delegate` died."""

    run: str
    session: str
    seat: str
    writer: int
    at: str
    host: str | None = None


class LandedClaim(NamedTuple):
    """What a task's `landed` fact claims of git."""

    base: str
    head: str
    landed_as: str


Entry = TypeVar("Entry", OpenLaunch, OpenWorktree, OpenRun, LandedClaim)


def decode(shape: type[Entry], line: Line) -> Entry:
    """Raises `TypeError` if the line lacks a field that the shape needs."""
    return shape(**{name: line[name] for name in shape._fields if name in line})


def key_of(line: Line) -> EntryKey:
    topic = NAMED_BY[line["kind"]]
    return topic, line[topic]


def ends(line: Line) -> bool:
    return line["event"] in _ENDINGS


def advance(known: Line | None, line: Line) -> Line | None:
    """All the facts about one thing as one line, the later winning. None if it is not open now.

    Only a fact with a session opens anything. Tasks and checks have none: the board tracks them.
    """
    if ends(line) or (known is None and "session" not in line):
        return None
    merged = {**(known or {}), **line}
    if (line["kind"], line["event"]) not in _DETOURS:
        merged["stage"] = line["event"]
    return merged
