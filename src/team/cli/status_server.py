"""The watch's side of `store/status_socket.py`: it runs `team status` for whoever asks."""

import io
import os
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from team.catalog import VERBS
from team.cli import execute
from team.cli.terminal import Terminal
from team.commands.call import Call
from team.project import Project
from team.roster.find import from_folder
from team.store import locks, sockets, sources, status_socket
from team.store.paths import Place

_QUESTION_SECONDS = 1
_QUESTION_BYTES = 10_000


@contextmanager
def serving(place: Place, session: str) -> Iterator[None]:
    """Answer from a thread, for the length of the block."""
    path = Path(status_socket.path_for(place.root))
    with ExitStack() as stack:
        with suppress(OSError):  # as on a full disk: each command then does its own work
            listener = stack.enter_context(sockets.listening(path))
            threading.Thread(target=_serve, args=(listener, place, session), daemon=True).start()
        yield


def _serve(listener: socket.socket, place: Place, session: str) -> None:
    project = None
    with suppress(OSError):  # the listener was closed
        version = sources.version()
        if not locks.is_held(locks.watch_code_lock(place, session)):
            version = ""  # the sources have changed since the watch started
        while True:
            asker, _ = listener.accept()
            # Whatever goes wrong, the command meets it again by itself, and reports it.
            with asker, suppress(Exception):
                asker.settimeout(_QUESTION_SECONDS)
                question = os.fsdecode(asker.makefile("rb").read(_QUESTION_BYTES))
                package, folder, flag = question.split("\0")
                if package == sources.PACKAGE and from_folder(Path(folder)) == place:
                    project = Project(place, earlier=project)
                    if project.has_fresh_copy:  # to store one, `status` must know its caller
                        asker.sendall(os.fsencode(f"{_answer(project, flag)}\0{version}"))


def _answer(project: Project, flag: str) -> str:
    """Just what the command would print by itself, and its exit code."""
    from team.commands import status

    verb, output = VERBS["status"], io.StringIO()
    terminal = Terminal(verb.message_prefix, quiet=bool(flag), output=output)
    call = Call(verb.name, terminal)
    call.place, call.project = project.place, project
    code = execute.show(verb, status.run(call), terminal)
    return f"{output.getvalue()}\0{code}"
