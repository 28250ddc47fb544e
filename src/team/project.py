"""A project as a command sees it: the file, its approval, the state and the multiplexer."""

import copy
from functools import cached_property

from team.agents import profiles
from team.approvals import approval, changes
from team.errors import Refused
from team.host.mux.choose import choose
from team.host.mux.protocol import Multiplexer
from team.roster.load import InvalidFile, MissingFile, parse, read_text
from team.roster.model import Team
from team.screens.profile import Profile
from team.store import state
from team.store.paths import Place
from team.text import timestamp


class Project:
    """Each part is read once. Make a new one to see later changes."""

    def __init__(self, place: Place, session: str | None = None, *, fall_back: bool = False):
        """With `fall_back`, a stored copy stands in for a file that is broken or cleaned away."""
        self.place = place
        self.notice: str | None = None
        self._session = session
        try:
            self.text = read_text(place)
            self.written = parse(self.text, place)
        except (InvalidFile, MissingFile) as error:
            if not fall_back or (stored := self._stored_copy(error)) is None:
                raise
            self.text, self.notice = stored
            self.written = parse(self.text, place)

    def edited(self, text: str) -> "Project":
        """This project as it will be once its file holds `text`."""
        edited = copy.copy(self)
        edited.text, edited.written = text, parse(text, self.place)
        for derived in ("approved", "unapproved", "team"):
            vars(edited).pop(derived, None)
        return edited

    def _stored_copy(self, error: InvalidFile | MissingFile) -> tuple[str, str] | None:
        """A copy's text and a notice. A missing file is stood in for only while its team runs."""
        is_invalid, record = isinstance(error, InvalidFile), self.approval.record
        cause = f"invalid ({error.first})" if is_invalid else "missing"
        notice = f"{self.place.file.name} is {cause}; using the copy"
        if is_invalid and (kept := self.state.get("last_valid")):
            return kept["file"], f"{notice} of {kept['read_at']}"
        if record and (is_invalid or self._runs(parse(record.file, self.place))):
            return record.file, f"{notice} approved on {record.approved_at}"
        return None

    def _runs(self, team: Team) -> bool:
        mux = choose(self.place, self._session or team.session, team.multiplexer, {})
        return mux.presence() == "running"

    @cached_property
    def approval(self) -> approval.Standing:
        return approval.read(self.place)

    @cached_property
    def approved(self) -> Team | None:
        """The signed copy, if the approval verifies."""
        if (record := self.approval.record) is None:
            return None
        return self.written if record.file == self.text else parse(record.file, self.place)

    @cached_property
    def unapproved(self) -> list[str]:
        """What the file says that the approved copy does not."""
        if self.approved is None or self.approved is self.written:
            return []
        return changes.differences(self.written, self.approved)

    @cached_property
    def team(self) -> Team:
        """The roster in force: the file's seats, under the approved sections or the defaults."""
        if self.approved is self.written:
            return self.written
        return changes.in_force(self.written, self.approved)

    def require_approved(self) -> Team:
        """The signed copy, whatever the file says now."""
        if self.approved is None:
            raise Refused("approval", str(self.approval.problem), "team approve")
        return self.approved

    @property
    def session(self) -> str:
        return self._session or self.team.session

    @cached_property
    def state(self) -> state.State:
        """As it was when first asked for. To change it, use `state.edit`."""
        return state.read(self.place)

    @cached_property
    def mux(self) -> Multiplexer:
        record = self.state["sessions"].get(self.session, {})
        return choose(self.place, self.session, self.team.multiplexer, record)

    def profile(self, cli: str) -> Profile:
        """The CLI's profile, with the approved overrides."""
        return profiles.load(cli, approval.overrides_in_force(self.approval))

    @property
    def has_fresh_copy(self) -> bool:
        """Whether `keep_valid_copy` has nothing to do."""
        kept = self.state.get("last_valid")
        return self.notice is not None or (kept is not None and kept["file"] == self.text)

    def keep_valid_copy(self) -> None:
        if not self.has_fresh_copy:
            with state.edit(self.place) as stored:
                stored["last_valid"] = {"read_at": timestamp(), "file": self.text}
