"""`team recap`: what has happened since some moment, from the records alone."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from team.budgets import metering, totals
from team.commands import needs
from team.commands import since as moments
from team.commands.call import Call
from team.commands.needs import Need
from team.errors import TeamError
from team.host.protocol import Host
from team.lifecycle import conversations
from team.project import Project
from team.seats import snapshot
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import last_turns, ledger
from team.store.facts import Line
from team.store.last_turns import LastTurn
from team.store.paths import Place
from team.tasks import board, credit, model
from team.tasks.credit import Commit
from team.tasks.model import Task
from team.text import timestamp

_DEFAULT_SPAN = "24h"
# By kind and event, the facts that tell of a failure, with the field that names what failed.
_FAILURES = {
    ("task", "blocked"): "task_name",
    ("task", "sent-back"): "task_name",
    ("recovery", "crashed"): "seat",
    ("recovery", "gave-up"): "seat",
    ("delegation", "failed"): "run",
}


class LandedTask(NamedTuple):
    """A task that has landed."""

    task: str
    title: str
    seat: str | None
    commit: str | None  # the base's
    at: str


class Setback(NamedTuple):
    """One way in which a task, a seat or a delegated run has failed, once or more."""

    subject: str
    event: str
    times: int
    at: str  # of the last time
    cause: str | None  # of the last time, if it is still known


class SeatRecap(NamedTuple):
    """What one seat has done."""

    name: str
    commits: Sequence[Commit]
    last_answer: str | None
    answered_at: str | None
    restarts: int
    tokens: int
    cost_usd: float | None


class Recap(NamedTuple):
    """The result of `team recap`."""

    project: str
    session: str
    running: bool
    since: str
    needs: Sequence[Need]  # all that waits now, however old
    landed: Sequence[LandedTask]  # oldest first
    failed: Sequence[Setback]  # latest first
    seats: Sequence[SeatRecap]


def run(call: Call, *, since: str | None) -> Recap:
    at, project = moments.parse(since or _DEFAULT_SPAN), call.project
    seen = snapshot.take(project)
    for fault in metering.refresh(project):
        call.console.warn(fault)
    facts, is_whole = ledger.facts_since(call.place, at)
    if not is_whole:
        call.console.warn("some of the ledger can't be read, so this may lack events: `team audit`")
    facts = [fact for fact in facts if fact.get("in_session", project.session) == project.session]
    tasks = {task.name: task for task in board.open_or_changed(call.place, timestamp(at))}
    turns = {key: turn for key, turn in _last_turns(project, seen).items() if turn.at >= at}
    failed = [*_failures(call.place, facts), *_failed_turns(turns)]
    return Recap(
        project.team.project,
        project.session,
        seen.is_running,
        timestamp(at),
        needs.with_messages(call, project, needs.of(project, seen)),
        list(_landed(facts, tasks)),
        sorted(failed, key=lambda failure: failure.at, reverse=True),
        list(_seats(call, at, facts, list(tasks.values()), turns)),
    )


def _landed(facts: Sequence[Line], tasks: Mapping[str, Task]) -> Iterator[LandedTask]:
    for fact in facts:
        if (fact["kind"], fact["event"]) == ("task", "landed"):
            name = fact["task_name"]
            title = tasks[name].title if name in tasks else ""
            yield LandedTask(name, title, fact.get("seat"), fact.get("landed_as"), fact["at"])


def _failures(place: Place, facts: Sequence[Line]) -> Iterator[Setback]:
    groups: dict[tuple[str, str], list[Line]] = {}
    for fact in facts:
        event = model.setback_of(fact["event"], fact.get("state")) or fact["event"]
        if field := _FAILURES.get((fact["kind"], event)):
            groups.setdefault((fact[field], event), []).append(fact)
    for (subject, event), group in groups.items():
        last = group[-1]
        if last["kind"] == "task":  # the ledger holds none of people's words
            cause = board.last_cause(place, subject, event)
        else:
            cause = last.get("cause") or last.get("status")
        yield Setback(subject, event, len(group), last["at"], cause)


def _failed_turns(turns: Mapping[tuple[str, str], LastTurn]) -> Iterator[Setback]:
    for (seat, outcome), turn in turns.items():
        if outcome == "failed":
            yield Setback(seat, "turn-failed", 1, timestamp(turn.at), turn.text or None)


def _last_turns(project: Project, seen: Snapshot) -> dict[tuple[str, str], LastTurn]:
    """By seat and outcome. A CLI may have told more than was kept, if no watch ran."""
    turns = last_turns.read(project.place, project.session)
    launched = [view for view in seen.seats.values() if view.launch]
    turns += snapshot.ask_hosts(project.hosts, launched, _told)
    return {(seat, turn.outcome): turn for seat, turn in sorted(turns, key=lambda it: it[1].at)}


def _told(host: Host, views: list[SeatView]) -> list[tuple[str, LastTurn]]:
    return [
        (view.name, turn)
        for view, said in zip(views, snapshot.signals_of(host, views), strict=True)
        for turn in conversations.ended_turns(str(view.launch), said)
    ]


def _seats(
    call: Call,
    at: float,
    facts: Sequence[Line],
    tasks: Sequence[Task],
    turns: Mapping[tuple[str, str], LastTurn],
) -> Iterator[SeatRecap]:
    """The file's seats, then those that have done something and left."""
    project = call.project
    commits: dict[str, list[Commit]] = {}
    try:
        for commit in credit.commits_since(project, at, tasks):
            commits.setdefault(commit.seat, []).append(commit)
    except TeamError as error:
        call.console.warn(f"no commits are counted: {error.message}")
    spent = totals.by("seat", totals.since(call.place, at))
    restarts = Counter(fact["seat"] for fact in facts if fact["event"] == "restarted")
    for name in dict.fromkeys([*project.team.seats, *commits, *spent, *(key[0] for key in turns)]):
        turn, amount = turns.get((name, "answered")), spent.get(name, totals.Amount())
        answer, when = (turn.text, timestamp(turn.at)) if turn else (None, None)
        made = commits.get(name, [])
        yield SeatRecap(name, made, answer, when, restarts[name], amount.tokens, amount.cost)
