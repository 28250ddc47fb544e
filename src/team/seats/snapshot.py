"""Every seat at once, for two round trips to the multiplexer whatever their number."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from team.agents import profiles
from team.errors import Refused
from team.host.mux.protocol import Multiplexer, Pane
from team.host.tags import WATCH_TAG, Tag, is_recorded_on
from team.project import Project
from team.roster.model import Seat
from team.screens.reading import START_DIALOGS, Reading
from team.seats.view import SeatView
from team.store import state
from team.store.state import SeatRecord, SessionRecord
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
    views, unclaimed = _match(project, session.get("seats", {}), panes or [])
    wanted = [view for view in views.values() if view.pane and (read is None or view.name in read)]
    views |= {view.name: view for view in refresh(project.mux, wanted)}
    watch_panes = [pane for pane in unclaimed if (pane.tag or pane.label) == WATCH_TAG]
    others = [pane for pane in unclaimed if pane.front and pane not in watch_panes]
    return Snapshot(panes is not None, views, others, watch_panes, session)


def refresh(mux: Multiplexer, views: Sequence[SeatView]) -> list[SeatView]:
    """These seats with their screens read afresh, in one round trip."""
    pane_ids = [view.pane.id for view in views if view.pane]
    panes = dict(zip(pane_ids, mux.look(pane_ids), strict=True)) if pane_ids else {}
    return [_with_stage(view.seeing(panes[view.pane.id] if view.pane else None)) for view in views]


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
    tagged = {tag.seat: (tag, pane) for pane in panes if (tag := Tag.parse(pane.tag))}
    views = {}
    for name in {**project.team.seats, **records, **tagged}:
        record, pane, recovered = records.get(name), None, False
        if name in tagged:
            tag, pane = tagged[name]
            if record is None or record.get("launch") != tag.launch:
                record, recovered = _record_from(tag, pane), True
            elif "pane" not in record:  # its launch was cut off as the pane opened
                record, recovered = record | whereabouts(pane), True
        seat = _seat_of(project, name, record)
        if record and pane is None:
            pane = _recorded_pane(name, record, seat, unclaimed)
        view = SeatView(name, seat, record, profile_of(_cli_of(seat, record)), recovered=recovered)
        views[name] = view.seeing(unclaimed.pop(pane.id)) if pane else view
    return views, list(unclaimed.values())


def _cli_of(seat: Seat | None, record: SeatRecord | None) -> str | None:
    """What was launched counts, though the file may name another CLI by now."""
    if record and record.get("cli"):
        return record["cli"]
    return seat.cli if seat else None


def _recorded_pane(
    name: str, record: SeatRecord, seat: Seat | None, panes: Mapping[str, Pane]
) -> Pane | None:
    """An untagged pane: one that the original opened, or that herdr restored with its label."""
    pane = panes.get(record.get("pane", ""))
    if pane is None or pane.tag:
        return None
    if is_recorded_on(pane, name, record):
        return pane
    label = record.get("label", seat.label if seat else None)
    return pane if pane.label == label else None


def _seat_of(project: Project, name: str, record: SeatRecord | None) -> Seat | None:
    if record is None or "temporary" not in record:
        # A seat that was dropped or renamed in an edit that awaits approval is still itself.
        is_pending = record and project.unapproved
        return (project.require_approved() if is_pending else project.team).seats.get(name)
    like = (project.approved or project.team).seats.get(record["temporary"]["like"])
    return temporary_seat(like, name) if like else None


def whereabouts(pane: Pane) -> SeatRecord:
    """The part of a record that says where a seat was just launched."""
    return {
        "stage": "launched",
        "pane": pane.id,
        "workspace": pane.workspace,
        "terminal": pane.terminal,
        "label": pane.label,
        "launched": {"shell": pane.pid, "cli": []},
    }


def _record_from(tag: Tag, pane: Pane) -> SeatRecord:
    record = whereabouts(pane) | {"stage": "ready", "launch": tag.launch, "cli": tag.cli}
    return record | {"temporary": tag.temporary} if tag.temporary else record


def _with_stage(view: SeatView) -> SeatView:
    """A tag does not say how far its launch came, but a screen that is still starting does."""
    if view.recovered and view.record and view.reading in (Reading.STARTING, *START_DIALOGS):
        return view._replace(record=view.record | {"stage": "launched"})
    return view


def _is_agent(pane: Pane) -> bool:
    return bool(pane.agent or pane.tag or profiles.process_names() & set(pane.programs))
