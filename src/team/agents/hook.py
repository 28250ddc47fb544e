"""What a CLI's hooks run, unless `spool.sh` will do.

It prints only the owner's answers, and no fault of ours reaches the CLI.
"""

import json
import sys
from pathlib import Path

from team.agents import protocol, requests, tracking


def main(scratch: Path) -> None:
    event = sys.stdin.buffer.read().decode(errors="replace")
    if (launch := protocol.launch_in(scratch)) is None:
        return
    setup, integration = launch
    with tracking.logging_faults(scratch):
        told = json.loads(event)
        if asked := integration.asked(setup, tracking.heard(setup, integration), told):
            requests.keep(scratch, asked)
        else:
            tracking.hear(setup, integration, told)
    with tracking.logging_faults(scratch):
        integration.pass_on(setup, event)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
