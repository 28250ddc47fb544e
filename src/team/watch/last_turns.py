"""Keep each seat's last answer as it is given, since a crash or a reboot gives no warning."""

import re
from collections.abc import Iterable
from functools import partial

from team import clock
from team.lifecycle import conversations
from team.mail import answers
from team.mail.mailbag import Mailbag
from team.mail.threads import is_stale
from team.project import Project
from team.screens.reading import Reading
from team.seats.view import SeatView
from team.store import last_turns
from team.store.last_turns import LastTurn
from team.watch import nudge
from team.watch.workers import Workers

_NUDGE = re.compile(f"(?m)^.*{re.escape(nudge.LINE[:20])}")  # it begins a turn, as a message does


class TurnKeeper:
    """Writes only when a seat has ended another turn."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._seen: dict[str, object] = {}
        self._due: dict[str, SeatView] = {}

    def follow(self, project: Project, changed: Iterable[SeatView]) -> None:
        for view in changed:
            if (mark := _end_of_turn(view)) and mark != self._seen.get(view.name):
                self._seen[view.name], self._due[view.name] = mark, view
        if self._due and self._workers.offer("turns", partial(_keep, project, self._due.values())):
            self._due = {}


def _end_of_turn(view: SeatView) -> object:
    """What tells its latest ended turn from the one before. Without the CLI's word, its screen."""
    if not (view.is_running and view.launch):
        return None
    if view.signals.turns or view.signals.is_expected:
        return [turn for turn in view.signals.turns if not turn.is_open][-1:]
    return view.text if view.reading == Reading.IDLE else None


def _keep(project: Project, views: Iterable[SeatView]) -> None:
    bag, turns = Mailbag(project.place, project.session), []
    known = {turn[:3] for _, turn in last_turns.read(project.place, project.session)}
    for view in views:
        launch = str(view.launch)
        if view.signals.turns:
            turns += conversations.ended_turns(launch, view.signals)
        elif message := bag.last_typed(view.name):
            text = _NUDGE.split(answers.text_after(view, message).text)[0].strip()
            turn = LastTurn(launch, "answered", text, clock.now())
            if text and not is_stale(message, view) and turn[:3] not in known:
                turns.append(turn)
    last_turns.keep(project.place, turns)
