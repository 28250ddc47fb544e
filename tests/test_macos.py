"""The lifecycle on a double of macOS. macOS itself has never been run."""

import subprocess
from functools import partial

import psutil
import pytest

from tests.support import macos
from tests.support.audits import assert_clean
from tests.support.sandbox import ROOMY_MACHINE, practice_seat, wait_for
from tests.support.seats import faulty_seat, journal

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="the double is built on Linux")


@pytest.fixture
def mac(box):
    box.start = partial(box.start, program=macos.install(box))
    return box


def test_a_teams_life_spares_every_bystander(mac):
    nowhere = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    zombie = subprocess.Popen(["true"], env=mac.env)
    line = "sleep 600 & sleep 600 & exit"  # orphans, whose parent is launchd
    subprocess.run(["sh", "-c", line], env=mac.env, start_new_session=True, **nowhere)
    bystanders = wait_for(lambda: len(found := set(mac.processes())) == 2 and found)
    # The seat runs a watch when it is told to, as `status` advises once the first has gone.
    script = "#!/bin/sh\n(read _ < ~/go; exec team watch) >/dev/null 2>&1 &\n"
    script += 'exec team-practice "$@"\n'
    subprocess.run(["mkfifo", mac.home / "go"], check=True)
    watcher = practice_seat("a", launch=str(mac.program("watcher", script)))
    mac.up(watcher, faulty_seat(mac, "b", "--leave-child"))
    assert mac.team("status").code == 0
    assert mac.team("send", "b", "--wait", "hello").code == 0

    (mac.home / "host_statistics_fails").touch()
    child = psutil.Process(journal(mac, "b", "child")[0]["child"])
    assert mac.team("restart", "b").code == 0
    assert child not in mac.processes()

    def watch():
        return mac.state["sessions"]["beacon"].get("watch")

    first = watch()
    assert "+" not in first["stamp"]  # which Linux's has, so the watch is on the double too
    psutil.Process(first["pid"]).terminate()
    wait_for(lambda: not watch())
    (mac.home / "go").write_text("\n")
    second = str(wait_for(watch)["pid"])
    # From inside the seat's session, it notes which processes are the seat's.
    noted = wait_for(lambda: second in (known := mac.record("a")["launched"]["stamps"]) and known)
    assert not {"0", "1", *(str(each.pid) for each in bystanders)} & noted.keys()
    assert_clean(mac)

    down = mac.team("down")
    assert (down.code, down.err) == (0, ""), down.session
    assert down.out.endswith("session beacon: stopped and cleared\n")
    wait_for(lambda: set(mac.processes()) == bystanders)
    assert_clean(mac)
    zombie.wait()


def test_memory_is_judged_by_the_kernels_figure_and_is_unknown_without_it(mac):
    mac.declare("a", machine=ROOMY_MACHINE | {"memory_start": "25%"})
    level = mac.home / "memorystatus_level"
    assert "free memory" not in mac.team("up", "--dry-run").out  # psutil says 82% are used
    level.write_text("9\n")
    assert "free memory is 9%, below 25%" in mac.team("up", "--dry-run").out
    level.unlink()
    result = mac.team("up", "--dry-run")
    assert result.code == 0 and "free memory" not in result.out
