"""Later mail keeps back while a command waits for an answer, which the next turn would replace.

A claim is a file that its command keeps touching, so one that is killed or suspended lapses.
"""

import time
from contextlib import suppress
from pathlib import Path

from team.authority.project import Project
from team.mail.mailbag import Message
from team.store.files import make_private
from team.store.locks import lock_path

_LAPSE_SECONDS = 10


def claim(project: Project, message: Message) -> None:
    (make_private(_folder(project, message)) / str(message.number)).touch(0o600)


def give_up(project: Project, message: Message) -> None:
    (_folder(project, message) / str(message.number)).unlink(missing_ok=True)


def before(project: Project, message: Message) -> bool:
    """Whether the answer to an earlier message to the same seat is still awaited."""
    for path in _folder(project, message).glob("[0-9]*"):
        with suppress(FileNotFoundError):
            if abs(time.time() - path.stat().st_mtime) > _LAPSE_SECONDS:
                path.unlink()
            elif int(path.name) < message.number:
                return True
    return False


def _folder(project: Project, message: Message) -> Path:
    return lock_path(project.place, "awaited", project.session, message.seat)
