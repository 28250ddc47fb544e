import os
import signal
import subprocess
import sys

import psutil
import pytest

from tests.support.sandbox import BIN, wait_for


@pytest.fixture
def scratch(box):
    """The temporary folder, with a path too long for a socket."""
    folder = box.base / ("é " + "t" * 90)
    folder.mkdir()
    box.env["TMPDIR"] = str(folder)
    return folder


def leftovers(box, scratch):
    homes = (str(scratch), str(box.home))
    processes = [
        process.info["cmdline"]
        for process in psutil.process_iter(["environ", "status", "cmdline"])
        if (process.info["environ"] or {}).get("HOME", "").startswith(homes)
        and process.info["status"] != psutil.STATUS_ZOMBIE
    ]
    return [*scratch.iterdir(), *processes]


def test_an_agent_without_a_terminal_sees_the_whole_show_and_its_own_team_is_untouched(
    box, scratch
):
    box.declare("solo")
    box.program("herdr", f"#!/bin/sh\ntouch {box.home}/herdr-was-run; exit 1")
    before = {path: path.stat().st_mtime_ns for path in box.home.rglob("*")}
    seat = {"AGENT_UNATTENDED": "1", "TEAM_FILE": str(box.file), "GIT_DIR": str(box.root / ".git")}

    result = box.team("demo", "--json", terminal=False, env=seat)

    assert (result.err, result.code) == ("", 0), result.session
    shown = [command for step in result.json["steps"] for command in step["commands"]]
    said = "\n".join(line for command in shown for line in command["output"])
    for line in (
        "tester: ready",
        "0 difference(s)",
        "Merge write-news-hello",
        "lead: answered\ndone",
        "lead: queued",
        "tester: allowed",
        "tester: crashed: it was killed",
        "welcome: sent back: it conflicts with main in greeting.txt",
        "count: sent back: ",
        "4 landed",
        "session beacon: stopped and cleared",
        "findings:\n  none\n\nwarnings:\n  none",
    ):
        assert line in said
    assert leftovers(box, scratch) == []
    assert {path: path.stat().st_mtime_ns for path in box.home.rglob("*")} == before


@pytest.mark.parametrize(
    ("moment", "number", "code"),
    [("$ team up", signal.SIGINT, 130), ("has started on it", signal.SIGTERM, 143)],
)
def test_a_signal_leaves_nothing_behind(box, scratch, moment, number, code):
    demo = box.start("demo")
    demo.expect(moment)
    os.kill(demo.pid, number)
    result = demo.wait()
    assert (result.err, result.code) == ("", code)
    assert leftovers(box, scratch) == []


def test_even_kill_9_leaves_nothing_behind(box, scratch):
    demo = box.start("demo")
    demo.expect("watch: started")
    assert leftovers(box, scratch)
    os.kill(demo.pid, signal.SIGKILL)
    demo.wait()
    wait_for(lambda: not leftovers(box, scratch))


def test_a_closed_pipe_leaves_nothing_behind(box, scratch):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([BIN / "team", "demo"], cwd=box.base, env=box.env, **pipes) as demo:
        assert "lead: ready\n" in demo.stdout
        demo.stdout.close()
        assert (demo.wait(), demo.stderr.read()) == (141, "")
    assert leftovers(box, scratch) == []


def test_a_missing_or_failing_tmux_is_named(box, scratch):
    missing = box.team("demo", env={"PATH": str(scratch)})
    assert missing.err.startswith("team demo: tmux is not on the PATH\n  repair: install")
    box.program("tmux", "#!/bin/sh\necho trouble >&2; exit 1")
    failing = box.team("demo")
    assert (failing.err.splitlines()[0], failing.code) == (
        "team demo: tmux did not start: trouble",
        1,
    )
    assert leftovers(box, scratch) == []


def test_the_stage_lends_its_owner_to_no_other_project(box, scratch):
    box.declare("solo")
    program = f"""
from team.cli.fronts.demo import _CLI
from team.demo import script, stage
with stage.set_up(script.TEAM_FILE, _CLI, print) as practice:
    practice.offstage("up --file {box.file}")
"""
    done = subprocess.run([sys.executable, "-c", program], env=box.env, capture_output=True)
    assert b"only in its own project" in done.stderr
    assert leftovers(box, scratch) == []
