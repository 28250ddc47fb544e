"""Mark the messages whose answers a command waits for, so that nothing replaces those answers.

A claim is a file that its command keeps touching, so one that is killed or suspended lapses.
"""

import time
from contextlib import suppress
from pathlib import Path

from team.mail.mailbag import Message
from team.project import Project
from team.store.files import make_private
from team.store.locks import lock_path

_LAPSE_SECONDS = 10


def claim(project: Project, message: Message) -> None:
    (make_private(_folder(project, message.seat)) / str(message.number)).touch(0o600)


def give_up(project: Project, message: Message) -> None:
    (_folder(project, message.seat) / str(message.number)).unlink(missing_ok=True)


def of(project: Project, seat: str) -> list[int]:
    """The numbers of the messages to this seat whose answers are awaited."""
    numbers = []
    for path in _folder(project, seat).glob("[0-9]*"):
        with suppress(FileNotFoundError):
            if abs(time.time() - path.stat().st_mtime) > _LAPSE_SECONDS:
                path.unlink()
            else:
                numbers.append(int(path.name))
    return numbers


def _folder(project: Project, seat: str) -> Path:
    return lock_path(project.place, "awaited", project.session, seat)
