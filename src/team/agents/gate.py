"""What a CLI runs before each tool call while a cap applies. It prints nothing below the cap.

It adds what the seat has used since the allowance was left, so it does not wait for the watch.
"""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from team.agents import meter, protocol, tracking
from team.agents.spending import ALLOWANCE_FILE, HALTED_FILE, Allowance, Remainder, Spend


def main(scratch: Path) -> None:
    with tracking.logging_faults(scratch):
        launch = protocol.launch_in(scratch)
        if launch and (own := meter.load(launch[0].cli)) and (reason := _reason(scratch)):
            print(json.dumps(own.halt(reason)))
            (scratch / HALTED_FILE).touch()


def _reason(scratch: Path) -> str | None:
    try:
        allowance = Allowance(*json.loads((scratch / ALLOWANCE_FILE).read_bytes()))
    except FileNotFoundError:  # the cap was lifted just now
        return None
    spends = meter.uncounted(scratch, allowance.bookmark)
    remainders = (Remainder(*each) for each in allowance.remainders)
    return next((each.reason for each in remainders if _is_used_up(each, spends)), None)


def _is_used_up(left: Remainder, spends: Sequence[Spend]) -> bool:
    if left.until is not None and time.time() >= left.until:
        return False
    tokens, cost = sum(sum(s.counts) for s in spends), sum(s.cost or 0 for s in spends)
    pairs = ((tokens, left.tokens), (cost, left.cost))
    return any(most is not None and used >= most for used, most in pairs)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
