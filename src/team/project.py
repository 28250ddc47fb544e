"""A project as a command sees it: the file, its approval, the state and its hosts."""

import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from team.agents import profiles
from team.approvals import approval, changes, index
from team.errors import Refused, TeamCommand, TeamError, Unreadable
from team.host.connect import Hosts, choose
from team.roster.load import InvalidFile, MissingFile, parse, read_text
from team.roster.model import Team
from team.screens.profile import Profile
from team.store import state
from team.store.paths import Place
from team.text import timestamp


class Project:
    """A team file with its approval, its state and its multiplexer.

    Each part is read once. Make a new one to see later changes.
    """

    def __init__(
        self,
        place: Place,
        session: str | None = None,
        *,
        fall_back: bool = False,
        earlier: "Project | None" = None,
    ):
        """With `fall_back`, a stored copy stands in for a file that is broken or cleaned away.

        An `earlier` project spares the parsing, if the file and its approval are as they were.
        """
        self.place = place
        self.notice: str | None = None
        self._session = session
        try:
            self.text = read_text(place)
            if earlier and self._reads_as(earlier):
                self.written: Team = earlier.written
            else:
                self.written = self._parse(self.text)
        except (InvalidFile, MissingFile) as error:
            if not fall_back or (stored := self._stored_copy(error)) is None:
                raise
            self.text, self.notice = stored
            self.written = self._parse(self.text)

    def _reads_as(self, other: "Project") -> bool:
        """Only an approved text is sure to: what any other means may depend on the machine."""
        record = self.approval.record
        is_approved = record is not None and record.file == self.text
        return is_approved and (self.text, record) == (other.text, other.approval.record)

    def _parse(self, text: str) -> Team:
        record = self.approval.record
        return parse(text, self.place, record.derived if record else None)

    def edited(self, text: str, seat: str) -> "Project":
        """This project as it will be once its file holds `text`, and `seat`'s mark is signed."""
        import copy

        edited, approved = copy.copy(self), self.approved
        if text != self.text:
            edited.text, edited.written = text, self._parse(text)
        for derived in ("unapproved", "team"):
            vars(edited).pop(derived, None)
        if approved and seat in approved.seats and seat in edited.written.seats:
            marked = approved.seats[seat]._replace(stopped=edited.written.seats[seat].stopped)
            approved = approved._replace(seats={**approved.seats, seat: marked})
        edited.approved = approved
        return edited

    def _stored_copy(self, error: InvalidFile | MissingFile) -> tuple[str, str] | None:
        """A copy's text and a notice. A missing file is stood in for only while its team runs."""
        is_invalid, record = isinstance(error, InvalidFile), self.approval.record
        cause = f"invalid ({error.first})" if is_invalid else "missing"
        notice = f"{self.place.file.name} is {cause}; using the copy"
        if is_invalid and self._keeps_copy and (kept := self.state.get("last_valid")):
            return kept["file"], f"{notice} of {kept['read_at']}"
        if record and (is_invalid or self._runs_copy(record.file)):
            return record.file, f"{notice} approved on {record.approved_at}"
        return None

    def _runs_copy(self, text: str) -> bool:
        team = self._parse(text)
        return self._runs(self._session or own_session(self.place, team), team)

    def _runs(self, session: str, team: Team) -> bool:
        return self._connect(session, team).local.mux.presence() == "running"

    def _connect(self, session: str, team: Team) -> Hosts:
        record = self.state["sessions"].get(session, {})
        return connect_session(self.place, session, team, record)

    @cached_property
    def approval(self) -> approval.ApprovalStatus:
        return approval.read(self.place)

    @cached_property
    def approved(self) -> Team | None:
        """The signed copy, if the approval verifies."""
        if (record := self.approval.record) is None:
            return None
        is_same = record.file == self.text
        return record.as_signed(self.written) if is_same else record.team(self.place)

    @cached_property
    def unapproved(self) -> list[str]:
        """What the file says that the approved copy does not."""
        if self.approved is None or self.approved is self.written:
            return []
        return changes.differences(self.written, self.approved)

    @cached_property
    def team(self) -> Team:
        """The roster in force: the approved one, in the session that plain commands act on."""
        is_same = self.approved is self.written
        team = self.written if is_same else changes.in_force(self.written, self.approved)
        return team._replace(session=own_session(self.place, team))

    def require_approved(self) -> Team:
        """The signed copy, whatever the file says now."""
        if self.approved is None:
            raise Refused("approval", str(self.approval.problem), TeamCommand("approve"))
        return self.approved

    @property
    def session(self) -> str:
        return self._session or self.team.session

    @cached_property
    def state(self) -> state.State:
        """The stored state. As it was when first asked for. To change it, use `state.edit`."""
        return state.read(self.place)

    @cached_property
    def hosts(self) -> Hosts:
        return self._connect(self.session, self.team)

    def held_values(self) -> dict[str, str]:
        """The owner's values for the names under the top-level `env` that this process lacks.

        The session has held them since `up`. The watch is started without them.
        """
        if lacking := set(self.require_approved().env) - os.environ.keys():
            with suppress(TeamError):  # `team land` needs no multiplexer
                held = self.hosts.local.mux.held()
                return {name: held[name] for name in lacking if name in held}
        return {}

    def other_sessions(self) -> list[str]:
        """A line on each other session of the project that runs, for when this one does not."""
        lines = []
        for name in sessions_in_use(self.place):
            with suppress(TeamError):  # `team list` says which ones give no answer
                if name != self.session and self._runs(name, self.team):
                    command = shlex.join(["team", "status", "--session", name])
                    lines.append(f"session {name} is running: `{command}`")
        return lines

    def profile(self, cli: str) -> Profile:
        """The CLI's profile, with the approved overrides."""
        return profiles.load(cli, approval.overrides_in_force(self.approval))

    @property
    def _keeps_copy(self) -> bool:
        """Files in one folder share a state, which has room for the copy of one."""
        return not index.suffix(self.place)

    @property
    def has_fresh_copy(self) -> bool:
        """Whether `keep_valid_copy` has nothing to do."""
        kept = self.state.get("last_valid")
        is_kept = kept is not None and kept["file"] == self.text
        return is_kept or self.notice is not None or not self._keeps_copy

    def keep_valid_copy(self) -> None:
        if not self.has_fresh_copy:
            with state.edit(self.place) as stored:
                stored["last_valid"] = {"read_at": timestamp(), "file": self.text}


