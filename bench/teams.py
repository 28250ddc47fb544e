"""Sandboxes with teams in them, and the commands that several cases share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench.clock import BENCH, Clock, NotRun, run
from tests.support import real_clis
from tests.support.sandbox import Sandbox, wait_for

PROMPT = "Practice 1 · ready"  # the last line of an idle practice seat
RAW_TMUX = ["python", BENCH / "peers/raw_tmux.py"]


def names(count: int) -> list[str]:
    return [f"seat{number}" for number in range(count)]


def sandbox() -> closing[Sandbox]:
    """Closing it ends every process that was started with its home."""
    return closing(Sandbox())


@contextmanager
def offline(*clis: str) -> Iterator[real_clis.Rig]:
    """A sandbox whose commands have loopback for their only network."""
    if not real_clis.INSTALLED.exists():
        raise NotRun("the agent CLIs could not be installed")
    with closing(real_clis.Rig(*clis)) as rig:
        ask = "import socket; print(*(name for _, name in socket.if_nameindex()))"
        if rig.team("-c", ask, program="python").out != "lo\n":
            raise NotRun("this system offers no loopback-only network namespace")
        yield rig


def socket_of(box: Sandbox) -> Path:
    (socket,) = (box.home / ".local/state/team/run").glob("team-*.sock")
    return socket


def time_up(clock: Clock, box: Sandbox, seats: int, output: str = "file") -> None:
    shows = r"seat\d+: ready|watch: started"
    clock.time(("up", seats), box, "team up", shows=shows, times=seats + 1, output=output)


def time_status(clock: Clock, box: Sandbox, seats: int) -> None:
    clock.time(("status", seats), box, "team status", shows=r"^ *seat\d+ .*idle", times=seats)


def time_down(clock: Clock, box: Sandbox, seats: int) -> None:
    clock.time(("down", seats), box, "team down", shows=r"^seat\d+: stopped", times=seats)
    wait_for(lambda: not box.processes())


def time_raw_start(clock: Clock, box: Sandbox, seats: int, command: str, prompt: str) -> None:
    socket = box.base / "raw.sock"
    start = [*RAW_TMUX, "start", socket, seats, prompt, command]
    clock.time(("raw start", seats), box, start, shows=f"^{seats} prompts")
    end_server(box, socket)


def end_server(box: Sandbox, socket: Path) -> None:
    """Its panes' last moments must not be charged to whatever is timed next."""
    run(box, ["tmux", "-S", socket, "kill-server"], shows="")
    wait_for(lambda: not box.processes())
