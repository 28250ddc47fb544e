"""What a CLI's hooks run. It prints nothing of its own, and no fault of ours reaches the CLI."""

import json
import sys
from contextlib import suppress
from pathlib import Path

from team.agents import protocol
from team.agents.protocol import Setup


def main(scratch: Path) -> None:
    event = sys.stdin.buffer.read().decode(errors="replace")
    setup = Setup.read(scratch)
    cli = protocol.load(setup.hooks)
    with suppress(Exception):
        protocol.record(setup, cli.hear(setup, json.loads(event)))
    cli.pass_on(setup, event)


with suppress(Exception):
    main(Path(sys.argv[1]))
