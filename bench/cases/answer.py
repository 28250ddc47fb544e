"""From the start of `team answer` to the start of the command that it allows, on the real CLIs."""

import statistics
import time
from collections.abc import Iterator

from bench import teams
from bench.report import Row, within
from tests.support.real_clis import Rig, real_seat
from tests.support.sandbox import wait_for

_CLIS = {"claude-code": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
_MOST_SECONDS = 0.5


def answer(rounds: int) -> Iterator[Row]:
    for cli, name in _CLIS.items():
        with teams.offline(cli) as rig:
            rig.up("lead", real_seat("ada", cli))
            seconds = [_until_it_starts(rig, f"ran-{each}") for each in range(rounds * 4)]
        p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
        yield within(_MOST_SECONDS, f"`answer`, {name}: until the command starts, p95", p95)


def _until_it_starts(rig: Rig, name: str) -> float:
    rig.tell("ada", f"run `touch {name}`")
    rig.until("ada", "permission")
    request = wait_for(lambda: rig.team("status", "--json").json["rows"][1].get("request"))
    began = time.time()
    result = rig.team("answer", "ada", "allow", "--request", request["id"])
    assert "ada: allowed" in result.out, result.session
    rig.until("ada", "idle")
    return (rig.root / name).stat().st_mtime - began
