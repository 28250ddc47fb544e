"""What to do with each seat. Pure: a snapshot and the caller's options in, seat plans out."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Literal

from team.errors import Refused, Repair, TeamCommand
from team.lifecycle.conversations import Conversation
from team.lifecycle.plan import SeatPlan, Start
from team.roster.model import Limits, Seat
from team.screens.reading import START_DIALOGS, Reading
from team.seats.keyboard import has_stash
from team.seats.objection import Objection
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store.seat_record import AT_DIALOG

# None resumes only a seat that died, and `continue` any that has had a conversation.
ResumePolicy = Literal["resume", "continue", "fresh"] | None
Starter = Callable[[SeatView], Start]

_MAY_HOLD_WORK = (Reading.WORKING, Reading.UNSENT, Reading.UNKNOWN)
_LEAD_STAYS = "left running; only the owner stops the coordinator's or the operator's seat"


def up(snapshot: Snapshot, starter: Starter) -> list[SeatPlan]:
    plans = []
    for view in snapshot.seats.values():
        if view.is_marked_stopped and not view.is_temporary and not view.is_running:
            plans.append(SeatPlan(view, skip="skipped: the file marks it stopped"))
        elif view.seat and (view.is_running or not view.is_temporary):
            plans.append(launch(view, starter))
        elif view.seat and not view.is_stopping:  # a temporary seat that died before its end
            try:
                plans.append(launch(view, starter))
            except Refused as refusal:
                why = f"{refusal.message}; `team remove {view.name}` drops the seat"
                plans.append(SeatPlan(view, refused=why))
    return plans


def launch(view: SeatView, starter: Starter) -> SeatPlan:
    """Make one seat ready, from wherever it stands."""
    record, pane = view.record, view.pane
    if view.is_unreachable:
        return SeatPlan(view, refused=f"it {view.why_not_free}")
    if record and view.is_running:
        if view.is_ready:
            return SeatPlan(view, adopt=True, skip="already ready; left as it is")
        return SeatPlan(view, adopt=True, finish=True)
    may_hold_work = view.reading in _MAY_HOLD_WORK or view.status == "working"
    if pane and view.occupant == "replaced" and (may_hold_work or not pane.alone):
        why = f"{pane.id} runs a process that team did not launch, and may hold work; close it"
        return SeatPlan(view, refused=why)
    if view.is_task_seat:
        return SeatPlan(view, stop="close" if record else None, awaits_task=True)
    try:
        return SeatPlan(view, stop="close" if record else None, start=starter(view))
    except Refused as refusal:
        if refusal.reason != "unreachable":
            raise
        return SeatPlan(view, refused=f"it {view.out_of_reach().objection}")


def was_answered(view: SeatView) -> bool:
    """Whether a launch that was left to its owner at a dialog now shows a free input box."""
    return view.progress is AT_DIALOG and view.seat is not None and view.objection is None


def down(snapshot: Snapshot, *, abandon: bool, spared: Collection[str]) -> list[SeatPlan]:
    """Plan to stop every seat. `spared` are the seats that this caller may not stop."""
    plans = []
    for view in snapshot.seats.values():
        if view.name in spared and view.pane:
            plans.append(SeatPlan(view, skip=_LEAD_STAYS))
        elif view.record:
            plan = stop(view, abandon=abandon)
            if plan.skip:
                hint = " (`--wait` waits for it)" if view.is_working else ""
                if _is_unreadable(view) or view.objection is Objection.DIALOG:
                    hint = " (`--abandon` closes it)"
                plan = plan._replace(skip=f"{plan.skip}{hint}; left running")
            plans.append(plan)
    return plans


def stop(view: SeatView, *, abandon: bool) -> SeatPlan:
    if view.has_left:
        return SeatPlan(view, stop="close")
    if view.is_unreachable:
        return SeatPlan(view, skip=view.objection)
    view = view.ignoring_limit()
    objection = Objection.STASHED if has_stash(view) else view.objection
    if objection is None or _holds_only_its_exit(view):
        return SeatPlan(view, stop="exit", abandon_on_failure=abandon)
    why = objection if objection is Objection.STASHED else view.why_not_free
    return SeatPlan(view, stop="abandon") if abandon else SeatPlan(view, skip=why)


def leave(view: SeatView) -> SeatPlan:
    """Stop a seat that is done with where it runs. A launch at a start dialog holds no work."""
    if view.task and view.dialog and view.is_running and view.reading in START_DIALOGS:
        return SeatPlan(view, stop="close")
    return stop(view, abandon=False)


def restart(view: SeatView, start: Start, *, abandon: bool) -> SeatPlan:
    if view.record is None and not view.is_unreachable:
        return SeatPlan(view, start=start)
    plan = stop(view, abandon=abandon)
    is_calm = view.status in ("idle", "done") and not view.other_objection
    if is_calm and _is_unreadable(view):
        plan = SeatPlan(view, stop="close")
    if plan.skip:
        reason = "replaced" if view.occupant == "replaced" else "busy"
        repair = abandon_advice(view, "restart")
        raise Refused(reason, f"{view.name} {plan.skip}; left as it is", repair)
    return plan._replace(start=start)


def abandon_advice(view: SeatView, verb: str, *flags: str) -> Repair | None:
    """How to close a seat without typing.

    For a screen that can't be read, since waiting may never free its seat.
    """
    peek, abandon = (
        TeamCommand("peek", view.name),
        TeamCommand(verb, view.name, *flags, "--abandon"),
    )
    advice = Repair("look with `{}`; `{}` closes it without typing", peek, abandon)
    return advice if _is_unreadable(view) else None


def _is_unreadable(view: SeatView) -> bool:
    return view.objection is Objection.UNRECOGNISED


def start_of(
    view: SeatView, launch_id: str, folder: str, last: Conversation | None, policy: ResumePolicy
) -> Start:
    """A launch that resumes `last` if that is asked for and possible."""
    seat = view.require_seat()
    fresh = Start(seat, launch_id)
    is_asked_to_go = view.is_stopping and not view.task
    died = last is not None and last.state == "live" and not is_asked_to_go
    if not {"resume": True, "continue": last is not None, "fresh": False, None: died}[policy]:
        return fresh
    if "resume" not in view.require_profile().launch:
        return fresh._replace(why_fresh=f"{seat.cli} can't resume a conversation")
    if last is None or last.id is None:
        return fresh._replace(why_fresh="no conversation is recorded for it")
    if (last.cli, last.folder) != (seat.cli, folder):
        return fresh._replace(why_fresh="its CLI or its folder has changed")
    return fresh._replace(resumes=last)


def within_ceilings(
    plans: Sequence[SeatPlan],
    snapshot: Snapshot,
    ceilings: Limits,
    delegated: Sequence[Seat | None] = (),
) -> list[SeatPlan]:
    """Refuse each launch that would pass a ceiling, counting those before it."""
    relaunched = {plan.name for plan in plans if plan.start}
    unseen = (view for view in snapshot.seats.values() if view.is_unreachable and view.record)
    staying = (view for view in (*snapshot.running, *unseen) if view.name not in relaunched)
    counts = Counter(kind for view in staying for kind in _kinds(view.seat, view.is_temporary))
    counts.update(kind for like in delegated for kind in _kinds(like, is_temporary=True))
    most = {"seats": ceilings.seats, "temporary seats": ceilings.temporary}
    most |= {f"{vendor} seats": count for vendor, count in ceilings.vendors.items()}
    limited = []
    for plan in plans:
        kinds = list(_kinds(plan.start.seat, bool(plan.start.temporary))) if plan.start else []
        if full := next((k for k in kinds if k in most and counts[k] >= most[k]), None):
            why = f"the approval allows {most[full]} {full}; {counts[full] + 1} would be running"
            limited.append(SeatPlan(plan.view, refused=why))
        else:
            counts.update(kinds)
            limited.append(plan)
    return limited


def _kinds(seat: Seat | None, is_temporary: bool) -> Iterable[str]:
    """The ceilings that such a seat counts against."""
    if is_temporary:
        yield "temporary seats"
    yield "seats"
    if seat:
        yield f"{seat.vendor} seats"


def _holds_only_its_exit(view: SeatView) -> bool:
    """As a stop that was cut off leaves it."""
    is_calm = view.reading == Reading.UNSENT and not view.other_objection
    return is_calm and view.profile is not None and view.holds(view.profile.exit_command)
