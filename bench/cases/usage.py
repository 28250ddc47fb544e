"""`team usage` beside ccusage, on the same month of Claude Code's transcripts."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock
from uuid import uuid4

from bench.clock import BENCH, QUICK, Clock, NotRun
from bench.report import Row, at_most
from team.agents.protocol import SETUP_FILE, Setup
from team.budgets import metering
from team.store.paths import Place, scratch_folder
from tests.support.real_clis import Rig

CCUSAGE = BENCH.parent / ".venv/bench/ccusage/node_modules/.bin/ccusage"
SEATS, DAYS, REQUESTS_A_DAY = 4, 30, 400  # for each seat
_USAGE = {"input_tokens": 12, "cache_read_input_tokens": 60_000, "cache_creation_input_tokens": 900}
_OUTPUT = 300
_RESULT = "def beacon(light):\n    return light.turn(90)\n" * 70


def ccusage(rounds: int) -> Iterator[Row]:
    """Each round adds a turn to every transcript, and both must print the new sum."""
    if not CCUSAGE.exists():
        raise NotRun("ccusage could not be installed")
    clock, now = Clock(), time.time()
    with closing(Rig()) as box:
        box.declare(*(f"seat{number}" for number in range(SEATS)))
        files = [_launch(box, f"seat{number}", now - DAYS * 86400 - 1) for number in range(SEATS)]
        count = DAYS * REQUESTS_A_DAY
        for file in files:
            _append(file, [now - 86400 * n / REQUESTS_A_DAY for n in range(count, 0, -1)])
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        theirs = [CCUSAGE, "claude", "daily", "--offline", "--json"]
        for number in range(1 + rounds * QUICK):
            shows = rf'okens": {SEATS * count * (sum(_USAGE.values()) + _OUTPUT)}\b'
            ours = "team usage --by day --json"
            clock.time("ours" if number else "first", box, ours, shows=shows)
            clock.time("theirs", box, theirs, shows=shows)
            count += 10
            for file in files:
                _append(file, [time.time()] * 10)
    work = f"`usage`, {megabytes:.0f} MB of transcripts"
    yield at_most(1 / 2, work, clock["ours"], "ccusage", clock["theirs"])
    yield Row(f"{work}, none of them read before", clock["first"], "ccusage", clock["theirs"])


def _launch(box: Rig, seat: str, began_at: float) -> Path:
    """What a launch of Claude Code leaves for its meter. Returns its transcript."""
    launch, config = str(uuid4()), box.home / ".claude"
    with mock.patch.dict(os.environ, HOME=str(box.home)):
        (scratch := scratch_folder(launch)).mkdir(parents=True)
        metered = metering.Metered(launch, None, "beacon", seat, None)
        metering.begin(Place(box.root, box.file), [metered])
    root, home = str(box.root), str(box.home)
    places = (str(scratch), root, str(box.file), "beacon", home, root, ["claude"], str(config))
    setup = Setup("claude-code", launch, *places, conversation=launch)
    (scratch / SETUP_FILE).write_text(json.dumps(setup._asdict()))
    os.utime(scratch / SETUP_FILE, (began_at, began_at))
    (config / "projects/beacon").mkdir(parents=True, exist_ok=True)
    return config / f"projects/beacon/{launch}.jsonl"


def _append(file: Path, times: list[float]) -> None:
    """For each request, a row for each of its reply's two blocks, and one for a tool's result."""
    with file.open("a") as stream:
        for at in times:
            stamp = datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")
            common = {"sessionId": file.stem, "timestamp": stamp.replace("+00:00", "Z")}
            reply = {"id": f"msg_{uuid4().hex}", "role": "assistant", "model": "claude-sonnet-4-5"}
            request = {"type": "assistant", "requestId": f"req_{uuid4().hex}"}
            blocks = {"type": "text", "text": "I will read it."}, {"type": "tool_use", "input": {}}
            rows = []
            for block, output in zip(blocks, (1, _OUTPUT), strict=True):
                usage = _USAGE | {"output_tokens": output}
                rows.append(request | {"message": reply | {"content": [block], "usage": usage}})
            result = {"role": "user", "content": [{"type": "tool_result", "content": _RESULT}]}
            rows.append({"type": "user", "message": result})
            for row in rows:
                line = json.dumps(row | common | {"uuid": str(uuid4())}, separators=(",", ":"))
                stream.write(line + "\n")