def own_session(place: Place, team: Team) -> str:
    """The session that plain commands act on.

    A team keeps the session that it was launched in until `down`, whatever it is renamed to.
    """
    if not (former := [name for name in index.sessions(place) if name != team.session]):
        return team.session
    in_use = sessions_in_use(place)
    return next((name for name in (team.session, *former) if name in in_use), team.session)


def sessions_in_use(place: Place) -> list[str]:
    """The sessions that were started and not stopped, though they may have died."""
    recorded = []
    with suppress(Unreadable):  # whoever needs the state itself reports its damage
        sessions = state.read(place)["sessions"].items()
        recorded = [name for name, each in sessions if each.get("seats") or "watch" in each]
    return list(dict.fromkeys([*recorded, *_in_ledger(place)]))


def connect_session(place: Place, session: str, team: Team, record: state.SessionRecord) -> Hosts:
    """The hosts of the session's seats. The ledger stands in for a `record` that was lost."""
    names = [seat.host for seat in team.seats.values()]
    names += [seat.get("host") for seat in record.get("seats", {}).values()]
    is_lost = "multiplexer" not in record and not record.get("seats")
    if is_lost and (name := _in_ledger(place).get(session)):
        record = {"multiplexer": name}
    return Hosts(choose(place, session, team.multiplexer, record), place, names, team.hosts)


def _in_ledger(place: Place) -> Mapping[str, str]:
    """The multiplexer of each session with an open launch. `git clean` can't take the ledger."""
    if not place.data_store().exists():
        return {}

    from team.store import ledger

    with suppress(Unreadable):  # `team audit` reports a damaged database
        # This machine's come last and so count: a far host has tmux, whatever we use.
        launches = sorted(ledger.open_launches(place), key=lambda each: each.host is None)
        return {each.session: each.multiplexer for each in launches}
    return {}
