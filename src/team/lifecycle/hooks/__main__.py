"""What a CLI's hooks run. It prints nothing of its own, and no fault of ours reaches the CLI."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from team.lifecycle import hooks
from team.lifecycle.hooks import Report, Setup
from team.seats import signals


def main(scratch: Path) -> None:
    event = os.environ.pop("TEAM_EVENT", None) or sys.stdin.buffer.read().decode(errors="replace")
    setup = Setup.read(scratch)
    cli = hooks.load(setup.hooks)
    with suppress(Exception):
        _record(setup, cli.hear(setup, json.loads(event)))
    cli.pass_on(setup, event)


def _record(setup: Setup, report: Report) -> None:
    """The conversation first: whoever sees a turn's end may rely on it."""
    try:
        if report.conversation:
            _follow(setup, report.conversation)
    finally:
        signals.update(Path(setup.scratch), report.signals)


def _follow(setup: Setup, conversation: str) -> None:
    from team.lifecycle import conversations
    from team.store.paths import Place

    own_home, os.environ["HOME"] = os.environ.get("HOME", setup.home), setup.home
    try:
        conversations.follow(Place(Path(setup.root), Path(setup.file)), setup.launch, conversation)
    finally:
        os.environ["HOME"] = own_home


with suppress(Exception):
    main(Path(sys.argv[1]))
