"""`team watch`: the watch, with the server that answers `team status` beside it."""

from contextlib import AbstractContextManager
from typing import Any

from team.catalog import VERBS
from team.cli.terminal import Terminal
from team.commands.invoke import invoke
from team.store.paths import Place


def run(terminal: Terminal, **options: Any) -> Any:
    return invoke(VERBS["watch"], options, terminal, beside=_serving_status)


def _serving_status(place: Place, session: str) -> AbstractContextManager[None]:
    from team.cli import status_server  # not before the first heartbeat, which `up` waits for

    return status_server.serving(place, session)
