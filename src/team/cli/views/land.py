from collections.abc import Iterator
from typing import Any

from team.commands.land import Landed
from team.text import plural


def text(result: Landed) -> Iterator[str]:
    if result.waits:
        yield f"the queue waits: {result.waits}"
    yield f"{plural(len(_landed(result)), 'task')} landed, {result.queued} still queued"


def document(result: Landed) -> dict[str, Any]:
    fields = ("name", "state", "cause", "landed_as", "pull_request")
    return {
        "landed": _landed(result),
        "tasks": [{name: getattr(task, name) for name in fields} for task in result.changed],
        "queued": result.queued,
        "waits": result.waits,
    }


def _landed(result: Landed) -> list[str]:
    return [task.name for task in result.changed if task.state == "landed"]
