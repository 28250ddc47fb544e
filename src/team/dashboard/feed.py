"""Read the team in a thread of its own, so that a slow multiplexer never stalls the keys."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

from textual.message import Message

from team.commands.call import Call
from team.commands.top import Overview, survey
from team.console import Console
from team.dashboard.actions import Aim
from team.errors import TeamError
from team.project import Project
from team.roster.find import find
from team.seats import snapshot
from team.seats.view import SeatView

_SURVEY_SECONDS = 1
_GLANCE_SECONDS = 0.25
_LONGEST_REST_SECONDS = 3
_REST = 4  # times as long as a survey took, so that a huge team does not keep a core busy


@dataclass
class TeamRead(Message):
    """All seats have been read."""

    overview: Overview
    views: Mapping[str, SeatView]


@dataclass
class SeatRead(Message):
    """The selected seat has been read again."""

    view: SeatView


@dataclass
class ReadFailed(Message):
    """The team can't be read for now."""

    cause: str


@dataclass
class Crashed(Message):
    """The reading thread has met a fault of ours."""

    error: Exception


class Feed:
    """Reads all seats once a second, and the selected one more often."""

    def __init__(self, aim: Aim, post: Callable[[Message], object]) -> None:
        self.selected: str | None = None
        self._aim = aim
        self._call = Call("top", Console(), **aim._asdict(), falls_back=True)  # knows who looks
        self._post = post
        self._ended = threading.Event()
        self._outdated = threading.Event()
        self._gate = threading.Lock()

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True).start()  # leaving waits for no answer

    def stop(self) -> None:
        self._ended.set()
        self._outdated.set()

    def hurry(self) -> None:
        self._outdated.set()

    def paused(self) -> AbstractContextManager[object]:
        """Stop reading for the block. While nobody takes the messages, they would only pile up."""
        return self._gate

    def _run(self) -> None:
        while not self._ended.is_set():
            with self._gate:
                self._outdated.clear()
            try:
                self._round()
            except (TeamError, OSError) as error:
                self._post(ReadFailed(str(error).partition("\n")[0]))
                self._outdated.wait(_SURVEY_SECONDS)
            except Exception as error:
                self._post(Crashed(error))
                return

    def _round(self) -> None:
        began = time.monotonic()
        project = Project(find(self._aim.team_file), self._aim.session, fall_back=True)
        seen = snapshot.take(project)
        overview = survey(self._call, project, seen)
        notes = [project.notice, *overview.notes] if project.notice else overview.notes
        self._post(TeamRead(overview._replace(notes=notes), seen.seats))
        now = time.monotonic()
        next_round = now + min(max(_SURVEY_SECONDS, _REST * (now - began)), _LONGEST_REST_SECONDS)
        while not self._outdated.wait(_GLANCE_SECONDS) and time.monotonic() < next_round:
            if (view := seen.seats.get(self.selected or "")) and view.pane:
                self._post(SeatRead(*snapshot.refresh(project.hosts, [view])))
