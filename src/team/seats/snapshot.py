"""Every seat at once, for two round trips to the multiplexer whatever their number."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from team.agents import profiles
from team.errors import Refused
from team.host.mux.protocol import Multiplexer, Pane
from team.host.tags import WATCH_TAG, SeatPane, Tag, seat_panes
from team.project import Project
from team.roster.model import Seat
from team.screens.reading import START_DIALOGS, Reading
from team.seats.view import SeatView
from team.store import state
from team.store.seat_record import READY, STARTING, Launched, SeatRecord
from team.store.state import SessionRecord
from team.text import did_you_mean


class Snapshot(NamedTuple):
    is_running: bool
    seats: Mapping[str, SeatView]  # the file's seats in order, then others that were launched
    others: Sequence[Pane]  # panes that are no seat's, in which some program runs
    watch_panes: Sequence[Pane]
    session: SessionRecord

    def view_of(self, name: str) -> SeatView:
        if name not in self.seats:
            hint = did_you_mean(name, list(self.seats))
            raise Refused("unknown", f'there is no seat "{name}" in this team{hint}')
        return self.seats[name]

    @property
    def listed(self) -> list[SeatView]:
        """The seats that people are shown: all but what is only a leftover record."""
        return [view for view in self.seats.values() if view.seat or view.pane or view.is_temporary]

    @property
    def running(self) -> list[SeatView]:
        return [view for view in self.seats.values() if view.is_running]

    @property
    def strangers(self) -> list[Pane]:
        """Agents that `team` did not launch."""
        return [pane for pane in self.others if _is_agent(pane)]


NOTHING_SEEN = Snapshot(False, {}, (), (), {})


def take(project: Project, read: Collection[str] | None = None) -> Snapshot:
    """The state and the panes as they are now. With `read`, only those seats' screens are read."""
    # Panes first: a launch is recorded before its pane exists, so none is taken for unrecorded.
    panes = project.mux.panes()
    session = state.read(project.place)["sessions"].get(project.session, {})
    views, unclaimed = _match(project, state.seats_of(session), panes or [])
    wanted = [view for view in views.values() if view.pane and (read is None or view.name in read)]
    views |= {view.name: view for view in refresh(project.mux, wanted)}
    watch_panes = [pane for pane in unclaimed if (pane.tag or pane.label) == WATCH_TAG]
    others = [pane for pane in unclaimed if pane.front and pane not in watch_panes]
    return Snapshot(panes is not None, views, others, watch_panes, session)


def refresh(mux: Multiplexer, views: Sequence[SeatView]) -> list[SeatView]:
    """These seats with their screens read afresh, in one round trip."""
    pane_ids = [view.pane.id for view in views if view.pane]
    panes = dict(zip(pane_ids, mux.look(pane_ids), strict=True)) if pane_ids else {}
    return [
        _with_progress(view.seeing(panes[view.pane.id] if view.pane else None)) for view in views
    ]


def stranger_name(pane: Pane) -> str:
    return pane.agent_name or pane.agent or pane.label


def temporary_seat(like: Seat, name: str) -> Seat:
    return like._replace(name=name, label=name, parked=False, stopped=False)


def _match(
    project: Project, records: Mapping[str, SeatRecord], panes: Sequence[Pane]
) -> tuple[dict[str, SeatView], list[Pane]]:
    """Give each seat its pane. Returns the seats, and the panes that are left."""
    profile_of = cache(lambda cli: project.profile(cli) if cli in profiles.names() else None)
    unclaimed = {pane.id: pane for pane in panes}
    labels = {name: seat.label for name, seat in project.team.seats.items()}
    found: dict[str, SeatPane] = {}
    for each in seat_panes(panes, records, labels):
        if each.tag or each.seat not in found:
            found[each.seat] = each
    views = {}
    for name in {**project.team.seats, **records, **found}:
        record, match, recovered = records.get(name), found.get(name), False
        if match and (tag := match.tag):
            if record is None or record.launch != tag.launch:
                record, recovered = _record_from(tag, match.pane), True
            elif record.pane is None:  # its launch was cut off as the pane opened
                record, recovered = with_pane(record, match.pane), True
        seat = _seat_of(project, name, record)
        view = SeatView(name, seat, record, profile_of(_cli_of(seat, record)), recovered=recovered)
        views[name] = view.seeing(unclaimed.pop(match.pane.id)) if match else view
    return views, list(unclaimed.values())


def _cli_of(seat: Seat | None, record: SeatRecord | None) -> str | None:
    """What was launched counts, though the file may name another CLI by now."""
    if record and record.cli:
        return record.cli
    return seat.cli if seat else None


def _seat_of(project: Project, name: str, record: SeatRecord | None) -> Seat | None:
    if record is None or record.temporary is None:
        # A seat that was dropped or renamed in an edit that awaits approval is still itself.
        is_pending = record and project.unapproved
        return (project.require_approved() if is_pending else project.team).seats.get(name)
    like = (project.approved or project.team).seats.get(record.temporary.like)
    return temporary_seat(like, name) if like else None


def with_pane(record: SeatRecord, pane: Pane) -> SeatRecord:
    """The record of a seat that was just launched in `pane`."""
    return record._replace(
        pane=pane.id,
        workspace=pane.workspace,
        terminal=pane.terminal,
        label=pane.label,
        launched=Launched(pane.pid),
    )


def _record_from(tag: Tag, pane: Pane) -> SeatRecord:
    record = SeatRecord(
        READY, launch=tag.launch, host=tag.host, cli=tag.cli, temporary=tag.temporary
    )
    return with_pane(record, pane)


def _with_progress(view: SeatView) -> SeatView:
    """A tag does not say how far its launch came, but a screen that is still starting does."""
    is_guess = view.recovered and view.state is READY
    if is_guess and view.record and view.reading in (Reading.STARTING, *START_DIALOGS):
        return view._replace(record=view.record._replace(state=STARTING))
    return view


def _is_agent(pane: Pane) -> bool:
    return bool(pane.agent or pane.tag or profiles.process_names() & set(pane.programs))
