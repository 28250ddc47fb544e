"""Fifty seats on two OpenSSH hosts, one of them 40 ms away."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from bench import teams
from bench.cases.watch import DIALOGS_A_ROUND, dialog_delay, p95
from bench.clock import BENCH, QUICK, Clock, NotRun
from bench.report import Row, at_most, within
from tests.support import ssh_lab
from tests.support.sandbox import Sandbox, practice_seat, wait_for

SEATS = 50
PSSH = BENCH.parent / ".venv/bench/pssh/usr"


def hosts(rounds: int) -> Iterator[Row]:
    if obstacle := ssh_lab.obstacle():
        raise NotRun(obstacle)
    if not PSSH.exists():
        raise NotRun("pssh could not be unpacked")
    clock = Clock()
    with teams.sandbox() as box, closing(ssh_lab.SshLab(box)) as lab:
        near, far = lab.add("near"), lab.add("far", round_trip=0.04)
        homes = {name: (near, far)[at % 2] for at, name in enumerate(teams.names(SEATS))}
        box.up(*(practice_seat(n, host=host.name) for n, host in homes.items()), hosts=lab.declared)
        wait_for(lambda: box.team("status").out.count("idle") >= SEATS)

        with _pssh(box, homes) as pssh:
            for _ in range(rounds * QUICK):
                teams.time_status(clock, box, SEATS)
                clock.time("pssh", box, pssh, shows=teams.PROMPT, times=SEATS)

        for _ in range(rounds):
            with far.cut_off():
                rows = r"^ *seat\d+ .*(idle|unreachable)"
                clock.time("cut", box, "team status", shows=rows, times=SEATS, code=1)
            wait_for(lambda: box.team("status").code == 0)

        def ask(seat: str) -> None:
            keys = ["send-keys", "-t", box.record(seat)["pane"], "ask", "Enter"]
            subprocess.run(["tmux", "-S", _socket_on(far), *keys], check=True)

        time.sleep(3)  # for the watch to take the healed host up again
        asked = [name for name, host in homes.items() if host is far][: rounds * DIALOGS_A_ROUND]
        delays = [dialog_delay(box, seat, ask) for seat in asked]

    work = f"{SEATS} seats on two hosts"
    yield at_most(1 / 2, f"{work}: `status`", clock["status", SEATS], "pssh", clock["pssh"])
    yield within(1, f"{work}: a far dialog is logged, p95", p95(delays))
    yield within(3, f"{work}: the slowest `status` with one cut off", max(clock.seconds["cut"]))


@contextmanager
def _pssh(box: Sandbox, homes: dict[str, ssh_lab.SshHost]) -> Iterator[list[object]]:
    """Its command: one session on each host's warm master, and one call of tmux in that."""
    machines, control = set(homes.values()), f"ControlPath={box.base}/master-%n"
    masters = []
    for host in machines:
        panes = [box.record(seat)["pane"] for seat, home in homes.items() if home is host]
        (host.home / "captures").write_text("".join(f"capturep -p -e -t {p}\n" for p in panes))
        (host.home / "tmux.sock").symlink_to(_socket_on(host))
        masters.append(subprocess.Popen(["ssh", "-MN", "-o", control, host.name], env=box.env))
    try:
        wait_for(lambda: len(list(box.base.glob("master-*"))) == len(machines))
        program = ["env", f"PYTHONPATH={PSSH}/lib/python3/dist-packages", "python"]
        names = " ".join(host.name for host in machines)
        capture = "tmux -u -S tmux.sock source-file captures"
        yield [*program, PSSH / "bin/parallel-ssh", "-i", "-O", control, "-H", names, capture]
    finally:
        for master in masters:
            master.terminate()
            master.wait()


def _socket_on(host: ssh_lab.SshHost) -> Path:
    (socket,) = (host.home / ".local/state/team/run").glob("team-*.sock")
    return socket
