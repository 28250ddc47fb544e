"""What the seats of one run share."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from typing import Literal, TypeVar

from team.console import Console
from team.host.protocol import Host, HostName
from team.lifecycle import conversations
from team.lifecycle.admission import Admission
from team.lifecycle.journal import Journal
from team.lifecycle.plan import Plan
from team.project import Project
from team.scheduler import Aside, batched_on
from team.seats import rules
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView
from team.store import ledger

Answer = TypeVar("Answer")
# What a launch does at a dialog: ask the owner, open the pane for them first, close it or leave it.
AtDialog = Literal["ask", "open", "close", "leave"]


class Run:
    """One application of a plan: its project, keyboard, journal and console."""

    def __init__(self, project: Project, console: Console, plan: Plan, at_dialog: AtDialog) -> None:
        self.project = project
        self.console = console
        self.hosts = project.hosts
        self.values: Mapping[str, str] = plan.values
        self.at_dialog = at_dialog
        self.keyboard = Keyboard(project)
        self.journal = Journal(project, is_needed=plan.needs_records)
        self.admission = Admission(project, plan.launches)
        self.retried = {start.seat.name for start in plan.launches if start.recovery}
        self.closed: list[SeatView] = []  # the seats whose panes and processes are gone
        self.is_asking = False  # one seat at a time has the owner's terminal
        self.quitting = False  # the owner chose to stop cleanly
        self._asides: dict[HostName, Aside] = defaultdict(Aside)

    def aside(self, host: HostName, work: Callable[[], Answer]) -> Awaitable[Answer]:
        """Long `work` on a host, after that of its other seats."""
        return self._asides[host].do(work)

    def ask_host(
        self, question: Callable[[Host, list[SeatView]], Sequence[Answer]], view: SeatView
    ) -> Awaitable[Answer]:
        """`question` of this seat, in one call with the other seats of its host that ask it now."""
        return batched_on(self.hosts[view.host], question, view)

    def clear_files(self, host: Host, views: list[SeatView]) -> list[None]:
        """Remove what these closed seats had on their host, once their conversations are kept."""
        place, launches = self.project.place, [view.launch for view in views if view.launch]
        conversations.catch_up(place, host, launches)
        temporary = [view.name for view in views if view.is_temporary and not view.host]
        host.remove(launches, [str(rules.file_of(place, name)) for name in temporary])
        return [None] * len(views)

    @cached_property
    def open_launches(self) -> set[str]:
        return {each.launch for each in ledger.open_launches(self.project.place)}
