import sys

import psutil

from team.host import programs
from tests.support.sandbox import has_ended, wait_for


def shell(line, seconds=60, **how):
    return programs.run(["/bin/sh", "-c", line], seconds=seconds, **how)


def test_input_output_and_status():
    assert shell("cat; echo no >&2; exit 3", stdin=b"hello", keep=4) == (3, b"hell", b"no\n")
    assert programs.run(["/no/such/program"], seconds=60).status == 127


def test_a_flood_or_a_hang_is_killed_with_its_children(tmp_path):
    assert shell("yes", seconds=0.2).status is None
    assert shell("sleep 600 & echo $! > child; wait", seconds=2, folder=tmp_path).status is None
    child = int((tmp_path / "child").read_text())
    wait_for(lambda: has_ended(child))


def test_a_child_that_keeps_the_pipe_open_does_not_hold_the_answer_back():
    ended = shell("sleep 600 & echo $!", keep=99)
    psutil.Process(int(ended.output)).kill()
    assert ended.status == 0


def test_input_and_output_may_be_larger_than_a_pipe():
    text = bytes(range(256)) * 4000
    assert shell("cat", stdin=text, keep=None).output == text
    assert shell("exit 4", stdin=text).status == 4


def test_a_program_may_tidy_up_at_its_time_limit(tmp_path):
    with open(tmp_path / "log", "wb") as log:
        assert shell("trap 'echo tidied' TERM; sleep 600 & wait", 1, log=log).status is None
    assert (tmp_path / "log").read_text() == "tidied\n"


def test_a_guarded_program_ends_when_we_are_killed(tmp_path):
    line = "read _; sleep 600 & echo $! > child; kill -KILL $PPID; wait"
    call = f"run(['sh', '-c', {line!r}], seconds=60, guarded=True)"
    code = f"from team.host.programs import run; {call}"
    assert programs.run([sys.executable, "-c", code], seconds=60, folder=tmp_path).status == -9
    child = int((tmp_path / "child").read_text())
    wait_for(lambda: has_ended(child))
