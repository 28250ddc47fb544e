"""Starting, showing and stopping seats, beside the peers and the floors."""

import json
from collections.abc import Iterator
from functools import partial

from bench import teams
from bench.clock import BENCH, QUICK, Clock, fewer, peer, run
from bench.report import Goal, Row, at_most, at_most_over
from bench.teams import PROMPT, RAW_TMUX
from team.agents import profiles
from team.text import plural
from tests.support.real_clis import real_seat
from tests.support.sandbox import Sandbox, wait_for

# cli-agent-orchestrator's mock provider runs this name, which its package does not ship.
MOCK_CLI = """#!/bin/sh
while printf '❯ ' && read -r line; do echo "> MOCK: done"; done
"""


def scale(rounds: int) -> Iterator[Row]:
    clock, sizes = Clock(), {1: rounds, 10: rounds, 50: rounds, 500: fewer(rounds)}
    for seats, repeats in sizes.items():
        with teams.sandbox() as box:
            box.declare(*teams.names(seats))
            for _ in range(repeats):
                teams.time_raw_start(clock, box, seats, "team-practice", PROMPT)
                teams.time_up(clock, box, seats)
                _time_status_beside(clock, box, seats, "raw capture", [*RAW_TMUX, "capture"])
                teams.time_down(clock, box, seats)
    for verb, floor in (("status", "raw capture"), ("up", "raw start")):
        for seats in sizes:
            row = f"`{verb}`, {plural(seats, 'seat')}", clock[verb, seats], "floor"
            has_goal = (verb, seats) == ("up", 50)
            yield (partial(at_most, 1.2) if has_goal else Row)(*row, clock[floor, seats])
    yield at_most(1, "`down`, 50 seats", clock["down", 50], "`up`", clock["up", 50])
    for verb in ("status", "up", "down"):
        yield at_most(12, f"`{verb}`, 500 seats", clock[verb, 500], "50 seats", clock[verb, 50])


def libtmux(rounds: int) -> Iterator[Row]:
    clock, script = Clock(), [peer("python"), BENCH / "peers/libtmux_capture.py"]
    with teams.sandbox() as box:
        box.up(*teams.names(50))
        for _ in range(rounds):
            _time_status_beside(clock, box, 50, "libtmux", script)
            for _ in range(QUICK):  # the watch answers only a `status` that names no session
                clock.time("alone", box, "team status --session beacon", shows="idle", times=50)
    ours, theirs = clock["status", 50], clock["libtmux", 50]
    yield at_most(1 / 3, "`status`, 50 seats", ours, "libtmux", theirs)
    yield Row("`status`, 50 seats, without the watch's help", clock["alone"], "libtmux", theirs)


def cao(rounds: int) -> Iterator[Row]:
    clock, status = Clock(), [peer("cao"), "session", "status", "cao-bench", "--workers"]
    with teams.offline() as rig:
        rig.program("mock_cli", MOCK_CLI)
        rig.configure(".profile", f"PATH={rig.env['PATH']}\n")  # its panes are login shells
        profile = "---\nname: plain\ndescription: No tools\n---\nWait.\n"
        rig.configure(".aws/cli-agent-orchestrator/agent-store/plain.md", profile)
        rig.start(program=peer("cao-server"))
        run(rig, [peer("python"), BENCH / "peers/cao_session.py", 50], shows="^50 terminals")
        rig.up(*teams.names(50))
        for _ in range(rounds):
            clock.time("cao", rig, status, shows="mock_cli|^done$", times=51)
            teams.time_status(clock, rig, 50)
    beside = "`cao session status --workers`"
    yield at_most(1 / 5, "`status`, 50 seats", clock["status", 50], beside, clock["cao"])


def tmuxp(rounds: int) -> Iterator[Row]:
    clock, drawn, names = Clock(), Clock(), teams.names(50)
    with teams.sandbox() as box:
        box.declare(*names)
        workspace, socket = box.base / "workspace.json", box.base / "tmuxp.sock"
        windows = [{"window_name": name, "window_shell": "exec team-practice"} for name in names]
        workspace.write_text(json.dumps({"session_name": "bench", "windows": windows}))
        for _ in range(rounds):
            load = [peer("tmuxp"), "load", "-d", "-y", "-S", socket, workspace]
            clock.time("tmuxp", box, load, shows="detached")
            look = [*RAW_TMUX[1:], "capture", socket, *(f"bench:={name}" for name in names)]
            wait_for(lambda look=look: box.team(*look, program="python").out.count(PROMPT) == 50)
            teams.end_server(box, socket)
            teams.time_up(clock, box, 50)
            teams.time_down(clock, box, 50)
            teams.time_up(drawn, box, 50, output="terminal")
            teams.time_down(drawn, box, 50)
    for work, ours in (("`up`, 50 seats", clock), ("`up`, 50 seats, to a terminal", drawn)):
        yield at_most(1 / 2, work, ours["up", 50], "`tmuxp load`", clock["tmuxp"])


def claude(rounds: int) -> Iterator[Row]:
    clock, idle = Clock(), "shortcuts"  # one word, since a style can begin between two
    with teams.offline("claude-code") as rig:
        rig.declare(*(real_seat(name, "claude-code") for name in teams.names(8)))
        version = rig.team("--version", program=rig.bin / "claude").out.split()[0]
        teams.time_raw_start(Clock(), rig, 1, "claude", idle)  # its very first start does more
        for _ in range(rounds):
            teams.time_raw_start(clock, rig, 1, "claude", idle)
            teams.time_raw_start(clock, rig, 8, "claude", idle)
            teams.time_up(clock, rig, 8)
            teams.time_down(clock, rig, 8)
    raw, first = clock["raw start", 8], clock["raw start", 1] + profiles.load("claude-code").settle
    goal = Goal(f"at most 1.3x, plus {first:.2f} s for one start and settling", 1.3 * raw + first)
    yield Row(f"`up`, 8 seats of Claude Code {version}", clock["up", 8], "floor", raw, goal)


def send(rounds: int) -> Iterator[Row]:
    clock, profile = Clock(), profiles.load("practice")
    with teams.sandbox() as box:
        box.up(*teams.names(50))
        for _ in range(rounds * QUICK):
            clock.time("send", box, "team send seat7 hello", shows="delivered")
    needed = profile.settle + profile.pause_before_enter("hello")
    yield at_most_over(0.15, "`send` to a free seat of 50", clock["send"], "its pauses", needed)


def _time_status_beside(clock: Clock, box: Sandbox, seats: int, name: str, script: list) -> None:
    panes = [record["pane"] for record in box.state["sessions"]["beacon"]["seats"].values()]
    capture = [*script, teams.socket_of(box), *panes]
    for _ in range(QUICK):
        clock.time((name, seats), box, capture, shows=PROMPT, times=seats)
        teams.time_status(clock, box, seats)
