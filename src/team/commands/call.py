"""One invocation of a verb, whichever front end it came through."""

import os
import re
from contextlib import suppress
from functools import cached_property

from team.authority import repairs, rights
from team.authority.caller import Caller, Lineage, trace
from team.console import Console
from team.errors import UsageError
from team.project import Project
from team.roster.find import find
from team.roster.schema import NAME_PATTERN
from team.store import log
from team.store.paths import Place


class Call:
    def __init__(
        self,
        verb: str,
        console: Console,
        *,
        team_file: str | None = None,
        session: str | None = None,
        caller: Caller | None = None,
        falls_back: bool = False,
    ) -> None:
        """`caller` is for front ends that have placed their caller already."""
        self.verb = verb
        self.console = console
        self.team_file = team_file
        self.session = session
        self.falls_back = falls_back  # whether a stored copy may stand in for a broken team file
        self._caller = caller

    @cached_property
    def place(self) -> Place:
        return find(self.team_file)

    @cached_property
    def project(self) -> Project:
        session = self.session or _own_session(self.place)
        project = Project(self.place, session, fall_back=self.falls_back)
        if self.session:
            _check_session(project)
        if project.notice:
            self.console.announce(project.notice)
        return project

    @cached_property
    def lineage(self) -> Lineage:
        return trace()

    @cached_property
    def caller(self) -> Caller:
        """Only a call from inside a pane needs the team file to be read."""
        return self._caller or self.lineage.caller(self._own_project)

    def _own_project(self) -> Project:
        """The project that the caller belongs to, whatever its flags aim at."""
        if self.team_file is None and self.session is None:
            return self.project
        place = find(None)
        return Project(place, _own_session(place), fall_back=True)

    @property
    def aiming_flag(self) -> str | None:
        """The flag that points this call at another team than the caller's own."""
        if self.team_file:
            return "--file"
        return "--session" if self.session else None

    def refusal(self, right: str | None = None) -> rights.Denied | None:
        """Why the caller lacks `right`, which defaults to the verb's own."""
        return rights.check(right or self.verb, self.caller, self.aiming_flag)

    def require(self, right: str | None = None) -> None:
        if refusal := self.refusal(right):
            raise refusal

    def keep_valid_copy(self) -> None:
        """For when the file breaks. Only the owner's call stores one: a seat may have edited it."""
        if not self.project.has_fresh_copy and self.caller.is_owner:
            with suppress(OSError):  # a read-only project can still be looked at
                self.project.keep_valid_copy()

    def with_session_flag(self, advice: str) -> str:
        """A seat is in its own session already, and may not name one."""
        is_read = "project" in vars(self)
        return (
            repairs.with_session_flag(self.project, advice) if self.session and is_read else advice
        )

    def log(self, *lines: str) -> None:
        log.write(self.place, self.verb, self.caller.name, *lines)


def _check_session(project: Project) -> None:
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
