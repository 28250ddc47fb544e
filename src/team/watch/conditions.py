"""What is wrong with the team, since when, and whether that is news. Pure."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from team.errors import Repair, TeamCommand
from team.project import Project
from team.roster.model import Team, Watch
from team.screens.reading import DIALOGS, Reading
from team.seats import differences, display
from team.seats.objection import Objection
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView, reset_note
from team.store.watch_state import Audience, ReadingSince
from team.text import duration
from team.watch.laggards import SLOW

# A restart may cost a conversation, or undo what a person meant, so no agent decides on these.
_FOR_OWNER = ("outdated", "unreachable", "gave-up", "exited")
_FROM_DIFFERENCES = ("missing", "restored", "model-drift", "extra", *_FOR_OWNER)
_NEARLY_FULL = 80  # percent of a context window
_KNOWN_STATUSES = (None, "idle", "done", "working", "blocked")
_STUCK = {Reading.UNKNOWN: Objection.UNRECOGNISED, Reading.MENU: Objection.MENU}
_CAUSE_CHARACTERS = 200
_REDRAW_SECONDS = 2
_PASSING_SECONDS = 1
_HOOK_SECONDS = 2


class Condition(NamedTuple):
    """One thing that is wrong now, and who should hear of it."""

    check: str
    subject: str  # with `check`, tells it from every other condition
    text: str
    audience: Audience = "operator"
    seat: str | None = None
    reading: str | None = None
    repair: Repair | str | None = None
    may_pass: bool = False  # a command at work causes it for a moment, so it has to last

    @property
    def key(self) -> str:
        return f"{self.check}/{self.subject}"


class Dedup:
    """Makes a condition news once, and again only after it has cleared."""

    def __init__(self, reported: dict[str, list[str]]) -> None:
        self.reported = reported
        self._holding: dict[str, dict[str, Condition]] = {}
        self._first_seen: dict[str, float] = {}

    def post(self, source: str, conditions: Iterable[Condition]) -> None:
        """Set all of this source's conditions. Its others have cleared."""
        holding = self._holding[source] = {condition.key: condition for condition in conditions}
        self.reported[source] = [key for key in self.reported.get(source, []) if key in holding]

    def news(self, now: float, off: Collection[str], *, in_flux: bool) -> list[Condition]:
        """The conditions to report now.

        While `in_flux`, a command is changing the team on purpose.
        """
        found, first_seen = [], {}
        for source, holding in self._holding.items():
            known = set(self.reported[source])
            for key, condition in holding.items():
                if key in known or condition.check in off or (condition.may_pass and in_flux):
                    continue
                first_seen[key] = self._first_seen.get(key, now)
                if not condition.may_pass or now - first_seen[key] >= _PASSING_SECONDS:
                    self.reported[source].append(key)
                    found.append(condition)
        self._first_seen = first_seen
        return found


class ReadingTimes:
    """Since when each seat has had its reading. A screen caught in a redraw restarts no timer."""

    def __init__(self, by_seat: dict[str, ReadingSince]) -> None:
        self.by_seat = by_seat
        self._unclear_since: dict[str, float] = {}

    def follow(self, views: Mapping[str, SeatView], now: float) -> None:
        for name in [name for name in self.by_seat if name not in views or not views[name].pane]:
            del self.by_seat[name]
        unclear = {}
        for name, view in views.items():
            if view.pane is None:
                continue
            seen = ReadingSince(
                terminal=view.pane.terminal, reading=display.timed_reading(view), since=now
            )
            current = self.by_seat.get(name)
            if current is None or current["terminal"] != seen["terminal"] or current["since"] > now:
                self.by_seat[name] = seen
            elif current["reading"] != seen["reading"]:
                if seen["reading"] in display.HALF_DRAWN:
                    unclear[name] = self._unclear_since.get(name, now)
                if name not in unclear or now - unclear[name] >= _REDRAW_SECONDS:
                    self.by_seat[name] = seen
        self._unclear_since = unclear


def of_approval(project: Project, notice: str | None) -> Iterator[Condition]:
    if notice:
        yield Condition("approval", "broken", notice, "owner", may_pass=True)
    if found := differences.of_approval(project):
        what, repair = found.what, found.repair
        yield Condition("approval", what, what, "owner", repair=repair, may_pass=True)


def of_seats(
    project: Project, snapshot: Snapshot, readings: Mapping[str, ReadingSince], now: float
) -> Iterator[Condition]:
    yield from _of_roster(project, snapshot)
    for view in snapshot.running:
        current = readings[view.name]
        if found := _of_screen(project, view, Reading(current["reading"]), now - current["since"]):
            yield found
        yield from _of_turns(project.team, view)
        yield from _of_context(project.team, view)
    yield from _of_idle_team(project.team, snapshot, readings, now)


