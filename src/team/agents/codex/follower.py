"""What Codex starts as our MCP server: the server, and a child that follows Codex's rollouts.

A rollout is the seat's because its Codex holds it open.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from team.agents import protocol
from team.agents.codex import integration, rollouts
from team.agents.codex.rollouts import Event, Rollout
from team.agents.protocol import Report, Setup

_POLL_SECONDS = 0.2
_LISTING_SECONDS = 2


def main(setup: Setup) -> None:
    cli, server = os.getppid(), os.getpid()
    if os.fork():
        os.execv(sys.executable, setup.server)
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):  # they are the server's
        os.dup2(nowhere, stream)
    protocol.record(setup, Report(signals={"is_reporting": True}))
    since = integration.last_report(setup)  # a resumed rollout begins with old turns
    for events in _polls(cli):
        with suppress(Exception):
            if news := [event for event in events if event.at >= since]:
                protocol.record(setup, integration.report_of(news))
        if os.getppid() != server:
            return


def _polls(pid: int) -> Iterator[list[Event]]:
    """Listing open files is dear, so it is done when their number changes, and now and then."""
    import psutil

    cli, listed = psutil.Process(pid), None
    held: dict[Path, Rollout] = {}
    while True:
        with suppress(psutil.Error):
            if (now := (cli.num_fds(), time.monotonic() // _LISTING_SECONDS)) != listed:
                paths = (Path(file.path) for file in cli.open_files())
                held = {p: held.get(p) or Rollout(p) for p in paths if p.match(rollouts.PATTERN)}
                listed = now
        events = (event for rollout in held.values() for event in rollout.news())
        yield sorted(events, key=lambda event: event.at)
        time.sleep(_POLL_SECONDS)


if __name__ == "__main__":
    main(Setup.read(Path(sys.argv[1])))
