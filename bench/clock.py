"""The one way a command is timed: as a whole process, in a sandbox, with its work checked."""

import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Hashable, Iterable
from pathlib import Path
from statistics import median

from tests.support.sandbox import Sandbox
from tests.support.seats import inside

BENCH = Path(__file__).parent
PEERS = BENCH.parent / ".venv/bench/peers/bin"
PINS = PEERS.with_name("installed")
QUICK = 4  # how often a round repeats a command that takes only a moment


class NotRun(Exception):
    """This machine lacks something that a case needs."""


class Clock:
    """Samples by name. A case times each of its sides once a round, so the sides alternate."""

    def __init__(self) -> None:
        self.seconds: dict[Hashable, list[float]] = defaultdict(list)
        self.megabytes: dict[Hashable, float] = defaultdict(float)  # the highest peak

    def __contains__(self, name: Hashable) -> bool:
        return name in self.seconds

    def __getitem__(self, name: Hashable) -> float:
        return median(self.seconds[name])

    def time(self, name: Hashable, box: Sandbox, command: str | Iterable[object], **check) -> None:
        seconds, size = run(box, command, **check)
        self.seconds[name].append(seconds)
        self.megabytes[name] = max(self.megabytes[name], size / 1e6)


def run(
    box: Sandbox,
    command: str | Iterable[object],
    *,
    shows: str,
    times: int = 1,
    typed: str = "",
    output: str = "file",
    code: int = 0,
    seat: str | None = None,
    request: str | None = None,
) -> tuple[float, float]:
    """Its seconds, and the peak bytes of its largest process. `output` may be a "terminal".

    It must exit with `code`, and print the pattern `shows` at least that many `times`.
    With `seat`, it runs in that errand seat's pane.
    With `request`, it is an MCP server, and only its answer to that is timed.
    """
    words = shlex.split(command) if isinstance(command, str) else [*map(str, command)]
    report = box.base / "stopwatch"
    timed = "-IS", BENCH / "stopwatch.py", report, output, *words
    if request:
        (file := box.base / "request").write_text(request)
        timed = "-IS", BENCH / "tool_stopwatch.py", report, file, *words
    if seat:
        result = inside(box, seat, *timed, program=sys.executable)
    else:
        running = box.start(*timed, program="python")
        running.type(typed)
        result = running.wait(300)
    found = len(re.findall(shows, result.out + result.err, re.MULTILINE))
    if result.code != code or found < times:
        failure = f"exit {result.code}, with {found} of {times} matches of {shows!r}"
        raise AssertionError(f"{shlex.join(words)[:200]}: {failure}\n{result.session[-1500:]}")
    seconds, size = map(float, report.read_text().split())
    return seconds, size


def fewer(rounds: int) -> int:
    """The rounds for what takes many seconds."""
    return max(rounds // 2, 1)


def peer(program: str) -> Path:
    if not PINS.exists():
        raise NotRun("the peers could not be installed")
    return PEERS / program
