"""`team land`: run the merge queue until nothing more can land."""

import math
from typing import NamedTuple

from team.commands.call import Call
from team.landing.queue import Queue, summary_of
from team.tasks import board
from team.tasks.model import Task


class Landed(NamedTuple):
    """The result of `team land`."""

    changed: list[Task]
    queued: int
    waits: str | None

    @property
    def exit_code(self) -> int:
        return 1 if self.waits else 0


def run(call: Call) -> Landed:
    call.project.require_approved()
    queue, changed = Queue(call.console), []
    while True:
        step = queue.step(call.project, wait=math.inf)  # the watch may be at it
        changed += step.changed
        for task in step.changed:
            call.console.say(summary_of(task))
        if not step.again:
            return Landed(changed, len(board.rows(call.place, ["queued"])), step.waits)
