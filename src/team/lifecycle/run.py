"""What the seats of one run share."""

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from team.console import Console
from team.lifecycle.admission import Admission
from team.lifecycle.journal import Journal
from team.lifecycle.plan import Plan
from team.project import Project
from team.seats.keyboard import Keyboard
from team.seats.view import SeatView
from team.store import ledger

# What a launch does at a dialog: ask the owner, close the pane, or leave it waiting.
AtDialog = Literal["ask", "close", "leave"]


class Run:
    def __init__(self, project: Project, console: Console, plan: Plan, at_dialog: AtDialog) -> None:
        self.project = project
        self.console = console
        self.mux = project.mux
        self.values: Mapping[str, str] = plan.values
        self.at_dialog = at_dialog
        self.keyboard = Keyboard(project)
        self.journal = Journal(project, is_needed=plan.needs_records)
        self.admission = Admission(project, plan.launches)
        self.closed: list[SeatView] = []  # the seats whose panes and processes are gone
        self.is_asking = False  # one seat at a time has the owner's terminal
        self.quitting = False  # the owner chose to stop cleanly

    @cached_property
    def open_launches(self) -> set[str]:
        return {each.launch for each in ledger.open_launches(self.project.place)}
