"""The whole demo, from an empty folder to none."""

import signal
import sys
from collections.abc import Generator
from functools import partial

from team.demo import script, stage
from team.demo.relay import Cue, Tell, relayed
from team.demo.stage import CommandLine

_ENDING_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def cues(cli: CommandLine) -> Generator[Cue, None, None]:
    """Run the demo, and yield what there is to show.

    Once this has ended or is closed, nothing of the demo is left.
    """
    for number in _ENDING_SIGNALS:
        signal.signal(number, _leave)
    return relayed(partial(_perform, cli))


def _perform(cli: CommandLine, tell: Tell) -> None:
    with stage.set_up(script.TEAM_FILE, cli, tell) as practice:
        try:
            script.perform(practice)
        finally:
            _ignore_signals()


def _leave(number: int, _: object) -> None:
    _ignore_signals()
    sys.exit(128 + number)


def _ignore_signals() -> None:
    """So that none cuts the clearing up short."""
    for number in _ENDING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