def _of_roster(project: Project, snapshot: Snapshot) -> Iterator[Condition]:
    lost = {host: cause for host, cause in snapshot.unreachable.items() if cause != SLOW}
    snapshot = snapshot._replace(unreachable=lost)
    for check, subject, what, repair in differences.of_seats(project, snapshot):
        view = snapshot.seats.get(str(subject))
        if check not in _FROM_DIFFERENCES:
            continue
        if view and view.is_stopping and not view.is_running:
            continue
        if view and view.occupant == "gone" and check == "restored":
            what += ", so the seat is missing"
            # `missing` can't be switched off, so a seat that died is never passed over.
            check = "missing" if "restored" in project.team.watch.off else check
        seat = view.name if view else None
        audience: Audience = "owner" if check in _FOR_OWNER else "operator"
        found = Condition(check, str(subject), what, audience, seat, repair=repair, may_pass=True)
        if view and view.cause:
            # A task seat gets a new pod at once, so the loss of its last one can't wait to last.
            subject = f"{subject}/{view.cause.partition(':')[0]}"
            found = found._replace(subject=subject, audience="owner", may_pass=view.record is None)
        yield found


def _of_screen(
    project: Project, view: SeatView, reading: Reading, lasted: float
) -> Condition | None:
    team = project.team

    def condition(check: str, what: str, audience: Audience = "operator") -> Condition:
        subject = f"{view.name}/{view.require_pane().terminal}/{reading}"
        repair = TeamCommand("attach", view.name) if audience == "owner" else None
        text = f"{view.name} {what}"
        return Condition(check, subject, text, audience, view.name, reading, repair)

    if request := view.request:
        kind = Reading.QUESTION if request.questions else Reading.PERMISSION
        what = f"is waiting at a dialog: {kind}, for {request.title}"
        found = condition("attention", what, "owner")._replace(reading=kind)
        # What only the screen shows may be the last frame of a dialog that was just answered.
        is_told = any(each.id == request.id for each in view.signals.requests)
        found = found._replace(may_pass=view.signals.is_expected and not is_told)
        return found._replace(subject=request.id, repair=TeamCommand("answer", view.name))
    if reading in DIALOGS:
        audience: Audience = "operator" if reading == Reading.QUESTION else "owner"
        found = condition("attention", f"is waiting at a dialog: {reading}", audience)
        # A hook tells of a request a moment after the screen shows it.
        if reading in (Reading.PERMISSION, Reading.QUESTION) and view.signals.is_expected:
            return found._replace(may_pass=True) if lasted >= _HOOK_SECONDS else None
        return found
    if reading == Reading.LIMIT:
        # Its CLI tells of the reset a moment after the screen shows the limit.
        said = view.signals
        what = Objection.LIMIT + reset_note(said.limit_resets_in, said.now)
        if view.objection is Objection.RETRYING:
            what = Objection.RETRYING
        return condition("limit", what)._replace(may_pass=said.is_expected)
    if view.status == "blocked":
        what = "is blocked at a prompt that the profile does not know"
        return condition("attention", what, "owner")._replace(may_pass=True)
    if reading == Reading.UNSENT and lasted >= team.watch.unsent_after:
        return condition("unsent", f"has held unsent text in its input box for {duration(lasted)}")
    if reading in _STUCK and lasted >= team.watch.unsent_after:
        return condition("attention", f"{_STUCK[reading]}, since {duration(lasted)} ago", "owner")
    if view.status not in _KNOWN_STATUSES and view.pane and view.pane.agent:
        what = f'has the unfamiliar status "{view.status}"'
        return condition("attention", what)._replace(subject=view.name, may_pass=True)
    if reading == Reading.IDLE and _is_worker(team, view) and lasted >= team.watch.idle_first:
        found = condition("idle", f"has been idle for {duration(lasted)}")
        return found._replace(subject=f"{found.subject}/{_repeats(team.watch, lasted)}")
    return None


def _of_turns(team: Team, view: SeatView) -> Iterator[Condition]:
    """A turn that a limit ended has a report of its own."""
    # A nudge about a lead's failed turn would start another that fails.
    audience: Audience = "owner" if view.name in team.leads else "operator"
    for turn in view.signals.turns:
        if turn.state == "failed" and not turn.retry_at:
            cause = " ".join(turn.text.split())[:_CAUSE_CHARACTERS]
            text = f"{view.name}'s turn failed: {cause}"
        elif turn.state == "refused" and turn.messages:
            text = f"a hook of {view.name}'s CLI refused the message {turn.messages[-1]}"
        else:
            continue
        subject, repair = f"{view.launch}/{turn.id}", TeamCommand("peek", view.name)
        yield Condition("failed", subject, text, audience, view.name, repair=repair, may_pass=True)


def _of_context(team: Team, view: SeatView) -> Iterator[Condition]:
    if (used := view.signals.context_used or 0) >= _NEARLY_FULL:
        text = f"{view.name}'s context is {used:.0f}% full"
        audience: Audience = "owner" if view.name in team.leads else "operator"
        yield Condition("context", view.name, text, audience, view.name)


def _of_idle_team(
    team: Team, snapshot: Snapshot, readings: Mapping[str, ReadingSince], now: float
) -> Iterator[Condition]:
    workers = [readings[view.name] for view in snapshot.running if _is_worker(team, view)]
    if workers and all(current["reading"] == Reading.IDLE for current in workers):
        lasted = now - max(current["since"] for current in workers)
        if lasted >= team.watch.team_idle:
            yield Condition("team-idle", "", f"the whole team has been idle for {duration(lasted)}")


def _is_worker(team: Team, view: SeatView) -> bool:
    return view.name not in team.leads and not (view.is_parked or view.task)


def _repeats(watch: Watch, lasted: float) -> int:
    return int((lasted - watch.idle_first) // watch.idle_repeat) if watch.idle_repeat else 0
