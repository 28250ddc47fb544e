"""Reports for a person who is not looking: on the desktop, and to the owner's own command."""

import json
import sys
from collections import deque
from collections.abc import Callable
from functools import partial

from team import clock
from team.errors import Refused
from team.host import programs
from team.project import Project
from team.store.watch_state import Report
from team.text import plural
from team.watch.workers import Workers

TITLE = "Team watch"
TIMEOUT_SECONDS = 10
_MOST_WAITING = 1000
_MOST_ON_DESKTOP = 10  # in a minute
_MARKUP = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\\": "\\\\"})
_APPLESCRIPT = (
    "on run words_",
    f'display notification (item 1 of words_) with title "{TITLE}"',
    "end run",
)


class Notifier:
    """Sends reports out.

    Each channel has a queue and a worker of its own, so one that hangs holds up nothing else.
    """

    def __init__(self, workers: Workers, *, operators_too: bool) -> None:
        self._workers = workers
        self._operators_too = operators_too
        self._waiting: dict[str, deque[Callable[[], object]]] = {
            channel: deque(maxlen=_MOST_WAITING) for channel in ("desktop", "notify")
        }
        self._shown: deque[float] = deque(maxlen=_MOST_ON_DESKTOP)  # when the latest were
        self._unshown = 0

    def tell(self, project: Project, report: Report, line: str) -> None:
        if self._operators_too or report["audience"] == "owner":
            self._unshown += not self._show(line)
        if project.team.watch.notify:
            self._waiting["notify"].append(partial(_run_owners_command, project, report))

    def send(self) -> None:
        if self._unshown and self._show(f"{plural(self._unshown, 'more report')}: see `team log`"):
            self._unshown = 0
        for channel, waiting in self._waiting.items():
            if waiting:
                self._workers.offer(channel, partial(_drain, waiting))

    def _show(self, line: str) -> bool:
        """False if the desktop has had enough for now."""
        now = clock.monotonic()
        if len(self._shown) == _MOST_ON_DESKTOP and now - self._shown[0] < 60:
            return False
        self._shown.append(now)
        command = desktop_command(line, sys.platform)
        self._waiting["desktop"].append(partial(programs.run, command, seconds=TIMEOUT_SECONDS))
        return True


def desktop_command(text: str, platform: str) -> list[str]:
    """The command that shows a desktop notification.

    The text is always an argument of its own, never part of a script or of markup.
    """
    if platform == "darwin":
        return ["osascript", *(word for line in _APPLESCRIPT for word in ("-e", line)), "--", text]
    return ["notify-send", "--", TITLE, text.translate(_MARKUP)]


def _drain(waiting: deque[Callable[[], object]]) -> None:
    while waiting:
        waiting.popleft()()


def _run_owners_command(project: Project, report: Report) -> None:
    document = {
        "schema": {"name": "team.report", "version": 1},
        "project": project.team.project,
        "session": project.session,
        **report,
    }
    status = programs.run(
        ["/bin/sh", "-c", str(project.team.watch.notify)],
        folder=project.place.root,
        stdin=json.dumps(document).encode() + b"\n",
        seconds=TIMEOUT_SECONDS,
        guarded=True,
    ).status
    if status != 0:
        fault = f"was killed after {TIMEOUT_SECONDS}s" if status is None else f"exited {status}"
        raise Refused("notify", f"the watch.notify command {fault}")
