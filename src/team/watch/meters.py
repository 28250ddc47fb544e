"""The watch's part in usage: it collects what the seats use, and keeps them to the caps."""

from collections.abc import Collection, Sequence
from functools import partial

from team import clock
from team.budgets import metering
from team.budgets.metering import Metered
from team.mail.mailbag import Mailbag
from team.mail.threads import thread_of
from team.project import Project
from team.roster.model import Caps
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import database
from team.watch.conditions import Condition, Dedup
from team.watch.recoveries import SENDER
from team.watch.workers import Every, Workers

_SECONDS, _CAPPED_SECONDS = 5, 1  # between two readings of a seat whose screen changes
_TRAILING_SECONDS = 3  # by which a CLI's records may trail its screen
_CARRY_ON = "A cap on usage cut your last turn short. It no longer holds, so go on where you were."


class Meters:
    """Reads the seats that have been active. Without caps, an idle team costs nothing."""

    def __init__(self, workers: Workers, dedup: Dedup) -> None:
        self.is_day_capped = False
        self._workers, self._dedup = workers, dedup
        self._timer = Every()
        self._changed_at: dict[str | None, float] = {}  # by launch
        self._enforced: Caps | None = None

    def follow(self, project: Project, seen: Snapshot, changed: Sequence[SeatView]) -> None:
        now, caps = clock.monotonic(), project.team.budgets.caps
        self._changed_at |= {view.launch: now for view in changed if view.launch}
        is_new = caps != self._enforced
        if not (self._changed_at or any(caps) or is_new) or not self._workers.is_free("usage"):
            return
        pause = _CAPPED_SECONDS if any(caps) and self._changed_at else _SECONDS
        if self._timer.is_due(min(pause, _CAPPED_SECONDS) if is_new else pause):
            job = partial(_read, project, seen, list(self._changed_at), any(caps) or is_new)
            self._workers.offer("usage", job, partial(self._have_read, caps, now))

    def _have_read(self, caps: Caps, began_at: float, found: list[Condition]) -> None:
        settled = began_at - _TRAILING_SECONDS
        self._changed_at = {launch: at for launch, at in self._changed_at.items() if at > settled}
        self._enforced = caps
        self.is_day_capped = any(each.subject.startswith("day/") for each in found)
        self._dedup.post("caps", found)


def _read(
    project: Project, seen: Snapshot, launches: Collection[str | None], enforces: bool
) -> list[Condition]:
    if not enforces:
        metering.collect(project, launches)
        return []

    from team.budgets import caps

    # A delegated run, or another session's seat, has no screen here that would show it at work.
    views = {view.launch: view for view in seen.running}
    unseen = [each.launch for each in metering.metered(project.place) if each.launch not in views]
    metering.collect(project, {*launches, *unseen})
    for halted in caps.enforce(project):
        if view := views.get(halted.launch):
            _queue_carry_on(project, view, halted)
    found = []
    for cap in (each for each in caps.current(project) if each.is_reached):
        who = "no seat gets mail or tasks" if cap.scope == "day" else "its seat gets no mail"
        subject = f"{cap.scope}/{cap.subject}/{cap.cap.tokens}/{cap.cap.cost}"
        found.append(Condition("cap", subject, f"{cap.text}, so {who}", "owner", repair=cap.repair))
    for seat, text in caps.blind_spots(project):
        found.append(Condition("cap", f"blind/{seat}", text, "owner", seat))
    return found


def _queue_carry_on(project: Project, view: SeatView, halted: Metered) -> None:
    """The cap holds this message back like any other, so it comes just when the seat may go on."""
    bag = Mailbag(project.place, project.session)
    with database.transaction(project.place):
        metering.note_halt(project.place, halted)
        if halted.held_task:
            from team.watch.dispatch import briefings

            briefings.carry_on(project, view, halted.held_task, _CARRY_ON)
        elif not any(
            (m.seat, m.sender, m.state) == (view.name, SENDER, "queued") for m in bag.open()
        ):
            bag.add(SENDER, {view.name: thread_of(view)}, _CARRY_ON)
