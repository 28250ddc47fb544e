"""What the audit is told of the project, and how it words the commands that it advises."""

import shlex
from collections.abc import Callable, Collection
from typing import NamedTuple

from team.host import connect
from team.host.clones import Comparison
from team.host.protocol import LOCAL, HostName, System
from team.roster.model import Team
from team.store.paths import Place


class Scope(NamedTuple):
    """The team under audit, and the questions that the audit may ask about it."""

    place: Place
    team: Team
    multiplexer: str  # the one that the team's own session would use
    is_approved: bool = True
    # Given a session and a task, the reason for which its worktree's removal would be refused.
    removal_refusal: Callable[[str, str], str | None] = lambda session, task: None
    # Given two commits, whether the first has the changes of the second under other ids.
    has_rewritten: Callable[[str, str], bool] = lambda tip, commit: False
    lent_to: Callable[[], Collection[str]] = tuple  # the hosts on which folders are recorded
    compare_clone: Callable[[str], Comparison] = lambda host: Comparison()

    def system_of(self, host: HostName) -> System:
        if host == LOCAL:
            return connect.this_machine()
        return connect.reach(host, self.place, self.team.session, addresses=self.team.hosts)

    def command(self, session: str, *words: str) -> str:
        """The next step towards `team <words>`, which for a launch may be the approval."""
        if words == ("up",) and not self.is_approved:
            return "team approve"
        aim = () if session == self.team.session else ("--session", session)
        return shlex.join(("team", *words, *aim))
