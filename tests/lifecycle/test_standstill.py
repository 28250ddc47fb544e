"""A screen that stands still during a start or a stop is named long before the time is up."""

import sys

from tests.support.sandbox import practice_seat

NAMED = "a: its screen is unknown and stands still"


def test_a_slow_launcher_is_named_and_still_gets_ready(box):
    waits = "echo Loading the keys; until [ -e ~/go ]; do sleep 0.1; done; clear"
    box.program("slow", f'#!/bin/sh\n{waits}\nexec team-practice "$@"\n')
    box.declare(practice_seat("a", launch="slow"))
    up = box.start("up")
    up.expect("  | Loading the keys")
    assert NAMED in up.err and not up.has_ended
    (box.home / "go").touch()
    result = up.wait()
    assert "a: ready" in result.out and result.code == 0 and result.err.count(NAMED) == 1


def test_a_question_after_the_exit_is_named(box):
    asks = (
        "import subprocess, sys; subprocess.run(['team-practice', *sys.argv[1:]]);"
        " subprocess.run('clear'); input('Keep the cache?')"
    )
    box.program("asks", f"#!{sys.executable}\n{asks}\n")
    box.up(practice_seat("a", launch="asks"))
    down = box.start("down")
    down.expect("  | Keep the cache?")
    assert NAMED in down.err
    box.type_into("a", "yes")
    assert "a: stopped" in down.wait().out
