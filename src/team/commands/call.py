"""One invocation of a verb, whichever front end it came through."""

import os
import re
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from team.catalog.rights import ANYONE, Right
from team.console import Console
from team.errors import Refused, Repair, Unreadable, UsageError
from team.roster.find import find
from team.store import log
from team.store.paths import Place
from team.text import NAME_PATTERN

# The team file's parser and the caller check cost more than all of `task list`, so they load late.
if TYPE_CHECKING:
    from team.authority.caller import Caller, Lineage
    from team.project import Project
MOST_TIMEOUT_SECONDS = 24 * 3600


class NotOwnTeam(Refused):
    """Someone other than the owner has aimed a command at another file or session."""


class Call:
    """What a verb works with: its console, its project and its caller, each loaded at first use."""

    def __init__(
        self,
        verb: str,
        console: Console,
        *,
        team_file: str | None = None,
        session: str | None = None,
        caller: "Caller | None" = None,
        falls_back: bool = False,
    ) -> None:
        """`caller` is for front ends that have placed their caller already."""
        self.verb = verb
        self.console = console
        self.team_file = team_file
        self.session = session
        self.falls_back = falls_back  # whether a stored copy may stand in for a broken team file
        self.denials: list[Refused] = []  # the rights that the caller lacks, as `invoke` found
        self._caller = caller

    @cached_property
    def place(self) -> Place:
        place = find(self.team_file)
        if self.team_file is not None and not os.path.lexists(place.file):
            raise Unreadable("file", f"no team file at {place.file}", "check the file's path")
        if self.session and self.team_file is None:
            from team.approvals import index

            return index.file_with(place, self.session)
        return place

    @cached_property
    def project(self) -> "Project":
        from team.project import Project

        session = self.session or _own_session(self.place)
        project = Project(self.place, session, fall_back=self.falls_back)
        if self.session:
            _check_session(project)
        if project.notice:
            self.console.announce(project.notice)
        return project

    @cached_property
    def lineage(self) -> "Lineage":
        from team.authority.caller import trace

        return trace()

    @cached_property
    def caller(self) -> "Caller":
        """Who is calling. Only a call from inside a pane needs the team file to be read."""
        return self._caller or self.lineage.caller(self._own_project)

    def _own_project(self) -> "Project":
        """The project that the caller belongs to, whatever its flags aim at."""
        if self.team_file is None and self.session is None:
            return self.project

        from team.project import Project

        place = find(None)
        return Project(place, _own_session(place), fall_back=True)

    @property
    def aiming_flag(self) -> str | None:
        """The flag that points this call at another team than the caller's own."""
        if self.team_file:
            return "--file"
        return "--session" if self.session else None

    def refusal(self, right: Right) -> Refused | None:
        """Why the caller lacks `right`. A verb asks only where that depends on the team."""
        if right is ANYONE:  # without a look at the caller, which takes time
            return None
        caller, flag = self.caller, self.aiming_flag
        if flag and right.guards_flags and not caller.is_owner:
            message = f"{flag} is the owner's, {self._outside}; this call is {caller}"
            return NotOwnTeam(f"{flag[2:]}-owner", message, rule="owner-only")
        if caller.rank in right.ranks:
            return None
        message = right.refusal.format(outside=self._outside)
        if right.names_caller:
            message += f"; this call is {caller}"
        if caller.seat and caller.why:
            message += f", but {caller.why}"
        reason = right.script_reason if caller.rank == "script" else right.reason
        rule = "owner-or-leads" if "coordinator" in right.ranks else "owner-only"
        return Refused(reason, message, rule=rule)

    @property
    def _outside(self) -> str:
        from team.authority.caller import multiplexer_in_use

        name = self.caller.multiplexer or multiplexer_in_use(self._own_project)
        return f"from a terminal outside {name}"

    def keep_valid_copy(self) -> None:
        """Store a copy of the team file for when it breaks.

        Only the owner's call stores one: a seat may have edited it.
        """
        if not self.project.has_fresh_copy and self.caller.is_owner:
            with suppress(OSError):  # a read-only project can still be looked at
                self.project.keep_valid_copy()

    def advice(self, repair: Repair | str) -> str:
        """`repair` in words, with this call's flags. A seat may name no team, so it gets none."""
        if "project" not in vars(self):
            return str(repair)

        from team.approvals import index
        from team.catalog import repairs

        session = repairs.session_flag_value(self.project) if self.session else None
        names_file = self.team_file or (self.session and index.suffix(self.place))
        return repairs.with_flags(repair, self.place.file if names_file else None, session)

    def log(self, *lines: str) -> None:
        log.write(self.place, self.verb, self.caller.name, *lines)


def _check_session(project: "Project") -> None:
    """`--session` becomes part of herdr's paths and commands. A session in use stays reachable."""
    name = project.session
    if re.fullmatch(NAME_PATTERN, name) or name == project.team.session:
        return
    if name not in project.state["sessions"]:
        allowed = "ASCII letters, digits, dots, _ and -"
        raise UsageError(f'--session is a name of {allowed}, not "{name}"')


def _own_session(place: Place) -> str | None:
    """The session that a seat of this project was launched in. Its pane must still prove it."""
    is_own = os.environ.get("TEAM_ROOT", str(place.root)) == str(place.root)
    return os.environ.get("TEAM_SESSION") if is_own else None


def check_timeout(seconds: float | None, *, least: int = 1) -> None:
    """Refuse a `--timeout` that is out of range."""
    if seconds is not None and not least <= seconds <= MOST_TIMEOUT_SECONDS:
        raise UsageError(f"--timeout is from {least} to {MOST_TIMEOUT_SECONDS} seconds")
